"""How many of the premises that authors cited each selector finds, beside Lean's own selectors on the same goals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from random import Random

import numpy as np

from wayfinder.proofnet import packed
from wayfinder.proofnet.navigate import Query, navigate
from wayfinder.proofnet.network import best
from wayfinder.runtime.inference.guide import load_guide
from wayfinder.runtime.premises.candidates import find_candidates
from wayfinder.runtime.premises.encoder import Encoder
from wayfinder.runtime.premises.indexer import Folders, read_modules
from wayfinder.runtime.premises.library import Library
from wayfinder.runtime.premises.ranker import FIXED, load_ranker
from wayfinder.runtime.premises.ranking import SHORTLIST, shortlist
from wayfinder.runtime.premises.replay import Exercise, Replay, all_imports, exercises
from wayfinder.runtime.premises.signals import first_signals

CUTS = (16, 32)
RIVALS = {"Sine Qua Non": "sine_qua_non", "MePo": "mepo"}
# Lean's selectors see the goal's whole module. They are asked for this many, and what is out of scope is dropped.
RIVAL_SUGGESTIONS = 400


@dataclass(frozen=True)
class Recall:
    goals: int
    # For each selector, at each of CUTS: the mean over goals of the share of the cited theorems that it found.
    selectors: dict[str, dict[int, float]]


def measure_recall(
    folders: Folders, modules: Sequence[str], per_module: int, seed: int = 0, rivals: bool = True
) -> Recall:
    """Only theorems count, as answers and as suggestions, since Lean's selectors offer no definitions."""
    shares: dict[str, list[list[float]]] = defaultdict(list)
    encoder = Encoder(None)
    with closing(Library(folders)) as library:
        for module, records in read_modules(folders, modules):
            if not any(record.get("cited") for record in records):
                continue
            library.index(imports := all_imports(folders, module))
            posed = exercises(library.network(imports), module, records, per_module, Random(f"{seed} {module}"))
            with closing(Replay(folders, [module])) as replay:
                for exercise in posed:
                    if not len(wanted := _theorems(exercise, exercise.cited)):
                        continue
                    for selector, ranked in _rankings(exercise, replay, encoder, rivals):
                        ranked = _theorems(exercise, ranked)
                        shares[selector].append([np.isin(wanted, ranked[:cut]).mean() for cut in CUTS])
    means = {name: dict(zip(CUTS, np.mean(rows, axis=0).tolist(), strict=True)) for name, rows in shares.items()}
    return Recall(len(shares.get("anchors", ())), means)


def _theorems(exercise: Exercise, entities: np.ndarray) -> np.ndarray:
    return entities[exercise.network.column("flags", entities) & packed.DEFINITION == 0]


def _rankings(exercise: Exercise, replay: Replay, encoder: Encoder, rivals: bool) -> Iterator[tuple[str, np.ndarray]]:
    network, features, check = exercise.network, exercise.features(), replay.checker(exercise)
    for name, question in RIVALS.items() if rivals else ():
        yield name, network.named(replay.ask(exercise, question, limit=RIVAL_SUGGESTIONS) or [])

    query = Query(features.directions, [f"const:{constant}" for constant in exercise.goal["constants"]])
    yield "navigate", network.named([name for name, _ in navigate(network, query, limit=max(CUTS))])

    found = find_candidates(network, features)
    signals = first_signals(network, features, found)
    by_anchors = found.candidates[best(signals["like_statement"] + signals["covered"] + signals["like_name"], 200)]
    yield "anchors", by_anchors
    activation = signals["votes_relative"] + signals["spread"]
    yield "spreading", found.candidates[best(activation, int(np.count_nonzero(activation)))]
    yield "nearness", np.arange(network.size - 1, max(network.base, network.size - SHORTLIST) - 1, -1)
    fits = check([network.name(entity) for entity in by_anchors])
    yield "unification", by_anchors[[bool(fit and (fit["fits"] or fit["occurs"])) for fit in fits]]

    embedding = load_guide().read(replay.ask(exercise, "goal") or "").embedding
    statements = replay.printer(exercise)
    closeness = encoder.closeness([network.name(entity) for entity in by_anchors[:SHORTLIST]], embedding, statements)
    yield "encoder", by_anchors[best(closeness, SHORTLIST)]

    for name, ranker, goal in (
        ("fixed fusion", FIXED, features),
        ("learned fusion, goal without a name", load_ranker(), exercise.features(named=False)),
        ("learned fusion", load_ranker(), features),
    ):
        listed = shortlist(network, goal, ranker, check)
        yield name, listed.entities[best(listed.logits, SHORTLIST)]
    yield (
        "learned fusion with the encoder",
        listed.entities[best(encoder.reranked(listed, embedding, statements).logits, SHORTLIST)],
    )

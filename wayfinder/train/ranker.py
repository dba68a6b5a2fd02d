"""Trains the premise ranker on Init and Std, held-out modules aside: `python -m wayfinder.train.ranker`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from random import Random

import numpy as np

from wayfinder.model.holdout import is_held_out
from wayfinder.proofnet.anchors import Record
from wayfinder.runtime.inference.dense import Stage
from wayfinder.runtime.premises.candidates import find_candidates
from wayfinder.runtime.premises.features import GoalFeatures
from wayfinder.runtime.premises.indexer import Folders, core_modules, read_modules
from wayfinder.runtime.premises.library import Library
from wayfinder.runtime.premises.ranker import FIXED, SHIPPED_RANKER, Ranker
from wayfinder.runtime.premises.ranking import shortlist
from wayfinder.runtime.premises.replay import Exercise, Replay, all_imports, exercises
from wayfinder.runtime.premises.signals import Signals, first_signals
from wayfinder.runtime.project.install import pinned_toolchain
from wayfinder.train.dense import fit_dense

# Most lemmas of Std's containers only forward to another, and teach little.
GOALS_PER_MODULE = {"Init": 28, "Std": 5}
# `simp` finds its own lemmas, so citing one counts for less, and having one brought in for much less.
CITED_SIMP, UNCITED = 0.6, 0.1
# Users' holes are harder than a library's: some have no name, and some files have no proofs yet.
NAMELESS, PROOFLESS, SEEDED = 0.2, 0.12, 0.5
ALL_KEPT, SAMPLED = 50, 0.12  # of the first stage's negatives: the likeliest, and a share of the rest
HIDDEN, STEPS = (64, 32), 10_000


@dataclass
class RankerExamples:
    signals: list[str] = field(default_factory=list)
    rows: list[np.ndarray] = field(default_factory=list)  # the signals, then the label, then the weight

    def add(self, signals: Signals, labels: np.ndarray, weights: np.ndarray) -> None:
        self.signals = list(signals)
        self.rows.append(np.array([*signals.values(), labels, weights], np.float32).T[weights > 0])

    def fit(self, steps: int = STEPS) -> Stage:
        rows = np.concatenate(self.rows)
        return Stage(self.signals, fit_dense(rows[:, :-2], rows[:, -2], rows[:, -1], HIDDEN, steps))


def lessons(
    folders: Folders, modules: Mapping[str, Sequence[Record]], replay: Replay, seed: int
) -> Iterator[tuple[Exercise, GoalFeatures]]:
    random = Random(seed)
    with closing(Library(folders)) as library:
        for module, records in modules.items():
            if is_held_out(module) or not any(record.get("cited") for record in records):
                continue
            network, most = library.network(all_imports(folders, module)), GOALS_PER_MODULE[module.partition(".")[0]]
            for exercise in exercises(network, module, records, most, random, proofs=random.random() > PROOFLESS):
                # The search asks mostly about goals that arise on the way, so one of those goes with each statement.
                parts = replay.parts(exercise)
                for goal in (exercise, *random.sample(parts, min(1, len(parts)))):
                    yield goal, goal.features(random.random() > NAMELESS, seeds=2 * (random.random() < SEEDED))


def labelled(exercise: Exercise, entities: np.ndarray, signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    """Labels and weights."""
    cited = np.isin(entities, exercise.cited) * np.where(signals["simp"], CITED_SIMP, 1)
    labels = np.maximum(cited, UNCITED * np.isin(entities, exercise.used))
    return labels, ~np.isin(entities, exercise.untraced) / np.sqrt(len(exercise.cited))


def first_examples(taught: Iterator[tuple[Exercise, GoalFeatures]]) -> RankerExamples:
    examples, random = RankerExamples(), np.random.default_rng(0)
    for exercise, features in taught:
        found = find_candidates(exercise.network, features)
        signals = first_signals(exercise.network, features, found)
        labels, weights = labelled(exercise, found.candidates, signals)
        kept = (labels > 0) | (np.argsort(np.argsort(-FIXED.first(signals))) < ALL_KEPT)
        examples.add(signals, labels, weights * np.where(kept, 1, (random.random(len(kept)) < SAMPLED) / SAMPLED))
    return examples


def second_examples(taught: Iterator[tuple[Exercise, GoalFeatures]], first: Stage, replay: Replay) -> RankerExamples:
    examples, ranker = RankerExamples(), Ranker(first, FIXED.second)
    for exercise, features in taught:
        found = shortlist(exercise.network, features, ranker, replay.checker(exercise))
        if found.fits:
            examples.add(found.signals, *labelled(exercise, found.entities, found.signals))
    return examples


def train_ranker(folders: Folders, modules: Sequence[str], steps: int = STEPS) -> Ranker:
    records = dict(read_modules(folders, [module for module in modules if not is_held_out(module)]))
    with closing(Replay(folders, modules)) as replay:
        first = first_examples(lessons(folders, records, replay, seed=0)).fit(steps)
        # Another draw of goals, so that the second stage sees the first as it does on goals that are new to it.
        return Ranker(first, second_examples(lessons(folders, records, replay, seed=1), first, replay).fit(steps))


if __name__ == "__main__":
    core = Folders(pinned_toolchain())
    train_ranker(core, core_modules(core)).save(SHIPPED_RANKER)

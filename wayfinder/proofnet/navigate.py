"""`navigate`: the entities that lie in a direction and carry given anchors, scored as bank × anchor × seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from wayfinder.model.banks import BANKS
from wayfinder.proofnet import packed
from wayfinder.proofnet.anchors import key_of
from wayfinder.proofnet.network import Network, best

KINDS = {"lemma": 0, "def": packed.DEFINITION, "tactic": packed.TACTIC}
# Anchors are written as in the `anchors` view: `const:List.map`, `word:append`, or a coarse label.
PREFIXES = {"const": "constants", "word": "words"}
# The bank and seed factors are worked out for this many times `limit` of the best by anchors.
DEPTH_OF_FIELD = 64


@dataclass(frozen=True)
class Query:
    directions: Mapping[str, int] = field(default_factory=dict)  # -1, 0 or +1, by bank
    prefer: Sequence[str] = ()
    avoid: Sequence[str] = ()
    seeds: Sequence[str] = ()  # the lemmas used so far


def navigate(network: Network, query: Query, kind: str = "lemma", limit: int = 16) -> list[tuple[str, float]]:
    """Names with their scores, the best first. An entity that has none of the preferred anchors scores nothing."""
    anchor = np.ones(network.size, np.float32)
    if query.prefer:
        groups = [(name, keys, network.idf(name, keys)) for name, keys in _by_list(query.prefer)]
        anchor *= sum(network.overlap(*group, exact=True) for group in groups) / sum(idf.sum() for *_, idf in groups)
    for name, keys in _by_list(query.avoid):
        anchor *= 0.5 ** network.overlap(name, keys, np.ones(len(keys)), exact=True)
    entities = np.flatnonzero(anchor > 0)
    entities = entities[network.column("flags", entities) & (packed.DEFINITION | packed.TACTIC) == KINDS[kind]]
    if query.prefer:
        entities = entities[best(anchor[entities], DEPTH_OF_FIELD * limit)]
    scores = anchor[entities] * bank_scores(network, entities, query.directions)
    if len(seeds := network.named(query.seeds)):
        scores *= seed_scores(network, entities, seeds)
    return [(network.name(entities[at]), float(scores[at])) for at in best(scores, limit) if scores[at] > 0]


def bank_scores(network: Network, entities: np.ndarray, directions: Mapping[str, int]) -> np.ndarray:
    """A product over the banks asked about: 1 on the side asked for, 0.5 at zero, 1 / (1 + depth) on the wrong side."""
    positions = network.positions(entities)[:, [BANKS.index(bank) for bank in directions]]
    wanted = np.array(list(directions.values()))
    elsewhere = np.where(positions == 0, 0.5, 1 / (1 + np.abs(positions)))
    return np.where(np.sign(positions) == wanted, 1, elsewhere).prod(axis=1)


def seed_scores(network: Network, entities: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The IDF-weighted Jaccard index of each entity's constants with those of the seeds."""
    theirs = np.unique(network.entries("constants", seeds).keys)
    rows, keys, _ = network.entries("constants", entities)
    idf, shared = network.idf("constants", keys), np.isin(keys, theirs)
    union = np.bincount(rows, idf * ~shared, len(entities)) + network.idf("constants", theirs).sum()
    return np.bincount(rows, idf * shared, len(entities)) / np.maximum(union, 1e-6)


def _by_list(labels: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    groups: dict[str, set[int]] = {}
    for label in labels:
        prefix, _, rest = label.partition(":")
        kind, label = (PREFIXES[prefix], rest) if prefix in PREFIXES else ("labels", label)
        groups.setdefault(kind, set()).add(key_of(label))
    return [(kind, np.array(sorted(keys), np.uint32)) for kind, keys in groups.items()]

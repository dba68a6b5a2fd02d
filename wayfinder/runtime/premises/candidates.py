"""The first pass over everything in scope: a few hundred candidates, and the theorems most like the goal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wayfinder.proofnet.anchors import CITED
from wayfinder.proofnet.network import MOST_CITED, Network, best
from wayfinder.proofnet.packed import DEFINITION
from wayfinder.proofnet.spread import spread
from wayfinder.runtime.premises.features import GoalFeatures

NEIGHBOURS, WIDE_CIRCLE = 32, 200
NAMESAKE = 0.2
JUST_ABOVE = 24  # declarations that are candidates for their nearness alone


@dataclass(frozen=True)
class Likeness:
    """For every entity in scope, numbers from 0 to 1."""

    statement: np.ndarray  # the Dice index of its anchors with the goal's
    name: np.ndarray  # the same for words
    covered: np.ndarray  # the share of its anchors that the goal has
    overall: np.ndarray


class Links(NamedTuple):
    """The links that leave the goal's neighbours."""

    sources: np.ndarray
    targets: np.ndarray
    cited: np.ndarray
    stems: np.ndarray  # of the targets
    analogues: np.ndarray  # those stems, changed as the source's name would have to be to give the goal's


@dataclass(frozen=True)
class Candidates:
    candidates: np.ndarray  # in order of number
    likeness: Likeness
    closest: np.ndarray  # the most like the goal, in falling order
    neighbours: np.ndarray
    links: Links
    wide_votes: tuple[np.ndarray, np.ndarray]  # entities, and the share of a wider circle of theorems that cite each
    activation: tuple[np.ndarray, np.ndarray]  # as `spread` gives it


def likeness(network: Network, features: GoalFeatures) -> Likeness:
    weights = {kind: features.weights(kind) for kind in ("constants", "pairs", "words")}
    # Each array here has a number for everything in scope, so they are reused where they can be.
    shared, pairs, name = (network.overlap(kind, getattr(features, kind).keys, weights[kind]) for kind in weights)
    shared += pairs
    mass = np.add(network.mass("constants"), network.mass("pairs"), out=pairs)
    statement = 2 * shared / (mass + (weights["constants"].sum() + weights["pairs"].sum() + 1))
    shared /= mass + 1
    name *= 2 / (network.mass("words") + (weights["words"].sum() + 1))
    overall = 0.5 * (statement + name)
    # Theorems of the same file, and above all the last few, are proved in the same way.
    overall[network.base :] *= 1.15 + 0.3 / np.sqrt(np.arange(network.size - network.base, 0, -1))
    return Likeness(statement, name, shared, overall)


def most_similar(network: Network, features: GoalFeatures, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Theorems and their scores, in falling order. At most half are the file's own, unless no others are alike."""
    scores = likeness(network, features).overall
    if features.stem is not None:
        # `Array.foo` shares few constants with `Vector.foo`, but is proved alike.
        scores[network.with_stems(np.array([features.stem], np.uint32), 100)] += NAMESAKE
    imported, own = (
        chosen[(network.column("flags", chosen) & DEFINITION == 0) & (scores[chosen] > 0)]
        for chosen in (best(scores[: network.base], 4 * limit), network.base + best(scores[network.base :], 4 * limit))
    )
    entities = np.concatenate([imported, own[: max((limit + 1) // 2, limit - len(imported))]])
    entities = entities[best(scores[entities], limit)]
    return entities, scores[entities]


def find_candidates(network: Network, features: GoalFeatures, spreading: bool = True) -> Candidates:
    alike = likeness(network, features)
    closest, above = best(alike.overall, 100), np.arange(max(network.base, network.size - JUST_ABOVE), network.size)
    namesakes = best(alike.name, 40)
    neighbours = np.unique(np.concatenate([closest[:NEIGHBOURS], namesakes[:8], above[-8:]]))
    if not spreading:
        neighbours = neighbours[:0]
    links = _links(network, features, neighbours)
    seeds = np.concatenate([closest[:8], features.seeds]) if spreading else neighbours
    reached, levels = spread(network, seeds, np.where(np.isin(seeds, features.seeds), 1, alike.overall[seeds]))
    strong = links.cited & (alike.overall[links.sources] > 0.6 * alike.overall.max(initial=0))
    related = network.with_stems(np.unique(np.concatenate([links.stems[strong], links.analogues[strong]])), 24)
    fitting = alike.covered * (0.5 + np.sqrt(alike.statement))
    voted, votes = _wide_votes(network, alike, WIDE_CIRCLE * spreading)
    layers = [network, network.below] if network.below else [network]
    pools = [
        closest,
        namesakes,
        above,
        best(fitting, 200),
        network.base + best(fitting[network.base :], 40),
        network.find(features.constants.keys),
        links.targets,
        voted[best(votes, 50)],
        reached[best(levels, 60)],
        related[best(alike.covered[related] + alike.name[related], 60)],
        *(cited[best(alike.covered[cited], 60)] for cited in (layer.most_cited(MOST_CITED) for layer in layers)),
        *(layer.most_cited(25) for layer in layers),
    ]
    candidates = np.unique(np.concatenate(pools))
    return Candidates(candidates[candidates >= 0], alike, closest, neighbours, links, (voted, votes), (reached, levels))


def _wide_votes(network: Network, alike: Likeness, size: int) -> tuple[np.ndarray, np.ndarray]:
    circle = best(alike.statement, WIDE_CIRCLE)[:size]
    rows, keys, places = network.entries("links", circle)
    targets, weights = network.find(keys), alike.statement[circle] ** 2
    counted = (places == CITED) & (targets >= 0)
    voted, slots = np.unique(targets[counted], return_inverse=True)
    return voted, np.bincount(slots, weights[rows[counted]], len(voted)) / (weights.sum() + 1e-6)


def _links(network: Network, features: GoalFeatures, neighbours: np.ndarray) -> Links:
    rows, keys, places = network.entries("links", neighbours)
    targets = network.find(keys)
    sources, targets, places = (each[targets >= 0] for each in (neighbours[rows], targets, places))
    stems = network.column("stems", targets)
    analogues = stems if features.stem is None else stems + np.uint32(features.stem) - network.column("stems", sources)
    return Links(sources, targets, places == CITED, stems, analogues)

"""The first pass over everything in scope: a few hundred candidates, and the theorems most like the goal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wayfinder.proofnet.anchors import CITED
from wayfinder.proofnet.network import Network, best
from wayfinder.proofnet.spread import spread
from wayfinder.runtime.premises.needs import Needs

NEIGHBOURS = 32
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
class Survey:
    candidates: np.ndarray  # in order of number
    likeness: Likeness
    neighbours: np.ndarray
    links: Links
    activation: tuple[np.ndarray, np.ndarray]  # as `spread` gives it


def likeness(network: Network, needs: Needs) -> Likeness:
    weights = {kind: needs.weights(kind) for kind in ("constants", "pairs", "words")}
    constants, pairs, words = (network.overlap(kind, getattr(needs, kind).keys, weights[kind]) for kind in weights)
    shared, mass = constants + pairs, network.mass("constants") + network.mass("pairs") + 1
    statement = 2 * shared / (mass + weights["constants"].sum() + weights["pairs"].sum())
    name = 2 * words / (network.mass("words") + (weights["words"].sum() + 1))
    overall = 0.5 * (statement + name)
    # Theorems of the same file, and above all the last few, are proved in the same way.
    overall[network.base :] *= 1.15 + 0.3 / np.sqrt(np.arange(network.size - network.base, 0, -1))
    return Likeness(statement, name, shared / mass, overall)


def survey(network: Network, needs: Needs, spreading: bool = True) -> Survey:
    alike = likeness(network, needs)
    closest, above = best(alike.overall, 100), np.arange(max(network.base, network.size - JUST_ABOVE), network.size)
    namesakes = best(alike.name, 40)
    neighbours = np.unique(np.concatenate([closest[:NEIGHBOURS], namesakes[:8], above[-8:]]))
    if not spreading:
        neighbours = neighbours[:0]
    links = _links(network, needs, neighbours)
    seeds = np.concatenate([closest[:8], needs.seeds]) if spreading else neighbours
    reached, levels = spread(network, seeds, np.where(np.isin(seeds, needs.seeds), 1, alike.overall[seeds]))
    strong = links.cited & (alike.overall[links.sources] > 0.6 * alike.overall.max(initial=0))
    related = network.with_stems(np.unique(np.concatenate([links.stems[strong], links.analogues[strong]])), 24)
    fitting = alike.covered * (0.5 + np.sqrt(alike.statement))
    layers = [network, network.below] if network.below else [network]
    pools = [
        closest,
        namesakes,
        above,
        best(fitting, 200),
        network.base + best(fitting[network.base :], 40),
        network.find(needs.constants.keys),
        links.targets,
        reached[best(levels, 60)],
        related[best(alike.covered[related] + alike.name[related], 60)],
        *(cited[best(alike.covered[cited], 60)] for cited in (layer.most_cited(600) for layer in layers)),
        *(layer.most_cited(25) for layer in layers),
    ]
    candidates = np.unique(np.concatenate(pools))
    return Survey(candidates[candidates >= 0], alike, neighbours, links, (reached, levels))


def _links(network: Network, needs: Needs, neighbours: np.ndarray) -> Links:
    rows, keys, places = network.entries("links", neighbours)
    targets = network.find(keys)
    sources, targets, places = (each[targets >= 0] for each in (neighbours[rows], targets, places))
    stems = network.column("stems", targets)
    analogues = stems if needs.stem is None else stems + np.uint32(needs.stem) - network.column("stems", sources)
    return Links(sources, targets, places == CITED, stems, analogues)

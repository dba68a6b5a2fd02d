"""`spread`: activation that flows from some entities to the premises of their proofs, and on to those of theirs."""

import numpy as np

from wayfinder.proofnet.anchors import CITED
from wayfinder.proofnet.network import Network

DECAY = 0.8
LINKS_FOLLOWED = 20
UNCITED_WEIGHT = 0.5  # of a premise that only a tactic brought in


def spread(
    network: Network, seeds: np.ndarray, activation: np.ndarray, depth: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """The entities reached along `depends_on`, in order of number, each with the most activation that reached it."""
    reached, levels = [np.empty(0, np.intp)], [np.empty(0)]
    for _ in range(depth):
        rows, keys, places = network.entries("links", seeds)
        # A list of links starts with its heaviest.
        starts = np.maximum.accumulate(np.where(np.diff(rows, prepend=-1) != 0, np.arange(len(rows)), 0))
        targets = network.find(keys)
        followed = (np.arange(len(rows)) - starts < LINKS_FOLLOWED) & (targets >= 0)
        passed = activation[rows] * np.where(places == CITED, 1, UNCITED_WEIGHT) * DECAY
        seeds, activation = _strongest(targets[followed], passed[followed])
        reached.append(seeds)
        levels.append(activation)
    return _strongest(np.concatenate(reached), np.concatenate(levels))


def _strongest(entities: np.ndarray, activation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-activation)
    distinct, first = np.unique(entities[order], return_index=True)
    return distinct, activation[order[first]]

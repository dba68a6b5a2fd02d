"""A goal as the network sees it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wayfinder.proofnet import anchors
from wayfinder.proofnet.anchors import NAME, NAMESPACE, TARGET, VOCABULARY, Record, key_of
from wayfinder.proofnet.lists import look_up
from wayfinder.proofnet.network import Network

# The banks that a statement fixes; the others speak of its proof.
STATEMENT_BANKS = ("DOMAIN", "STRUCTURE")


@dataclass(frozen=True)
class AnchorList:
    """One of a goal's lists of anchors, in order of key."""

    keys: np.ndarray
    places: np.ndarray
    idf: np.ndarray

    @classmethod
    def of(cls, network: Network, kind: str, labels: Mapping[str, int]) -> "AnchorList":
        found = sorted({key_of(label): place for label, place in labels.items()}.items())
        keys, places = np.array(found, np.uint32).reshape(-1, 2).T
        return cls(keys.copy(), places.astype(np.uint8), network.idf(kind, keys))

    def places_of(self, keys: np.ndarray) -> np.ndarray:
        """Where the goal has each key; 0 if it does not."""
        return look_up(self.keys, self.places, keys)


@dataclass(frozen=True)
class GoalFeatures:
    constants: AnchorList
    pairs: AnchorList
    words: AnchorList
    stem: int | None  # of the name of the theorem being proved
    directions: Mapping[str, int]
    hypotheses: int
    equation: bool
    seeds: np.ndarray  # the lemmas used so far

    @classmethod
    def of(cls, network: Network, goal: Record, name: str | None, seeds: np.ndarray) -> "GoalFeatures":
        words = anchors.name_words(name or "")
        for constant in goal["constants"]:
            for word in anchors.constant_words(constant):
                words[word] = words.get(word, 0) | VOCABULARY
        positions = anchors.coarse({**goal, "words": ()})[1]
        return cls(
            AnchorList.of(network, "constants", goal["constants"]),
            AnchorList.of(network, "pairs", goal["pairs"]),
            AnchorList.of(network, "words", words),
            anchors.stem_of(name) if name else None,
            {bank: positions[bank].sign for bank in STATEMENT_BANKS},
            goal["hypotheses"],
            goal["equation"],
            seeds,
        )

    def weights(self, kind: str) -> np.ndarray:
        """How much each anchor of a list counts in a search: its IDF, and less outside the target or the name."""
        wanted: AnchorList = getattr(self, kind)
        if kind == "words":
            first_rate = wanted.places & (NAME | NAMESPACE if self.stem is not None else VOCABULARY)
            return wanted.idf * np.where(first_rate, 1, 0.4).astype(np.float32)
        return wanted.idf * np.where(wanted.places & TARGET, 1, 0.7).astype(np.float32)

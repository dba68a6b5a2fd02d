"""One list of keys for each entity, readable both ways: an entity's keys, and a key's entities."""

import mmap
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

BLOCK = 1 << 12  # keys at a time, where a temporary for all of them would double the memory in use


class Entries(NamedTuple):
    """The lists of several entities, end to end."""

    rows: np.ndarray  # which of the entities that were asked for
    keys: np.ndarray
    places: np.ndarray


def spans(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ranges of these starts and sizes, end to end."""
    ends = np.cumsum(sizes)
    return np.repeat(starts - ends + sizes, sizes) + np.arange(ends[-1] if len(ends) else 0)


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, absent: float = 0) -> np.ndarray:
    """The value of each wanted key; `keys` is sorted."""
    if not len(keys):
        return np.full(len(wanted), absent, values.dtype)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], absent)


@dataclass(frozen=True)
class Postings:
    keys: np.ndarray  # sorted, each once
    starts: np.ndarray
    counts: np.ndarray
    entities: np.ndarray

    def count(self, keys: np.ndarray) -> np.ndarray:
        return look_up(self.keys, self.counts, keys)

    def holders(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entities that have each key, end to end, and how many they are."""
        counts = self.count(keys)
        return self.entities[spans(look_up(self.keys, self.starts, keys), counts)], counts


def invert(keys: np.ndarray, entities: np.ndarray) -> Postings:
    # Sorting (key, entity) as one 64-bit number is several times faster than `argsort`, and fast enough
    # that postings are not worth storing: they are made for just the modules in scope.
    # Mapped memory goes back to the system when it is dropped; the allocator would keep it.
    pairs = np.frombuffer(mmap.mmap(-1, 8 * len(keys) + 8), "<u4")[:-2].reshape(-1, 2)
    pairs[:, 0], pairs[:, 1] = entities, keys
    pairs.view("<u8").ravel().sort()
    ordered = pairs[:, 1]
    first = np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    starts = np.flatnonzero(first)
    counts = np.diff(starts, append=len(keys)).astype(np.int32)
    entities[:] = pairs[:, 0]
    return Postings(ordered[starts], starts.astype(np.int32), counts, entities)


class Lists:
    def __init__(self, sizes: np.ndarray, keys: np.ndarray, places: np.ndarray) -> None:
        self.sizes, self.keys, self.places = sizes, keys, places

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes, dtype=np.int32) - self.sizes

    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes), dtype=np.uint32), self.sizes)

    @cached_property
    def postings(self) -> Postings:
        return invert(self.keys, self.owners())

    def of(self, entities: np.ndarray) -> Entries:
        sizes = self.sizes[entities].astype(np.intp)
        at = spans(self.starts[entities], sizes)
        return Entries(np.repeat(np.arange(len(entities)), sizes), self.keys[at], self.places[at])

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """For each entity, the sum over its keys of `weights`, which has one for each key of the postings."""
        postings, totals = self.postings, np.zeros(len(self.sizes), np.float32)
        for first in range(0, len(weights), BLOCK):
            each = np.repeat(weights[first : first + BLOCK], postings.counts[first : first + BLOCK])
            start = postings.starts[first]
            np.add.at(totals, postings.entities[start : start + len(each)], each)
        return totals

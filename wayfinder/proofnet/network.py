"""The part of the proof network that is in scope, in memory. Entities are numbered in the order of their modules."""

import json
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from wayfinder.model.banks import BANKS
from wayfinder.proofnet.anchors import CITED, key_of
from wayfinder.proofnet.lists import Entries, Lists, invert, look_up
from wayfinder.proofnet.packed import CENTRE, COLUMNS, LISTS, PackedModule

# A query reads the rarest keys' postings, up to this many in each list: the commonest tell entities apart the least.
POSTINGS_READ = 60_000
MOST_CITED = 600


class Network:
    """Modules on top of another network, so that a file's own lemmas join a library without a copy of it."""

    def __init__(self, modules: Iterable[PackedModule], below: "Network | None" = None) -> None:
        self.below = below
        self.base: int = below.size if below else 0
        self._modules: list[str] = []
        self._names: list[bytes] = []  # compressed: they would be a sixth of the whole
        data, sizes = {column: bytearray() for column in COLUMNS}, [0]
        for module_rows in modules:
            self._modules.append(module_rows.module)
            self._names.append(zlib.compress(module_rows.names.encode(), 1))
            sizes.append(module_rows.size)
            for column, packed in module_rows.columns.items():
                data[column] += packed
        self._firsts = np.cumsum(sizes)
        self._columns = {column: np.frombuffer(data[column], kind) for column, kind in COLUMNS.items()}
        self._columns["banks"] = self._columns["banks"].reshape(-1, len(BANKS))
        self._lists = {
            kind: Lists(*(self._columns[f"{kind}_{part}"] for part in ("sizes", "keys", "places"))) for kind in LISTS
        }
        self._mass: dict[str, np.ndarray] = {}
        self._sorted: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.size: int = self.base + int(self._firsts[-1])

    def warm(self) -> None:
        """Makes now what the first query would."""
        for kind in ("constants", "pairs", "words"):
            self.mass(kind)
        self._by("stems")
        self.most_cited(1)

    def column(self, name: str, entities: np.ndarray) -> np.ndarray:
        """One of the columns that have a value for each entity."""
        own = self._columns[name]
        if not self.below:
            return own[entities]
        values, mine = np.empty((len(entities), *own.shape[1:]), own.dtype), entities >= self.base
        values[mine], values[~mine] = own[entities[mine] - self.base], self.below.column(name, entities[~mine])
        return values

    def positions(self, entities: np.ndarray) -> np.ndarray:
        """Sign × depth in each of BANKS."""
        return self.column("banks", entities).astype(np.int8) - CENTRE

    def module_of(self, entities: np.ndarray) -> np.ndarray:
        """The number of each entity's module, in a network that has none below it."""
        return np.searchsorted(self._firsts, entities - self.base, "right") - 1

    def module(self, entity: int) -> str:
        if self.below and entity < self.base:
            return self.below.module(entity)
        return self._modules[self._firsts.searchsorted(entity - self.base, "right") - 1]

    def name(self, entity: int) -> str:
        if self.below and entity < self.base:
            return self.below.name(entity)
        module_rows = self._firsts.searchsorted(entity - self.base, "right") - 1
        return _parsed(self._names[module_rows])[entity - self.base - self._firsts[module_rows]]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The entity of each key; -1 where none is in scope."""
        found = look_up(*self._by("keys"), keys, absent=-1)
        return np.where(found < 0, self.below.find(keys), found) if self.below else found

    def named(self, names: Sequence[str]) -> np.ndarray:
        """The entities in scope that have these full names."""
        found = self.find(np.array([key_of(name) for name in names], np.uint32))
        return found[found >= 0]

    def with_stems(self, stems: np.ndarray, most: int) -> np.ndarray:
        """Up to `most` entities of each stem from each layer, the latest first."""
        keys, entities = self._by("stems")
        at = np.searchsorted(keys, stems, "right")[:, None] - np.arange(1, most + 1)
        own = entities[at[at >= np.searchsorted(keys, stems)[:, None]]]
        return np.concatenate([own, self.below.with_stems(stems, most)]) if self.below else own

    def entries(self, kind: str, entities: np.ndarray) -> Entries:
        if not self.below:
            return self._lists[kind].of(entities)
        mine, theirs = np.flatnonzero(entities >= self.base), np.flatnonzero(entities < self.base)
        own, other = self._lists[kind].of(entities[mine] - self.base), self.below.entries(kind, entities[theirs])
        rows = np.concatenate([theirs[other.rows], mine[own.rows]])
        return Entries(rows, np.concatenate([other.keys, own.keys]), np.concatenate([other.places, own.places]))

    def count(self, kind: str, keys: np.ndarray) -> np.ndarray:
        """How many entities have each key in a list. Of the links, `citations` are those that authors wrote."""
        own = self.own_count(kind, keys)
        return own + self.below.count(kind, keys) if self.below else own

    def own_count(self, kind: str, keys: np.ndarray) -> np.ndarray:
        if kind in ("links", "citations"):
            return look_up(*self._link_counts[kind], keys)
        return self._lists[kind].postings.count(keys)

    def idf(self, kind: str, keys: np.ndarray) -> np.ndarray:
        return np.log((self.size + 1) / np.maximum(self.count(kind, keys), 1), dtype=np.float32)

    def mass(self, kind: str) -> np.ndarray:
        """For every entity, the sum of the IDF of its list."""
        if kind not in self._mass:
            own = self._lists[kind].totals(self.idf(kind, self._lists[kind].postings.keys))
            self._mass[kind] = np.concatenate([self.below.mass(kind), own]) if self.below else own
        return self._mass[kind]

    def overlap(self, kind: str, keys: np.ndarray, weights: np.ndarray, exact: bool = False) -> np.ndarray:
        """For every entity, the sum of the weights of those keys that it has."""
        if not exact:
            counts = self.count(kind, keys)
            order = np.argsort(counts, kind="stable")
            read = order[np.cumsum(counts[order]) <= POSTINGS_READ]
            keys, weights = keys[read], weights[read]
        totals = np.zeros(self.size, np.float32)
        layer: Network | None = self
        while layer:
            entities, counts = layer._lists[kind].postings.holders(keys)
            np.add.at(totals[layer.base :], entities, np.repeat(weights.astype(np.float32), counts))
            layer = layer.below
        return totals

    def most_cited(self, limit: int) -> np.ndarray:
        """The entities that this layer's proofs cite most often: `limit` of them, and no more than MOST_CITED."""
        return self._most_cited[:limit]

    @cached_property
    def _link_counts(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Links are only counted, never followed backwards, so they need no postings."""
        links = self._lists["links"]
        found = {"links": links.keys, "citations": links.keys[links.places == CITED]}
        counted = {kind: np.unique(keys, return_counts=True) for kind, keys in found.items()}
        return {kind: (keys, counts.astype(np.int32)) for kind, (keys, counts) in counted.items()}

    @cached_property
    def _most_cited(self) -> np.ndarray:
        keys, counts = self._link_counts["citations"]
        found = self.find(keys[best(counts, MOST_CITED)])
        return found[found >= 0]

    def _by(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """A column in sorted order, with the entity of each value."""
        if column not in self._sorted:
            entities = invert(self._columns[column], np.arange(self.size - self.base, dtype=np.uint32)).entities
            self._sorted[column] = self._columns[column][entities], entities.astype(np.int32) + self.base
        return self._sorted[column]


@lru_cache(maxsize=128)
def _parsed(names: bytes) -> list[str]:
    return json.loads(zlib.decompress(names))


def best(scores: np.ndarray, limit: int) -> np.ndarray:
    """The indices of the highest scores, in falling order; of equals, the first."""
    chosen = np.arange(len(scores)) if len(scores) <= 8 * limit else None
    if chosen is None:
        # The `limit` best of any sample bound the `limit` best of all from below.
        sample = scores[:: max(1, len(scores) // (32 * limit))]
        bound = np.sort(sample)[-limit]
        chosen = np.flatnonzero(scores > bound)
        if len(chosen) < limit:
            chosen = np.concatenate([chosen, np.flatnonzero(scores == bound)[:limit]])
        elif len(chosen) > 8 * limit:
            return chosen[best(scores[chosen], limit)]
    return chosen[np.argsort(-scores[chosen], kind="stable")[:limit]]

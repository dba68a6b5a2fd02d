"""The entities of one module, packed into columns. A module is the unit of storing and of scope."""

import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wayfinder.model import banks
from wayfinder.proofnet import anchors
from wayfinder.proofnet.anchors import Record, key_of

# Each entity has five lists of keys, each key with its places.
LISTS = ("constants", "pairs", "words", "labels", "links")
# Column names with their NumPy types. No single byte exceeds 127, so that SQL can read one as a character.
COLUMNS = {"keys": "<u4", "stems": "<u4", "lines": "<u4", "flags": "u1", "hypotheses": "u1", "banks": "u1"} | {
    f"{name}_{part}": kind for name in LISTS for part, kind in (("sizes", "u1"), ("keys", "<u4"), ("places", "u1"))
}
LONGEST = 127
DEFINITION, EQUATION, SIMP, HAS_PROOF, TACTIC = 1, 2, 4, 8, 16  # flags
# A position is stored as sign × depth + CENTRE.
CENTRE = banks.MAX_DEPTH + 1
TACTICS_MODULE = "(tactics)"


@dataclass(frozen=True)
class PackedModule:
    module: str
    names: str  # a JSON list, parsed only for the modules that a query reaches
    columns: Mapping[str, bytes]

    @property
    def size(self) -> int:
        return len(self.columns["flags"])

    @property
    def checksum(self) -> int:
        total = zlib.crc32(self.names.encode())
        for column in COLUMNS:
            total = zlib.crc32(self.columns[column], total)
        return total


class Packer:
    """Packs modules, and remembers what each key stood for."""

    def __init__(self) -> None:
        self.labels: dict[str, set[str]] = {name: set() for name in ("constants", "words", "labels")}
        self._start()

    def declarations(self, module: str, records: Sequence[Record], proofs: bool = True) -> PackedModule:
        """Without `proofs`, nothing in the result depends on how its theorems were proved."""
        for record in records:
            if not proofs:
                record = {**record, "cited": (), "used": (), "words": ()}
            labels, positions = anchors.coarse(record)
            links = dict.fromkeys(record.get("cited", ()), anchors.CITED)
            links |= {name: anchors.USED for name in record.get("used", ()) if name not in links}
            flags = (
                DEFINITION * record.get("definition", False)
                | EQUATION * record["equation"]
                | SIMP * record.get("simp", False)
                | HAS_PROOF * bool(links or record.get("words"))
            )
            lists = (record["constants"], record["pairs"], anchors.name_words(record["name"]), labels, links)
            places = [positions[bank].sign * positions[bank].depth for bank in banks.BANKS]
            self._add(record["name"], record["line"], flags, record["hypotheses"], places, lists)
        return self._finish(module)

    def tactics(self) -> PackedModule:
        """The tactics as entities, each where its family points."""
        for tactic, family in anchors.TACTICS.items():
            places = [banks.FAMILIES[family].directions[bank] for bank in banks.BANKS]
            labels = {tactic: anchors.TACTIC, family: anchors.TACTIC}
            self._add(tactic, 0, TACTIC, 0, places, ({}, {}, {}, labels, {}))
        return self._finish(TACTICS_MODULE)

    def _start(self) -> None:
        self._names: list[str] = []
        self._columns: dict[str, list[int]] = {column: [] for column in COLUMNS}

    def _add(
        self, name: str, line: int, flags: int, hypotheses: int, places: list[int], lists: Sequence[Mapping[str, int]]
    ) -> None:
        columns = self._columns
        self._names.append(name)
        columns["keys"].append(key_of(name))
        columns["stems"].append(anchors.stem_of(name))
        columns["lines"].append(line)
        columns["flags"].append(flags)
        columns["hypotheses"].append(min(hypotheses, LONGEST))
        columns["banks"] += [place + CENTRE for place in places]
        for kind, entries in zip(LISTS, lists, strict=True):
            labels = list(entries)[:LONGEST]
            columns[f"{kind}_sizes"].append(len(labels))
            columns[f"{kind}_keys"] += map(key_of, labels)
            columns[f"{kind}_places"] += map(entries.__getitem__, labels)
            if kind in self.labels:
                self.labels[kind].update(labels)

    def _finish(self, module: str) -> PackedModule:
        packed = {
            column: bytes(values) if COLUMNS[column] == "u1" else struct.pack(f"<{len(values)}I", *values)
            for column, values in self._columns.items()
        }
        finished = PackedModule(module, json.dumps(self._names, ensure_ascii=False, separators=(",", ":")), packed)
        self._start()
        return finished

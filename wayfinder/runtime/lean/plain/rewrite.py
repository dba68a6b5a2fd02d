"""Copies of a Lean text with pieces replaced, and the way back from a place in the copy."""

import bisect
from collections.abc import Iterable
from typing import NamedTuple

from wayfinder.runtime.syntax.spans import Lines, Position


class PlainMessage(NamedTuple):
    """One of Lean's messages about a copy."""

    at: Position
    severity: str  # "error", "warning" or "information"
    text: str


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Rewrite:
    """Columns have meaning in Lean, so what follows a splice goes on a new line, in the column that it had."""

    def __init__(self, original: str, splices: Iterable[Splice]) -> None:
        pieces, done, length = [], 0, 0
        self._places: dict[Splice, tuple[int, int]] = {}
        for splice in sorted(splices, key=lambda splice: splice[:2]):
            column = splice.end - original.rfind("\n", 0, splice.end) - 1
            inserted = splice.text + "\n" + " " * column
            pieces += [original[done : splice.start], inserted]
            start = length + splice.start - done
            done, length = splice.end, start + len(inserted)
            self._places[splice] = (start, length)
        self.text = "".join([*pieces, original[done:]])
        self._lines = Lines(self.text)
        self._order = list(self._places)

    def first_line(self, splice: Splice) -> int:
        return self._lines.position(self._places[splice][0]).line

    def origin(self, position: Position) -> int | None:
        """The offset in the original; None for a place in a splice."""
        offset = self._lines.offset(position)
        index = bisect.bisect_right(self._order, offset, key=lambda splice: self._places[splice][0])
        if not index:
            return offset
        splice = self._order[index - 1]
        end = self._places[splice][1]
        return splice.end + offset - end if offset >= end else None


def by_line(messages: Iterable[PlainMessage], severity: str = "information") -> dict[int, str]:
    """The messages of one severity, joined for each line. Our probes have a line each, so this finds their answers."""
    found: dict[int, str] = {}
    for said in messages:
        if said.severity == severity:
            found[said.at.line] = f"{found[said.at.line]}\n{said.text}" if said.at.line in found else said.text
    return found

"""Places in a text. They count as Lean's do."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple


class Position(NamedTuple):
    line: int  # from 1
    column: int  # from 0, in code points


@dataclass(frozen=True)
class Span:
    start: Position
    end: Position
    text: str  # what stands there


class Lines:
    """Converts between positions in a text and offsets into it."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def offset(self, position: Position) -> int:
        return self._starts[position.line - 1] + position.column

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset)
        return Position(line, offset - self._starts[line - 1])


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def hang(text: str, columns: int) -> str:
    """Indents every line but the first."""
    return text.replace("\n", "\n" + " " * columns)

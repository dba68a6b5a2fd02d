"""A source file as it is on disk, and as Lean reads it."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Hole, Position

MAX_BYTES = 32 * 2**20
HOLE_WORDS = ("sorry", "admit")


class Lines:
    """Converts between positions in a text and offsets into it."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def offset(self, position: Position) -> int:
        return self._starts[position.line - 1] + position.column

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset)
        return Position(line, offset - self._starts[line - 1])


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise WayfinderError(f"It is larger than the limit of {MAX_BYTES >> 20} MB.", "Split it.")
            data = path.read_bytes()
        except OSError as error:
            raise WayfinderError(f"It cannot be read: {error.strerror}.") from error
        if b"\0" in data:
            raise WayfinderError("It is not Lean source: it is binary, or UTF-16.", "Save it as UTF-8.")
        if b"\r" in data.rstrip() and b"\n" not in data.rstrip():  # To Lean, its first comment would be all of it.
            raise WayfinderError("Its lines end in CR alone, which Lean cannot read.", "Save it with LF or CRLF.")
        return cls(path, data)

    @property
    def marked(self) -> bool:
        return self.data.startswith(codecs.BOM_UTF8)

    @cached_property
    def text(self) -> str:
        """With LF line ends and no byte-order mark. Each byte that is not UTF-8 becomes one U+FFFD."""
        return re.sub("[\udc80-\udcff]", "\ufffd", self._decoded.replace("\r\n", "\n"))

    def filled(self, proofs: Mapping[Hole, str]) -> bytes:
        """The file's bytes with these holes filled, and every other byte as it was."""
        endings = re.findall("\r?\n", self._decoded) or ["\n"]
        laid_out = {
            hole: proof.replace("\n", endings[min(hole.start.line, len(endings)) - 1]) for hole, proof in proofs.items()
        }
        mark = codecs.BOM_UTF8 if self.marked else b""
        return mark + EditedText(self._decoded, laid_out).text.encode(errors="surrogateescape")

    @cached_property
    def _decoded(self) -> str:
        return self.data.decode("utf-8-sig", errors="surrogateescape")


class EditedText:
    """A text with proofs in the places of some holes."""

    def __init__(self, original: str, proofs: Mapping[Hole, str]) -> None:
        self._before = Lines(original)
        self._holes = sorted(proofs, key=lambda hole: hole.start)
        pieces, offsets, copied, length = [], [], 0, 0
        for hole in self._holes:
            start, end = self._before.offset(hole.start), self._before.offset(hole.end)
            if start < copied or original[start:end] not in HOLE_WORDS:
                raise WayfinderError(f"Lean reported a hole on line {hole.start.line} where the text has none.")
            pieces += [original[copied:start], proofs[hole]]
            length += start - copied + len(proofs[hole])
            offsets.append((length - len(proofs[hole]), length))
            copied = end
        self.text = "".join([*pieces, original[copied:]])
        self._after = Lines(self.text)
        self._spans = [(self._after.position(start), self._after.position(end)) for start, end in offsets]
        self.spans = dict(zip(self._holes, self._spans, strict=True))

    def locate(self, position: Position) -> tuple[Position, Hole | None]:
        """Where a position of the new text lies in the original, and the hole whose proof holds it, if one does."""
        index = bisect_right(self._spans, position, key=lambda span: span[0]) - 1
        if index < 0:
            return position, None
        hole, end = self._holes[index], self._spans[index][1]
        if position < end:
            return hole.start, hole
        if position.line == end.line:
            return Position(hole.end.line, hole.end.column + position.column - end.column), None
        return Position(hole.end.line + position.line - end.line, position.column), None

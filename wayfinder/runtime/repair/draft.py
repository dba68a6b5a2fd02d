"""Has Lean read drafts of one command, below the text that stays as it is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, Message
from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.blocks import Block
from wayfinder.runtime.syntax.lexer import Lexed
from wayfinder.runtime.syntax.spans import Lines, Position

_CLAIM = re.compile(r"\b(?:have|suffices)\b[^\n]*:=\s*\Z")


class Said(NamedTuple):
    """One of Lean's messages about a command."""

    offset: int
    text: str


class Drafts:
    """The backend holds the draft that was read last. Its holes and states are good only until the next."""

    def __init__(self, backend: Backend, above: str) -> None:
        self._backend, self.above = backend, above
        self._last: tuple[str, Elaboration] | None = None
        self._unmasked: set[str] = set()

    @property
    def text(self) -> str:
        return self.above + (self._last[0] if self._last else "")

    def read(self, command: str) -> Elaboration:
        if not self._last or self._last[0] != command:
            self._last = None
            self._last = command, self._backend.load(self.above + command)
        return self._last[1]

    def errors(self, command: str) -> list[Said]:
        return self._placed(self.read(command).errors)

    def hole(self, command: str, start: int, end: int, proof: int, filler: str = "sorry") -> Hole | None:
        """Puts a hole in place of a part of the proof that starts at `proof`."""
        whole = lean = command[:start] + filler + command[end:]
        for block in _independent(whole, proof, start) if whole not in self._unmasked else ():
            lean = lean[: block.start] + _masked(lean[block.start : block.end]) + lean[block.end :]
        holes = self.read(lean).holes
        place = Lines(self.text).position(len(self.above) + start + len(filler) - len("sorry"))
        hole = next((hole for hole in holes if hole.start == place and hole.unfit != "unreached"), None)
        if lean != whole and (not hole or hole.unfit):  # Another branch may be what fills in a term of this one's goal.
            self._unmasked.add(whole)
            return self.hole(command, start, end, proof, filler)
        return hole

    def holes_inside(self) -> list[Position]:
        """Those of the command that was read last."""
        first = Lines(self.text).position(len(self.above))
        return [hole.start for hole in self._last[1].holes if hole.start >= first] if self._last else []

    def _placed(self, messages: Sequence[Message]) -> list[Said]:
        lines = Lines(self.text)
        found = (Said(lines.offset(each.start) - len(self.above), each.text) for each in messages)
        return [each for each in found if each.offset >= 0]


def _independent(command: str, proof: int, place: int) -> list[Block]:
    """The branches and claims beside a place. Its goal does not depend on them, and they may be slow."""
    code, found = Lexed(command).code, []
    around = next((each for each in blocks.by_blocks(code, proof, len(code)) if each.holds(place)), None)
    while around:
        inner = [each for step in blocks.steps(code, *around[1:]) for each in blocks.inner_blocks(code, *step)]
        found += [
            each
            for each in inner
            if not each.holds(place)
            and (not blocks.BY.match(code, each.opener) or _CLAIM.search(code, around.start, each.opener))
            and not re.search(r"\bclassical|\sin\s", code[each.opener : each.start])
        ]
        around = next((each for each in inner if each.holds(place)), None)
    return found


def _masked(block: str) -> str:
    """`sorry`, and white space that keeps every other place where it is."""
    first = block.partition("\n")[0]
    return "sorry" + re.sub(r"[^\n]", " ", block[len("sorry") :]) if len(first) >= len("sorry") else block

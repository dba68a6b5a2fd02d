"""The parts of a declaration that may be proofs. Only Lean can say which are."""

import re
from typing import Literal, NamedTuple

from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.lexer import DECLARATIONS, NAME, THEOREMS, Lexed
from wayfinder.runtime.syntax.outline import WORD_END, Command

_CLAUSE = re.compile(rf"(?<![\w.'])(?:termination_by\??|decreasing_by|where|deriving|partial_fixpoint){WORD_END}")
# What may go on with a declaration from a line that is no deeper than its first.
_GOES_ON = re.compile(rf"[|·⟨({{)}}⟩]|(?:by|fun|calc|match|termination_by|decreasing_by|where){WORD_END}")
_LEADING = re.compile(r"[ {⟨(]*")


class Part(NamedTuple):
    start: int
    end: int
    kind: Literal["term", "tactic"]  # tactics follow `decreasing_by`


def theorem_proof(code: str, command: Command) -> Part | None:
    """All that follows a theorem's `:=`, up to any clause."""
    return _value(code, command) if command.keyword in THEOREMS else None


def parts_around(code: str, command: Command, offset: int) -> list[Part]:
    """The parts that an error at this place may be the fault of, the widest first."""
    if command.keyword not in DECLARATIONS:
        return []
    end, whole = _end(code, command), _value(code, command)
    measures = [
        Part(*blocks.block_after(code, word.start(), word.end(), end)[1:], "tactic")
        for word in _CLAUSE.finditer(code, command.body, end)
        if word[0] == "decreasing_by"
    ]
    for part in measures:
        if code.rfind("decreasing_by", 0, part.start) <= offset <= part.end:
            return [part]
    if offset < command.body:  # Lean puts the errors of a whole declaration at its name.
        return measures[:1] or ([whole] if whole and command.keyword in (*THEOREMS, "example") else [])
    if whole and command.keyword in THEOREMS and (offset <= whole.end or whole.end == end):
        return [whole]
    end = next((word.start() for word in _CLAUSE.finditer(code, offset, end)), end)
    tactics = [
        (word.start(), block.end)
        for word in blocks.BY.finditer(code, command.body, min(offset + len("by "), end))
        if offset <= (block := _block(code, command.body, word, end)).end
    ]
    names = [name.span() for name in NAME.finditer(code, command.body, end) if name.start() <= offset < name.end()]
    terms = [] if tactics and command.keyword not in THEOREMS else terms_around(code, command.body, end, offset) + names
    ranges = sorted({*tactics, *terms}, key=lambda each: each[0] - each[1])
    return [Part(start, stop, "term") for start, stop in ranges if start < stop]


def _block(code: str, body: int, word: re.Match[str], end: int) -> blocks.Block:
    return blocks.block_after(code, word.start(), word.end(), end, blocks.is_bracketed(code, body, word.start()))


def terms_around(code: str, body: int, end: int, offset: int) -> list[blocks.Range]:
    """The parts of brackets, and the values after `:=` and `=>`, that hold a place."""
    found = blocks.items_around(code, body, end, offset)
    for mark in re.compile(":=|=>|↦").finditer(code, body, offset):
        line = code.rfind("\n", 0, mark.start()) + 1
        leading = _LEADING.match(code, line)
        floor = 0 if mark.start() == body or not leading else leading.end() - line + 1
        start = blocks.next_code(code, mark.end(), end)
        if start <= offset <= (stop := blocks.extent(code, start, end, floor, blocks.is_bracketed(code, body, start))):
            found.append((start, stop))
    return found


def _value(code: str, command: Command) -> Part | None:
    if not code.startswith(":=", command.body):
        return None
    start, end = command.body + len(":="), _end(code, command)
    clause = _CLAUSE.search(Lexed(code[start:end]).flat)
    start, end = blocks.trimmed(code, start, start + clause.start() if clause else end)
    return Part(start, end, "term") if start < end else None


def _end(code: str, command: Command) -> int:
    """The outline takes a command that it does not know for more of the one above."""
    margin = blocks.column(code, command.modifiers)
    margin = min(margin, blocks.column(code, command.start))
    for line in re.compile(rf"\n {{0,{margin}}}(?=\S)").finditer(code, command.body, command.end):
        before = code[command.body : line.start()].rstrip()
        if re.search(r"(?::=|\bby)\Z", before):  # The proof itself stands at the margin.
            break
        if not _GOES_ON.match(code, line.end()):
            return command.body + len(before)
    return command.end

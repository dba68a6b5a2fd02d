"""The layout of a proof: its blocks of tactics, their steps, and the terms in them.

Like the outline, this is a guess from indentation and brackets. Lean checks whatever is made of it.
All functions take `Lexed.code`, and all places are offsets into it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wayfinder.model.goaltext import CLOSING, OPENING
from wayfinder.runtime.syntax.lexer import NAME

Range = tuple[int, int]

BY = re.compile(r"(?<![\w.'])by(?![\w'!?.])")
BRANCH = re.compile(r"[·.](?=\s)|(?:case|next)\s[^\n]*?=>")
_SCOPE = re.compile(r"classical(?![\w'])|(?:open|set_option)\s[^\n]*?\sin(?=\s)")
_HAS_ARMS = re.compile(r"(?:induction|cases|match|fun_induction|fun_cases|intro|mvcgen)\s")
_ARM = re.compile(r"(?:^ *|(?<=with) +)(\|)(?:(?!=>)[^\n])*=>", re.M)
_THEN_OR_ELSE = re.compile(r"\b(?:then|else)(?= *\n)")
_OPENS_BLOCK = re.compile(r"(?:\bby|=>|·|\bclassical|\sin)\Z")
_UNFINISHED = re.compile(r"(?:\b(?:by|using!?|with|from|exact|refine|at|in|calc|fun)|:=|=>|<;>|<\||[↦←→↔∧∨=:$▸])\Z")
_CONTINUES = re.compile(r"\||<;>|_\s|:=|(?:then|else|with|using|at|invariants)\s")
_TAKES_SEQUENCE = re.compile(r"·|=>|\b(?:by|first|try|repeat|all_goals|any_goals|classical|focus|iterate|in)\b")
_TAKES_COMMA = re.compile(r"[∀∃∑∏⋃⋂⨆⨅Σ]")
_TAKES_COMMAS = re.compile(r"\b(?:use|exists|rcases|cases|match|generalize)\s")
_NOT_ARGUMENTS = {"at", "with", "using", "using!", "by", "fun", "then", "else", "from", "generalizing", "in", "only"}
_ATOM = re.compile(rf"\?_|\.\.|\d+|[@↑.]?{NAME.pattern}")


class Block(NamedTuple):
    """A sequence of tactics that must close its goal."""

    opener: int  # where its `by`, its bullet or its case starts; Lean reports unsolved goals there
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.opener <= offset < self.end


def column(code: str, offset: int) -> int:
    return offset - code.rfind("\n", 0, offset) - 1


def next_code(code: str, offset: int, limit: int) -> int:
    return limit - len(code[offset:limit].lstrip())


def trimmed(code: str, start: int, end: int) -> Range:
    start = next_code(code, start, end)
    return start, start + len(code[start:end].rstrip())


def _outermost(code: str, start: int, limit: int) -> Iterator[int]:
    """The places that are in no bracket opened since `start`. The last is a closing bracket, if one ends them."""
    depth = 0
    for offset in range(start, limit):
        if not depth:
            yield offset
        depth += (code[offset] in OPENING) - (code[offset] in CLOSING)
        if depth < 0:
            return


def extent(code: str, start: int, limit: int, floor: int, bracketed: bool = False) -> int:
    """Where what starts here ends: at a line left of the column `floor`, or with the brackets or list around it."""
    commas, line = 0, start
    for offset in _outermost(code, start, limit):
        char = code[offset]
        commas += bool(_TAKES_COMMA.match(char))
        if char == "," and bracketed and not _TAKES_COMMAS.search(code, line, offset):
            commas -= 1
        if char in CLOSING or commas < 0:
            return trimmed(code, start, offset)[1]
        if char == "\n" and (line := next_code(code, offset, limit)) < limit and column(code, line) < floor:
            if not _UNFINISHED.search(code[start:offset].rstrip()[-9:]):
                return trimmed(code, start, offset)[1]
            floor = column(code, line)
    return trimmed(code, start, limit)[1]


def block_after(code: str, opener: int, after: int, limit: int, bracketed: bool = False) -> Block:
    start = next_code(code, after, limit)
    return Block(opener, start, extent(code, start, limit, column(code, start), bracketed))


def steps(code: str, start: int, end: int) -> list[Range]:
    """The tactics of a block."""
    found, margin, flat = [], column(code, start), ""
    for offset in _outermost(code, start, end):
        char, following = code[offset], offset + 1
        if char == ";":
            divides = code[offset - 1 : offset + 2] != "<;>" and not _TAKES_SEQUENCE.search(flat)
        elif char == "\n" and flat.strip() and (following := next_code(code, offset, end)) < end:
            divides = column(code, following) == margin and not _CONTINUES.match(code, following)
            if divides and _OPENS_BLOCK.search(flat.rstrip()):  # That block takes all that follows.
                break
            is_invariant = code[following] == "·" and re.search(r"\binvariants\s(?![\s\S]*\bwith\b)", f"{flat} ")
            divides = divides and not (is_invariant or _UNFINISHED.search(flat.rstrip()))
        else:
            divides = False
        flat += char
        if divides:
            found.append(trimmed(code, start, offset))
            start, flat = offset + 1, ""
    return [step for step in [*found, trimmed(code, start, end)] if step[0] < step[1]]


def inner_blocks(code: str, start: int, end: int) -> list[Block]:
    """The outermost blocks inside one tactic."""
    if opening := BRANCH.match(code, start, end) or _SCOPE.match(code, start, end):
        return [Block(start, *trimmed(code, opening.end(), end))]
    found: list[Block] = []
    for word in _THEN_OR_ELSE.finditer(code, start, end) if code.startswith("if ", start) else ():
        if not (found and found[-1].holds(word.start())) and not is_bracketed(code, start, word.start()):
            found.append(block_after(code, word.start(), word.end(), end))
    if found:
        return found
    arms = [*_ARM.finditer(code, start, end)] if _HAS_ARMS.match(code, start) else []
    arms = [arm for arm in arms if arm is arms[0] or column(code, arm.start(1)) <= column(code, arms[0].start(1))]
    for arm, following in zip(arms, [*(arm.start() for arm in arms[1:]), end], strict=False):
        found.append(Block(arm.start(1), *trimmed(code, arm.end(), following)))
    found = [block for block in found if code[block.start : block.end] not in ("", "_", "?_")]
    return by_blocks(code, start, arms[0].start() if arms else end) + found


def by_blocks(code: str, start: int, end: int) -> list[Block]:
    """The outermost of those that start with `by`."""
    found: list[Block] = []
    for word in BY.finditer(code, start, end):
        if not (found and found[-1].holds(word.start())):
            found.append(block_after(code, word.start(), word.end(), end, is_bracketed(code, start, word.start())))
    return [block for block in found if block.start < block.end]


def is_bracketed(code: str, start: int, offset: int) -> bool:
    """Whether a place is in brackets that open after `start`."""
    return offset not in _outermost(code, start, offset + 1)


def items(code: str, opening: int, limit: int) -> list[Range]:
    """The parts, between commas, of the brackets that open here."""
    found, start = [], opening + 1
    while (start := next_code(code, start, limit)) < limit and code[start] not in CLOSING:
        end = extent(code, start, limit, 0, bracketed=True)
        found.append((start, end))
        if not code.startswith(",", start := next_code(code, end, limit)):
            break
        start += 1
    return found


def items_around(code: str, start: int, end: int, offset: int) -> list[Range]:
    """The parts of brackets that hold a place, the outermost first."""
    openings = (at for at in range(start, min(offset, end)) if code[at] in "(⟨")
    return [item for at in openings for item in items(code, at, end) if item[0] <= offset < item[1]]


def arguments(code: str, offset: int, limit: int) -> list[Range]:
    """Those of a function whose name ends here."""
    found: list[Range] = []
    while offset < (start := next_code(code, offset, limit)) < limit:
        atom = _ATOM.match(code, start, limit)
        if not (code[start] in "(⟨[" or (atom and atom[0] not in _NOT_ARGUMENTS)):
            break
        ends = (at for at in _outermost(code, start, limit) if code[at] in " \n,;" or code[at] in CLOSING)
        found.append((start, offset := next(ends, limit)))
    return found

"""Lays a proof out for the place where its hole stands."""

import re
from collections.abc import Sequence

from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.search.proof import is_simple
from wayfinder.runtime.syntax.lexer import without_comments
from wayfinder.runtime.syntax.spans import hang, indentation
from wayfinder.runtime.syntax.wrapping import LEADING, wrapped

WIDTH = 100
_SEES_OTHER_GOALS = re.compile(r"\b(all_goals|any_goals|repeat|rotate_left|rotate_right|try|first|case|next)\b")


def lay_out(tactics: str, hole: Hole, lines: Sequence[str]) -> str:
    """The text that replaces the hole in a file of these lines. `tactics` start at column 0."""
    before = lines[hole.start.line - 1][: hole.start.column]
    after = without_comments(lines[hole.end.line - 1][hole.end.column :]).strip()
    above = " ".join(lines[max(0, hole.start.line - 3) : hole.start.line - 1])
    lead = f"{without_comments(above)} {before}".rstrip()
    column = len(before)
    if not hole.alone and _SEES_OTHER_GOALS.search(tactics):
        tactics = f"· {hang(tactics, 2)}"
    below = [line for line in lines[hole.end.line : hole.command[1].line] if line.strip()]
    opening = "(by " if hole.kind == "term" else "("
    if after.strip(")]}⟩, ") and any(indentation(line) > column for line in below):
        # A line below may be aligned with what follows the hole, so that keeps its column.
        return f"{opening}{_at(tactics, column + len(opening))}\n{' ' * (hole.end.column - 1)})"
    if not after and below and indentation(below[0]) > column and not below[0].lstrip().startswith("--"):
        return f"{opening}{_at(tactics, column + len(opening))})"  # The proof must not take in the next line.
    if hole.kind == "term":
        opens = re.search(r"(:=|=>|↦|[(⟨,]|<\||\bfrom|\bexact)$", lead)
        # `cases x` and the like would take in what follows a comma.
        closes = not after or after[0] in ")⟩}" or (after[0] == "," and re.fullmatch(r"\w+( \[.*\])?", tactics))
        if not (opens and closes):
            return _enclosed("(by ", tactics, column, lines[hole.start.line - 1])
        if after and column > WIDTH // 3 and not _fits(tactics, column + 3):
            return _enclosed("(by ", tactics, column, lines[hole.start.line - 1])
        if _fits(tactics, column + 3) or after:
            return f"by {_at(tactics, column + 3)}"
        return "by" + _below(tactics, hole, lines)
    starts_block = re.search(r"(\bby|\bdecreasing_by|=>)$", before.rstrip())
    starts_line = LEADING.fullmatch(before) and not lead.endswith("<;>") and column > 0
    if is_simple(tactics) and _fits(tactics, column) and not (after.startswith("<;>") and "<;>" in tactics):
        return tactics
    if starts_block and not after:
        return _below(tactics, hole, lines)
    if (starts_line or (starts_block and column <= WIDTH // 3)) and (not after or after[0] in ")⟩}"):
        return _at(tactics, column)
    return _enclosed("(", tactics, column, lines[hole.start.line - 1])


def _enclosed(opening: str, tactics: str, column: int, line: str) -> str:
    """Inside brackets Lean asks for no column, so a long proof far to the right can start again on the left."""
    if column <= WIDTH // 3 or _fits(tactics, column + len(opening) + 1):
        return f"{opening}{_at(tactics, column + len(opening))})"
    column = indentation(line) + 4
    return f"{opening.rstrip()}\n{' ' * column}{_at(tactics, column)})"


def _fits(tactics: str, column: int) -> bool:
    return "\n" not in tactics and column + len(tactics) <= WIDTH


def _below(tactics: str, hole: Hole, lines: Sequence[str]) -> str:
    """On lines of their own, indented so that they neither end the block around them nor take in what follows it."""
    first, last = hole.command[0].line, hole.command[1].line
    line = lines[hole.start.line - 1]
    following = next((other for other in lines[hole.end.line : last] if other.strip()), "")
    if not re.search(r"\bby\b|\bcalc\b|\bwhere\b|=>", "\n".join(lines[first - 1 : hole.start.line - 1])):
        line = lines[first - 1]  # the hole is the whole proof, and its line only continues the statement
    leading = LEADING.match(line)
    column = max(leading.end() if leading else 0, indentation(following)) + 2
    return "\n" + " " * column + _at(tactics, column)


def _at(tactics: str, column: int) -> str:
    return hang(wrapped(tactics, WIDTH - column), column)

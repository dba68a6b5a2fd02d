"""Breaks the long lines of a proof where Lean allows it."""

import re
from itertools import accumulate

from wayfinder.runtime.syntax.lexer import outside_brackets

LEADING = re.compile(r" *(?:[·.] +)*")  # what may stand before the first tactic of a line
# A line may end after each of these. The earlier ones bind more loosely, and so are the better places.
_BREAKS = re.compile(r"( :=?(?= )|\](?= at ))|(,(?= )| [→↔∧∨](?= )| =>(?= ))|( [=≤<](?= )|\)(?= \())")


def wrapped(tactics: str, room: int) -> str:
    return "\n".join(_wrapped(line, room) for line in tactics.split("\n"))


def _wrapped(line: str, room: int) -> str:
    if len(line) <= room:
        return line
    leading = LEADING.match(line)
    indent = " " * ((leading.end() if leading else 0) + 2)
    # A `fun` ends in `=>` too, but only a case's arrow starts a block.
    arrows = (outside_brackets(line, " => ") or [])[: line.lstrip().startswith(("| ", "next ", "case "))]
    if block := min((at + 3 for at in (*arrows, *(outside_brackets(line, " by ") or ()))), default=0):
        return f"{_wrapped(line[:block], room)}\n{_wrapped(indent + line[block + 1 :], room)}"
    indent += "  " * line.endswith((" by", " =>"))
    flat = re.sub(r"\(by [^()]*\)|\".*?\"|:= by$", lambda found: "_" * len(found[0]), line)
    if re.search(r"\bby |\bmatch\b|;[^>]|--", flat):  # What follows one of these must keep its column.
        return line
    depths = [*accumulate((each in "([{⟨") - (each in ")]}⟩") for each in flat)]
    costs = {found.end(): 3 * depths[found.end()] + (found.lastindex or 0) for found in _BREAKS.finditer(flat)}
    rows, start = [], 0
    while len(line) - start > (width := room - len(indent) * bool(start)):
        later = [end for end in costs if end > start]
        fitting = [end for end in later if start + width // 2 < end <= start + width] or later[:1]
        if not fitting:
            break
        end = min(reversed(fitting), key=costs.__getitem__)
        rows.append(line[start:end])
        start = end + 1
    return f"\n{indent}".join([*rows, line[start:]])

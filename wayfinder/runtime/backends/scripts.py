"""Lays out the text that makes the language server try one tactic at one place in the search."""

import textwrap
from dataclasses import dataclass

from wayfinder.runtime.backends.base import Hole, Position, State
from wayfinder.runtime.backends.plain.holes import blanks, opening
from wayfinder.runtime.backends.plain.outline import CLOSING, OPENING, Outline
from wayfinder.runtime.backends.plain.rewrite import Rewrite
from wayfinder.runtime.source import Lines


@dataclass(frozen=True)
class Script:
    text: str
    lines: range  # those of the steps and the tactic
    tactic: range
    report: int  # the line that prints the goals that are left; the next one says that the tactic succeeded
    margin: int  # the column that the tactic starts in

    def offset(self, position: Position, tactic: str) -> int | None:
        """The character of the tactic at one of the protocol's positions."""
        lines, index = tactic.split("\n"), position.line - self.tactic.start
        if not 0 <= index < len(lines) or position.column < self.margin:
            return None
        before = lines[index].encode("utf-16-le")[: 2 * (position.column - self.margin)]
        return len("\n".join([*lines[:index], before.decode("utf-16-le", errors="ignore")]))


@dataclass(frozen=True)
class Stage:
    """A document that ends with one hole's command, in pieces."""

    hole: Hole
    earlier: str  # the commands before it
    before: str
    after: str

    def script(self, state: State, tactic: str, finishing: bool, case: str | None = None) -> Script:
        """Each step is on lines of its own, so Lean keeps the work of those that the last attempt shared.

        With a `case`, the hole's other goals are passed over.
        """
        lines, margins = [f" first | case {case} =>" if case else " ·"], ["   "]
        for step, branch in state.path:
            lines += _indented(step, margins[-1])
            if branch is not None:
                lines += [f"{margins[-1]}rotate_left {branch}"] * bool(branch) + [f"{margins[-1]}·"]
                margins.append(margins[-1] + " ")
        steps = len(lines)
        lines += _indented(tactic, margins[-1])
        report = len(lines)
        ending = ["skip", 'try (done; trace "ok")'] if finishing else ["all_goals trace_state", 'trace "ok"']
        lines += [margins[-1] + line for line in ending]
        lines += [f"{margin}all_goals sorry" for margin in reversed(margins)]
        if case:
            lines = [" first", f" | case {case} =>", *(f"  {line}" for line in lines[1:]), " | sorry"]
        head = f"{self.earlier}{self.before}{opening(self.hole.kind)}\n"
        first = head.count("\n") + 1 + bool(case)
        text = head + "\n".join(lines) + ")" + self.after
        margin, report = len(margins[-1]) + (3 if case else 1), first + report
        return Script(text, range(first, report + 1), range(first + steps, report), report, margin)


def stages(outline: Outline, hole: Hole) -> list[Stage]:
    """The command cut off after the hole, which spares Lean the rest but may not elaborate; and the whole of it."""
    lines = Lines(outline.text)
    start, end = lines.offset(hole.start), lines.offset(hole.end)
    command = outline.command_at(start)
    assert command
    first, last = command.block
    earlier = Rewrite(outline.text[:first], blanks(outline, first)).text
    unclosed = sum((letter in OPENING) - (letter in CLOSING) for letter in outline.code[first:start])
    whole = "\n" + " " * hole.end.column + outline.text[end:last]
    cuts = [whole] if unclosed or last != command.end or not outline.code[end:last].strip() else ["", whole]
    return [Stage(hole, earlier, outline.text[first:start], after) for after in cuts]


def _indented(tactic: str, margin: str) -> list[str]:
    return (margin + "(" + textwrap.indent(tactic, margin + " ").lstrip() + "\n" + margin + " )").split("\n")

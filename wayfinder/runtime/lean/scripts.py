"""Lays out the text that makes the language server try one tactic at one place in the search."""

import textwrap
from dataclasses import dataclass

from wayfinder.model.goaltext import CLOSING, OPENING
from wayfinder.runtime.lean.backend import Hole, State
from wayfinder.runtime.lean.plain.holes import blanks, opening
from wayfinder.runtime.lean.plain.rewrite import Rewrite
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines, Position

WITNESS = "wayfinder_witness"


@dataclass(frozen=True)
class TrialText:
    text: str
    lines: range  # those of the steps and the tactic
    tactic: range  # the lines after these report on it
    margin: int  # the column that the tactic starts in
    last_line: Position  # of the report

    def offset(self, position: Position, tactic: str) -> int | None:
        """The character of the tactic at one of the protocol's positions."""
        lines, index = tactic.split("\n"), position.line - self.tactic.start
        if not 0 <= index < len(lines) or position.column < self.margin:
            return None
        before = lines[index].encode("utf-16-le")[: 2 * (position.column - self.margin)]
        return len("\n".join([*lines[:index], before.decode("utf-16-le", errors="ignore")]))


@dataclass(frozen=True)
class HoleContext:
    """A document that ends with one hole's command, in pieces."""

    hole: Hole
    earlier: str  # the commands before it
    before: str
    after: str

    def traced(self, state: State, tactic: str, finishing: bool, case: str | None = None) -> TrialText:
        """Prints the goals that are left, and on the next line "ok". With a `case`, other goals are passed over."""
        ending = ["skip", 'try (done; trace "ok")'] if finishing else ["all_goals trace_state", 'trace "ok"']
        return self._script(state, [], tactic, ending, case)

    def witnessed(self, state: State, tactic: str, finishing: bool) -> TrialText:
        """Needs no messages: if the tactic succeeds, the goals at its `last_line` are one of ours, then those it left.

        Inside `first`, an error is not recovered from. A tactic that must finish is left to recover, since its
        success is confirmed from the messages, and they then point at the premise that is to blame.
        """
        lead = [f"refine @Function.const _ True ?_ ?{WITNESS}", *(["focus"] if finishing else ["first", "| focus"])]
        ending = ["    done" if finishing else "| fail", "rotate_right", "skip"]
        return self._script(state, lead, tactic, ending, None, inset=4)

    def _script(
        self, state: State, lead: list[str], tactic: str, ending: list[str], case: str | None, inset: int = 0
    ) -> TrialText:
        """Each step is on lines of its own, so Lean keeps the work of those that the last attempt shared."""
        lines, margins = ([" first", f" | case {case} =>"] if case else [" ·"]), [5]
        for step, branch, _ in state.path:
            lines += _indented(step, margins[-1])
            if branch is not None:
                lines += [" " * margins[-1] + line for line in [f"rotate_left {branch}"] * bool(branch) + ["·"]]
                margins.append(margins[-1] + 1)
        lines += [" " * margins[-1] + line for line in lead]
        head = f"{self.earlier}{self.before}{opening(self.hole.kind)}\n"
        first = head.count("\n") + 1
        start = first + len(lines)
        lines += _indented(tactic, margins[-1] + inset)
        stop = first + len(lines)
        lines += [" " * margins[-1] + line for line in ending]
        last = Position(first + len(lines) - 1, margins[-1])
        lines += [" " * margin + "all_goals sorry" for margin in reversed(margins)] + [" | sorry"] * bool(case)
        text = head + "\n".join(lines) + ")" + self.after
        return TrialText(text, range(first, stop + 1), range(start, stop), margins[-1] + inset + 1, last)


def contexts(outline: Outline, hole: Hole) -> list[HoleContext]:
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
    return [HoleContext(hole, earlier, outline.text[first:start], after) for after in cuts]


def _indented(tactic: str, margin: int) -> list[str]:
    """The closing bracket has its own line, in case the tactic ends in a comment."""
    return textwrap.indent(f"({textwrap.indent(tactic, ' ').lstrip()}\n )", " " * margin).split("\n")

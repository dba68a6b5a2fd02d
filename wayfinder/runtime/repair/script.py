"""One block of tactics in a draft of a proof, and changes to its steps that keep the author's layout and comments."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property

from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.search.layout import WIDTH, lay_out
from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.blocks import Block, Range
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.lexer import Lexed
from wayfinder.runtime.syntax.spans import Lines, Position, hang


@dataclass(frozen=True)
class Script:
    """`before + text + after` is a command. A change to the block leaves the other two as they are."""

    before: str
    text: str
    after: str
    opener: int  # as in `Block`

    @classmethod
    def of(cls, command: str, block: Block) -> "Script":
        return cls(command[: block.start], command[block.start : block.end], command[block.end :], block.opener)

    @cached_property
    def command(self) -> str:
        return self.before + self.text + self.after

    @cached_property
    def code(self) -> str:
        return Lexed(self.command).code

    @property
    def block(self) -> Block:
        return Block(self.opener, len(self.before), len(self.before) + len(self.text))

    @cached_property
    def steps(self) -> list[Range]:
        return blocks.steps(self.code, *blocks.trimmed(self.code, self.block.start, self.block.end))

    @cached_property
    def inner(self) -> list[Block]:
        return [block for step in self.steps for block in blocks.inner_blocks(self.code, *step)]

    def step(self, index: int) -> str:
        return self.command[slice(*self.steps[index])]

    def column(self, index: int) -> int:
        return blocks.column(self.command, self.steps[index][0])

    def starts_line(self, index: int) -> bool:
        return not index or self.column(index) == self.column(0)

    def runnable(self, index: int) -> str:
        """A step in the column where it stands, which the lines that it goes on in count from."""
        step, column = self.step(index), self.column(index)
        if any(len(indent) < column for indent in re.findall(r"\n( *)\S", step)):
            column = 0
        return " " * column + step if "\n" in step else step

    def within(self, command: str) -> "Script":
        """The same block in a command that differs only inside it."""
        return Script(self.before, command[len(self.before) : len(command) - len(self.after)], self.after, self.opener)

    def replaced(self, first: int, last: int, new: str) -> "Script":
        """With `new` for the steps from `first` up to `last`. The comments in them are put above it."""
        if not new:
            return self._without(first, last)
        start, end = self.steps[first][0], self.steps[last - 1][1]
        lost = [comment for comment in _comments(self.command[start:end]) if comment not in new]
        indent = "\n" + " " * self.column(first if self.starts_line(first) else 0)
        return self.within(self.command[:start] + indent.join([*lost, new]) + self.command[end:])

    def inserted(self, index: int, tactics: str) -> "Script":
        """With tactics, laid out from column 0, before a step or after the last."""
        column = self.column(0)
        one_line = (
            "\n" not in self.text
            and "\n" not in tactics
            and not _takes_rest(tactics if index < len(self.steps) else self.step(-1))
        )
        inline = one_line and bool(self.before.rpartition("\n")[2].strip())
        if index < len(self.steps):
            start = self.steps[index][0]
            joint = "; " if inline or not self.starts_line(index) else "\n" + " " * column
            return self.within(self.command[:start] + hang(tactics, column) + joint + self.command[start:])
        joint = "; " if inline else "\n" + " " * column
        return self.within(self.command[: self.block.end] + joint + hang(tactics, column) + self.after)

    def on_own_line(self, index: int) -> "Script":
        """With a line end for the semicolon before a step, if there is one."""
        if index == len(self.steps) or self.starts_line(index):
            return self
        before, start = self.steps[index - 1][1], self.steps[index][0]
        return self.within(f"{self.command[:before]}\n{' ' * self.column(0)}{self.command[start:]}")

    def tidied(self) -> str:
        """The command. A block that starts far to the right, and has outgrown its line, moves to the lines below."""
        line, rest = self.before.rpartition("\n")[2], self.after.partition("\n")[0]
        outgrown = (len(self.steps) > 1 and "\n" in self.text) or len(line + self.text.partition("\n")[0]) > WIDTH
        if not outgrown or rest.strip() or not re.search(r"\S.*(?:\bby|=>) +$", line):
            return self.command
        lines = Lines(text := f"{self.before}sorry{self.after}")
        start, end, last = (lines.position(at) for at in (len(self.before), len(text) - len(self.after), len(text)))
        hole = Hole(start, end, "sorry", "tactic", None, (Position(1, 0), last), "", alone=True)
        tactics = textwrap.dedent(" " * len(line) + self.text)
        if tactics.startswith(" "):  # It goes on to the left of where it starts.
            return self.command
        return EditedText(text, {hole: lay_out(tactics, hole, text.split("\n"))}).text

    def _without(self, first: int, last: int) -> "Script":
        start, end = self.steps[first][0], self.steps[last - 1][1]
        if last < len(self.steps) and (self.starts_line(first) or not self.starts_line(last)):
            end = self.steps[last][0]
            kept = [f"{comment}\n{' ' * self.column(first)}" for comment in _comments(self.command[start:end])]
        else:
            start = self.steps[first - 1][1]
            kept = [f"\n{' ' * self.column(0)}{comment}" for comment in _comments(self.command[start:end])]
            if kept and self.command[start:].lstrip(" ").startswith("--"):  # It stays on its own step's line.
                kept[0] = self.command[start : self.command.index("\n", start)]
            if kept and self.command[end:].partition("\n")[0].strip():
                kept.append("\n" + " " * self.column(0))
        return self.within(self.command[:start] + "".join(kept) + self.command[end:])


def _comments(text: str) -> list[str]:
    return [text[start:end] for kind, start, end in Lexed(text).pieces if kind != "literal"]


def _takes_rest(tactic: str) -> bool:
    """Whether a tactic after it, past a semicolon, would become part of it."""
    code = Lexed(f"{tactic}; skip").code
    return len(blocks.steps(code, 0, len(code))) == 1

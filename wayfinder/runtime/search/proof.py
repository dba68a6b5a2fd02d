"""A proof as a tree of moves, and its text. Its leaves may be open."""

import re
from dataclasses import dataclass

from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.search.tree import Node
from wayfinder.runtime.syntax.lexer import outside_brackets
from wayfinder.runtime.syntax.spans import hang

SLOT = "?_"
OPEN = Move(Kind("open"), "sorry")


@dataclass(frozen=True)
class Proof:
    move: Move
    then: tuple["Proof", ...] = ()  # one for each goal that the move leaves

    @classmethod
    def of(cls, node: Node) -> "Proof":
        assert node.proof
        return cls(node.proof.move, tuple(map(cls.of, node.proof.children)))

    @property
    def open_goals(self) -> int:
        return sum(proof.open_goals for proof in self.then) + (self.move == OPEN)

    @property
    def inducts(self) -> bool:
        return self.move.kind.inducts or any(proof.inducts for proof in self.then)

    @property
    def closed(self) -> float:
        """From 0 to 1. The goals of one move count alike."""
        return sum(proof.closed for proof in self.then) / len(self.then) if self.then else float(self.move != OPEN)

    @property
    def text(self) -> str:
        """Tactics laid out from column 0."""
        own, rest = self.move.text, [proof.text for proof in self.then]
        if own.endswith(f":= {SLOT}") and len(rest) == 2:  # a cut: Lean puts the main goal before the claim
            return f"{own.removesuffix(SLOT)}by{_block(rest[1])}\n{rest[0]}"
        if rest and own.count("\n| ") == len(rest) == len(arms := own.split(f"=> {SLOT}")) - 1:
            return "".join(f"{arm}=>{_block(text)}" for arm, text in zip(arms, rest, strict=False)) + arms[-1]
        if len(rest) == 1:
            return f"{own}\n{rest[0]}"
        if len(set(rest)) == 1 and not self.open_goals and is_simple(rest[0]) and is_simple(own.rpartition("\n")[2]):
            return f"{own} <;> {rest[0]}"
        return "\n".join([own, *map(_case, rest)])


def is_simple(tactic: str) -> bool:
    """Whether it is one tactic on one line, and would not take in what is written after it."""
    ends_in_block = any(outside_brackets(f" {tactic} ", mark) for mark in (" by ", "; ", " => ", "· ", " | "))
    return "\n" not in tactic and not ends_in_block and not tactic.startswith(("try ", "all_goals ", "repeat "))


def _case(text: str) -> str:
    if named := re.fullmatch(r"(?s)rename_i ([^\n]+)\n(.+)", text):
        return f"next {named[1]} =>{_block(named[2])}"
    return f"· {hang(text, 2)}"


def _block(text: str) -> str:
    return hang(f"\n{text}", 2) if "\n" in text else f" {text}"

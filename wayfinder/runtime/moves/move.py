"""A move: one thing to try on a goal, and its lowering to Lean's syntax."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from wayfinder.runtime.syntax.lexer import split_outside_brackets

# A tactic that ends its list of lemmas with `]`, and perhaps a location or a term.
_WITH_LIST = re.compile(r"((?:simp\w*|dsimp|grind|rwa?|erw|n?linarith|norm_num)\b[^\[\n;]*?) *\[(.*)\]([^\[\]\n;]*)")


class Kind(NamedTuple):
    """What the search knows of a sort of move. Its chance and its cost are data, in `shipped/kinds.json`."""

    name: str  # a key to that data and to the move ranker's; nothing else reads it
    borrowed: bool = False  # it comes from another proof, with that proof's names for the locals
    continues: bool = False  # it is the step that followed the last one in that proof
    introduces: bool = False  # the goal that it leaves is the same statement, with its variables in the context
    inducts: bool = False  # a proof seldom has a second such move below it
    follows_recursion: bool = False  # it is an induction as the project's own functions suggest
    for_all_cases: bool = False  # it runs a closer on each of several goals, and so needs more time
    evaluates: bool = False  # it may unfold definitions without end, and so gets little time
    planned: bool = False  # it was worked out on numbers, after Lean's own closers had failed
    may_falsify: bool = False  # it can turn a true goal into a false one


@dataclass(frozen=True)
class Move:
    kind: Kind
    tactic: str
    premises: tuple[str, ...] = ()  # written as a list in brackets after the tactic
    location: str = ""  # what follows that list
    finishing: bool = False  # of use only if it closes the goal
    rank: int = 0  # among this goal's moves of its kind
    evidence: float = 1.0  # from 0 to 1: the score of its premises, or the likeness of the proof that it is from
    naming: str = ""  # a `rename_i` that must come first
    then: tuple["Move", ...] = ()  # the moves that followed it in the proof that it is from
    patience: int = 0  # how often it has run out of time

    @property
    def text(self) -> str:
        listed = f" [{', '.join(self.premises)}]" if self.premises else ""
        return "\n".join(filter(None, [self.naming, f"{self.tactic}{listed}{self.location}"]))

    def without(self, premise: str) -> "Move":
        return replace(self, premises=tuple(other for other in self.premises if other != premise))

    def premise_at(self, offset: int) -> str | None:
        """The premise that a character of `text` belongs to."""
        start = len(self.text) - len(self.location) - len(", ".join(self.premises)) - 1
        for premise in self.premises:
            if start <= offset < start + len(premise):
                return premise
            start += len(premise) + 2
        return None


def parse_move(kind: Kind, text: str) -> Move:
    """A tactic that somebody wrote, with its list of lemmas taken apart so that it can be mended and shortened."""
    if (found := _WITH_LIST.fullmatch(text)) and (premises := split_outside_brackets(found[2], ",")) is not None:
        return Move(kind, found[1], tuple(filter(None, premises)), found[3])
    return Move(kind, text)

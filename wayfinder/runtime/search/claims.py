"""What lemma discovery works on: claims, the goals of their proofs, and the steps between those."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Assumption, Outcome, State
from wayfinder.runtime.lemmas.rewriting import Rule
from wayfinder.runtime.lemmas.terms import Claim, Sequent, Symbol, Term
from wayfinder.runtime.moves.move import Move


@dataclass(eq=False)
class Lemma:
    claim: Claim
    name: str = ""
    text: str | None = None  # None until it is needed, and if it has no form that Lean reads
    goal: "Obligation | None" = None
    rule: Rule | None = None  # if `simp` can be given it as an equation
    for_simp: bool = False
    helps: bool | None = None  # whether a stuck goal closed with it assumed, if that was tried
    refuted: bool = False  # by the harder tests
    borrowed: bool = False  # it was proved at another hole

    @property
    def is_proved(self) -> bool:
        return bool(self.goal and self.goal.proof)

    @property
    def assumption(self) -> Assumption:
        assert self.text
        return Assumption(self.name, self.text)


class Conjecture(NamedTuple):
    cost: float
    claim: Claim
    closes: bool = False  # it is meant to close the goal at once, and not just to rewrite it


class Inference(NamedTuple):
    """A move that worked."""

    move: Move
    assumed: tuple[Lemma, ...]
    outcome: Outcome
    children: tuple["Obligation", ...]

    @property
    def used(self) -> list[Lemma]:
        return [lemma for lemma in self.assumed if lemma.name in self.outcome.used]

    @property
    def written(self) -> Move:
        """Without the lemmas that it was given and did not use, since those will not be in the proof."""
        unused = {lemma.name for lemma in self.assumed if lemma not in self.used}
        return replace(self.move, premises=tuple(name for name in self.move.premises if name not in unused))


@dataclass(eq=False)
class Obligation:
    """A goal in the proof of a claim, or of the hole."""

    state: State
    whole: bool  # it is in the hole's own proof, so the hole's locals are its own
    definitions: tuple[Symbol, ...]  # what its claim may need to unfold
    may_induct: bool = True
    hypotheses: frozenset[str] = frozenset()  # the names of its induction hypotheses
    simplified_with: frozenset[Lemma] | None = None  # None if `simp` has not seen it as it is
    splits: int = 0  # case splits above it
    depth: int = 0
    script: tuple[Move, ...] = ()  # what the step above it means to be done next
    delegated: int = 0  # how often the general search has had it
    proof: Inference | None = None
    forced: Inference | None = None  # a step that loses nothing, so that no other is tried
    tried: dict[object, Inference | None] = field(default_factory=dict)
    failed: tuple[float, int] = (-math.inf, 0)  # with this much effort, when this many lemmas were proved
    sequent: Sequent | None = None
    # For each loop, the moves found with their costs, and those still to come.
    invariants: dict[Term, tuple[list[tuple[float, Move]], Iterator]] = field(default_factory=dict)
    is_raw: bool = True  # it is as the program was written, which `grind` often likes better than `simp`'s form
    is_slow: bool = False  # `grind` has run out of time on it, or above it
    in_loop: bool = False  # it is a case of a loop's induction
    is_read: bool = False  # `sequent` has been asked for
    conjectures: dict[int, list[Conjecture]] = field(default_factory=dict)  # by how far exploring went


class Shared(NamedTuple):
    """A lemma in the proof of one hole, for the other holes of the file."""

    name: str
    proof: str
    needs: tuple[Claim, ...]


Pool = dict[Claim, Shared]

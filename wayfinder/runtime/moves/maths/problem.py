"""A goal as the moves for mathematics see it: its terms, its relations, and the way to write them."""

import math
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

from wayfinder.runtime.lean.backend import State
from wayfinder.runtime.lemmas.numbers.certificates import certificate, maximum
from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain
from wayfinder.runtime.lemmas.numbers.polynomials import Atoms, Polynomial
from wayfinder.runtime.lemmas.numbers.relations import Relation, negated, relation
from wayfinder.runtime.lemmas.terms import NOT, Sequent, Term
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.syntax.lexer import NAME, outside_brackets

STEP, CLOSER = Kind("maths step", planned=True, for_all_cases=True), Kind("maths closer", planned=True)
CLAIM, TIDYING = (
    Kind("maths claim", planned=True, may_falsify=True),
    Kind("maths tidying", planned=True, for_all_cases=True),
)
INSTANCES, INDUCTION = (
    Kind("maths instances", planned=True, for_all_cases=True),
    Kind("maths induction", planned=True, inducts=True),
)
_SIGNS = {"Nat": "ℕ", "Int": "ℤ", "Rat": "ℚ", "Real": "ℝ", "Complex": "ℂ"}
_INFIX = {"HAdd.hAdd", "HSub.hSub", "HMul.hMul", "HDiv.hDiv", "HMod.hMod", "HPow.hPow", "Neg.neg", "if"}
_INFIX |= {"Finset.sum", "Finset.prod", "Max.max", "Min.min"}


def step(tactic: str, evidence: float, kind: Kind = STEP) -> Move:
    """`evidence` is the chance that it leads to a proof."""
    return Move(kind, tactic, evidence=evidence)


def ending(tactic: str, evidence: float, patience: int = 1) -> Move:
    """One that should close the goal. It gets more time than a guess does."""
    return Move(CLOSER, tactic, finishing=True, evidence=evidence, patience=patience)


class Problem:
    """`path` holds the kinds of the moves that led to it, the latest first."""

    def __init__(
        self, state: State, goal: Sequent, vocabulary: Vocabulary, available: Collection[str], path: Sequence[Kind]
    ) -> None:
        self.state, self.path = state, path
        self.deadline = math.inf  # by `time.monotonic`, for the work of one stage
        self.shown, self.facts, self.target, self.variables = state.goals[0], goal.facts, goal.target, goal.variables
        self.available, self.vocabulary = available, vocabulary
        self.has_mathlib = "linarith" in available
        self.names, self.atoms = Names(self.shown), Atoms()
        self.parts = [*dict.fromkeys(goal.subterms())]
        self.symbols = {part.symbol.name for part in self.parts}
        self.denial = self.names.fresh("hneg")[0]  # what a proof by contradiction calls the negated target
        taken = [each.name for each in self.shown.locals]
        self._printed = cache(
            lambda term, typed: next(islice(vocabulary.texts(term, [], taken, state), typed, None), "?")
        )

    @cached_property
    def relations(self) -> list[Relation]:
        """The hypotheses that compare numbers."""
        found = ((fact, relation(fact, self.atoms, name)) for name, fact in self.facts.items())
        return [
            replace(each, form="other") if fact.head is NOT and each.sign != "≠" else each
            for fact, each in found
            if each
        ]

    @cached_property
    def denied(self) -> list[Relation]:
        """The negated target, if it compares numbers."""
        return [*filter(None, [relation(negated(self.target), self.atoms, self.denial)])]

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def follows(self, polynomial: Polynomial, strictly: bool = False, beside: Iterable[Relation] = ()) -> bool:
        """Whether the hypotheses show by linear steps that it is at least 0."""
        if (number := polynomial.number) is not None:
            return number > 0 or (number == 0 and not strictly)
        denied = Relation(-polynomial, "≥" if strictly else ">", "")
        return certificate(self._with_signs([*self.relations, *beside, denied])) is not None

    def shows(self, found: Relation) -> bool:
        """Whether it is plain from the hypotheses."""
        own = found.polynomial
        if found.sign == "=":
            return not own
        if found.sign == "≠":
            return any(each.sign in ">≠" and each.polynomial in (own, -own) for each in self.relations)
        natural = all(domain(self.atoms.terms[at]) == "Nat" for at in own.atoms) and found.sign == "≥"
        return (natural and min(own.values(), default=0) >= 0) or self.follows(own, found.sign == ">")

    def largest(self, polynomial: Polynomial, known: Sequence[Relation]) -> int | None:
        """The largest whole value that these linear relations leave it."""
        found = maximum(polynomial, self._with_signs(known, polynomial))
        return None if found is None else math.floor(found + 1e-6)

    def _with_signs(self, known: Sequence[Relation], *others: Polynomial) -> list[Relation]:
        atoms = {at for polynomial in (*others, *(each.polynomial for each in known)) for at in polynomial.atoms}
        natural = (at for at in sorted(atoms) if domain(self.atoms.terms[at]) == "Nat")
        return [*known, *(Relation(Polynomial({(at,): 1}), "≥", "Nat") for at in natural)]

    def text(self, term: Term) -> str:
        return term.name if term.is_variable else self._printed(term, False)

    def explicit(self, term: Term) -> str:
        """With the types of its numerals."""
        return self._printed(term, True)

    def typed(self, term: Term) -> str:
        """As an argument, with its type where no variable gives that away."""
        if domain(term) not in (None, "Nat") and not any(each.sort is term.sort for each in term.variables):
            return f"({self.text(term)} : {self.type_name(domain(term))})"
        return argument(self.text(term))

    def written(self, polynomial: Polynomial, numbers: str | None, typed: bool = True) -> str:
        """As an argument, in a domain that may be wider than that of its atoms. `typed` adds that where it must."""

        def atom(number: int) -> str:
            term = self.atoms.terms[number]
            if term.symbol.name not in _INFIX:
                return self.text(term)
            is_cast = domain(term) != numbers and term.symbol.name != "HPow.hPow"
            return f"({self.text(term)} : {self.type_name(domain(term))})" if is_cast else f"({self.text(term)})"

        text = polynomial.text(atom)
        own = (self.atoms.terms[each] for each in polynomial.atoms)
        if not typed:
            return text
        if not numbers or any(domain(each) == numbers and each.symbol.name not in _INFIX for each in own):
            return argument(text)
        return argument(text) if numbers == "Nat" else f"({text} : {self.type_name(numbers)})"

    def type_name(self, numbers: str | None) -> str:
        return _SIGNS.get(numbers or "", "_") if self.has_mathlib else numbers or "_"

    def linear(self, numbers: str | None) -> str:
        """The tactic for linear arithmetic."""
        return "omega" if numbers in WHOLE else "linarith" if self.has_mathlib else "grind"

    def at(self, *symbols: str, target: bool = True, skipping: Collection[str] = ()) -> str:
        """The location of all that holds one of these symbols."""

        def holds(term: Term) -> bool:
            return any(part.symbol.name in symbols for part in term.subterms())

        names = [name for name, fact in self.facts.items() if holds(fact) and name not in skipping]
        return location(names, target and holds(self.target))


def location(names: Collection[str], target: bool) -> str:
    return f" at {' '.join(names)}{' ⊢' * target}" if names else ""


def argument(text: str) -> str:
    is_enclosed = text[0] in "(|⌊" and text[-1] in ")|⌋" and outside_brackets(text, " ") == []
    return text if is_enclosed or NAME.fullmatch(text) or text.isdecimal() else f"({text})"

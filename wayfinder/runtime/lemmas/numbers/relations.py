"""Equations and inequalities, each as a polynomial that is compared with zero."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain
from wayfinder.runtime.lemmas.numbers.polynomials import Atoms, Polynomial
from wayfinder.runtime.lemmas.terms import EQUAL, NOT, Term

Sign = Literal["=", "≥", ">", "≠"]


@dataclass(frozen=True)
class Relation:
    """Between whole numbers there is no `>`: it becomes `≥` with 1 taken off."""

    polynomial: Polynomial
    sign: Sign
    domain: str  # empty for the numbers of a type variable
    proof: str = ""  # a hypothesis or a term
    # What the proof states: the polynomial and zero; the two sides whose difference it is; or something equivalent.
    form: Literal["zero", "sides", "other"] = "other"
    given: bool = True  # the proof is a hypothesis

    @property
    def is_sign(self) -> bool:
        """Whether it says only that a natural number is not negative, which Lean's tactics know."""
        return self.domain == "Nat" and self.sign == "≥" and not self.given and not self.proof


def relation(
    term: Term, atoms: Atoms, proof: str = "", values: Mapping[Term, Polynomial] | None = None
) -> Relation | None:
    negated = term.head is NOT
    term = term.arguments[0] if negated else term
    if term.head is not EQUAL and term.symbol.name not in ("LE.le", "LT.lt"):
        return None
    if len(term.arguments) != 2 or not (domain(term.arguments[0]) or term.arguments[0].kind == "variable"):
        return None
    lower, upper = term.arguments[::-1] if negated else term.arguments
    difference, numbers = atoms.polynomial(upper, values) - atoms.polynomial(lower, values), domain(lower) or ""
    if term.head is EQUAL:
        return Relation(difference, "≠" if negated else "=", numbers, proof, "sides")
    strict = (term.symbol.name == "LT.lt") != negated
    if strict and numbers in WHOLE:
        return Relation(difference - 1, "≥", numbers, proof)
    form: Literal["zero", "sides"] = "zero" if lower.symbol.number == 0 else "sides"
    return Relation(difference, ">" if strict else "≥", numbers, proof, form if numbers != "Nat" else "other")


def negated(term: Term) -> Term:
    return term.arguments[0] if term.head is NOT else NOT(term)

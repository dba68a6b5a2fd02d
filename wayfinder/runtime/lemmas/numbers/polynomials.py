"""Terms as polynomials with rational coefficients. What is not a sum, a product or a small power is an atom."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

from wayfinder.runtime.lemmas.numbers.evaluate import CASTS, FAULTS, WHOLE, domain, function_of, maybe
from wayfinder.runtime.lemmas.terms import APPLY, Term

Monomial = tuple[int, ...]  # its atoms' numbers in order, each as often as its exponent
Rational = Fraction | int
LARGEST = 10**30
HIGHEST, LONGEST = 12, 200  # an exponent, and the monomials of a product, that are multiplied out


class Polynomial(dict[Monomial, Rational]):
    """It has no zero coefficient, and is not changed once it is made."""

    @classmethod
    def of(cls, terms: Iterable[tuple[Monomial, Rational]]) -> "Polynomial":
        summed: dict[Monomial, Rational] = {}
        for monomial, coefficient in terms:
            summed[monomial] = summed.get(monomial, 0) + coefficient
        return cls({monomial: coefficient for monomial, coefficient in summed.items() if coefficient})

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __add__(self, other: "Polynomial | Rational") -> "Polynomial":
        return Polynomial.of([*self.items(), *_lifted(other).items()])

    def __sub__(self, other: "Polynomial | Rational") -> "Polynomial":
        return self + -other

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __mul__(self, other: "Polynomial | Rational") -> "Polynomial":
        return Polynomial.of((times(m, n), a * b) for m, a in self.items() for n, b in _lifted(other).items())

    @property
    def degree(self) -> int:
        return max(map(len, self), default=0)

    @property
    def atoms(self) -> set[int]:
        return {atom for monomial in self for atom in monomial}

    @property
    def number(self) -> Rational | None:
        """Its value, if it is a constant."""
        return None if self.degree else self.get((), 0)

    @property
    def whole(self) -> "Polynomial":
        """Its least positive multiple with whole coefficients."""
        scaled = self * math.lcm(*(each.denominator for each in self.values()))
        return scaled * Fraction(1, math.gcd(*map(int, scaled.values())) or 1)

    def linear_in(self, atom: int) -> "tuple[Polynomial, Polynomial] | None":
        """The atom's coefficient, and the rest."""
        if any(monomial.count(atom) > 1 for monomial in self):
            return None
        factor = Polynomial({tuple(a for a in m if a != atom): c for m, c in self.items() if atom in m})
        return factor, Polynomial({m: c for m, c in self.items() if atom not in m})

    def parted(self) -> "tuple[Polynomial, Polynomial]":
        """Its positive and its negative part, with whole coefficients, since a cast does not pass a subtraction."""
        terms = self.whole.items()
        return Polynomial({m: c for m, c in terms if c > 0}), Polynomial({m: -c for m, c in terms if c < 0})

    def text(self, atom: Callable[[int], str]) -> str:
        """What is added comes first, so that it also reads right among natural numbers."""
        written = ""
        for monomial, coefficient in sorted(self.items(), key=lambda pair: (pair[1] < 0, -len(pair[0]), pair[0])):
            factors = [atom(each) + f" ^ {count}" * (count > 1) for each, count in Counter(monomial).items()]
            size = abs(Fraction(coefficient))
            product = " * ".join([str(size.numerator)] * (size.numerator != 1 or not factors) + factors)
            sign = (" - " if coefficient < 0 else " + ") if written else "-" * (coefficient < 0)
            written += sign + product + f" / {size.denominator}" * (size.denominator != 1)
        return written or "0"


def constant(number: Rational) -> Polynomial:
    return Polynomial({(): number} if number else {})


def times(one: Monomial, other: Monomial) -> Monomial:
    return tuple(sorted(one + other))


def monomials(atoms: Iterable[int], degrees: Iterable[int]) -> Iterator[Monomial]:
    ordered = sorted(atoms)
    return (monomial for degree in degrees for monomial in combinations_with_replacement(ordered, degree))


def _lifted(operand: Polynomial | Rational) -> Polynomial:
    return operand if isinstance(operand, Polynomial) else constant(operand)


class Atoms:
    """Numbers the atoms. Calls of one function are one atom where their arguments are equal as polynomials."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.arguments: list[tuple[Any, ...]] = []  # of each atom: polynomials for the numbers among them
        self.known: dict[int, Rational] = {}  # values to be put in place of atoms
        self._numbers: dict[Hashable, int] = {}

    def polynomial(self, term: Term, values: Mapping[Term, Polynomial] | None = None) -> Polynomial:
        """`values` stand for variables."""
        if values and term in values:
            return values[term]
        if term.symbol.number is not None:
            return constant(term.symbol.number)
        if not term.variables and (number := _plain(maybe(term, {}))) is not None:
            return number
        parts = [self._key(each, values) for each in term.arguments]
        numeric = [each for each in parts if isinstance(each, Polynomial)]
        if len(numeric) == len(parts) and (found := _operation(term, numeric)) is not None:
            return found
        if (key := (term.head, *parts)) not in self._numbers:
            self._numbers[key] = len(self.terms)
            self.terms.append(term)
            self.arguments.append(tuple(parts))
        atom = self._numbers[key]
        return constant(self.known[atom]) if atom in self.known else Polynomial({(atom,): 1})

    def _key(self, term: Term, values: Mapping[Term, Polynomial] | None) -> Any:
        if domain(term) or term.kind == "variable":
            return self.polynomial(term, values)
        return (APPLY, *(self._key(each, values) for each in term.arguments)) if term.head is APPLY else term


def _plain(value: object) -> Polynomial | None:
    """A value as a constant, if it is exact and not huge."""
    return constant(value) if isinstance(value, int | Fraction) and -LARGEST < value < LARGEST else None


def _operation(term: Term, parts: list[Polynomial]) -> Polynomial | None:
    name, whole = term.symbol.name, domain(term) in WHOLE
    numbers = [part.number for part in parts]
    if None not in numbers and (function := function_of(term)):
        try:
            result = function(*(each if each is None or each.denominator > 1 else int(each) for each in numbers))
            return _plain(result)
        except FAULTS:
            return None
    if name in CASTS:
        return parts[0]
    if name == "HAdd.hAdd":
        return parts[0] + parts[1]
    if name == "HSub.hSub":
        difference = parts[0] - parts[1]
        return difference if domain(term) != "Nat" or all(each > 0 for each in difference.values()) else None
    if name == "Neg.neg":
        return -parts[0]
    if name == "HMul.hMul" and len(parts[0]) * len(parts[1]) <= LONGEST:
        return parts[0] * parts[1]
    if name == "HDiv.hDiv" and numbers[1] and not whole:
        return parts[0] * (1 / Fraction(numbers[1]))
    if name == "HPow.hPow" and domain(term.arguments[1]) == "Nat" and numbers[1] in range(HIGHEST + 1):
        exponent = int(numbers[1] or 0)
        if math.comb(len(parts[0]) + exponent, exponent) <= 4 * LONGEST:
            return math.prod([parts[0]] * exponent, start=constant(1))
    return None

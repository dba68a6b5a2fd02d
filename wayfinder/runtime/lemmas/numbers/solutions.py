"""Values for the unknowns that meet a goal's hypotheses, and the solutions of linear equations."""

import math
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from wayfinder.runtime.lemmas.numbers.evaluate import FAULTS, WHOLE, domain, maybe, unknowns, value
from wayfinder.runtime.lemmas.numbers.polynomials import Monomial, Polynomial, Rational
from wayfinder.runtime.lemmas.terms import EQUAL, NOT, Term

CLOSE = 1e-7
STEPS = 40  # of Newton's method


def samples(
    facts: Iterable[Term], also: Iterable[Term] = (), tries: int = 200, deadline: float = math.inf
) -> Iterator[dict[Term, Any]]:
    """A fact that cannot be computed is left out. The unknowns of the terms `also` get values too."""
    facts = [fact for fact in facts if all(domain(each) and each.is_free for each in unknowns(fact))]
    wanted = [*dict.fromkeys(each for term in (*facts, *also) for each in unknowns(term) if domain(each))]
    equations = [fact for fact in facts if fact.head is EQUAL and domain(fact.arguments[0]) in ("Rat", "Real")]
    free = [*dict.fromkeys(each for fact in equations for each in unknowns(fact) if domain(each) not in WHOLE)]
    chance = random.Random(0)
    for number in range(tries // 10 if free else tries):
        if time.monotonic() > deadline:
            return
        values = {each: _drawn(domain(each), chance, 2 + number % 9) for each in wanted}
        if free and not _solve(equations, free, values):
            continue
        if all(_holds(fact, values) for fact in facts if not (free and fact in equations)):
            yield values


def fraction(number: float) -> Fraction | None:
    """The small fraction that a computed number stands for."""
    near = Fraction(number).limit_denominator(2000)
    return near if abs(near - number) < 1e-9 * (1 + abs(number)) else None


def reduced(equations: Iterable[Polynomial]) -> dict[Monomial, Polynomial]:
    """Eliminates, with each monomial as an unknown. It gives what the leading ones are in terms of the others."""
    rows: dict[Monomial, Polynomial] = {}
    for equation in equations:
        if (equation := substituted(equation, rows)).degree:
            lead = max(equation, key=lambda monomial: (len(monomial), monomial))
            rest = Polynomial({lead: 1}) - equation * (1 / Fraction(equation[lead]))
            rows = {other: substituted(row, {lead: rest}) if lead in row else row for other, row in rows.items()}
            rows[lead] = rest
    return rows


def substituted(polynomial: Polynomial, rows: dict[Monomial, Polynomial]) -> Polynomial:
    return Polynomial.of(
        (inner, coefficient * factor)
        for monomial, coefficient in polynomial.items()
        for inner, factor in rows.get(monomial, {monomial: 1}).items()
    )


def _drawn(numbers: str | None, chance: random.Random, size: int) -> Rational:
    whole = chance.randint(0 if numbers == "Nat" or size % 2 else -size, size)
    return whole if numbers in WHOLE else Fraction(whole, chance.randint(1, 3))


def _holds(fact: Term, values: dict[Term, Any]) -> bool:
    """With floats, two sides that nearly meet count as equal."""
    inner = fact.arguments[0] if fact.head is NOT else fact
    sides = (
        [maybe(each, values) for each in inner.arguments] if inner.symbol.name in ("equal", "LE.le", "LT.lt") else []
    )
    if any(isinstance(each, float) for each in sides) and abs((sides[0] or 0) - (sides[1] or 0)) < 1e-4:
        return (inner.symbol.name != "LT.lt") != (fact.head is NOT)
    return bool(maybe(fact, values))


def _solve(equations: Sequence[Term], free: Sequence[Term], values: dict[Term, Any]) -> bool:
    """Moves the values of `free` to where the equations hold, by Newton's method."""

    def gaps(point: np.ndarray) -> np.ndarray:
        values.update(zip(free, map(float, point), strict=True))
        return np.array([float(value(a, values) - value(b, values)) for a, b in (each.arguments for each in equations)])

    point = np.array([float(values[each]) + 0.137 * (at + 1) for at, each in enumerate(free)])
    try:
        with np.errstate(all="raise"):
            for _ in range(STEPS):
                if abs(here := gaps(point)).max() < 1e-12:
                    break
                slopes = np.array([(gaps(point + CLOSE * step) - here) / CLOSE for step in np.eye(len(free))])
                point = point - np.linalg.lstsq(slopes.T, here, rcond=None)[0]
            return bool(abs(gaps(point)).max() < 1e-9)
    except FAULTS:
        return False

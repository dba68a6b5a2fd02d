"""Induction on a natural number, and the far terms of a sequence that hypotheses define."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, product

from wayfinder.runtime.lemmas.numbers.evaluate import domain, maybe
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial, Rational, constant
from wayfinder.runtime.lemmas.numbers.relations import relation
from wayfinder.runtime.lemmas.numbers.solutions import reduced
from wayfinder.runtime.lemmas.terms import APPLY, Term
from wayfinder.runtime.moves.maths.instances import Instance, is_allowed, rules
from wayfinder.runtime.moves.maths.problem import CLAIM, INDUCTION, INSTANCES, Problem, step
from wayfinder.runtime.moves.move import Move

COMPUTED, NEAR, LONGEST_PERIOD = 72, 20, 12  # terms; an index that instances reach
_COUNTED = ("HPow.hPow", "Nat.factorial", "Nat.fib", "Finset.range", "Finset.Icc", "Finset.Ico")


def inducting(problem: Problem) -> Iterator[Move]:
    """A hypothesis such as `4 ≤ n` becomes a premise of the induction hypothesis, on which the step then splits."""
    if INDUCTION in problem.path or INSTANCES in problem.path:
        return
    recurs = any(len(rule.calls) > 1 for rule in rules(problem))
    counts = (
        part.arguments[-1]
        for part in problem.target.subterms()
        if (part.symbol.name in _COUNTED and part.arguments) or (part.head is APPLY and recurs)
    )
    found = dict.fromkeys(each for count in counts for each in count.variables if each in problem.variables)
    for rank, each in enumerate([each.name for each in found if domain(each) == "Nat"][:2]):
        (hypothesis,) = problem.names.fresh("ih")
        tactic = f"induction {each} with\n| zero => ?_\n| succ {each} {hypothesis} => ?_"
        yield step(tactic, (0.95 if CLAIM in problem.path and recurs else 0.65) / (1 + rank), INDUCTION)


def extrapolating(problem: Problem) -> Iterator[Move]:
    """Computes the first terms, and claims the period or the polynomial that they show."""
    far = [
        (part, index)
        for part in dict.fromkeys(problem.target.subterms())
        if part.head is APPLY and domain(part.arguments[1]) == "Nat" and domain(part)
        if (index := maybe(part.arguments[1], {}) or 0) > NEAR
    ]
    if not far or CLAIM in problem.path or not (function := far[0][0].arguments[0]).is_variable:
        return
    values = _first_terms(problem, far[0][0])
    start = min(values, default=0)
    order = max((len(rule.calls) - 1 for rule in rules(problem)), default=1)
    # Where the rule depends on a remainder of the index, the period must keep that remainder.
    tests = (part for rule in rules(problem) for each in rule.inputs for part in each.subterms())
    unit = math.lcm(*(part.arguments[1].symbol.number or 1 for part in tests if part.symbol.name == "HMod.hMod"))
    for period, inverse in product(range(unit, LONGEST_PERIOD + 1, unit), (False, True)):
        forms = [
            _fitted([values.get(at) for at in range(start + shift, COMPUTED, period)], inverse)
            for shift in range(max(order, period))
        ]
        if None not in forms:
            break
    else:
        return
    (name,), (k,) = problem.names.fresh("pattern"), problem.names.fresh("k")
    cast = k if domain(far[0][0]) == "Nat" else f"({k} : {problem.type_name(domain(far[0][0]))})"
    parts = []
    for shift, form in enumerate(forms):
        index = (Polynomial({(0,): period}) + start + shift).text(lambda _: k)
        closed = (form or constant(0)).text(lambda _: cast)
        parts.append(f"{function.name} ({index}) = " + (f"1 / ({closed})" if inverse else closed))
    uses = []
    for call, index in far:
        turns, shift = divmod(index - start, period)
        form = forms[shift] or constant(0)
        number = Fraction(sum(c * turns ** len(m) for m, c in form.items()))
        path = ".2" * shift + ".1" * (shift < len(forms) - 1)
        proof = f"by have := ({name} {turns}){path}; " + (
            "norm_num at this ⊢; exact this" if problem.has_mathlib else "grind"
        )
        uses.append(f"show {problem.text(call)} = {constant(1 / number if inverse else number).text(str)} {proof}")
    yield step(f"have {name} : ∀ {k} : Nat, {' ∧ '.join(parts)} := ?_\nrw [{', '.join(uses)}]", 0.85, CLAIM)


def _first_terms(problem: Problem, call: Term) -> dict[int, Rational]:
    atoms, found = problem.atoms, [rule for rule in rules(problem) if len(rule.variables) == 1]
    index, equations = call.arguments[1], []
    try:
        for at in range(COMPUTED + 4):
            given = [Instance(rule, (constant(at),)) for rule in found]
            equations += [(each.rule.conclusion, each.assignment) for each in given if is_allowed(problem, each)]
            stated = [*((fact, {}) for fact in problem.facts.values()), *equations[-12:]]
            linear = [
                each.polynomial
                for term, values in stated
                if (each := relation(term, atoms, values=values)) and each.sign == "="
            ]
            for lead, rest in reduced(linear).items():
                if (
                    len(lead) == 1
                    and rest.number is not None
                    and abs(rest.number.numerator) + rest.number.denominator < 10**20
                ):
                    atoms.known[lead[0]] = rest.number
        terms = {at: atoms.polynomial(call, {index: constant(at)}).number for at in range(COMPUTED)}
    finally:
        atoms.known = {}
    return {at: number for at, number in terms.items() if number is not None}


def _fitted(values: Sequence[Rational | None], inverse: bool) -> Polynomial | None:
    """The polynomial of degree at most 3 that takes these values, or their inverses, at 0, 1, 2 and on."""
    if len(values) < 5 or None in values or (inverse and 0 in values):
        return None
    row = [1 / Fraction(each or 1) if inverse else Fraction(each or 0) for each in values]
    fitted, choose = constant(0), constant(1)
    for degree in range(4):  # by Newton's differences
        fitted += choose * row[0]
        choose *= (Polynomial({(0,): 1}) - degree) * Fraction(1, degree + 1)
        if not any(row := [after - before for before, after in pairwise(row)]):
            return fitted
    return None

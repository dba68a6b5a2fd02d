"""Equations that follow from the hypotheses by cancelling a factor, or by leaving the wider kind of number."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from wayfinder.runtime.lemmas.numbers.evaluate import DOMAINS, WHOLE, domain
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial, constant
from wayfinder.runtime.lemmas.numbers.relations import Relation
from wayfinder.runtime.lemmas.terms import EQUAL
from wayfinder.runtime.moves.maths.problem import Problem, step
from wayfinder.runtime.moves.move import Kind, Move

CANCELLING, NARROWING, WIDENING = (Kind(f"maths {name}", planned=True) for name in ("cancel", "narrow", "widen"))
MOST = 4  # new hypotheses in one step
_INJECTIVE = {"Nat": "R", "Int": "α", "Rat": "α"}  # what each `cast_injective` calls the wider type


def cancelling(problem: Problem) -> Iterator[Move]:
    """Two different roots of one equation give an equation of a lower degree."""
    equations = [each for each in problem.relations if each.sign == "=" and each.domain not in WHOLE]
    factors = [each for each in problem.relations if each.sign == "≠" and each.polynomial.degree == 1]
    if problem.path.count(CANCELLING) > 1 or not problem.has_mathlib:
        return
    lines, names = [], iter(problem.names.fresh(*["hq"] * MOST))
    known = {each.polynomial for each in equations}
    for one, other in combinations(equations[:8], 2):
        for factor in factors:
            rest = _divided(one.polynomial - other.polynomial, factor.polynomial)
            if rest and rest.degree and known.isdisjoint((rest, -rest)) and (name := next(names, None)):
                known.add(rest)
                left, right = _sides(problem, factor.polynomial, one.domain)
                lines += [f"have {name} : {' = '.join(_sides(problem, rest, one.domain))} := by"]
                lines += [f"  have : {left} ≠ {right} := by norm_cast <;> grind", "  grind"]
    if lines:
        yield step("\n".join(lines), 0.6, CANCELLING)


def narrowing(problem: Problem) -> Iterator[Move]:
    """What is said of whole numbers in `ℚ` or `ℝ` is said again of them, where they can be bounded and counted."""
    if NARROWING in problem.path or WIDENING in problem.path or not problem.has_mathlib:
        return
    wide = [each for each in problem.relations if each.domain in ("Rat", "Real") and each.sign != "≠"]
    whole = [(each, numbers) for each in wide if (numbers := _whole_domain(problem, each))][-MOST:]
    lines = []
    for name, (relation, numbers) in zip(problem.names.fresh(*["hw"] * len(whole)), whole, strict=True):
        sign = {"=": " = ", ">": " > "}.get(relation.sign, " ≥ ")
        narrow, given = (sign.join(_sides(problem, relation.polynomial, each)) for each in (numbers, relation.domain))
        lines.append(f"have {name} : {narrow} := by exact_mod_cast (by linarith : {given})")
    if lines:
        yield step("\n".join(lines), 0.6, NARROWING)


def widening(problem: Problem) -> Iterator[Move]:
    """An equation to be proved goes to the kind of number that the hypotheses speak of."""
    target = problem.target
    own = domain(target.arguments[0]) if target.head is EQUAL and target.variables else None
    wider = {each.domain for each in problem.relations if each.sign == "=" and each.domain in DOMAINS[2:]}
    if own in _INJECTIVE and wider and DOMAINS.index(widest := max(wider, key=DOMAINS.index)) > DOMAINS.index(own):
        yield step(
            f"apply {own}.cast_injective ({_INJECTIVE[own]} := {problem.type_name(widest)})\npush_cast", 0.45, WIDENING
        )


def _whole_domain(problem: Problem, relation: Relation) -> str | None:
    kinds = {domain(problem.atoms.terms[at]) for at in relation.polynomial.atoms}
    return ("Int" if "Int" in kinds else "Nat") if kinds and kinds <= {*WHOLE} else None


def _sides(problem: Problem, polynomial: Polynomial, numbers: str) -> list[str]:
    return [problem.written(part, numbers) for part in polynomial.parted()]


def _divided(whole: Polynomial, factor: Polynomial) -> Polynomial | None:
    """By a linear factor, if nothing remains."""
    (lead,), quotient = max(factor), constant(0)
    while whole:
        monomial = max(whole, key=lambda each: each.count(lead))
        if lead not in monomial:
            return None
        at = monomial.index(lead)
        part = Polynomial({monomial[:at] + monomial[at + 1 :]: Fraction(whole[monomial]) / factor[lead,]})
        quotient, whole = quotient + part, whole - part * factor
    return quotient

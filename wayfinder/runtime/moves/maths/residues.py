"""Arguments by remainders: cases for a variable modulo a number, and the period of a power."""

import math
from collections.abc import Iterator
from itertools import product

from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain, maybe
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial
from wayfinder.runtime.lemmas.terms import Term
from wayfinder.runtime.moves.maths.deriving import NARROWING
from wayfinder.runtime.moves.maths.finite import BOUND
from wayfinder.runtime.moves.maths.problem import Problem, ending, step
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.syntax.spans import hang

PARITY = Kind("maths parity", planned=True, for_all_cases=True)
MOST_CASES, LONGEST_PERIOD = 128, 60
SMALL = (2, 3, 4, 5, 7, 8, 9, 11, 13, 16)


def by_residues(problem: Problem) -> Iterator[Move]:
    moduli = [*dict.fromkeys(filter(None, map(_modulus, problem.parts)))]
    yield from _periods(problem, moduli)
    raised = dict.fromkeys(
        each for part in problem.parts if _is_nonlinear(part) for each in part.variables if domain(each) in WHOLE
    )
    if not (variables := [each for each in raised if each in problem.variables]):
        return
    divisors = (
        part.arguments[1].symbol.number
        for part in problem.parts
        if part.symbol.name == "HDiv.hDiv" and domain(part) in WHOLE
    )
    common = math.lcm(*moduli, *filter(None, divisors))
    for modulus in [common] if common > 1 else _impossible(problem):
        cases = {each: _residues(problem, each, modulus) for each in variables}
        if 0 < (count := math.prod(map(len, cases.values()))) <= MOST_CASES:
            names = problem.names.fresh(*["q"] * len(cases))
            split = "\nall_goals ".join(
                _split(each, name, modulus, cases[each]) for each, name in zip(cases, names, strict=True)
            )
            closing = "(ring_nf at *; omega)" if "ring_nf" in problem.available else "grind"
            anew = 1.0 if {BOUND, NARROWING}.isdisjoint(problem.path) else 0.5  # It has failed above those.
            yield ending(f"{split}\nall_goals {closing}", anew * (0.7 if count < 30 else 0.4))
            yield ending(f"{split}\nall_goals grind", anew * (0.5 if count < 30 else 0.2))


def by_parity(problem: Problem) -> Iterator[Move]:
    """A prime that 2 or 3 divides is that number, which often settles primes that a sum relates."""
    primes = {name: fact.arguments[0] for name, fact in problem.facts.items() if fact.symbol.name == "Nat.Prime"}
    if len(primes) < 2 or PARITY in problem.path:
        return
    lines = [f"have := {name}.two_le" for name in primes]
    lines += [f"have := {name}.eq_one_or_self_of_dvd {small}" for name in primes for small in (2, 3)]
    yield ending("\n".join([*lines, "omega"]), 0.5)
    for rank, prime in enumerate([each.name for each in primes.values() if each.is_variable][:2]):
        bound = hang("\n".join([f"have : {prime} ≤ 7 := by", *lines, "omega"]), 2)
        yield step(bound, 0.3 - 0.01 * rank, PARITY)


def _modulus(term: Term) -> int | None:
    if term.symbol.name not in ("HMod.hMod", "Dvd.dvd") or domain(term.arguments[0]) not in WHOLE:
        return None
    found = maybe(term.arguments[term.symbol.name == "HMod.hMod"], {})
    return found if found and found > 1 else None


def _is_nonlinear(term: Term) -> bool:
    if term.symbol.name == "HPow.hPow":
        return bool(term.arguments[0].variables and not term.arguments[1].variables)
    return term.symbol.name == "HMul.hMul" and all(each.variables for each in term.arguments)


def _residues(problem: Problem, variable: Term, modulus: int) -> list[int]:
    """Those that its linear hypotheses leave."""
    if modulus > 2000:
        return []
    own = [fact for fact in problem.facts.values() if fact.variables == (variable,)]
    own = [fact for fact in own if any(map(_modulus, fact.subterms())) and not any(map(_is_nonlinear, fact.subterms()))]
    return [
        each for each in range(modulus) if all(maybe(fact, {variable: each + 5 * modulus}) is not False for fact in own)
    ]


def _split(variable: Term, name: str, modulus: int, residues: list[int]) -> str:
    forms = (f"{variable.name} = {modulus} * {name}" + f" + {each}" * bool(each) for each in residues)
    pattern = " | ".join(["rfl"] * len(residues))
    return f"obtain ⟨{name}, {pattern}⟩ : ∃ {name}, {' ∨ '.join(forms)} := ⟨{variable.name} / {modulus}, by omega⟩"


def _impossible(problem: Problem) -> list[int]:
    """The least modulus at which an equation has no solution."""

    def is_solvable(polynomial: Polynomial, modulus: int) -> bool:
        atoms = sorted(polynomial.atoms)
        points = (dict(zip(atoms, each, strict=True)) for each in product(range(modulus), repeat=len(atoms)))
        return any(
            sum(c * math.prod(point[at] for at in m) for m, c in polynomial.items()) % modulus == 0 for point in points
        )

    equations = [each for each in (*problem.relations, *problem.denied) if each.sign == "=" and each.domain in WHOLE]
    small = [each.polynomial for each in equations if len(each.polynomial.atoms) <= 3]
    return [*(modulus for modulus in SMALL if not all(is_solvable(each, modulus) for each in small))][:1]


def _periods(problem: Problem, moduli: list[int]) -> Iterator[Move]:
    """`b ^ e % m` depends on `e % p` alone, once `e` is past the first few."""
    powers = [
        part
        for part in problem.parts
        if part.symbol.name == "HPow.hPow" and part.is_free and domain(part) in WHOLE and maybe(part, {}) is None
    ]
    powers = [part for part in powers if maybe(part.arguments[0], {}) is not None]
    if not powers or not moduli or len(powers) > 3:
        return
    lines, fresh = [], problem.names.fresh(*["hp"] * 3)
    for power, name in zip(powers, fresh, strict=False):
        base = maybe(power.arguments[0], {}) or 0
        own = [_modulus(part) or 1 for part in problem.parts if power in part.subterms()]
        modulus = math.lcm(*own) if max(own) > 1 else math.lcm(*moduli)
        cycles = ((start, period) for start in range(4) for period in range(1, LONGEST_PERIOD + 1))
        found = next(((s, p) for s, p in cycles if pow(base, s + p, modulus) == pow(base, s, modulus)), None)
        if not found:
            return
        (start, period), (b, exponent) = found, map(problem.typed, power.arguments)
        cases, numbers = [], domain(power)
        for at in range(start + period):
            place = [f"e = {at}"] if at < start else [f"{start} ≤ e"] * bool(start)
            place += [f"e % {period} = {at % period}"] * (period > 1 and at >= start)
            cases.append(" ∧ ".join([*place, f"{b} ^ e % {modulus} = {pow(base, at, modulus)}"]))
        remainder = f"{numbers}.mul_{'mod' if numbers == 'Nat' else 'emod'}"
        if start:
            stepping = f"rw [{numbers}.pow_succ]; grind"
        else:
            rules = f"rw [{numbers}.pow_succ, {remainder}{', Nat.add_mod' * (period > 1)}]"
            stepping = f"{rules}; rcases ih with {' | '.join(['ih'] * period)} <;> simp only [ih] <;> decide"
        lines.append(
            f"have {name} : ∀ e : Nat, {' ∨ '.join(cases)} := by\n  intro e\n  induction e with\n  | zero => decide\n"
            f"  | succ e ih => {stepping}\nspecialize {name} {exponent}"
        )
        if not power.variables:
            (number,) = problem.names.fresh("p")
            lines.append(f"generalize {problem.text(power)} = {number} at *")
    yield ending("\n".join([*lines, "omega"]), 0.8)
    yield (
        step("\n".join(lines), 0.15)
        if not any(name.startswith("hp") for name in problem.facts)
        else ending("omega", 0.1)
    )

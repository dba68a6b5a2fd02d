"""What is known of the atoms of a goal: of an absolute value, a floor, a root, a power or a remainder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from math import factorial, log

from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial, constant
from wayfinder.runtime.lemmas.numbers.relations import Relation
from wayfinder.runtime.lemmas.terms import Term
from wayfinder.runtime.moves.maths.problem import Problem

MOST_ATOMS = 24


def with_atom_facts(problem: Problem, relations: Sequence[Relation]) -> list[Relation]:
    """The facts may rest on any of the relations."""
    found = [*relations, *_of_hypotheses(problem, relations)]
    found += [*_of_disequations(problem, relations)]
    seen: list[int] = []
    while (new := sorted({at for each in found for at in each.polynomial.atoms} - {*seen})) and len(seen) < MOST_ATOMS:
        seen += new
        found += [each for at in new for each in Atom(problem, at, relations).facts()]
    terms = [problem.atoms.terms[at] for at in seen[:MOST_ATOMS]]
    found += [
        each for a, b in permutations(terms, 2) if a.head is b.head for each in _ordered(problem, a, b, relations)
    ]
    return [each if at < len(relations) else replace(each, given=False) for at, each in enumerate(found)]


def _of_hypotheses(problem: Problem, known: Sequence[Relation]) -> Iterator[Relation]:
    for name, fact in problem.facts.items():
        if fact.symbol.name == "Nat.Prime":
            yield Relation(problem.atoms.polynomial(fact.arguments[0]) - 2, "≥", "Nat", f"{name}.two_le")
        elif fact.symbol.name == "Dvd.dvd" and (numbers := domain(fact.arguments[0])) in WHOLE:
            part, whole = map(problem.atoms.polynomial, fact.arguments)
            if problem.follows(whole, True, known):
                yield Relation(whole - part, "≥", numbers or "", f"{numbers}.le_of_dvd (by omega) {name}")


def _of_disequations(problem: Problem, relations: Sequence[Relation]) -> Iterator[Relation]:
    for each in relations:
        if each.sign == "≠" and each.domain not in (*WHOLE, "Complex") and each.proof and problem.has_mathlib:
            square = each.polynomial * each.polynomial
            yield Relation(square, ">", each.domain, f"sq_pos_of_ne_zero (sub_ne_zero.2 {each.proof})", "zero")


def _ordered(problem: Problem, a: Term, b: Term, known: Sequence[Relation]) -> Iterator[Relation]:
    """That `a ≤ b`, for two calls of a function that grows with the one argument in which they differ."""
    polynomial, numbers, name = problem.atoms.polynomial, domain(a) or "", a.symbol.name
    if name not in ("HPow.hPow", "HDiv.hDiv", "Nat.factorial", "Real.sqrt", "Int.floor"):
        return
    gaps = [polynomial(y) - polynomial(x) for x, y in zip(a.arguments, b.arguments, strict=True)]
    if len(differing := [at for at, gap in enumerate(gaps) if gap]) != 1 or not problem.follows(
        gaps[differing[0]], False, known
    ):
        return
    second = differing == [1]
    if second and (name != "HPow.hPow" or not problem.follows(polynomial(a.arguments[0]) - 1, False, known)):
        return
    statement = f"{problem.typed(a)} ≤ {problem.typed(b)}"
    if numbers == "Nat" and name in ("HPow.hPow", "HDiv.hDiv"):
        lemma = "div_le_div_right" if name == "HDiv.hDiv" else "pow_le_pow_right" if second else "pow_le_pow_left"
        yield Relation(polynomial(b) - polynomial(a), "≥", numbers, f"(by apply Nat.{lemma} <;> omega : {statement})")
    elif problem.has_mathlib and (name != "HPow.hPow" or problem.follows(polynomial(a.arguments[0]), False, known)):
        yield Relation(polynomial(b) - polynomial(a), "≥", numbers, f"(by gcongr <;> linarith : {statement})")


class Atom:
    def __init__(self, problem: Problem, number: int, known: Sequence[Relation]) -> None:
        self._problem, self._known = problem, known
        self._term, self._self = problem.atoms.terms[number], Polynomial({(number,): 1})
        self._domain = domain(self._term) or ""
        self._parts = [each for each in problem.atoms.arguments[number] if isinstance(each, Polynomial)]

    def facts(self) -> Iterator[Relation]:
        if self._domain == "Nat":
            yield Relation(self._self, "≥", "Nat")
            if any(monomial.count(min(self._self.atoms)) > 1 for each in self._known for monomial in each.polynomial):
                yield Relation(
                    self._self * self._self - self._self,
                    "≥",
                    "Nat",
                    f"Nat.le_mul_self {self._problem.typed(self._term)}",
                )
        if len(self._parts) == len(self._term.arguments) > 0:
            yield from self._of_whole() if self._domain in WHOLE else ()
            yield from self._of_power() if self._term.symbol.name == "HPow.hPow" else ()
            yield from self._of_mathlib() if self._problem.has_mathlib else ()

    @property
    def _texts(self) -> list[str]:
        return [*map(self._problem.typed, self._term.arguments)]

    def _follows(self, polynomial: Polynomial, strictly: bool = False) -> bool:
        return self._problem.follows(polynomial, strictly, self._known)

    def _least(self, polynomial: Polynomial) -> int:
        """The best bound from below that one relation gives."""
        gaps = ((polynomial - each.polynomial).number for each in self._known if each.sign == "≥")
        return max((int(gap) for gap in gaps if gap is not None), default=0)

    def _of_whole(self) -> Iterator[Relation]:
        name, own, numbers, problem = self._term.symbol.name, self._self, self._domain, self._problem
        a, b = self._parts[0], self._parts[-1]

        def by_omega(polynomial: Polynomial, exact: bool = False) -> Relation:
            statement = f"0 {'=' if exact else '≤'} {problem.written(polynomial, 'Int')}"
            return Relation(
                polynomial, "=" if exact else "≥", "Int", f"(by omega : {statement})", "sides" if exact else "zero"
            )

        if name == "HSub.hSub":
            yield from (
                [by_omega(own - a + b, True)] if self._follows(a - b) else [by_omega(own - a + b), by_omega(a - own)]
            )
        elif name == "HDiv.hDiv" and (b.number or 0) > 0:
            yield from (by_omega(a - own * b), by_omega(own * b + b - 1 - a))
        elif name == "HMod.hMod" and (b.number or 0) > 0:
            yield from (by_omega(own), by_omega(b - 1 - own))
        elif name in ("Max.max", "Min.min"):
            yield from (by_omega((own - each) * (1 if name == "Max.max" else -1)) for each in (a, b))
        elif name == "HDiv.hDiv" and numbers == "Nat":
            yield Relation(a - own * b, "≥", numbers, "Nat.div_mul_le_self {} {}".format(*self._texts))
            if self._follows(b, True):
                yield Relation(
                    own * b + b - 1 - a, "≥", numbers, "@Nat.lt_div_mul_add {} {} (by omega)".format(*self._texts)
                )
        elif name == "HMod.hMod" and numbers == "Nat":
            if self._follows(b - a, True):
                yield Relation(a - own, "=", numbers, "@Nat.mod_eq_of_lt {} {} (by omega)".format(*self._texts))
            elif self._follows(b, True):
                yield Relation(b - 1 - own, "≥", numbers, "@Nat.mod_lt {} {} (by omega)".format(*self._texts))
        elif name in ("Nat.gcd", "Nat.lcm"):
            yield from self._of_gcd(name == "Nat.gcd")
        elif name == "Nat.factorial":
            yield Relation(own - 1, "≥", numbers, f"Nat.factorial_pos {self._texts[0]}")
            if 1 < (least := self._least(a)) < 20:
                proof = f"(Nat.factorial_le (by omega : {least} ≤ _) : {factorial(least)} ≤ {problem.text(self._term)})"
                yield Relation(own - factorial(least), "≥", numbers, proof)

    def _of_gcd(self, is_gcd: bool) -> Iterator[Relation]:
        pair, (a, b) = " ".join(self._texts), self._parts
        for side, part in (("left", a), ("right", b)):
            if is_gcd and self._follows(part, True):
                yield Relation(part - self._self, "≥", "Nat", f"Nat.le_of_dvd (by omega) (Nat.gcd_dvd_{side} {pair})")
            elif not is_gcd and self._follows(self._self, True):
                yield Relation(self._self - part, "≥", "Nat", f"Nat.le_of_dvd (by omega) (Nat.dvd_lcm_{side} {pair})")
        if (
            not is_gcd
            and (gcd := self._problem.vocabulary.applied("Nat.gcd", *self._term.arguments)) in self._problem.parts
        ):
            yield Relation(
                a * b - self._problem.atoms.polynomial(gcd) * self._self, "=", "Nat", f"Nat.gcd_mul_lcm {pair}"
            )

    def _of_power(self) -> Iterator[Relation]:
        (base, exponent), numbers, own = self._parts, self._domain, self._self
        if domain(self._term.arguments[1]) != "Nat":
            return
        text, side = self._problem.typed(self._term), self._problem.linear(numbers)
        if numbers == "Nat" and self._follows(base, True):
            least = min(self._least(exponent), int(log(10**7, base.number or 2))) if (base.number or 0) > 1 else 0
            if (base.number or 0) > 1:
                yield Relation(
                    own - exponent - 1, "≥", numbers, f"(Nat.lt_pow_self (by decide) : {self._texts[1]} < {text})"
                )
            if (low := (base.number or 1) ** least) < 10**9:
                proof = (
                    f"(Nat.pow_le_pow_right (by omega) (by omega : {least} ≤ _) : {self._texts[0]} ^ {least} ≤ {text})"
                )
                proof = proof if least else f"(Nat.pow_pos (by omega) : 0 < {text})"
                yield Relation(own - constant(low), "≥", numbers, proof)
        elif numbers == "Int" or (numbers not in ("Nat", "Complex") and self._problem.has_mathlib):
            prefix = "Int." * (numbers == "Int")
            blank = " _" * (not prefix)
            if self._follows(base, True):
                proof = f"({prefix}pow_pos (by {side}){blank} : 0 < {text})"
                yield Relation(own - 1, "≥", numbers, proof) if prefix else Relation(own, ">", numbers, proof, "zero")
            elif self._follows(base):
                yield Relation(own, "≥", numbers, f"({prefix}pow_nonneg (by {side}){blank} : 0 ≤ {text})", "zero")

    def _of_mathlib(self) -> Iterator[Relation]:
        name, own, a = self._term.symbol.name, self._self, self._parts[0]
        numbers = domain(self._term.arguments[0]) or ""
        if name == "abs":
            (text,) = self._texts
            yield Relation(own, "≥", numbers, f"abs_nonneg {text}", "zero")
            yield Relation(own - a, "≥", numbers, f"le_abs_self {text}", "sides")
            yield Relation(own + a, "≥", numbers, f"neg_le_abs {text}", "sides")
            yield Relation(a * a - own * own, "=", numbers, f"sq_abs {text}", "sides")
        elif name == "Real.sqrt":
            yield Relation(own, "≥", numbers, f"Real.sqrt_nonneg {self._texts[0]}", "zero")
            if self._follows(a) or all(c > 0 and m[::2] == m[1::2] for m, c in a.items()):
                side = "linarith" if self._follows(a) else "positivity"
                yield Relation(
                    a - own * own, "=", numbers, f"Real.sq_sqrt (x := {self._texts[0]}) (by {side})", "sides"
                )
        elif name == "Int.floor":
            yield Relation(a - own, "≥", numbers, f"Int.floor_le {self._texts[0]}", "sides")
            yield Relation(own + 1 - a, ">", numbers, f"Int.lt_floor_add_one {self._texts[0]}", "sides")
        elif name == "Int.ceil":
            yield Relation(own - a, "≥", numbers, f"Int.le_ceil {self._texts[0]}", "sides")
            yield Relation(a + 1 - own, ">", numbers, f"Int.ceil_lt_add_one {self._texts[0]}", "sides")
        elif name in ("Max.max", "Min.min") and numbers not in WHOLE:
            lemma, sign = ("le_max_{}", 1) if name == "Max.max" else ("min_le_{}", -1)
            for side, part in zip(("left", "right"), self._parts, strict=True):
                yield Relation((own - part) * sign, "≥", numbers, " ".join([lemma.format(side), *self._texts]), "sides")

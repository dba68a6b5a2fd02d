"""Closes a goal from a certificate: Lean gets just the squares and products that are in it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import takewhile

from wayfinder.runtime.lemmas.numbers.certificates import ONE, Product, certificate
from wayfinder.runtime.lemmas.numbers.evaluate import DOMAINS, WHOLE, domain
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial
from wayfinder.runtime.lemmas.numbers.relations import Relation
from wayfinder.runtime.moves.maths.atom_facts import with_atom_facts
from wayfinder.runtime.moves.maths.problem import Problem, argument, ending, step
from wayfinder.runtime.moves.move import Move

QUICK, LONG = 0.12, 0.8  # seconds for one certificate


def quickly(problem: Problem) -> Iterator[Move]:
    return _certified(problem, QUICK, 0)


def thoroughly(problem: Problem) -> Iterator[Move]:
    return _certified(problem, LONG, 2)


def with_facts(problem: Problem) -> Iterator[Move]:
    """Where cases are needed as well, `grind` finds them, given what is known of the atoms."""
    known = [*problem.relations, *problem.denied]
    inner = [
        Relation(problem.atoms.polynomial(part), "≠", "")
        for part in problem.parts
        if domain(part) and part.is_free and part.variables
    ]
    facts = [
        each for each in with_atom_facts(problem, [*known, *inner[:40]]) if not each.given and each.form == "other"
    ]
    if lines := [f"have := {each.proof}" for each in facts if each.proof and problem.denial not in each.proof]:
        yield ending("\n".join([*dict.fromkeys(lines[:8]), "grind"]), 0.45, 0)


def contradiction(
    problem: Problem, denied: Sequence[Relation], seconds: float = QUICK, higher: int = 0
) -> list[Product] | None:
    """Between the hypotheses and `denied`. Products may be of a degree that is `higher` than that of the relations."""
    if problem.seconds_left < 0:
        return None
    allowed = (*DOMAINS[:4], "") if problem.has_mathlib else WHOLE
    known = [each for each in (*problem.relations, *denied) if each.domain in allowed]
    relations = with_atom_facts(problem, _linked(known, denied))
    own = max((each.polynomial.degree for each in known if each in relations), default=0)
    top = max((each.polynomial.degree for each in relations if each.sign != "≠"), default=0)
    if not relations or not top:
        return None
    degrees = sorted({max(own, 2), max(top, 2), *range(own + 1, own + higher + 1)}) if top > 1 or higher else []
    attempts = (
        certificate(relations, degree, min(seconds, problem.seconds_left)) for degree in (0, *degrees[: 2 + higher])
    )
    return next((each for each in attempts if each is not None), None)


def sides(denied: Relation) -> list[Relation]:
    """The two ways in which an equation can fail."""
    whole = denied.domain in WHOLE
    return [
        Relation(denied.polynomial * sign - whole, "≥" if whole else ">", denied.domain, denied.proof)
        for sign in (1, -1)
    ]


def _linked(relations: Sequence[Relation], denied: Sequence[Relation]) -> list[Relation]:
    """Those that share atoms with the target, directly or not; or all, if there are few."""
    atoms = {at for each in denied for at in each.polynomial.atoms}
    for _ in range(3):
        atoms = atoms.union(*(each.polynomial.atoms for each in relations if each.polynomial.atoms & atoms))
    return [each for each in relations if len(relations) < 9 or not atoms or each.polynomial.atoms & atoms]


def _certified(problem: Problem, seconds: float, higher: int) -> Iterator[Move]:
    denied = problem.denied
    if denied and denied[0].sign == "≠" and denied[0].domain != "Complex":
        both = [
            *takewhile(
                lambda each: each is not None,
                (contradiction(problem, [each], seconds, higher) for each in sides(denied[0])),
            )
        ]
        if len(both) == 2:
            if len(texts := {Writer(problem, each or ()).text() for each in both}) == 1 and "\n" not in (
                text := texts.pop()
            ):
                yield ending(text, 0.95)
            if not problem.has_mathlib:
                yield ending("grind", 0.92)
            yield step("apply le_antisymm" if problem.has_mathlib else f"apply {denied[0].domain}.le_antisymm", 0.9)
            return
    elif (products := contradiction(problem, denied, seconds, higher)) is not None:
        yield ending(Writer(problem, products).text(), 0.95)
        return
    if higher and denied and denied[0].sign == "≠" and (products := contradiction(problem, denied, seconds)):
        yield ending(Writer(problem, products).text(), 0.95)


class Writer:
    """With Mathlib the products are hints to `linarith`. Without it they are hypotheses for `grind`."""

    def __init__(self, problem: Problem, products: Sequence[Product]) -> None:
        self._problem, self._products = problem, products
        self._used = [*dict.fromkeys(each for product in products for each in product.factors)]
        widest = max((each.domain for each in self._used), key=[*DOMAINS, ""].index, default="Int")
        self._domain = "Int" if widest == "Nat" else widest
        self._prefix = "" if problem.has_mathlib else "Int."
        self._lines: list[str] = []
        self._casts: dict[Relation, str] = {}  # the names of the relations that are stated again in the wider domain

    def text(self) -> str:
        problem = self._problem
        hints = [*dict.fromkeys(filter(None, map(self._hint, self._products)))]
        lines, denial = [*dict.fromkeys(self._lines)], problem.denial
        shown = [each for product in self._products if self._hint(product) for each in product.factors]
        shown += [each for each in self._used if self._is_narrow(each) or not each.given]
        elsewhere = problem.denied and problem.denied[0].domain not in (self._domain, *WHOLE * (self._domain == "Int"))
        if elsewhere or any(denial in each.proof or "(by" in each.proof for each in shown):
            opening = (
                f"by_contra! {denial}"
                if problem.has_mathlib
                else f"refine Classical.byContradiction fun {denial} => ?_"
            )
            lines.insert(0, opening)
        elif not problem.denied and problem.shown.target != "False":
            lines.insert(0, "exfalso")
        if problem.has_mathlib:
            return "\n".join([*lines, f"linarith [{', '.join(hints)}]" if hints else "linarith"])
        return "\n".join([*lines, *(f"have := {each}" for each in hints), "grind"])

    def _hint(self, product: Product) -> str | None:
        factors, root = product
        if len(factors) == 1 and root == ONE:
            (only,) = factors
            if self._is_narrow(only):
                self._lifted(only)
            elif not only.given and "(by " in only.proof:  # A hint is read before the tactics in it have run.
                self._lines.append(f"have := {only.proof}")
            elif not only.given and not only.is_sign:
                return only.proof
            return None
        if product.is_equation:
            (only,) = factors
            own = not self._is_narrow(only) and (only.domain != "Nat" or self._is_natural(root))
            factor = self._problem.written(root, only.domain if own else self._domain)
            return f"congrArg ({factor} * ·) {argument(only.proof if own else self._lifted(only))}"
        strict = product.is_strict
        parts = [self._sign(each, strict) for each in factors]
        parts += [f"{self._prefix}sq_nonneg {self._problem.written(root, self._domain)}"] * (root != ONE)
        lemma = f"{self._prefix}mul_{'pos' if strict else 'nonneg'}"
        return reduce(lambda left, right: f"{lemma} {argument(left)} {argument(right)}", parts)

    def _is_natural(self, polynomial: Polynomial) -> bool:
        return all(domain(self._problem.atoms.terms[at]) == "Nat" for at in polynomial.atoms)

    def _is_narrow(self, relation: Relation) -> bool:
        """Whether it needs a cast. Lean's tactics cast from natural numbers to integers themselves."""
        return relation.domain != self._domain and self._domain != "Int"

    def _sign(self, relation: Relation, strict: bool) -> str:
        """A proof that its polynomial is positive, or else that it is not negative."""
        problem, is_strict = self._problem, relation.sign == ">"
        if relation.is_sign:
            term = problem.written(relation.polynomial, "Nat")
            return (
                f"Int.natCast_nonneg {term}"
                if self._domain == "Int"
                else f"Nat.cast_nonneg' (α := {problem.type_name(self._domain)}) {term}"
            )
        if self._is_narrow(relation):
            relation = replace(relation, proof=self._lifted(relation), form="sides")
        if relation.form == "other" or (self._prefix and relation.proof == problem.denial):
            polynomial = problem.written(relation.polynomial, self._domain)
            return f"(by {self._evident(relation)} : 0 {'<' if strict else '≤'} {polynomial})"
        proof = relation.proof
        if relation.form == "sides":
            lemma = "Int.sub_nonneg_of_le" if self._prefix else "sub_pos.2" if is_strict else "sub_nonneg.2"
            proof = f"{lemma} {argument(proof)}"
        return f"{argument(proof)}.le" if is_strict and not strict else proof

    def _evident(self, relation: Relation) -> str:
        """The tactic that proves another form of it."""
        if not (relation.given or relation.is_sign):
            self._lines.append(f"have := {relation.proof}")
        atoms = (self._problem.atoms.terms[at] for at in relation.polynomial.atoms)
        if relation.polynomial.degree > 1 or any(each.symbol.name == "HPow.hPow" for each in atoms):
            return "linarith" if self._problem.has_mathlib else "grind"
        return self._problem.linear(relation.domain)

    def _lifted(self, relation: Relation) -> str:
        upper, lower = relation.polynomial.parted()
        sign = {"=": "=", ">": "<"}.get(relation.sign, "≤")

        def statement(numbers: str) -> str:
            return f"{self._problem.written(lower, numbers)} {sign} {self._problem.written(upper, numbers, False)}"

        if relation not in self._casts:
            self._casts[relation] = name = self._problem.names.fresh(*["hc"] * (len(self._casts) + 1))[-1]
            inner = f"by {self._evident(relation)} : {statement(relation.domain)}"
            self._lines.append(f"have {name} : {statement(self._domain)} := by exact_mod_cast ({inner})")
        return self._casts[relation]

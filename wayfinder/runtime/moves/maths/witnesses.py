"""Values that a proof must name: witnesses, quotients, and the solutions of its equations."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice, permutations, product

from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain, maybe, unknowns
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial, constant, monomials
from wayfinder.runtime.lemmas.numbers.relations import relation
from wayfinder.runtime.lemmas.numbers.solutions import fraction, reduced, samples, substituted
from wayfinder.runtime.lemmas.terms import EQUAL, Binder, Claim, Term, conjuncts, variable
from wayfinder.runtime.moves.maths.instances import rules
from wayfinder.runtime.moves.maths.problem import CLAIM, Problem, argument, step
from wayfinder.runtime.moves.move import Move

TESTS, MOST = 40, 6  # and the witnesses that Lean is asked about
_UNARY = ("fun a => a", "(· + 1)", "(- ·)", "(· / 2)", "(· - 1)", "fun a => abs a + 1", "(2 * ·)", "(·⁻¹)")
_EITHER_WAY = ("(· + ·)", "max", "(· * ·)", "min", "fun a b => (a + b) / 2", "fun a b => max a b + 1")
_ORDERED = ("(· - ·)", "(· / ·)")


def witnessing(problem: Problem) -> Iterator[Move]:
    target = problem.target
    bound: list[Term] = []
    while isinstance(target.head, Binder) and target.head.kind == "any" and domain(Term(target.head.variable)):
        bound.append(variable(f"witness.{len(bound)}", target.head.variable.sort))
        target = target.arguments[0].replaced({Term(target.head.variable): bound[-1]})
    if not bound:
        return
    if {*target.variables} <= {*bound} and (numbers := _searched(target, bound)):
        yield step(f"refine ⟨{', '.join(numbers)}, ?_⟩", 0.9, CLAIM)
        return
    for each in _solved(problem, target, bound[0]):
        yield step(f"refine ⟨{each}, ?_⟩", 0.85, CLAIM)
    for rank, term in enumerate(islice(_built(problem, target, bound), MOST)):
        yield step(f"refine ⟨{problem.text(term)}, ?_⟩", 0.65 / (1 + 0.3 * rank), CLAIM)


def dividing(problem: Problem) -> Iterator[Move]:
    """Divisibility, by naming the quotients."""
    (name,), target = problem.names.fresh("k"), problem.target
    if target.symbol.name == "Dvd.dvd" and domain(target.arguments[0]) in WHOLE:
        part, whole = map(problem.atoms.polynomial, target.arguments)
        if part.degree and (found := _quotient(problem, whole, part)) is not None:
            yield step(f"refine ⟨{problem.written(found, domain(target.arguments[0]), False)}, ?_⟩", 0.85, CLAIM)
    for hypothesis, fact in problem.facts.items():
        if fact.symbol.name == "Dvd.dvd" and fact.arguments[1].variables:
            yield step(f"obtain ⟨{name}, {hypothesis}⟩ := {hypothesis}", 0.3)
            break
    for each in [part for part in problem.parts if part.symbol.name == "Nat.gcd" and part.variables and part.is_free][
        :1
    ]:
        yield from _of_gcd(problem, each)


def solving(problem: Problem) -> Iterator[Move]:
    """Claims the value of an unknown that is the same in every solution found."""
    wanted = [
        each for each in dict.fromkeys(unknowns(problem.target)) if domain(each) in ("Rat", "Real") and each.is_free
    ]
    equations = [each for each in problem.relations if each.sign == "=" and each.domain not in WHOLE]
    target = problem.target
    if not (wanted and equations) or (
        target.head is EQUAL and target.arguments[0] in wanted and not target.arguments[1].variables
    ):
        return
    found = [*islice(samples(problem.facts.values(), wanted, deadline=problem.deadline), 6)]
    for each in wanted if found else ():
        if (
            len(values := {fraction(float(sample[each])) for sample in found}) == 1
            and (value := values.pop()) is not None
        ):
            claim = f"{problem.text(each)} = {constant(value).text(str)}"
            if each.is_variable:
                yield step(f"have {problem.names.fresh('hv')[0]} : {claim} := ?_", 0.5, CLAIM)
                return


def _of_gcd(problem: Problem, gcd: Term) -> Iterator[Move]:
    """That of two linear forms divides the constant that a combination of them leaves."""
    a, b = map(problem.atoms.polynomial, gcd.arguments)
    if a.degree != 1 or a.atoms != b.atoms or len(a.atoms) != 1:
        return
    (lead,) = (monomial for monomial in a if monomial)
    if not (rest := (a * b[lead] - b * a[lead]).number) or any(
        fact.arguments[:1] == (gcd,) for fact in problem.facts.values()
    ):
        return
    (name,), pair = problem.names.fresh("hg"), " ".join(map(problem.typed, gcd.arguments))
    multiples = [
        f"(Nat.dvd_mul_left_of_dvd (Nat.gcd_dvd_{side} {pair}) {by})"
        for side, by in (("left", b[lead]), ("right", a[lead]))
    ]
    difference = f"Nat.dvd_sub {' '.join(multiples if rest > 0 else multiples[::-1])}"
    proof = f"Nat.dvd_trans ({difference}) ⟨1, by omega⟩"
    yield step(f"have {name} : {problem.text(gcd)} ∣ {abs(rest)} := {proof}", 0.8)
    if abs(rest) == 1:
        yield step(f"exact Nat.dvd_one.1 ({proof})", 0.85)


def _searched(target: Term, bound: Sequence[Term]) -> list[str]:
    """Numbers that make a closed statement true."""
    count = round(20_000 ** (1 / len(bound)))

    def candidates(each: Term) -> Sequence[Fraction | int]:
        if domain(each) == "Nat":
            return [*range(count)]
        whole: list[Fraction | int] = sorted(
            range(-count // 2, count // 2), key=lambda number: (abs(number), number < 0)
        )
        parts = [Fraction(above, below) for below in range(2, 13) for above in whole[:80]]
        return [*whole] if domain(each) == "Int" else [*dict.fromkeys([*whole[: count // 3], *parts])][:count]

    if any(each not in bound for each in unknowns(target)):
        return []
    for row in product(*map(candidates, bound)):
        if maybe(target, dict(zip(bound, row, strict=True))):
            return [constant(each).text(str) for each in row]
    return []


def _solved(problem: Problem, target: Term, unknown: Term) -> Iterator[str]:
    """From an equation that is linear in it."""
    (own,), numbers = problem.atoms.polynomial(unknown).atoms, domain(unknown)
    for part in conjuncts(target):
        found = relation(part, problem.atoms)
        if not (found and found.sign == "=" and (split := found.polynomial.linear_in(own)) and split[0]):
            continue
        factor, rest = (split[0], -split[1]) if next(iter(split[0].values())) > 0 else (-split[0], split[1])
        if any({*problem.atoms.terms[at].variables} - {*problem.variables} for at in factor.atoms | rest.atoms):
            continue
        if (exact := _quotient(problem, rest, factor, numbers in WHOLE)) is not None:
            yield problem.written(exact, numbers, False)
        else:
            yield " / ".join(argument(problem.written(each, numbers, False)) for each in (rest, factor))
        return


def _quotient(problem: Problem, whole: Polynomial, part: Polynomial, is_whole: bool = True) -> Polynomial | None:
    """What `part` must be multiplied by to give `whole`, given the hypotheses' equations."""
    equations = [each.polynomial for each in problem.relations if each.sign == "="]
    atoms = whole.atoms.union(part.atoms, *(each.atoms for each in equations))
    degree = max(each.degree for each in (whole, part, *equations))
    if len(atoms) > 6 or degree > 4:
        return None
    # A monomial of the quotient is marked by an atom with a negative number, which elimination leaves to the last.
    basis = [*monomials(atoms, range(degree - part.degree + 1))]
    rows = [part * Polynomial({monomial: 1}) - Polynomial({(-1 - at,): 1}) for at, monomial in enumerate(basis)]
    rows += [each * Polynomial({m: 1}) for each in equations for m in monomials(atoms, range(degree - each.degree + 1))]
    unit = Polynomial({(max(atoms, default=0) + 1,): 1})  # stands for the constant, which must be eliminated too
    marked = [each - each.get((), 0) + unit * each.get((), 0) for each in (whole, *rows)]
    left = substituted(marked[0], reduced(marked[1:]))
    if any(monomial[0] >= 0 for monomial in left) or (is_whole and any(each.denominator > 1 for each in left.values())):
        return None
    return Polynomial({basis[-1 - monomial[0]]: coefficient for monomial, coefficient in left.items()})


def _built(problem: Problem, target: Term, bound: Sequence[Term]) -> Iterator[Term]:
    """Small terms in the goal's variables that pass the tests."""
    applied, unknown = problem.vocabulary.applied, bound[0]
    own = [each for each in reversed(problem.variables) if each.sort is unknown.sort and each in problem.parts][:4]
    recipes: list[tuple] = [(name, each) for name in _UNARY[:1] for each in own]
    recipes += [(name, *pair) for name in _EITHER_WAY for pair in combinations(own[::-1], 2)]
    recipes += [(name, each) for name in _UNARY[1:] for each in own]
    recipes += [(name, *pair) for name in _ORDERED for pair in permutations(own, 2)]
    recipes += [(f"({number} : {domain(unknown)})",) for number in (0, 1)]
    claim = Claim.of(target)
    # The quantified hypotheses are tested at the target's own bound variables.
    inner = [each for each in claim.term.variables if each not in (*problem.variables, *bound)]
    facts = [*problem.facts.values()]
    for rule in rules(problem):
        for row in product(*([each for each in inner if each.sort is old.sort] for old in rule.variables)):
            premises = tuple(each for each in rule.inputs if not each.is_variable)
            facts.append(Claim(premises, rule.conclusion).term.replaced(dict(zip(rule.variables, row, strict=True))))
    testable = len(bound) == 1 and all(
        domain(each) and (each == unknown or unknown not in each.variables) for each in unknowns(claim.term)
    )
    tests = [*islice(samples(facts, [claim.term, *own], 3000, problem.deadline), 4 * TESTS)] if testable else []
    for recipe in recipes:
        if (term := applied(*recipe)) and all(
            maybe(claim.term, each | {unknown: maybe(term, each)}) is not False for each in tests
        ):
            yield term

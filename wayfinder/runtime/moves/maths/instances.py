"""Puts values into the quantified hypotheses: those at which they speak of the goal's own calls, and small ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import Any, NamedTuple

from wayfinder.runtime.lemmas.numbers.certificates import certificate
from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain, maybe
from wayfinder.runtime.lemmas.numbers.polynomials import Polynomial, Rational, constant
from wayfinder.runtime.lemmas.numbers.relations import Relation, negated, relation
from wayfinder.runtime.lemmas.terms import APPLY, EQUAL, IMPLIES, Binder, Term, conjuncts, variable
from wayfinder.runtime.moves.maths.atom_facts import with_atom_facts
from wayfinder.runtime.moves.maths.inequalities import sides
from wayfinder.runtime.moves.maths.problem import CLAIM, INDUCTION, INSTANCES, Problem, step
from wayfinder.runtime.moves.move import Move

MOST, GENERATIONS = 160, 24  # instances that are considered, and rounds in which their calls lead to more
WRITTEN = 6  # that are taken when no certificate picks some


class Rule(NamedTuple):
    """A quantified hypothesis."""

    name: str
    inputs: tuple[Term, ...]  # its variables and its premises, in order
    conclusion: Term

    @property
    def variables(self) -> list[Term]:
        return [each for each in self.inputs if each.is_variable]

    @property
    def calls(self) -> list[Term]:
        return [part for part in dict.fromkeys(self.conclusion.subterms()) if _is_call(part) and part.is_free]


class Instance(NamedTuple):
    rule: Rule
    values: tuple[Polynomial, ...]

    @property
    def assignment(self) -> dict[Term, Polynomial]:
        return dict(zip(self.rule.variables, self.values, strict=True))


def rules(problem: Problem) -> list[Rule]:
    found = []
    for name, fact in problem.facts.items():
        inputs: list[Term] = []
        while (fact.head is IMPLIES and inputs) or (isinstance(fact.head, Binder) and fact.head.kind == "all"):
            if isinstance(fact.head, Binder):
                inputs.append(variable(f"{name}.{len(inputs)}", fact.head.variable.sort))
                fact = fact.arguments[0].replaced({Term(fact.head.variable): inputs[-1]})
            else:
                inputs.append(fact.arguments[0])
                fact = fact.arguments[1]
        if 0 < len((rule := Rule(name, tuple(inputs), fact)).variables) <= 3 and all(map(domain, rule.variables)):
            defines = fact.head is EQUAL and fact.arguments[0].symbol.name == "Membership.mem"
            found += [rule] * (not defines and _is_relevant(problem, name))
    return found


def _is_relevant(problem: Problem, name: str) -> bool:
    """It is not, once a function that it defines has been rewritten away."""
    others = {each for other, fact in problem.facts.items() if other != name for each in fact.variables}
    own = {*problem.facts[name].variables}
    return not (defined := {each for each in own if not domain(each)}) or bool(
        defined & {*others, *problem.target.variables}
    )


def instantiating(problem: Problem) -> Iterator[Move]:
    if not (found := rules(problem)):
        return
    guess = 0.4 if CLAIM in problem.path and INDUCTION not in problem.path else 1.0
    if opening := [rule for rule in found if isinstance(rule.conclusion.head, Binder)]:
        yield from _with_one_value(problem, opening)
    candidates = [*islice(instances(problem, [rule for rule in found if rule not in opening]), MOST)]
    if needed := _needed(problem, candidates):
        yield from taking(problem, needed, 0.9)
    elif candidates:
        yield from taking(problem, candidates[:WRITTEN], 0.5 * guess)
        if len(candidates) > WRITTEN:
            yield from taking(problem, candidates[: 3 * WRITTEN], 0.15)


def taking(problem: Problem, chosen: Sequence[Instance], evidence: float) -> Iterator[Move]:
    """As they come, and with their numerals computed."""
    names = problem.names.fresh(*(f"{each.rule.name}'" for each in chosen))
    lines = "\n".join(f"have {name} := {applied(problem, each)}" for name, each in zip(names, chosen, strict=True))
    lines += f"\nclear {' '.join(dict.fromkeys(each.rule.name for each in chosen))}"  # `grind` would go on with them.
    yield replace(step(lines, 0.8 * evidence, INSTANCES), patience=len(chosen) > WRITTEN)
    at = f"at {' '.join(names)}"
    if any(part.arguments[-1].arguments for each in chosen for part in each.rule.calls):
        symbolic = any(value.degree for each in chosen for value in each.values)
        tactic = "norm_num" if "norm_num" in problem.available else "simp"
        tidy = f"{tactic} [Nat.mul_add, Nat.add_assoc] at * " if symbolic else f"{tactic} {at}"
        yield replace(step(f"{lines}\n{tidy.strip()}", evidence, INSTANCES), patience=len(chosen) > WRITTEN)
    elif "norm_num" in problem.available:
        yield step(f"{lines}\nnorm_num {at}", 0.7 * evidence, INSTANCES)


def applied(problem: Problem, instance: Instance) -> str:
    values, words = instance.assignment, [instance.rule.name]
    for each in instance.rule.inputs:
        if each in values:
            words.append(problem.written(values[each], domain(each)) if values[each].degree else _numeral(values[each]))
        elif any(values[inner].degree for inner in each.variables if inner in values) or not {*each.variables} <= {
            *values
        }:
            numbers = next(filter(None, map(domain, each.subterms())), None)
            is_linear = numbers in WHOLE or each.symbol.name in ("LE.le", "LT.lt")
            words.append(f"(by {problem.linear(numbers) if is_linear else 'grind'})")
        else:
            words.append("(by norm_num)" if "norm_num" in problem.available else "(by decide)")
    return " ".join(words)


def is_allowed(problem: Problem, instance: Instance) -> bool:
    """Whether its values are of the right type, and its premises hold."""
    values = instance.assignment
    for each, value in values.items():
        if domain(each) in WHOLE and any(number.denominator > 1 for number in value.values()):
            return False
        if domain(each) == "Nat" and min(value.values(), default=0) < 0:
            return False
    for premise in (part for each in instance.rule.inputs if each not in values for part in conjuncts(each)):
        outcomes = {maybe(premise, numbers) for numbers in _tests(problem, values)} or {None}
        if False in outcomes:
            return False
        if None in outcomes and not (
            (found := relation(premise, problem.atoms, values=values)) and problem.shows(found)
        ):
            return False
    return True


def _tests(problem: Problem, values: dict[Term, Polynomial]) -> Iterator[dict[Term, Rational]]:
    """Values that depend on one natural number, which no hypothesis limits, are tried at its first few."""
    atoms = {at for value in values.values() for at in value.atoms}
    limited = any(each.polynomial.atoms == atoms for each in problem.relations)
    if not atoms or (len(atoms) == 1 and not limited and domain(problem.atoms.terms[min(atoms)]) == "Nat"):
        for at in range(12 if atoms else 1):
            numbers = {each: sum(c * at ** len(m) for m, c in value.items()) for each, value in values.items()}
            yield {each: int(number) if domain(each) in WHOLE else number for each, number in numbers.items()}


def instances(problem: Problem, found: Sequence[Rule]) -> Iterator[Instance]:
    """The likeliest first."""
    polynomial, seen = problem.atoms.polynomial, set()
    waiting = [polynomial(part) for part in problem.parts if _is_call(part) and part.is_free]
    calls = dict.fromkeys(waiting)

    def new(candidates: Iterator[Instance]) -> Iterator[Instance]:
        for each in candidates:
            if each not in seen and (seen.add(each) or is_allowed(problem, each)):  # type: ignore[func-returns-value]
                calls.update(dict.fromkeys(polynomial(call, each.assignment) for call in each.rule.calls))
                yield each

    for generation in range(GENERATIONS):
        known = len(calls)
        yield from new(each for call in waiting for rule in found for each in _matching(problem, rule, call))
        if not generation:
            yield from new(_small(problem, found))
        waiting = [*calls][known:]


def _is_call(term: Term) -> bool:
    return (term.head is APPLY or term.symbol.name == "DFunLike.coe") and bool(domain(term))


def _numeral(value: Polynomial) -> str:
    return text if (text := value.text(str)).isdecimal() else f"({text})"


def _pool(problem: Problem, of: Term) -> list[Polynomial]:
    """Small numbers, the goal's variables, and the arguments of its calls."""
    arguments = (part.arguments[-1] for part in problem.parts if _is_call(part) and part.is_free)
    own = [each for each in (*arguments, *problem.variables) if each.sort is of.sort]
    return [*dict.fromkeys([*map(problem.atoms.polynomial, own[:4]), *map(constant, (0, 1, 2, -1, 3, 4, -2))])]


def _small(problem: Problem, found: Sequence[Rule]) -> Iterator[Instance]:
    def ranked(rule: Rule) -> list[tuple[int, Instance]]:
        pools = [_pool(problem, each) for each in rule.variables]
        if not rule.calls:  # An identity says most at numbers.
            pools = [
                [*sorted(pool, key=lambda value: value.degree), *map(constant, _solutions(rule))] for pool in pools
            ]
        rows = product(*(enumerate(dict.fromkeys(pool)) for pool in pools))
        return [(sum(at for at, _ in row), Instance(rule, tuple(value for _, value in row))) for row in rows]

    return (
        each for _, each in sorted((pair for rule in found for pair in ranked(rule)), key=lambda pair: pair[0])[:80]
    )


def _solutions(rule: Rule) -> list[int]:
    """The first numbers that meet the premises of a rule with one variable."""
    first, *premises = rule.inputs
    if domain(first) not in WHOLE or len(rule.variables) > 1 or not premises:
        return []
    testable = [part for each in premises for part in conjuncts(each) if part.variables == (first,)]
    return [*islice((at for at in range(1200) if all(maybe(each, {first: at}) for each in testable)), 3)]


def _matching(problem: Problem, rule: Rule, call: Polynomial) -> Iterator[Instance]:
    """Solves for one variable at a time, with small values for the others."""
    atoms = problem.atoms
    if len(call.atoms) != 1:
        return
    (number,) = call.atoms
    wanted = atoms.arguments[number][-1]
    for pattern in rule.calls:
        if not isinstance(wanted, Polynomial) or pattern.variables[:1] != atoms.terms[number].variables[:1]:
            continue
        given = _leading(pattern.arguments[0], atoms.arguments[number][0], rule)
        for unknown in [each for each in pattern.arguments[-1].variables if each in rule.variables][-1:]:
            others = [each for each in rule.variables if each != unknown and each not in given]
            for row in product(*(_pool(problem, each)[: 5 // len(others) + 1] for each in others)):
                values = given | dict(zip(others, row, strict=True))
                # The shift keeps a subtraction of natural numbers from being cut off.
                (own,), shift = atoms.polynomial(unknown).atoms, 16 * (domain(unknown) == "Nat")
                parts = atoms.polynomial(
                    pattern.arguments[-1], values | {unknown: Polynomial({(own,): 1}) + shift}
                ).linear_in(own)
                if parts and (factor := parts[0].number):
                    values[unknown] = (wanted - parts[1]) * (1 / Fraction(factor)) + shift
                    if _is_writable(problem, values[unknown]):
                        yield Instance(rule, tuple(values[each] for each in rule.variables))


def _leading(pattern: Term, key: Any, rule: Rule) -> dict[Term, Polynomial]:
    """The values of the variables that stand alone as the earlier arguments of a call."""
    if pattern.head is not APPLY or not isinstance(key, tuple):
        return {}
    own = {pattern.arguments[1]: key[2]} if pattern.arguments[1] in rule.variables else {}
    return own | _leading(pattern.arguments[0], key[1], rule)


def _is_writable(problem: Problem, value: Polynomial) -> bool:
    small = all(abs(each.numerator) < 10**6 and each.denominator < 10**3 for each in value.values())
    return small and all({*problem.atoms.terms[at].variables} <= {*problem.variables} for at in value.atoms)


def _needed(problem: Problem, candidates: Sequence[Instance]) -> list[Instance]:
    """Those in a linear certificate."""
    stated = {
        replace(found, given=False, proof=str(at)): each
        for at, each in enumerate(candidates)
        if (found := relation(each.rule.conclusion, problem.atoms, values=each.assignment))
    }
    denials: list[list[Relation]] = []
    for part in conjuncts(problem.target):
        own = relation(negated(part), problem.atoms)
        denials += [[each] for each in sides(own)] if own and own.sign == "≠" else [[*filter(None, [own])]]
    used: dict[Instance, None] = {}
    for denied in denials:
        known = with_atom_facts(problem, [*problem.relations, *denied])
        products = certificate([*known, *stated])
        if products is None and (degree := max((each.polynomial.degree for each in denied), default=0)) > 1:
            products = certificate([*known, *islice(stated, WRITTEN)], degree)
        if products is None:
            return []
        used |= dict.fromkeys(stated[each] for product in products for each in product.factors if each in stated)
    return [each for each in candidates if each in used]


def _with_one_value(problem: Problem, found: Sequence[Rule]) -> Iterator[Move]:
    """Hypotheses such as `∀ ε > 0, ∃ N, ..` are mostly wanted all at one value."""
    single = [rule for rule in found if len(rule.variables) == 1]
    if not single:
        return
    own = [problem.atoms.polynomial(each) for each in problem.variables if each.sort is single[0].variables[0].sort][
        ::-1
    ]
    shares = [each * Fraction(1, len(single)) for each in own] if len(single) > 1 else []
    values = dict.fromkeys([*shares, *own, *(each * Fraction(1, 2) for each in own), constant(1)])
    chosen = ([each for rule in single if is_allowed(problem, each := Instance(rule, (value,)))] for value in values)
    for rank, some in enumerate(islice(filter(None, chosen), 3)):
        yield step(
            "\n".join(f"replace {each.rule.name} := {applied(problem, each)}" for each in some), 0.7 / (1 + rank)
        )

"""Statements about a program that pass the tests, and that its definitions do not prove by rewriting alone."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product, zip_longest
from typing import NamedTuple

from wayfinder.bench.study.expressions import NAT, Definition, binders
from wayfinder.runtime.lemmas.conditions import as_proposition, atoms, conditional_equations, logical_laws
from wayfinder.runtime.lemmas.explore import Bank, Values
from wayfinder.runtime.lemmas.laws import background
from wayfinder.runtime.lemmas.rewriting import Loops, Rewriter, match, rules_of, sides
from wayfinder.runtime.lemmas.terms import EQUAL, TRUE, Claim, Symbol, Term, variable
from wayfinder.runtime.lemmas.testing import UNDEFINED, Tester
from wayfinder.runtime.lemmas.values import BOOL, PROP, Sort

THEORIES = 7  # small sets of functions that are explored in one program
TERMS = 1500  # that are built from each
LARGEST = 7  # symbols in one side of an equation
LEAST_VARIED = 0.08  # the share of tests in which a function must differ from its commonest value, and each argument


def probe(definitions: Sequence[Definition]) -> tuple[str, list[str]]:
    """A statement that shows the tester each type that the definitions take; and those types, in its order."""
    types = [*dict.fromkeys([NAT, *(each.type for definition in definitions for each in definition.parameters)])]
    return f"{' '.join(f'(v{at} : {each})' for at, each in enumerate(types))} : True", types


class Statement(NamedTuple):
    text: str
    about: frozenset[str]  # the names of its functions


class Explorer:
    def __init__(
        self, tester: Tester, sorts: dict[str, Sort], definitions: Sequence[Definition], chance: random.Random
    ) -> None:
        self._tester, self._vocabulary, self._sorts, self._chance = tester, tester.vocabulary, sorts, chance
        self._values, self._true = Values(tester), tester.vocabulary.applied("true") or TRUE()
        calls = {
            each: self._vocabulary.applied(each.name, *self._variables(each.form.parameters)) for each in definitions
        }
        self.meaningful = {each: call.symbol for each, call in calls.items() if call and self._is_meaningful(call)}
        self._laws: list[Claim] = []

    def statements(self) -> Iterator[Statement]:
        """The kinds take turns, so that the first few are varied."""
        kinds = [self._guessed(), *(self._explored() for _ in range(THEORIES))]
        kinds.insert(len(kinds) // 2, kinds[0])
        yield from (each for row in zip_longest(*kinds) for each in row if each)

    def _variables(self, types: Sequence[str]) -> list[Term]:
        return [variable(f"x{at}", self._sorts[each]) for at, each in enumerate(types)]

    def _is_meaningful(self, call: Term) -> bool:
        """Whether it is neither nearly constant nor nearly one of its arguments."""
        tests = self._tester.batches[1]
        values = tests.column(call)
        rivals = [[max(values[::8], key=values.count)] * len(values)]
        rivals += [tests.column(each) for each in call.arguments if each.sort is call.sort]
        return all(
            sum(a != b and a is not UNDEFINED for a, b in zip(values, rival, strict=True)) >= LEAST_VARIED * len(values)
            for rival in rivals
        )

    def _guessed(self) -> Iterator[Statement]:
        groups = [self._chance.sample(each.guesses, len(each.guesses)) for each in self.meaningful]
        self._chance.shuffle(groups)
        for guess in (each for row in zip_longest(*groups) for each in row if each):
            variables = self._variables([each.type for each in guess.variables])
            term = self._vocabulary.applied(f"fun {binders(guess.variables)} => {guess.text}", *variables)
            if term and self._is_new(claim := Claim.of(term), Rewriter(())) and self._is_true(claim):
                self._laws.append(claim)
                yield Statement(f"∀ {binders(guess.variables)}, {guess.text}", _functions(term))

    def _explored(self) -> Iterator[Statement]:
        if not (chosen := self._theory()):
            return
        reach = self._vocabulary.reach(chosen)
        defined = [each for each in reach if each.own and self._vocabulary.reduces(each)]
        rewriter = Rewriter(rules_of(claim for each in defined for claim in self._vocabulary.equations(each)))
        found = []
        for claim in self._candidates(chosen, reach):
            if self._is_new(claim, rewriter) and self._is_true(claim):
                self._laws.append(claim)
                found.append(claim)
        found.sort(key=lambda each: _rank(each) + 3 * self._chance.random())
        for claim in found:
            for text in islice(self._vocabulary.statements(claim, ()), 1):
                yield Statement(text, _functions(claim.term))

    def _theory(self) -> list[Symbol]:
        """A few functions, each of which takes what another gives."""
        symbols = [symbol for each, symbol in self.meaningful.items() if not each.is_loop]
        chosen = self._chance.sample(symbols, min(1, len(symbols)))
        for _ in range(self._chance.choice((1, 2, 2, 3))):
            linked = [
                each
                for each in symbols
                if each not in chosen
                and any(each.result in other.parameters or other.result in each.parameters for other in chosen)
            ]
            chosen += self._chance.sample(linked, min(1, len(linked)))
        return chosen

    def _candidates(self, chosen: Sequence[Symbol], reach: Sequence[Symbol]) -> Iterator[Claim]:
        sorts = [*dict.fromkeys(sort for each in chosen for sort in each.parameters if sort)]
        variables = [variable(f"{sort.key}.{at}", sort) for sort in sorts for at in range(2)]
        helpers = [each for each in reach if each.is_constructor and not each.parameters and each.number is None]
        helpers += [each for each in background(self._vocabulary, chosen) if each.name != "HMul.hMul"]
        helpers += [each for each in reach if each.name == "Max.max" or (each.is_recursive and each.own)]
        symbols = [each for each in dict.fromkeys([*chosen, *helpers]) if each.code and all(each.parameters)]
        relations = [*self.meaningful.values(), *(each for each in reach if each.name in ("LE.le", "LT.lt"))]
        relations = [each for each in relations if each.result in (PROP, BOOL)]
        bank = Bank(self._values, self._tester.batches[0], variables, symbols)
        bank.grow(TERMS)
        results = [*dict.fromkeys(each.result for each in chosen)]
        terms = sorted((term for sort in results for term in bank.of_sort(sort, LARGEST)), key=lambda term: term.size)
        pairs = [(other, term) for term in terms for other in bank.equals(term) if other.symbol.own and term.variables]
        yield from (Claim((), EQUAL(*pair)) for pair in sorted(pairs, key=lambda pair: pair[0].size + pair[1].size))
        nested = [term for term in terms if term.symbol.own and term.variables and term.size <= 5]
        nested = [term for term in nested if any(each.symbol.is_recursive for each in term.arguments)]
        for term in self._chance.sample(nested, min(8, len(nested))):
            simple = atoms(term.variables, relations, self._true)
            if term.kind in ("prop", "bool"):
                yield from islice(logical_laws(as_proposition(term, self._true), simple, self._tester), 2)
                continue
            others = [each for each in bank.of_sort(term.sort, 4) if {*each.variables} <= {*term.variables}][:20]
            yield from islice(conditional_equations(term, others, simple, self._tester), 1)
            for other, flip in product(others[:8] if term.kind == "nat" else (), (1, -1)):
                bound = (
                    other.symbol.own and other != term and self._vocabulary.applied("(· ≤ ·)", *(term, other)[::flip])
                )
                yield from [Claim((), bound)] if bound else []

    def _is_new(self, claim: Claim, rewriter: Rewriter) -> bool:
        """Whether it needs an induction, and is no instance of an earlier law."""
        pair = sides(claim)
        forms = [claim.term, *([EQUAL(*pair[::-1])] if pair and not claim.premises else [])]
        if any(match(law.term, form) is not None for law in self._laws for form in forms):
            return False
        with suppress(Loops):
            return not pair or rewriter.normal(pair[0]) != rewriter.normal(pair[1])
        return False

    def _is_true(self, claim: Claim) -> bool:
        return self._tester.holds(claim) and self._tester.survives(claim)


def _rank(law: Claim) -> int:
    """A large law is seldom proved, and a law of one function seldom needs a lemma. Those with premises are scarce."""
    return law.conclusion.size + 3 * (len(_functions(law.term)) < 2) - 3 * bool(law.premises)


def _functions(term: Term) -> frozenset[str]:
    return frozenset(each.name for each in term.symbols() if each.own and each.is_definition)

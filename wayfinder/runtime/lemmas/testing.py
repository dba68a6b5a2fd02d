"""Tests claims on small values. A term is kept as its column: its value in each test."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from wayfinder.runtime.lemmas.compiler import FAULTS, Code, substituted
from wayfinder.runtime.lemmas.draws import draws
from wayfinder.runtime.lemmas.terms import EQUAL, FALSE, IF, NOT, PROOF, Binder, Claim, Symbol, Term, variable
from wayfinder.runtime.lemmas.values import Sort
from wayfinder.runtime.lemmas.vocabulary import Vocabulary

UNDEFINED: Any = type("Undefined", (), {"__bool__": lambda _: False})()
BATCHES = (
    sorted((1, 2, 2, 3, 3, 3, 4, 4) * 3),
    sorted((1, 2, 3, 4, 4, 5, 5, 6) * 20),
)  # the size of each test's values
ENOUGH = 40  # tests that meet a claim's premises; if chance gives fewer, more are sought
SOUGHT, SEEKING = 240, 0.1  # tries, and seconds for them
FUEL = 800  # calls for one test. It is also less than Python's limit on recursion.
LEAST = 6  # tests, without which nothing is known

_CONNECTIVES: dict[str, Callable[..., Code]] = {
    "true": lambda: ["make", "Bool", 1],
    "false": lambda: ["make", "Bool", 0],
    "implies": lambda premise, conclusion: ["or", ["not", premise], conclusion],
    "decide": lambda proposition: proposition,
    "if": lambda condition, then, otherwise: ["cases", "Bool", condition, [[], otherwise], [[], then]],
    "proof": lambda proposition: ["cases", "Bool", proposition, [[], ["stuck"]], [[], ["erased"]]],
}


def code_of(term: Term) -> Code:
    head, parts = term.head, [code_of(argument) for argument in term.arguments]
    if isinstance(head, Binder):
        sort = [] if head.kind == "fun" else [head.variable.sort.key]
        return [head.kind, head.variable.name, *sort, *parts]
    if not isinstance(head, Symbol):
        return ["var", head.name]
    if head.code is None:
        return _CONNECTIVES[head.key](*parts) if head.key in _CONNECTIVES else [head.key, *parts]
    body, values, proofs = head.code, {}, []
    for argument, part in zip(term.arguments, parts, strict=True):
        if body[0] != "fun":
            return ["apply", head.code, *parts]
        values[body[1]], body = part, body[2]
        proofs += [part] * (argument.head is PROOF)
    body = substituted(body, values)
    for proof in proofs:  # The function has a value only where they hold.
        body = ["let", "", proof, body]
    return body


class Tests:
    """Some values for variables, and the columns of the terms that have been computed on them."""

    def __init__(self, tester: "Tester", sizes: Sequence[int], columns: dict[Term, list[Any]] | None = None) -> None:
        self._tester, self._sizes = tester, sizes
        self._columns = columns or {}

    def __len__(self) -> int:
        return len(self._sizes)

    def column(self, term: Term) -> list[Any]:
        if (found := self._columns.get(term)) is None:
            found = self._columns[term] = self._computed(term)
        return found

    def outcomes(self, claim: Claim) -> list[Any]:
        """The conclusion's value in the tests that meet the premises."""
        columns = [self.column(term) for term in (claim.conclusion, *claim.premises)]
        return [row[0] for row in zip(*columns, strict=True) if all(row[1:]) and row[0] is not UNDEFINED]

    def _computed(self, term: Term) -> list[Any]:
        if term.is_variable:
            return [self._tester.draw(term.sort, size) for size in self._sizes]
        if term.head is IF:
            rows = zip(*map(self.column, term.arguments), strict=True)
            return [test if test is UNDEFINED else then if test else otherwise for test, then, otherwise in rows]
        whole = (
            isinstance(term.head, Binder)
            or any(each.sort is None for each in term.arguments)
            or term.symbol.key in ("and", "or", "implies")
        )
        parts = term.variables if whole else term.arguments
        function = self._tester.function(term if whole else term.symbol, parts)
        return self._tester.mapped(function, [self.column(part) for part in parts], len(self))


class Tester:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.batches = [Tests(self, sizes) for sizes in BATCHES]
        self._functions: dict[Term | Symbol, Callable[..., Any]] = {}
        self._verdicts: dict[Claim, bool] = {}
        self._sought: dict[tuple[Term, ...], Tests] = {}

    def holds(self, claim: Claim) -> bool:
        """Whether it passes the tests. One that cannot be tested does not."""
        if (claim := claim.canonical) not in self._verdicts:
            self._verdicts[claim] = self._holds(claim)
        return self._verdicts[claim]

    def survives(self, claim: Claim) -> bool:
        """A harder test, before Lean's time goes to a claim: it seeks the rare cases in which it could fail."""
        conclusion = claim.conclusion
        cases = [Claim((*claim.premises, NOT(conclusion)), FALSE())]
        if conclusion.head is NOT:
            cases = [Claim((*claim.premises, *conclusion.arguments), FALSE())]
        elif conclusion.head is EQUAL and (sort := conclusion.arguments[0].sort) and sort.kind in ("bool", "prop"):
            cases += [Claim((*claim.premises, side), conclusion) for side in conclusion.arguments if side.variables]
        return all(all(self.meeting(case.premises, SOUGHT // 3).outcomes(case)) for case in cases)

    def meeting(self, premises: tuple[Term, ...], patience: int = SOUGHT // 6) -> Tests:
        """Tests in which these premises hold."""
        if premises not in self._sought:
            variables = [*dict.fromkeys(each for premise in premises for each in premise.variables)]
            sorts = {each.name: each.sort for each in variables if each.sort}
            sizes = (2 + step % 5 for step in range(SOUGHT))
            found = draws(self.vocabulary.program, self.vocabulary.sampler, sorts, [*map(code_of, premises)], sizes)
            rows: list[list[Any]] = []
            deadline = time.monotonic() + SEEKING
            for tries, row in enumerate(found):
                rows += [] if row is None else [row]
                if (tries >= patience and not rows) or time.monotonic() > deadline:
                    break
            columns = {each: [row[at] for row in rows] for at, each in enumerate(variables)}
            self._sought[premises] = Tests(self, [2 + at % 4 for at in range(len(rows))], columns)
        return self._sought[premises]

    def draw(self, sort: Sort | None, size: int) -> Any:
        try:
            return self.vocabulary.sampler.draw(sort, size) if sort else UNDEFINED
        except FAULTS:
            return UNDEFINED

    def function(self, of: Term | Symbol, parts: Sequence[object]) -> Callable[..., Any]:
        """Computes a term from its variables, or a symbol from its arguments."""
        if of not in self._functions:
            names = [variable(str(at), self.vocabulary.sorts[""]) for at in range(len(parts))]
            term, variables = (of, of.variables) if isinstance(of, Term) else (of(*names), tuple(names))
            self._functions[of] = self.vocabulary.program.function([each.name for each in variables], code_of(term))
        return self._functions[of]

    def mapped(self, function: Callable[..., Any], columns: Sequence[list[Any]], count: int) -> list[Any]:
        if not columns:
            return [self.value(function, ())] * count
        if not any(UNDEFINED in column for column in columns):
            try:
                self.vocabulary.program.refuel(FUEL + count * 60)
                return list(map(function, *columns))
            except FAULTS:
                pass
        values, faults = [], 0
        for row in zip(*columns, strict=True):  # Running out of fuel is slow, so a few times are enough to give up.
            values.append(self.value(function, row) if faults < 4 + count // 16 else UNDEFINED)
            faults += values[-1] is UNDEFINED and self.vocabulary.program.is_spent
        return values

    def value(self, function: Callable[..., Any], arguments: Sequence[Any], fuel: int = FUEL) -> Any:
        try:
            self.vocabulary.program.refuel(fuel)
            return UNDEFINED if UNDEFINED in arguments else function(*arguments)
        except FAULTS:
            return UNDEFINED

    def _holds(self, claim: Claim) -> bool:
        passed = 0
        for batch in self.batches:
            if not all(outcomes := batch.outcomes(claim)):
                return False
            passed += len(outcomes)
        if claim.premises and passed < ENOUGH:
            if not all(outcomes := self.meeting(claim.premises).outcomes(claim)):
                return False
            passed += len(outcomes)
        # Premises that nothing meets are what a claim of `False` says, provided that each can be computed.
        absurd = claim.conclusion.symbol.key == "false" and all(
            any(self.batches[1].column(each)) for each in claim.premises
        )
        return passed >= LEAST or absurd

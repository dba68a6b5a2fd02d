"""Reads goals from the worker as terms, and has it print claims. It keeps the sorts, symbols and code of one file."""

import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from wayfinder.runtime.lean.backend import Backend, State
from wayfinder.runtime.lemmas.compiler import Program
from wayfinder.runtime.lemmas.terms import (
    CONNECTIVES,
    EQUAL,
    Binder,
    Claim,
    Sequent,
    Symbol,
    Term,
    Variable,
    bind,
    variable,
)
from wayfinder.runtime.lemmas.values import Sampler, Sort, Sorts

LIMIT = 2.0  # seconds for one question
SYMBOL_FIELDS = (
    "code",
    "names",
    "written",
    "own",
    "is_nearby",
    "behind",
    "is_definition",
    "is_constructor",
    "is_predicate",
    "is_recursive",
    "recurses_on",
    "number",
)
STEMS = {"list": "xs ys zs ws", "array": "as bs cs", "nat": "n m k", "int": "a b c", "function": "f g", "string": "s t"}


class Vocabulary:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.sorts = Sorts()
        self.program = Program(self.sorts, self._definition)
        self.sampler = Sampler(random.Random(0), self.program.numbers)
        self.present: set[Symbol] = set(CONNECTIVES.values())  # the symbols that Lean knows at this hole
        self.deadline = float("inf")  # after which no more definitions are fetched
        self._symbols = dict(CONNECTIVES)
        self._equations: dict[Symbol, list[Claim]] = {}
        self._instances: dict[tuple[str, tuple[Sort, ...]], Term | None] = {}
        self._state: State | None = None
        self._is_new = True  # Lean describes each symbol once, and may have told another vocabulary of this hole

    def enter(self, state: State, if_new: bool = False) -> None:
        """Later questions are about this goal's types and definitions. With `if_new`, any goal of its hole will do."""
        if not self._state or self._state.hole != state.hole:
            self.present, self._equations, self._instances = set(CONNECTIVES.values()), {}, {}
        elif if_new:
            return
        self._state = state

    def ask(self, question: str, state: State | None = None, seconds: float = LIMIT, **arguments: Any) -> Any | None:
        assert self._state
        arguments |= {"about": question, "anew": self._is_new}
        if not (reply := self._backend.ask(state or self._state, "terms", seconds, **arguments)):
            return None
        self._is_new = False
        for described in reply["news"]:
            if "sort" in described:
                self.sorts.describe(described)
            else:
                self._describe(described)
        return reply["answer"]

    def sequent(self, state: State, whole: bool) -> Sequent | None:
        """Unless it is to be `whole`, it lacks the locals of the entered goal, as a claim that is proved there does."""
        assert self._state
        found = self.ask("sequent", state, outer=0 if whole else len(self._state.goals[0].locals))
        if not found or not found["target"]:
            return None
        facts = {name: self._term(fact) for name, fact in found["facts"] if fact}
        variables = tuple(self._term(each) for each in found["variables"] if each)
        goal = Sequent(variables, facts, self._term(found["target"]))
        shown = state.goals[0].own
        return replace(goal, is_whole=whole is False or {*shown} <= {each.written for each in goal.symbols()})

    def equations(self, symbol: Symbol) -> list[Claim]:
        """Those of a definition, or the constructors of an inductive predicate."""
        if symbol not in self._equations:
            found = (
                self.ask("equations", key=symbol.key)
                if symbol.is_definition or symbol.is_predicate or symbol.behind
                else None
            )
            self._equations[symbol] = [Claim.of(self._term(each)) for each in found or () if each]
            symbol.equations = len(found or ())
        return self._equations[symbol]

    def reduces(self, symbol: Symbol) -> bool:
        """Whether rewriting with its equations ends: it does not for a recursion that has no patterns."""
        if not (symbol.is_recursive and symbol.own):
            return True
        lefts = [each.conclusion.arguments[0] for each in self.equations(symbol) if each.conclusion.head is EQUAL]
        return symbol.recurses_on is not None or (
            all(any(each.sort and not each.is_variable for each in left.arguments) for left in lefts) and bool(lefts)
        )

    def reach(self, symbols: Iterable[Symbol]) -> list[Symbol]:
        """These symbols, and those in the equations of the project's own among them, and so on."""
        found = dict.fromkeys(sorted(symbols, key=lambda symbol: symbol.key))
        waiting = list(found)
        while waiting and len(found) < 80:
            if (symbol := waiting.pop(0)).own or symbol.behind:
                inside = (each.symbol for equation in self.equations(symbol) for each in equation.term.subterms())
                waiting += (new := [each for each in dict.fromkeys(inside) if each.key and each not in found])
                found |= dict.fromkeys(new)
        return list(found)

    def applied(self, function: str, *arguments: Term) -> Term | None:
        """A function of Lean's library, written as a term such as `List.take` or `(· + ·)`, at these arguments."""
        sorts = tuple(each.sort for each in arguments if each.sort)
        if (function, sorts) not in self._instances:
            found = self.ask("instance", function=function, sorts=[sort.key for sort in sorts])
            self._instances[function, sorts] = found and self._term(found)
        template = self._instances[function, sorts]
        return template and template.replaced(
            {variable(f"x.{at}", sort): arguments[at] for at, sort in enumerate(sorts)}
        )

    def statements(self, claim: Claim, taken: Iterable[str]) -> Iterator[str]:
        """The claim's text, and then the same with more types written out."""
        variables = sorted(claim.term.variables, key=lambda each: each.sort is None or each.sort.kind != "function")
        taken = list(taken)
        renamed = {each: _renamed(each, taken) for each in variables}
        return self.texts(claim.term.replaced(renamed), [*renamed.values()], taken)

    def texts(
        self, term: Term, variables: Sequence[Term], taken: Iterable[str], state: State | None = None, kind: str = "all"
    ) -> Iterator[str]:
        """The term for all values of these variables. Its other variables are locals of the state."""
        term = _readable(term, [*taken, *(each.name for each in variables)])
        for each in reversed(variables):
            assert isinstance(each.head, Variable)
            term = Term(Binder(kind, each.head), (term,))
        for typed in (False, True):
            text = self.ask("statement", state, claim=term.json(), typed=typed)
            if text and "sorry" not in text and "✝" not in text:
                yield text

    def _definition(self, name: str) -> Any | None:
        return self.ask("definition", name=name) if time.monotonic() < self.deadline else None

    def _describe(self, described: dict[str, Any]) -> None:
        symbol = self._symbols.setdefault(described["key"], Symbol(described["key"], described["symbol"]))
        symbol.parameters = tuple(self.sorts[key] if key else None for key in described["parameters"])
        symbol.result = self.sorts[described["result"]]
        vars(symbol).update({name: described[name] for name in SYMBOL_FIELDS})
        if symbol.result.kind == "function":  # Code that knows a function by its name counts on all its arguments.
            symbol.name = f"{described['symbol']}.partly"
        self.present.add(symbol)

    def _term(self, json: Sequence[Any]) -> Term:
        if json[0] == "var":
            return variable(json[1], self.sorts[json[2]])
        if json[0] in ("all", "any", "fun"):
            return bind(json[0], variable(json[1], self.sorts[json[2]]), self._term(json[3]))
        return Term(self._symbols[json[0]], tuple(map(self._term, json[1:])))


def _renamed(old: Term, taken: list[str], stems: str | None = None) -> Term:
    assert old.sort
    # A type of the user's with one recursive field reads as a list or as a number.
    shapes = sorted(map(len, old.sort.constructors)) if old.sort.is_recursive else []
    kind = "nat" if shapes == [0, 1] else "list" if shapes == [0, 2] else old.sort.kind
    usual = (stems or STEMS.get(kind, "t u v" if shapes else "x y z")).split()
    names = (f"{stem}{mark}" for mark in ("", *"₁₂₃₄₅₆₇₈₉", *map(str, range(10, 99))) for stem in usual)
    taken.append(next(name for name in names if name not in taken))
    return variable(taken[-1], old.sort)


def _readable(term: Term, taken: list[str]) -> Term:
    """With names for its bound variables."""
    if not isinstance(term.head, Binder):
        return term.mapped(lambda argument: _readable(argument, taken))
    old, taken = Term(term.head.variable), list(taken)
    new = _renamed(old, taken, "i j l" if old.sort and old.sort.kind == "nat" else "x y z")
    assert isinstance(new.head, Variable)
    return Term(Binder(term.head.kind, new.head), (_readable(term.arguments[0].replaced({old: new}), taken),))

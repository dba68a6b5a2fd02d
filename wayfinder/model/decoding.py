"""Reads the tokens of `slots.py` back, one at a time, and allows only those that keep the term well typed."""

from collections.abc import Generator, Iterable
from typing import Any, TypeVar

from wayfinder.model.slots import TOKENS, VARIABLES, Context, Scope, Spelling
from wayfinder.model.theory import BINDERS, BOOL, PROP, Tree

Value = TypeVar("Value")
Reading = Generator[frozenset[int], int, Value]  # it gives the tokens allowed, and is sent the one chosen

LOGIC = {"true": 0, "false": 0, "not": 1, "and": 2, "or": 2, "implies": 2}  # with how many propositions each takes


class Decoder:
    """For the tokens after `claim` or, for an invariant, after its loop. `term` is set when none is allowed any more.

    A claim's variables are numbered from 0. An invariant may use the stuck goal's, which keep their numbers.
    """

    def __init__(self, context: Context, is_invariant: bool = False) -> None:
        self._context, self._theory, self._is_invariant = context, context.theory, is_invariant
        self._scope = context.scope.copy() if is_invariant else Scope()
        # Every theory has Bool, but Lean can only be given a sort that it has told of.
        has_bool = any(BOOL in (*each.parameters, each.result) for each in self._theory.symbols)
        self._data = [at for at in range(len(self._theory.sorts)) if at != PROP and (at != BOOL or has_bool)]
        self._reading = self._invariant() if is_invariant else self._term(PROP)
        self.allowed = next(self._reading)
        self.term: Tree | None = None

    def push(self, token: int) -> None:
        if token not in self.allowed:
            raise ValueError(f"Token {token} is not allowed here.")
        try:
            self.allowed = self._reading.send(token)
        except StopIteration as end:
            self.allowed, self.term = frozenset(), end.value

    def _invariant(self) -> Reading[Tree]:
        """A proposition, as a function of the loop's variables."""
        head = yield from _choice([*self._heads(PROP), *self._with_sorts("fun", self._data)])
        if head[0] != "fun":
            return (yield from self._rest(head, PROP))
        return (yield from self._bound(head, self._invariant()))

    def _term(self, sort: int | None) -> Reading[Tree]:
        return (yield from self._rest((yield from _choice(self._heads(sort))), sort))

    def _heads(self, sort: int | None) -> list[tuple[Spelling, Tree]]:
        """The ways to start a term of this sort."""
        if sort is None:
            return [(("proof",), ("proof",))]
        sorts, described = self._theory.sorts, self._theory.sorts[sort]
        heads: list[tuple[Spelling, Tree]] = [
            *(((f"variable {slot}",), each) for each, slot in self._scope.visible.items() if each[2] == sort),
            *((self._context.symbol(at), (at,)) for at, each in enumerate(self._theory.symbols) if each.result == sort),
        ]
        words = ["if", *LOGIC] if sort == PROP else ["if", "decide"] if sort == BOOL else ["if"]
        words += ["fresh"] * (sort != PROP and not self._is_invariant and len(self._scope.variables) < VARIABLES)
        heads += [((word,), (word,)) for word in words]
        giving = [at for at, each in enumerate(sorts) if each.kind == "function" and each.parts[1] == sort]
        heads += self._with_sorts("apply", giving)
        heads += self._with_sorts("fun", described.parts[:1] if described.kind == "function" else ())
        for word in ("equal", "all", "any") if sort == PROP else ():
            heads += self._with_sorts(word, [PROP, *self._data] if word == "equal" else self._data)
        return heads

    def _with_sorts(self, word: str, sorts: Iterable[int]) -> list[tuple[Spelling, Tree]]:
        is_full = word in BINDERS and len(self._scope.variables) >= VARIABLES
        return [] if is_full else [((word, *self._context.sort(each)), (word, each)) for each in sorts]

    def _rest(self, head: Tree, sort: int | None) -> Reading[Tree]:
        word, sorts = head[0], self._theory.sorts
        if word in ("var", "fresh"):
            return head if word == "var" else self._new(sort)
        if word in BINDERS:
            assert sort is not None
            return (yield from self._bound(head, self._term(sorts[sort].parts[1] if word == "fun" else PROP)))
        wanted: tuple[int | None, ...]
        if isinstance(word, int):
            wanted = self._theory.symbols[word].parameters
        elif word in ("equal", "apply"):
            wanted = (head[1], head[1] if word == "equal" else sorts[head[1]].parts[0])
        else:
            wanted = (PROP, sort, sort) if word == "if" else (PROP,) * LOGIC.get(word, 1)
        arguments = []
        for each in wanted:
            arguments.append((yield from self._term(each)))
        return word, *arguments

    def _bound(self, head: Tree, body: Reading[Tree]) -> Reading[Tree]:
        variable = self._new(head[1])
        inner = yield from body
        del self._scope.visible[variable]
        return head[0], *variable[1:], inner

    def _new(self, sort: int | None) -> Tree:
        self._scope.add(variable := ("var", max((each[1] for each in self._scope.variables), default=-1) + 1, sort))
        return variable


def _choice(options: list[tuple[Spelling, Any]]) -> Reading[Any]:
    """No spelling starts another. Of two that are the same, the first is meant."""
    at = 0
    while len(options[0][0]) > at:
        token = yield frozenset(TOKENS[spelling[at]] for spelling, _ in options)
        options, at = [each for each in options if TOKENS[each[0][at]] == token], at + 1
    return options[0][1]

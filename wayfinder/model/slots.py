"""A stuck goal, its problem and their definitions as tokens, and the claims about them. Training and proving share it.

Each sort, symbol and variable gets a slot, in the order in which it is met. So a project's names have no say, and
neither has the order of a theory's lists. Terms are in prefix form. A variable's first place is `fresh`, or its binder.
"""

import zlib
from collections.abc import Iterator

from wayfinder.model.theory import BINDERS, BOOL, PROP, PlainGoal, Theory, Tree

SORTS, SYMBOLS, VARIABLES = 32, 128, 64  # slots
NAMES = 512  # Lean's own names are hashed to this many tokens
NUMERALS = 11  # the last stands for all that are larger
ROOM = 768  # tokens of goals and equations, beyond which further definitions are left out

WORDS = (
    *("pad", "sort", "symbol", "equation", "problem", "stuck", "claim", "invariant", "new", "end", "fresh"),
    *("variable", "hypothesis", "induction hypothesis", "target", "recurses on"),
    *("true", "false", "not", "and", "or", "implies", "equal", "decide", "if", "apply", "proof", *BINDERS),
    *("constructor", "predicate", "recursive", "definition", "other"),
    *(f"kind {each}" for each in ("prop", "bool", "nat", "int", "char", "string", "below", "variable")),
    *(f"kind {each}" for each in ("list", "array", "function", "inductive", "unknown")),
    *(f"numeral {at}" for at in range(NUMERALS)),
    *(f"sort {at}" for at in range(SORTS)),
    *(f"symbol {at}" for at in range(SYMBOLS)),
    *(f"variable {at}" for at in range(VARIABLES)),
    *(f"name {at}" for at in range(NAMES)),
)
TOKENS = {word: token for token, word in enumerate(WORDS)}

Spelling = tuple[str, ...]


class TooLarge(Exception):
    """There are more sorts, symbols or variables than slots."""


class Scope:
    """The variables of terms that belong together."""

    def __init__(self) -> None:
        self.variables: list[Tree] = []  # by slot
        self.visible: dict[Tree, int] = {}

    def add(self, variable: Tree) -> None:
        self.visible[variable] = len(self.variables)
        self.variables.append(variable)

    def copy(self) -> "Scope":
        other = Scope()
        other.variables, other.visible = [*self.variables], {**self.visible}
        return other


class Context:
    """`tokens` is what a model reads before any claim."""

    def __init__(self, theory: Theory, problem: PlainGoal, stuck: PlainGoal) -> None:
        self.theory, self.scope = theory, Scope()
        self._sorts, self._symbols = [PROP, BOOL], list[int]()
        self._is_open = True  # new sorts and symbols get slots
        goals = ["stuck", *self._goal(stuck, self.scope)]
        goals = ["problem", *self._goal(problem, Scope()), *goals]
        equations: list[str] = []
        for symbol in map(theory.symbols.__getitem__, self._symbols):  # The list grows as they are written.
            if symbol.name is None and len(goals) + len(equations) < ROOM:
                equations += (word for each in symbol.equations for word in ("equation", *self._term(each, Scope())))
        symbols = [word for each in self._symbols for word in ("symbol", *self.symbol(each), *self._signature(each))]
        sorts = [word for each in self._sorts for word in ("sort", *self.sort(each), *self._shape(each))]
        self._is_open = False
        self.tokens = numbered([*sorts, *symbols, *equations, *goals])

    def claim(self, term: Tree) -> list[int]:
        return numbered(["claim", *self._term(term, Scope())])

    def invariant(self, loop: Tree, term: Tree | None = None) -> list[int]:
        """With no term, what comes before it."""
        own = self._term(term, self.scope.copy()) if term else ()
        return numbered(["invariant", *self._term(loop, self.scope.copy()), *own])

    def sort(self, sort: int | None) -> Spelling:
        """Its slot. One that the context lacks is spelt out."""
        if sort is None:
            return ("proof",)
        if self._is_open and sort not in self._sorts:
            self._sorts.append(sort)
        if sort in self._sorts:
            return (f"sort {self._sorts.index(sort)}",)
        described = self.theory.sorts[sort]
        return f"kind {described.kind}", *(word for each in described.parts for word in self.sort(each))

    def symbol(self, symbol: int) -> Spelling:
        """Its slot. A claim may bring in one that the context lacks, such as `++`, and then declares it in place."""
        if self._is_open and symbol not in self._symbols:
            self._symbols.append(symbol)
        if symbol in self._symbols:
            return (f"symbol {self._symbols.index(symbol)}",)
        return "new", *self._signature(symbol)

    def _signature(self, symbol: int) -> Iterator[str]:
        described = self.theory.symbols[symbol]
        yield described.role
        if described.number is not None:
            yield f"numeral {min(described.number, NUMERALS - 1)}"
        elif described.name:
            yield f"name {zlib.crc32(described.name.encode()) % NAMES}"
        for at, sort in enumerate((*described.parameters, described.result)):
            yield from ["recurses on"] * (at == described.recurses_on)
            yield from self.sort(sort)
        yield "end"

    def _shape(self, sort: int) -> Iterator[str]:
        described = self.theory.sorts[sort]
        yield f"kind {described.kind}"
        yield from (word for each in described.parts for word in self.sort(each))
        for fields in described.constructors:
            yield from ("constructor", *(word for each in fields for word in self.sort(each)))

    def _goal(self, goal: PlainGoal, scope: Scope) -> Iterator[str]:
        for variable in goal.variables:
            scope.add(variable)
            yield from ("variable", *self.sort(variable[2]))
        for at, hypothesis in enumerate(goal.hypotheses):
            yield "induction hypothesis" if at in goal.inductive else "hypothesis"
            yield from self._term(hypothesis, scope)
        yield from ("target", *self._term(goal.target, scope))

    def _term(self, term: Tree, scope: Scope) -> Iterator[str]:
        head, *arguments = term
        if head == "var":
            yield f"variable {scope.visible[term]}" if term in scope.visible else "fresh"
            if term not in scope.visible:
                scope.add(term)
        elif head in BINDERS:
            yield from (head, *self.sort(term[2]))
            hidden = scope.visible.get(variable := ("var", *term[1:3]))
            scope.add(variable)
            yield from self._term(term[3], scope)
            del scope.visible[variable]
            scope.visible |= {} if hidden is None else {variable: hidden}
        else:
            yield from self.symbol(head) if isinstance(head, int) else (head,)
            if head in ("equal", "apply"):  # Nothing above says what sort their arguments have.
                yield from self.sort(self.theory.sort_of(arguments[0]))
            yield from (word for each in arguments for word in self._term(each, scope))


def numbered(words: list[str]) -> list[int]:
    try:
        return [TOKENS[word] for word in words]
    except KeyError as error:
        raise TooLarge(f"There is no slot for {error.args[0]}.") from None

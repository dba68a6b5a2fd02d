"""Goals and claims as plain data, with no name that a project chose. Records hold this form, and models read it.

A term is a tuple, or in JSON a list:

    ("var", number, sort)
    ("all" | "any" | "fun", number, sort, body)
    (connective, *arguments)
    (symbol, *arguments)

A sort or a symbol is its place in the theory's list.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

Tree = tuple[Any, ...]
BINDERS = ("all", "any", "fun")
PROP, BOOL = 0, 1  # the first two sorts of every theory


class PlainSort(NamedTuple):
    kind: str
    parts: tuple[int, ...] = ()  # a list's elements, or a function's argument and result
    constructors: tuple[tuple[int | None, ...], ...] = ()  # their fields; None for a proof or a type


class PlainSymbol(NamedTuple):
    name: str | None  # only if it is Lean's own
    role: str  # "constructor", "predicate", "recursive", "definition" or "other"
    parameters: tuple[int | None, ...]  # None for a proof
    result: int
    number: int | None = None  # if it is a numeral
    recurses_on: int | None = None
    equations: tuple[Tree, ...] = ()  # each holds for all values of its variables


class Theory(NamedTuple):
    sorts: tuple[PlainSort, ...]
    symbols: tuple[PlainSymbol, ...]

    def sort_of(self, term: Tree) -> int | None:
        """None for a proof, and for a function whose sort the theory lacks."""
        head = term[0]
        if isinstance(head, int):
            return self.symbols[head].result
        if head == "fun":
            function = PlainSort("function", (term[2], self.sort_of(term[3])))  # type: ignore[arg-type]
            return self.sorts.index(function) if function in self.sorts else None
        if head == "apply":
            whole = self.sort_of(term[1])
            return self.sorts[whole].parts[1] if whole is not None and self.sorts[whole].parts[1:] else None
        if head == "if":
            return self.sort_of(term[2])
        return term[2] if head == "var" else {"decide": BOOL, "proof": None}.get(head, PROP)

    def json(self) -> dict[str, Any]:
        return {"sorts": [each._asdict() for each in self.sorts], "symbols": [each._asdict() for each in self.symbols]}

    @classmethod
    def of(cls, json: Mapping[str, Any]) -> "Theory":
        return cls(
            tuple(PlainSort(**frozen_fields(each)) for each in json["sorts"]),
            tuple(PlainSymbol(**frozen_fields(each)) for each in json["symbols"]),
        )


class PlainGoal(NamedTuple):
    variables: tuple[Tree, ...]
    hypotheses: tuple[Tree, ...]
    inductive: tuple[int, ...]  # the places of the induction hypotheses among those
    target: Tree


def frozen(json: Any) -> Any:
    """With tuples for lists."""
    return tuple(map(frozen, json)) if isinstance(json, list | tuple) else json


def frozen_fields(json: Mapping[str, Any]) -> dict[str, Any]:
    return {name: frozen(value) for name, value in json.items()}

"""Small terms, sorted into classes by their values. A term from a goal finds its equals by looking its values up."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from wayfinder.runtime.lemmas.terms import Symbol, Term
from wayfinder.runtime.lemmas.testing import UNDEFINED, Tester, Tests
from wayfinder.runtime.lemmas.values import Sort

MEMBERS = 3  # that are kept of each class
FUEL = 250  # calls for one value
HEAVIEST = 40  # a value with more parts than this is given to no function

Column = tuple[int, ...]  # the numbers of values; 0 is undefined


class Values:
    """Numbers each value, and remembers what each function gives, since small terms often meet the same values."""

    def __init__(self, tester: Tester) -> None:
        self.tester = tester
        self._values: list[Any] = [UNDEFINED]
        self._numbers: dict[Any, int] = {UNDEFINED: 0}
        self._tables: dict[Symbol, _Table] = {}

    def number(self, value: Any) -> int:
        if _weight(value, HEAVIEST) < 0:
            return 0
        if (found := self._numbers.setdefault(value, len(self._values))) == len(self._values):
            self._values.append(value)
        return found

    def applied(self, symbol: Symbol, columns: Sequence[Column]) -> Column:
        if symbol not in self._tables:
            function, values = self.tester.function(symbol, columns), self._values
            self._tables[symbol] = _Table(
                lambda numbers: self.number(self.tester.value(function, [values[at] for at in numbers], FUEL))
            )
        return tuple(map(self._tables[symbol].__getitem__, zip(*columns, strict=True)))


class _Table(dict[tuple[int, ...], int]):
    def __init__(self, compute: Callable[[tuple[int, ...]], int]) -> None:
        self._compute = compute

    def __missing__(self, arguments: tuple[int, ...]) -> int:
        self[arguments] = found = self._compute(arguments)
        return found


def _weight(value: Any, room: int) -> int:
    """What is left of `room`. It is negative as soon as the value is seen not to fit."""
    if type(value) is int:
        return room if abs(value) < 10**6 else -1
    for part in value if type(value) is tuple else ():
        if (room := _weight(part, room - (type(part) is tuple or len(value) > 4))) < 0:
            break
    return room


class Bank:
    """The terms that can be built from some atoms. Only the first of each class is built upon."""

    def __init__(self, values: Values, tests: Tests, atoms: Sequence[Term], symbols: Sequence[Symbol]) -> None:
        self._values, self._tests = values, tests
        self._symbols = [symbol for symbol in symbols if symbol.parameters]
        self._classes: dict[tuple[Sort | None, Column], list[Term]] = {}
        self._by_size: defaultdict[tuple[Sort | None, int], list[tuple[Term, Column]]] = defaultdict(list)
        self._growth = self._terms()
        self.built = 0
        for atom in [*atoms, *(symbol() for symbol in symbols if not symbol.parameters)]:
            self._add(atom.sort, 1, self._column(atom), lambda: atom)  # noqa: B023

    def grow(self, count: int) -> None:
        """Until this many terms have been built."""
        while self.built < count and next(self._growth, False):
            self.built += 1

    def equals(self, term: Term) -> list[Term]:
        """The other terms with the same values, the smallest first."""
        return [other for other in self._classes.get((term.sort, self._column(term)), ()) if other != term]

    def of_sort(self, sort: Sort | None, largest: int) -> list[Term]:
        return [term for size in range(1, largest + 1) for term, _ in self._by_size[sort, size]]

    def _column(self, term: Term) -> Column:
        return tuple(map(self._values.number, self._tests.column(term)))

    def _add(self, sort: Sort | None, size: int, column: Column, term: Callable[[], Term]) -> None:
        if column.count(0) * 2 < len(column) and len(members := self._classes.setdefault((sort, column), [])) < MEMBERS:
            members.append(term())
            if len(members) == 1:
                self._by_size[sort, size].append((members[0], column))

    def _terms(self) -> Iterator[bool]:
        for size in range(2, 13):
            for symbol in self._symbols:
                for sizes in _shares(size - 1, len(symbol.parameters)):
                    pools = [self._by_size[pair] for pair in zip(symbol.parameters, sizes, strict=True)]
                    for chosen in product(*pools):
                        terms, columns = zip(*chosen, strict=True)
                        self._add(symbol.result, size, self._values.applied(symbol, columns), lambda: symbol(*terms))  # noqa: B023
                        yield True


def _shares(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    if parts == 1:
        yield (total,)
    for first in range(total - parts + 1, 0, -1) if parts > 1 else ():
        yield from ((first, *rest) for rest in _shares(total - first, parts - 1))

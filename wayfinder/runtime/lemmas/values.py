"""Sorts, which are types as the tests see them, and small values of each."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from wayfinder.runtime.lemmas.primitives import Undefined

CHARACTERS = tuple(map(ord, "abcA01 Z9z"))
NUMBERS = ("nat", "int", "variable", "char")
MOST_VALUES = 48  # that a quantifier ranges over


@dataclass(eq=False)
class Sort:
    """`Sorts.lean` describes one."""

    key: str
    kind: str = "unknown"
    parts: tuple["Sort", ...] = ()  # a list's elements, or a function's argument and result
    constructors: tuple[tuple["Sort | None", ...], ...] = ()  # their fields; None for an erased one
    only: int | None = None  # the one field whose value stands for the whole
    bound: int = 0

    def __repr__(self) -> str:
        return self.key

    @property
    def inner(self) -> list["Sort"]:
        return [*self.parts, *(part for fields in self.constructors for part in fields if part)]

    @cached_property
    def reaches(self) -> frozenset["Sort"]:
        """The sorts whose values can stand inside one of this."""
        found: set[Sort] = set()
        waiting = self.inner
        while waiting:
            if (sort := waiting.pop()) not in found:
                found.add(sort)
                waiting += sort.inner
        return frozenset(found)

    @property
    def is_proposition(self) -> bool:
        return self.kind == "prop"

    @property
    def is_recursive(self) -> bool:
        return self.kind in ("nat", "list") or self in self.reaches


PROP, BOOL = Sort("Prop", "prop"), Sort("Bool", "bool")


class Sorts(dict[str, Sort]):
    """By key. A sort may be named before it is described, since types can be recursive."""

    def __init__(self) -> None:
        super().__init__(Prop=PROP, Bool=BOOL)

    def __missing__(self, key: str) -> Sort:
        self[key] = Sort(key)
        return self[key]

    def describe(self, described: Mapping[str, Any]) -> None:
        sort = self[described["key"]]
        sort.kind, sort.only, sort.bound = described["sort"], described.get("only"), described.get("bound", 0)
        if sort.key.startswith("Std.DHashMap#"):  # The tests compute with one, but cannot draw one from its fields.
            sort.kind = "unknown"
            return
        sort.parts = tuple(self[key] for key in described.get("parts", ()))
        constructors = described.get("constructors", ())
        sort.constructors = tuple(tuple(self[key] if key else None for key in fields) for fields in constructors)


@dataclass(frozen=True)
class FunctionTable:
    """A function as a value."""

    otherwise: Any
    entries: tuple[tuple[Any, Any], ...]

    def __call__(self, argument: Any) -> Any:
        for key, image in self.entries:
            if key == argument:
                return image
        return self.otherwise


@dataclass
class Sampler:
    """Draws values. `size` bounds a number, a list's length, and the count of a tree's nodes."""

    chance: random.Random
    landmarks: list[int] = field(default_factory=list)  # numbers in the program, which small values would miss

    def draw(self, sort: Sort, size: int) -> Any:
        pick = self.chance.randint
        match sort.kind:
            case "bool" | "prop":
                return bool(pick(0, 1))
            case "variable":
                return pick(0, min(size, 4))
            case "nat" | "int" | "below":
                return self._number(sort, size)
            case "char":
                near = [mark for mark in self.landmarks if 32 <= mark < 127]
                return self.chance.choice(near if near and pick(0, 1) else CHARACTERS[: 2 + 2 * size])
            case "string":
                return tuple(self.draw(_CHARACTER, size) for _ in range(pick(0, size)))
            case "list" | "array":
                (element,), length = sort.parts, pick(0, size)
                if sort in element.reaches:
                    return tuple(self.draw(element, (size - 1) // length) for _ in range(length))
                size = (
                    min(size, pick(1, 6))
                    if element.kind in ("list", "array", "inductive")
                    else pick(size // 2, size + 1)
                )
                return tuple(self.draw(element, size) for _ in range(length))
            case "function":
                argument, result = sort.parts
                keys = dict.fromkeys(self.draw(argument, size) for _ in range(size + pick(0, size)))
                return FunctionTable(self.draw(result, size), tuple((key, self.draw(result, size)) for key in keys))
            case "inductive" if sort.constructors:
                return self._tree(sort, pick(0, size), size)
        raise Undefined

    def change(self, sort: Sort, value: Any, size: int) -> Any:
        """A value near this one, so that what held of it is likely to hold still."""
        pick = self.chance.randint
        if sort.kind in ("list", "array", "string") and pick(0, 5):
            element, at = sort.parts[0] if sort.parts else _CHARACTER, pick(0, len(value))
            new = self.chance.choice(value) if value and not pick(0, 3) else self.draw(element, size)
            return (*value[:at], *(new,) * bool(pick(0, 4)), *value[at + (not pick(0, 2)) :])
        if sort.kind == "inductive" and sort.only is None and pick(0, 3):
            fields = [(at, part) for at, part in enumerate(sort.constructors[value[0]], 1) if part]
            if fields:
                at, part = self.chance.choice(fields)
                return (*value[:at], self.change(part, value[at], max(1, size - 1)), *value[at + 1 :])
        return self.draw(sort, size)

    def nudge(self, sort: Sort, value: Any) -> Any:
        """A value that differs little, and in a list mostly at one place."""
        pick = self.chance.randint
        if sort.kind in ("nat", "int") and pick(0, 3):
            moved = value + self.chance.choice((-1, 1, -1, 1, 2, -2))
            return moved if sort.kind == "int" else abs(moved)
        if sort.kind in ("list", "array") and value and pick(0, 2):
            at = pick(0, len(value) - 1)
            return (*value[:at], self.nudge(sort.parts[0], value[at]), *value[at + 1 :])
        if sort.kind == "inductive" and sort.only is None and len(sort.constructors) == 1 and len(value) > 1:
            part = sort.constructors[0][(at := pick(1, len(value) - 1)) - 1]
            return (*value[:at], part and self.nudge(part, value[at]), *value[at + 1 :])
        return self.change(sort, value, 4)

    def _number(self, sort: Sort, size: int) -> int:
        pick = self.chance.randint
        reach = self.chance.choice((1, size, size, size, size, 3 * size)) if size > 2 else size
        number = pick(-reach if sort.kind == "int" and pick(0, 2) else 0, reach)
        if size > 2 and self.landmarks and not pick(0, 7):
            number = self.chance.choice(self.landmarks) + pick(-1, 1)
        if sort.kind == "below":
            return (
                number if size < 3 or pick(0, 2) else self.chance.choice([-1 - number, pick(0, sort.bound)])
            ) % sort.bound
        return number if sort.kind == "int" else abs(number)

    def _tree(self, sort: Sort, nodes: int, size: int) -> Any:
        if nodes < -8:
            raise Undefined
        recursive = [
            [at for at, part in enumerate(fields) if part and sort in {part, *part.reaches}]
            for fields in sort.constructors
        ]
        fitting = [index for index, places in enumerate(recursive) if bool(places) == (nodes > 0)]
        index = self.chance.choice(fitting or range(len(recursive)))
        shares = dict.fromkeys(recursive[index], min(nodes - 1, 0))
        for _ in range(nodes - 1 if shares else 0):
            shares[self.chance.choice(recursive[index])] += 1
        small = min(size, self.chance.randint(1, 6)) if shares else size
        fields = [
            part and (self._below(part, shares[at], size) if at in shares else self.draw(part, small))
            for at, part in enumerate(sort.constructors[index])
        ]
        return (index, *fields) if sort.only is None else fields[sort.only]

    def _below(self, sort: Sort, nodes: int, size: int) -> Any:
        return self._tree(sort, nodes, size) if sort.kind == "inductive" else self.draw(sort, max(nodes, 0))


_CHARACTER = Sort("Char", "char")


def encode(sort: Sort | None, value: Any) -> Any:
    """As `valueOf` in `Sorts.lean` reads it."""
    match sort and sort.kind:
        case "string":
            return bytes(value).decode()
        case "list" | "array" if sort:
            return [encode(sort.parts[0], each) for each in value]
        case "function" if sort:
            argument, result = sort.parts
            entries = [(key, image) for key, image in value.entries if image != value.otherwise]
            return [encode(result, value.otherwise), [[encode(argument, a), encode(result, b)] for a, b in entries]]
        case "inductive" if sort:
            if sort.only is not None:
                value = (0, *(value if at == sort.only else None for at in range(len(sort.constructors[0]))))
            return [value[0], [encode(*pair) for pair in zip(sort.constructors[value[0]], value[1:], strict=True)]]
    return value


class Domains:
    """The values that a quantifier ranges over: small ones, and those that stand in the values around it."""

    def __init__(self) -> None:
        self._small: dict[Sort, list[Any]] = {}

    def __call__(self, sort: Sort, around: tuple) -> Any:
        if sort.kind in NUMBERS:
            numbers = set(_numbers_in(around))
            if sort.kind == "char":
                return {number for number in numbers if 32 <= number < 127} | {*CHARACTERS[:2]}
            reach = min(MOST_VALUES // 2, max(map(abs, numbers), default=0) + 2)
            near = range(-reach, reach + 1) if sort.kind == "int" else range(reach + 1)
            return [*near, *(number for number in numbers if number not in near and (number > 0 or sort.kind == "int"))]
        if sort not in self._small:
            sampler = Sampler(random.Random(0))
            self._small[sort] = [*dict.fromkeys(sampler.draw(sort, step // 16) for step in range(80))][:MOST_VALUES]
        if sort.kind in ("list", "array", "string") and all(part.kind in NUMBERS for part in sort.parts):
            flat = [each for each in around if type(each) is tuple and all(type(part) is int for part in each)]
            parts = (
                each[start:end]
                for each in flat
                for start in range(len(each))
                for end in range(start + 1, len(each) + 1)
            )
            return dict.fromkeys([*parts, *self._small[sort]])
        return self._small[sort]


def _numbers_in(values: tuple) -> Iterator[int]:
    for value in values:
        if type(value) is int:
            yield value
        elif type(value) is tuple:
            yield len(value)
            yield from _numbers_in(value)

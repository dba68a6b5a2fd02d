"""Random well-typed Lean expressions, as text. A type is its text too."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

NAT, INT, BOOL, PROP = "Nat", "Int", "Bool", "Prop"
LIST, ARRAY, OPTION = "List Nat", "Array Nat", "Option Nat"


class Typed(NamedTuple):
    text: str
    type: str


class Form(NamedTuple):
    """A way to make a value. The template has `{}` for each argument."""

    template: str
    parameters: tuple[str, ...]
    result: str

    def __call__(self, *arguments: str) -> str:
        return self.template.format(*arguments)


class Operation(NamedTuple):
    """Joins two values of one type. A fold starts from `unit`."""

    template: str
    unit: str
    type: str

    def joined(self, parts: Sequence[str]) -> str:
        return self.template.format(self.joined(parts[:-1]), parts[-1]) if parts[1:] else [*parts, self.unit][0]


# One that is listed twice is drawn twice as often.
OPERATIONS = (
    *[Operation("({} + {})", "0", NAT)] * 5,
    *[Operation("(max {} {})", "0", NAT)] * 2,
    Operation("({} * {})", "1", NAT),
    Operation("({} + {})", "0", INT),
    *[Operation("({} ++ {})", "[]", LIST)] * 5,
    Operation("({} && {})", "true", BOOL),
    Operation("({} || {})", "false", BOOL),
    Operation("({} ∧ {})", "True", PROP),
    Operation("({} ∨ {})", "False", PROP),
    Operation("(Option.or {} {})", "none", OPTION),
)
CONSTRUCTORS = {
    NAT: (Form("0", (), NAT), Form("({} + 1)", (NAT,), NAT)),
    LIST: (Form("[]", (), LIST), Form("({} :: {})", (NAT, LIST), LIST)),
}
_ARITHMETIC = ("({x} + 1)", "(2 * {x})", "({x} + {y})", "({x} - 1)", "({x} / 2)", "({x} % 3)", "(min {x} {y})")
_TESTS = ("{x} ≤ {y}", "{y} ≤ {x}", "{x} < {y}", "{y} < {x}", "{x} = {y}", "{x} ≠ {y}", "{x} % 2 = 0", "{x} % 2 = 1")


@dataclass
class Writer:
    """It keeps to a few tests and sums, since functions that share those have laws in common."""

    chance: random.Random
    constructors: dict[str, tuple[Form, ...]] = field(default_factory=lambda: dict(CONSTRUCTORS))
    functions: list[Form] = field(default_factory=list)  # those defined so far

    def __post_init__(self) -> None:
        self._tests, self._arithmetic = self.chance.sample(_TESTS, 3), self.chance.sample(_ARITHMETIC, 2)
        self._constant = str(self.chance.randint(1, 3))

    def happens(self, chance: float) -> bool:
        return self.chance.random() < chance

    def test(self, scope: Sequence[Typed]) -> str:
        """A decidable proposition, mostly about the first number in scope."""
        calls = [call for each in self.functions if each.result == BOOL and (call := self._call(each, scope))]
        if calls and self.happens(0.15):
            return f"{self.chance.choice(calls)} = true"
        return self._on_numbers(self.chance.choice(self._tests), scope)

    def number(self, scope: Sequence[Typed]) -> str:
        calls = [call for each in self.functions if each.result == NAT and (call := self._call(each, scope))]
        if calls and self.happens(0.12):
            return self.chance.choice(calls)
        return self._on_numbers(self.chance.choice(self._arithmetic) if self.happens(0.25) else "{x}", scope)

    def share(self, operation: Operation, scope: Sequence[Typed]) -> str:
        """What one element adds to a fold."""
        if operation.type in (BOOL, PROP):
            return f"(decide ({self.test(scope)}))" if operation.type == BOOL else f"({self.test(scope)})"
        number = "1" if operation.template == "({} + {})" and self.happens(0.4) else self.number(scope)
        forms = {NAT: "{}", INT: self.chance.choice(("(Int.ofNat {})", "(1 - Int.ofNat {})")), LIST: "[{}]"}
        value = forms.get(operation.type, "(some {})").format(number)
        is_guarded = any(each.type == NAT for each in scope) and self.happens(0.8 if operation.type == OPTION else 0.3)
        return f"(if {self.test(scope)} then {value} else {operation.unit})" if is_guarded else value

    def built(self, type_: str, parts: Sequence[str], scope: Sequence[Typed], depth: int = 2) -> str:
        """A value of a type with constructors. It holds as many of `parts`, of that same type, as it has room for."""
        if len(parts) == 1 and (depth <= 0 or (depth == 1 and self.happens(0.85))):
            return parts[0]
        forms = [*self.constructors[type_]]
        if depth > 0 and (parts or depth == 2):
            forms += [each for each in self.functions if each.result == type_ and {*each.parameters} <= {type_, NAT}]
            forms += [Form("({} ++ {})", (LIST, LIST), LIST)] * (type_ == LIST)
        elif not parts and (depth <= 0 or self.happens(0.4)):
            forms = [each for each in forms if type_ not in each.parameters]
        roomy = [each for each in forms if each.parameters.count(type_) >= len(parts)]
        form = self.chance.choice(roomy or [each for each in forms if type_ in each.parameters])
        places = [at for at, each in enumerate(form.parameters) if each == type_]
        self.chance.shuffle(places)
        shares = {at: parts[rank :: len(places)] for rank, at in enumerate(places)}
        return form(
            *(
                self.built(type_, shares[at][: 1 + max(depth, 0)], scope, depth - 1)
                if at in shares
                else self.value(each, scope)
                for at, each in enumerate(form.parameters)
            )
        )

    def value(self, type_: str, scope: Sequence[Typed]) -> str:
        if type_ == NAT:
            return self.number(scope)
        if known := [each.text for each in scope if each.type == type_]:
            return self.chance.choice(known)
        return f"(decide ({self.test(scope)}))" if type_ == BOOL else self.built(type_, [], scope, 1)

    def _on_numbers(self, template: str, scope: Sequence[Typed]) -> str:
        first, *others = [each.text for each in scope if each.type == NAT] or [self._constant]
        return template.format(x=first, y=self.chance.choice(others or [self._constant]))

    def _call(self, function: Form, scope: Sequence[Typed]) -> str | None:
        known = [[each.text for each in scope if each.type == type_] for type_ in function.parameters]
        return function(*map(self.chance.choice, known)) if all(known) else None


def binders(parameters: Sequence[Typed]) -> str:
    return " ".join(f"({each.text} : {each.type})" for each in parameters)


class Guess(NamedTuple):
    """A proposition that may hold for all values of its variables. Tests decide."""

    variables: tuple[Typed, ...]
    text: str


class Definition(NamedTuple):
    name: str
    parameters: tuple[Typed, ...]
    result: str
    body: str  # all that follows the result's type
    guesses: tuple[Guess, ...] = ()
    is_loop: bool = False

    @property
    def text(self) -> str:
        return f"def {self.name} {binders(self.parameters)} : {self.result} :={self.body}\n"

    @property
    def form(self) -> Form:
        types = tuple(each.type for each in self.parameters)
        return Form(f"({self.name}{' {}' * len(types)})", types, self.result)

    @property
    def call(self) -> str:
        """At its own parameters."""
        return self.form(*(each.text for each in self.parameters))

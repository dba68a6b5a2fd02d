"""Compiles the code that `Code.lean` gives into Python functions.

No text of the user's reaches the Python source: every name in it is made here, and every literal is a number.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from wayfinder.runtime.lemmas.primitives import HELPERS, PRIMITIVES, stuck
from wayfinder.runtime.lemmas.values import Domains, Sorts

Code = Sequence[Any]
Names = Mapping[str, str]  # Python for each of the code's variables

FUEL = 4000  # calls for one test
# A test that runs out of fuel, recurses too deeply or meets `stuck` says nothing.
FAULTS = (Exception,)
BOOLEANS = ("Bool", "Decidable")
BELOW = {"Nat.lt": 0, "Nat.decLt": 0, "Nat.le": 1, "Nat.decLe": 1}


class Again(tuple):
    """The arguments of a function's call of itself."""


class Program:
    """Each definition is fetched and compiled when a test first calls it."""

    def __init__(self, sorts: Sorts, fetch: Callable[[str], Mapping[str, Any] | None]) -> None:
        self._sorts, self._fetch = sorts, fetch
        self._fuel = bytearray()
        self._globals: dict[str, Any] = {**HELPERS, "spend": self._fuel.pop, "domain": Domains(), "sorts": []}
        self._constants: dict[str, str] = {}
        self._fresh = (f"v{number}" for number in itertools.count())
        self.numbers: list[int] = []  # the literals of the code that was compiled with `note_numbers`
        self._noting = False

    def refuel(self, calls: int = FUEL) -> None:
        self._fuel[:] = bytes(calls)

    @property
    def is_spent(self) -> bool:
        return not self._fuel

    def function(self, parameters: Sequence[str], body: Code, note_numbers: bool = False) -> Callable[..., Any]:
        names = {parameter: next(self._fresh) for parameter in parameters}
        self._noting = note_numbers
        try:
            return eval(f"lambda {','.join(names.values())}: {self._python(body, names)}", self._globals)
        except (SyntaxError, RecursionError, MemoryError):  # It is nested too deeply for Python's parser.
            return lambda *_: stuck()

    def one_step(self, code: Code) -> Callable[..., Any] | None:
        """A symbol's code as a function that gives `Again` for a last call of itself, and is stuck at any other."""
        parameters: list[str] = []
        while code[0] == "fun":
            parameters, code = [*parameters, code[1]], code[2]
        code = ["call", *code[1][1:], *code[2:]] if code[0] == "apply" and code[1][0] == "call" else code
        if code[0] != "call" or not (found := self._fetch(code[1])) or len(found["parameters"]) != len(code) - 2:
            return None
        places = [code.index(["var", each]) - 2 if ["var", each] in code else None for each in parameters]
        made: list[Again] = []

        def again(*arguments: Any) -> Again:
            made.append(Again(None if at is None else arguments[at] for at in places))
            return made[-1]

        self._globals[slot := next(self._fresh)] = again
        usual, self._constants[code[1]] = self._constant(code[1]), slot
        body = self.function(found["parameters"], found["body"], found["own"])
        self._constants[code[1]] = usual
        spread = self.function(parameters, ["make", "", 0, *code[2:]])

        def step(*arguments: Any) -> Any:
            made.clear()
            result = body(*spread(*arguments)[1:])
            return result if not made or (len(made) == 1 and made[0] is result) else stuck()

        return step

    def _constant(self, name: str) -> str:
        if name not in self._constants:
            self._constants[name] = slot = next(self._fresh)

            def load(*arguments: Any) -> Any:
                if not (found := self._fetch(name)):
                    return stuck()
                body = ["spend", found["body"]]
                self._globals[slot] = self.function(found["parameters"], body, found["own"])
                return self._globals[slot](*arguments)

            self._globals[slot] = load
        return self._constants[name]

    def _python(self, code: Code, names: Names) -> str:
        def part(inner: Code) -> str:
            return self._python(inner, names)

        match code:
            case ["var", name]:
                return names.get(name, "None")
            case ["python", text]:
                return text
            case ["number", number]:
                if self._noting and 4 < number < 2**16 and number not in self.numbers:
                    self.numbers.append(number)
                return f"({int(number)})"
            case ["string", text]:
                return repr(tuple(text.encode()))
            case ["erased"]:
                return "None"
            case ["spend", body]:
                return f"(spend() or {part(body)})"
            case ["fun", name, body]:
                return f"(lambda {(new := next(self._fresh))}:{self._python(body, {**names, name: new})})"
            case ["let", name, value, body]:
                return self._with(part(value), lambda held: self._python(body, {**names, name: held}))
            case ["apply", ["call", name, *first], *more] if name in PRIMITIVES and _lacking(name, first):
                return part(["call", name, *first, *more])
            case ["call", name, *arguments] if name in PRIMITIVES:
                more = [next(self._fresh) for _ in range(_lacking(name, arguments))]
                body = PRIMITIVES[name].format(*(part(each) for each in arguments if each[0] != "erased"), *more)
                return f"({''.join(f'lambda {each}:' for each in more)}{body})" if more else body
            case ["call", name, *arguments]:
                return f"{self._constant(name)}({','.join(map(part, arguments))})"
            case ["apply", function, *arguments]:
                return part(function) + "".join(f"({part(each)})" for each in arguments)
            case ["make", kind, index, *fields]:
                return _made(kind, index, [*map(part, fields)])
            case ["cases", kind, value, *arms]:
                return self._with(part(value), lambda held: self._cases(kind, held, arms, names))
            case ["equal", a, b]:
                return f"({part(a)}=={part(b)})"
            case ["and" | "or" as connective, a, b]:
                return f"({part(a)} {connective} {part(b)})"
            case ["not", a]:
                return f"(not {part(a)})"
            case ["all" | "any" as quantifier, *_]:
                unknowns: dict[str, str] = {}
                wanted = list(_conjuncts(code, quantifier == "any", unknowns))
                return f"({'not ' * (quantifier == 'all')}{self._solutions(unknowns, wanted, names)})"
        return "stuck()"

    def _with(self, value: str, body: Callable[[str], str]) -> str:
        if value.isidentifier():
            return body(value)
        return f"({(new := next(self._fresh))}:={value},{body(new)})[1]"

    def _cases(self, kind: str, value: str, arms: Sequence[Code], names: Names) -> str:
        text = "stuck()"
        for index, (fields, body) in reversed([*enumerate(arms)]):
            test, parts = _taken_apart(kind, index, value, len(fields))
            arm = self._python(body, {**names, **dict(zip(fields, parts, strict=True))})
            text = arm if index == len(arms) - 1 else f"{arm} if {test} else {text}"
        return f"({text})"

    def _solutions(self, unknowns: Mapping[str, str], wanted: Sequence[Code], names: Names) -> str:
        """Whether some values of the unknowns meet all that is wanted. Equations and bounds spare trying them all."""
        if not wanted:
            return "True"
        for at, conjunct in enumerate(wanted):
            rest = [*wanted[:at], *wanted[at + 1 :]]
            if unknowns.keys().isdisjoint(variables_in(conjunct)):
                return f"({self._python(conjunct, names)} and {self._solutions(unknowns, rest, names)})"
            for pattern, known in (conjunct[1:], conjunct[:0:-1]) if conjunct[0] == "equal" else ():
                if unknowns.keys().isdisjoint(variables_in(known)) and _is_pattern(pattern):
                    value = self._python(known, names)
                    return self._with(value, lambda held: self._matched(pattern, held, unknowns, rest, names))  # noqa: B023
        name = next(name for name in unknowns if any(name in variables_in(each) for each in wanted))
        values, new = self._range(name, unknowns, wanted, names), next(self._fresh)
        inner = self._solutions({key: unknowns[key] for key in unknowns if key != name}, wanted, {**names, name: new})
        return f"any(map(lambda {new}:spend() or {inner},{values}))"

    def _matched(self, pattern: Code, value: str, unknowns: Mapping[str, str], rest: list[Code], names: Names) -> str:
        if pattern[0] == "var":
            others = {key: sort for key, sort in unknowns.items() if key != pattern[1]}
            return self._solutions(others, rest, {**names, pattern[1]: value})
        if pattern[0] == "make":
            fields = pattern[3:]
            test, parts = _taken_apart(pattern[1], pattern[2], value, len(fields))
        else:
            fields, test, parts = [pattern[2]], f"{value}>={pattern[3][1]}", [f"({value}-{pattern[3][1]})"]
        equations = [["equal", field, ["python", part]] for field, part in zip(fields, parts, strict=True)]
        return f"({test} and {self._solutions(unknowns, [*equations, *rest], names)})"

    def _range(self, name: str, unknowns: Mapping[str, str], wanted: Sequence[Code], names: Names) -> str:
        for conjunct in wanted:
            operands = [each for each in conjunct[2:] if each[0] != "erased"] if conjunct[0] == "call" else []
            if len(operands) == 2:
                unknown, known = operands[:: -1 if conjunct[1] == "Array.Mem" else 1]
                if list(unknown) == ["var", name] and unknowns.keys().isdisjoint(variables_in(known)):
                    if conjunct[1] in BELOW:
                        return f"range({self._python(known, names)}+{BELOW[conjunct[1]]})"
                    if conjunct[1] in ("List.Mem", "Array.Mem"):
                        return self._python(known, names)
        self._globals["sorts"].append(self._sorts[unknowns[name]])
        around = {
            names[each]
            for conjunct in wanted
            for each in variables_in(conjunct)
            if each in names and each not in unknowns
        }
        return f"domain(sorts[{len(self._globals['sorts']) - 1}],({''.join(f'{each},' for each in sorted(around))}))"


def variables_in(code: Code) -> set[str]:
    """Those that it binds are among them."""
    if code and code[0] == "var" and len(code) == 2:
        return {code[1]}
    return {name for part in code if isinstance(part, list) for name in variables_in(part)}


def substituted(code: Code, values: Mapping[str, Code]) -> Code:
    if code and code[0] == "var" and len(code) == 2:
        return values.get(code[1], code)
    return [substituted(part, values) if isinstance(part, list) else part for part in code]


def _conjuncts(code: Code, positive: bool, unknowns: dict[str, str]) -> Iterator[Code]:
    """The parts of the code, or of its negation, that must all hold. Existential variables are added to `unknowns`."""
    match code:
        case ["not", inner]:
            yield from _conjuncts(inner, not positive, unknowns)
        case ["and" | "or" as connective, *parts] if (connective == "and") == positive:
            for part in parts:
                yield from _conjuncts(part, positive, unknowns)
        case ["any" | "all" as quantifier, name, sort, body] if (
            quantifier == "any"
        ) == positive and name not in unknowns:
            unknowns[name] = sort
            yield from _conjuncts(body, positive, unknowns)
        case ["let", _, ["erased"], body]:
            yield from _conjuncts(body, positive, unknowns)
        case _:
            yield code if positive else ["not", code]


def _lacking(primitive: str, arguments: Sequence[Code]) -> int:
    """A constant of a type such as `DecidableEq Nat` is called with fewer arguments than it takes."""
    wanted = 1 + max(at for at in range(5) if not at or f"{{{at}}}" in PRIMITIVES[primitive])
    return max(0, wanted - sum(each[0] != "erased" for each in arguments))


def _is_pattern(code: Code) -> bool:
    return code[0] in ("var", "make") or (list(code[:2]) == ["call", "Nat.add"] and code[3][0] == "number")


def _made(kind: str, index: int, fields: Sequence[str]) -> str:
    if kind in BOOLEANS:
        return str(bool(index))
    special = {"Nat": ("(0)", "({0}+1)"), "Int": ("{0}", "(-1-{0})"), "List": ("()", "(({0},)+{1})")}
    return (
        special[kind][index].format(*fields)
        if kind in special
        else f"({index},{''.join(f'{each},' for each in fields)})"
    )


def _taken_apart(kind: str, index: int, value: str, fields: int) -> tuple[str, list[str]]:
    """The test for a constructor, and its fields."""
    truth = value if index else f"not {value}"
    if kind in BOOLEANS:
        return truth, ["None"] * fields
    if kind == "Nat":
        return truth, [f"({value}-1)"] * index
    if kind == "List":
        return truth, [f"{value}[0]", f"{value}[1:]"] * index
    if kind == "Int":
        return (f"{value}<0", [f"(-1-{value})"]) if index else (f"{value}>=0", [value])
    return f"{value}[0]=={index}", [f"{value}[{at + 1}]" for at in range(fields)]

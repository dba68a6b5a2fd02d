"""The value of a term about numbers. It is exact, unless a float or a square root goes in."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from wayfinder.runtime.lemmas.primitives import Undefined, divide, modulo
from wayfinder.runtime.lemmas.terms import Binder, Term

DOMAINS = ("Nat", "Int", "Rat", "Real", "Complex")  # each is part of the next
WHOLE = DOMAINS[:2]
CASTS = ("Nat.cast", "Int.cast", "Rat.cast", "Int.ofNat", "Complex.ofReal")
FAULTS = (Undefined, ArithmeticError, TypeError, ValueError)
LARGEST = 200_000  # bits of a power, and elements of a set

Values = Mapping[Term, Any]


def domain(term: Term) -> str | None:
    """The type of a number."""
    name = sort.key.partition("#")[0] if (sort := term.sort) else None
    return name if name in DOMAINS else None


def _small(number: int) -> int:
    if abs(number) > LARGEST:
        raise Undefined
    return number


def _power(base: Any, exponent: Any) -> Any:
    _small(exponent * max(0, abs(Fraction(base).numerator).bit_length() - 1))
    return base**exponent if exponent >= 0 else _quotient(1, base**-exponent)


def _quotient(a: Any, b: Any) -> Any:
    return a / (b if isinstance(b, float) else Fraction(b)) if b else 0


def _divisors(number: int) -> list[int]:
    low = [each for each in range(1, _small(math.isqrt(number)) + 1) if number % each == 0]
    return sorted({*low, *(number // each for each in low)})


def _digits(base: int, number: int) -> list[int]:
    return [number % base, *_digits(base, number // base)] if number and base > 1 else []


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "true": lambda: True,
    "false": lambda: False,
    "not": operator.not_,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "implies": lambda a, b: not a or b,
    "equal": operator.eq,
    "if": lambda condition, a, b: a if condition else b,
    "LE.le": operator.le,
    "LT.lt": operator.lt,
    "HAdd.hAdd": operator.add,
    "HSub.hSub": operator.sub,
    "HMul.hMul": operator.mul,
    "HDiv.hDiv": _quotient,
    "HMod.hMod": modulo,
    "HPow.hPow": _power,
    "Neg.neg": operator.neg,
    "Inv.inv": lambda a: _quotient(1, a),
    "Max.max": max,
    "Min.min": min,
    "Dvd.dvd": lambda a, b: modulo(b, a) == 0,
    "Even": lambda a: a % 2 == 0,
    "Odd": lambda a: a % 2 == 1,
    "Int.toNat": lambda a: max(a, 0),
    "Int.floor": math.floor,
    "Int.ceil": math.ceil,
    "Nat.floor": lambda a: max(math.floor(a), 0),
    "Nat.ceil": lambda a: max(math.ceil(a), 0),
    "Real.sqrt": lambda a: math.sqrt(max(a, 0)),
    "Rat.num": lambda a: Fraction(a).numerator,
    "Rat.den": lambda a: Fraction(a).denominator,
    "Nat.sqrt": math.isqrt,
    "Nat.factorial": lambda a: math.factorial(_small(20 * a) // 20),
    "Nat.choose": lambda a, b: math.comb(_small(a), b),
    "Nat.Coprime": lambda a, b: math.gcd(a, b) == 1,
    "Nat.Prime": lambda a: len(_divisors(a)) == 2,
    "Nat.divisors": _divisors,
    "Nat.properDivisors": lambda a: _divisors(a)[:-1],
    "Nat.digits": _digits,
    "List.sum": sum,
    "Finset.range": lambda a: range(_small(a)),
    "Finset.Icc": lambda a, b: range(_small(a), _small(b) + 1),
    "Finset.Ico": lambda a, b: range(_small(a), _small(b)),
    "Finset.filter": lambda keeps, items: [*filter(keeps, items)],
    "Finset.sum": lambda items, function: sum(map(function, items)),
    "Finset.prod": lambda items, function: math.prod(map(function, items)),
    **dict.fromkeys(("Finset.card", "List.length"), len),
    **dict.fromkeys(("abs", "Int.natAbs"), abs),
    **dict.fromkeys(("Nat.gcd", "Int.gcd"), math.gcd),
    **dict.fromkeys(("Nat.lcm", "Int.lcm"), math.lcm),
    **dict.fromkeys(("Nat.ModEq", "Int.ModEq"), lambda m, a, b: modulo(a, m) == modulo(b, m)),
    **dict.fromkeys(CASTS, lambda a: a),
}
_IN_DOMAIN: dict[tuple[str, str | None], Callable[..., Any]] = {
    ("HSub.hSub", "Nat"): lambda a, b: max(a - b, 0),
    ("HDiv.hDiv", "Nat"): divide,
    ("HDiv.hDiv", "Int"): divide,
}
KNOWN = frozenset(_FUNCTIONS)


def function_of(term: Term) -> Callable[..., Any] | None:
    return _IN_DOMAIN.get((term.symbol.name, domain(term))) or _FUNCTIONS.get(term.symbol.name)


def value(term: Term, values: Values) -> Any:
    """It raises one of `FAULTS` where there is none."""
    if term in values:
        return values[term]
    if term.symbol.number is not None and domain(term):
        return term.symbol.number
    if isinstance(term.head, Binder) and term.head.kind == "fun":
        bound = Term(term.head.variable)
        return lambda given: value(term.arguments[0], {**values, bound: given})
    if not (function := function_of(term)):
        raise Undefined
    return function(*(value(each, values) for each in term.arguments))


def maybe(term: Term, values: Values) -> Any | None:
    try:
        return value(term, values)
    except FAULTS:
        return None


def unknowns(term: Term) -> Iterator[Term]:
    """The largest parts that must be given values: variables, and calls of other functions."""
    if function_of(term) or (isinstance(term.head, Binder) and term.head.kind == "fun"):
        inner = (each for argument in term.arguments for each in unknowns(argument))
        yield from (each for each in inner if not (isinstance(term.head, Binder) and each.head == term.head.variable))
    elif term.symbol.number is None or not domain(term):
        yield term

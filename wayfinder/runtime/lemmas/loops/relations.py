"""Candidates for an invariant that relate two or three values, and for the measure that a `while` lowers."""

import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, combinations_with_replacement, permutations

from wayfinder.runtime.lemmas.loops.material import SIZES, Material, substituted
from wayfinder.runtime.lemmas.terms import Term
from wayfinder.runtime.lemmas.testing import UNDEFINED

MOST_VALUES = 18  # of one sort

# Each as Lean writes it and as Python tests it, since most are refuted before they are worth a term.
Shapes = dict[str, Callable[..., bool]]
EQUALITY: Shapes = {"a = b": operator.eq}
BOUNDS: Shapes = {
    "a < b": operator.lt,
    "a ≤ b": operator.le,
    "a ≤ b + 1": lambda a, b: a <= b + 1,
    "a = b + 1": lambda a, b: a == b + 1,
}
SUMS: Shapes = {
    "a + b = c": lambda a, b, c: a + b == c,
    "a + b + 1 = c": lambda a, b, c: a + b + 1 == c,
    "a + b = c + 1": lambda a, b, c: a + b == c + 1,
    "a * b = c": lambda a, b, c: a * b == c,
}
FUEL: Shapes = {"c ≤ a + b": lambda a, b, c: c <= a + b}
JOINED: Shapes = {"a ++ b = c": lambda a, b, c: a + b == c}


def true_relations(material: Material) -> Iterator[Term | None]:
    """None stands where the work can pause."""
    simple, columns = _simple(material), {}
    for each in dict.fromkeys([*simple, *_computed(material)]):
        is_data = each.kind not in ("prop", "function", "unknown")
        if is_data and material.is_usable(each) and (column := material.runs.column(each)):
            columns[each] = column
        yield None
    for sort in dict.fromkeys(each.sort for each in columns):
        for shapes, chosen in _choices([each for each in columns if each.sort is sort][:MOST_VALUES], simple, material):
            for shape, holds in shapes.items() if any(map(material.moves, chosen)) else ():
                if all(UNDEFINED in row or holds(*row) for row in zip(*map(columns.__getitem__, chosen), strict=True)):
                    yield from material.built((f"fun {' '.join('abc'[: len(chosen)])} => {shape}", *chosen))


def measure(material: Material) -> Term | None:
    """A number that falls at every step. One about what the loop tests is the likeliest to fall for a plain reason."""
    numbers = [each for each in _simple(material) if each.kind in ("nat", "int") and material.is_usable(each)]
    pairs = [(a, b) for a, b in permutations(numbers, 2) if a.sort is b.sort and material.moves(b)]
    found = [
        *filter(material.moves, numbers),
        *material.built(*((gap, *pair) for gap in ("(· - ·)", "(· + 1 - ·)") for pair in pairs)),
    ]
    tested = {part for condition in material.conditions[:1] for part in condition.subterms()}
    found.sort(key=lambda each: not all(part in tested for part in each.subterms() if part in material.parts))
    naturals = (
        natural for each in found for natural in ([each] if each.kind == "nat" else material.built(("Int.toNat", each)))
    )
    runs = material.runs
    return next((each for each in naturals if all(runs.lowers(each, state) for state in runs.reached)), None)


def _simple(material: Material) -> list[Term]:
    """The parts of the state, with their sizes, their bounds and their first values."""
    loop, parts = material.loop, material.parts
    sizes = material.sized([*parts, *loop.place[:1]])
    reversals = material.built(*(("List.reverse", each) for each in parts if each.kind == "list"))
    return [
        *dict.fromkeys(
            [*parts, *loop.place, *sizes, *material.bounds[:5], *reversals, *loop.extent[:1], *parts.values()]
        )
    ]


def _computed(material: Material) -> list[Term]:
    """What the specification computes: from the result so far, from the whole input, and from a part of it."""
    calls = [
        part
        for part in dict.fromkeys(material.post.subterms())
        if part.arguments and part.kind not in ("prop", "unknown")
    ]
    of_result = [
        each
        for each in calls
        if material.result in each.variables and (each.symbol.is_nearby or each.symbol.name == "HPow.hPow")
    ]
    whole = sorted(filter(material.is_fixed, calls), key=lambda part: -part.size)[:4]
    ended = [substituted(each, ending) for each in of_result[:2] for ending in material.endings[:1]]
    return [
        *ended,
        *_of_prefixes(material, calls),
        *(substituted(each, cut) for each in whole for cut in material.cuts),
    ]


def _of_prefixes(material: Material, calls: Sequence[Term]) -> list[Term]:
    """What it computes from every prefix of a list, for the prefix that the loop has seen."""
    loop, found = material.loop, []
    for prefix in [each for each in calls if each.symbol.name == "List.take" and not each.is_free][:1]:
        done = (
            loop.place[:1]
            if loop.over == "list"
            else [prefix.symbol(at, prefix.arguments[1]) for at in material.indices[:1]]
        )
        found += [each.replaced({prefix: seen}) for each in calls for seen in done if prefix in each.arguments]
    return [each for each in found if each.is_free]


def _choices(
    values: Sequence[Term], simple: Sequence[Term], material: Material
) -> Iterator[tuple[Shapes, tuple[Term, ...]]]:
    yield from ((EQUALITY, pair) for pair in combinations(values, 2))
    if values[0].kind in SIZES:
        yield from ((JOINED, triple) for triple in permutations(values, 3))
    if values[0].kind in ("nat", "int"):
        yield from ((BOUNDS, pair) for pair in permutations([each for each in values if each in simple], 2))
        # Zero and one would only restate a shorter relation.
        for a, b in combinations_with_replacement([each for each in values if each.symbol.number not in (0, 1)], 2):
            for c in (each for each in values if each not in (a, b)):
                yield SUMS | (FUEL if a in material.parts and b in material.parts and c in simple else {}), (a, b, c)

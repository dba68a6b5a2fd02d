"""Candidates for an invariant that say something of every index in a range, or of one.

In a test, a statement is a bit for each index, and so is a range.
"""

from collections.abc import Iterator
from itertools import permutations, product

from wayfinder.runtime.lemmas.loops.material import ORDERS, SIZES, Material, is_element, negation, substituted
from wayfinder.runtime.lemmas.loops.reading import compiled
from wayfinder.runtime.lemmas.terms import AND, IMPLIES, Binder, Term, bind, conjunction, conjuncts, variable

WIDEST = 16  # indices at which a statement is tested
MOST_BODIES = 32

Ranges = dict[tuple[Term | None, Term], tuple[int, ...]]  # from the start and the end, to the bits in each state


def true_of_ranges(material: Material) -> Iterator[Term | None]:
    """None stands where the work can pause."""
    if not material.indices or not (sort := material.indices[0].sort):
        return
    index, runs, ranges = variable("index", sort), material.runs, _ranges(material)
    bodies = dict.fromkeys(each for body in _bodies(material, index) for each in (body, negation(body)))
    for body in [each for each in bodies if index in each.variables and material.is_usable(each, index)][:MOST_BODIES]:
        yield None
        function = compiled(body, [index, *runs.variables], runs.tester)
        every = some = {
            pair: bits for pair, bits in ranges.items() if any(each and material.moves(each) for each in (body, *pair))
        }
        for at, state in enumerate(runs.reached):
            if not (widths := [bits[at].bit_length() for bits in (*every.values(), *some.values())]):
                break
            holds = sum(
                1 << bit for bit in range(max(widths)) if runs.tester.value(function, (bit, *state.given, *state.own))
            )
            every = {pair: bits for pair, bits in every.items() if not bits[at] & ~holds}
            some = {pair: bits for pair, bits in some.items() if bits[at] & holds or bits[at] >> WIDEST - 1}
        for kind, kept in (("all", every), ("any", some)):
            yield from (
                _quantified(material, kind, index, body, *pair) for pair in _strongest(kept, widest=kind == "all")
            )


def _ranges(material: Material) -> Ranges:
    indices, count = material.indices, len(material.runs.reached)
    mirrored = (("(· - ·)", size, each) for size in material.sized(material.collections)[:2] for each in indices[:2])
    derived = material.built(*mirrored, *(("(· + 1)", each) for each in indices[:3]))
    firsts = [first for each, first in material.firsts.items() if each in indices and first.symbol.number != 0]
    starts, ends = [None, *firsts, *indices, *derived], [*indices, *material.bounds[:5], *derived]
    columns = {each: (each and material.runs.column(each)) or [0] * count for each in (*starts, *ends)}
    below = {each: [(1 << min(value or 0, WIDEST)) - 1 for value in column] for each, column in columns.items()}
    found = {
        (start, end): tuple(b & ~a for a, b in zip(below[start], below[end], strict=True))
        for start in starts
        for end in ends
    }
    return {pair: bits for pair, bits in found.items() if sum(map(bool, bits)) * 8 > count}


def _bodies(material: Material, index: Term) -> Iterator[Term]:
    """From the specification's quantifiers, from the loop's tests, and that an element has not changed."""
    for bound, limits, body in _quantifiers(material.post):
        within = [each for each in limits if each.symbol.name == "Membership.mem" and each.arguments[1] == bound]
        others = [
            each
            for each in limits
            if each not in within and not (each.symbol.name in ORDERS and bound in each.arguments)
        ]
        values = material.built(*(("getElem!", each.arguments[0], index) for each in within)) or [index] * (
            bound.kind == "nat"
        )
        for value, ending, part in product(values, [{}, *material.endings], conjuncts(body)):
            yield substituted((IMPLIES(conjunction(others), part) if others else part).replaced({bound: value}), ending)
    for condition in material.conditions:
        places = [
            *filter(
                material.moves, dict.fromkeys(part.arguments[1] for part in condition.subterms() if is_element(part))
            )
        ]
        for each in [*places, *(() if any(place.arguments for place in places) else material.indices[:2])]:
            if each not in condition.arguments and each.kind == "nat":
                yield condition.replaced({each: index})
        for up, down in permutations([each for each in places if each in material.parts], 2):
            if material.parts[up].symbol.number == 0:  # They move to meet.
                mirrored = material.built(("(· - ·)", material.parts[down], index))
                yield from (condition.replaced({up: index, down: each}) for each in mirrored)
    for part, first in material.parts.items():
        if part.kind in SIZES and first.variables:
            yield from material.built(("fun a b i => getElem! a i = getElem! b i", part, first, index))


def _quantifiers(post: Term) -> Iterator[tuple[Term, list[Term], Term]]:
    """Each quantifier's variable, with what limits it and what is said of it."""
    for part in post.subterms():
        if isinstance(part.head, Binder) and part.head.kind != "fun":
            bound, body, every = Term(part.head.variable), part.arguments[0], part.head.kind == "all"
            limits: list[Term] = []
            while body.head is IMPLIES if every else body.head is AND and _is_limit(body.arguments[0]):
                limits, body = [*limits, *conjuncts(body.arguments[0])], body.arguments[1]
            yield bound, limits, body
            if every and limits and not _is_limit(limits[-1]):
                yield bound, limits[:-1], limits[-1]


def _is_limit(term: Term) -> bool:
    return term.symbol.name in (*ORDERS, "Membership.mem") and any(
        each.is_variable and not each.is_free for each in term.arguments
    )


def _quantified(material: Material, kind: str, index: Term, body: Term, start: Term | None, end: Term) -> Term:
    for limit in material.built(("(· < ·)", index, end), *([("(· ≤ ·)", start, index)] if start else [])):
        body = IMPLIES(limit, body) if kind == "all" else AND(limit, body)
    return bind(kind, index, body)


def _strongest(ranges: Ranges, widest: bool) -> list[tuple[Term | None, Term]]:
    """Those that no other range takes in; or, unless `widest`, that take in no other."""
    distinct = {bits: pair for pair, bits in reversed(ranges.items())}

    def is_weaker(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
        return ours is not theirs and not any(a & ~b if widest else b & ~a for a, b in zip(ours, theirs, strict=True))

    return [pair for bits, pair in reversed(distinct.items()) if not any(is_weaker(bits, other) for other in distinct)][
        :4
    ]

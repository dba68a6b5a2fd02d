"""What may be true at every step of a loop: bounds, equations, and its postcondition cut down to the part seen so far."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import combinations, combinations_with_replacement, permutations, product

from wayfinder.runtime.lemmas.loops import Loop
from wayfinder.runtime.lemmas.terms import (
    AND,
    EQUAL,
    IF,
    IMPLIES,
    NOT,
    PROOF,
    Binder,
    Term,
    bind,
    conjunction,
    conjuncts,
    variable,
)
from wayfinder.runtime.lemmas.vocabulary import Vocabulary

MOST_VALUES = 18  # of one sort, that relations are sought between
MOST_BODIES = 16
LARGEST = 70  # symbols in a candidate
JOINS = {"nat": "(· + ·)", "int": "(· + ·)", "list": "(· ++ ·)", "array": "(· ++ ·)"}  # what is done, with what is left
SIZES = {"list": "List.length", "array": "Array.size"}
ORDERS = ("LT.lt", "LE.le")

Values = Mapping[Term, Term]


class Candidates:
    """`post` is what the goal says of the loop's `result`, and `facts` what it knows without that."""

    def __init__(
        self,
        loop: Loop,
        post: Term,
        result: Term,
        facts: Iterable[Term],
        vocabulary: Vocabulary,
        is_small: Callable[[Term], bool],
    ) -> None:
        self._is_small = is_small
        self._loop, self._result, self._vocabulary = loop, result, vocabulary
        self._post, self._facts = self._total(post), [*map(self._total, facts)]
        self._own = {*loop.variables}
        self._bodies = [*map(self._total, loop.bodies)]
        self._known = {*post.variables, *loop.call.variables, *self._own} - {result}
        # Each part of the state, with its first value.
        self._parts = dict(pair for each, first in loop.state.items() for pair in self._taken_apart(each, first))

    def plain(self) -> Iterator[Term]:
        """Those without a quantifier of their own, the likeliest first."""
        yield from (EQUAL(part, first) for part, first in self._parts.items())
        for formula in dict.fromkeys(self._formulas()):
            for ending, cut in product(self._endings if self._result in formula.variables else [{}], self._cuts):
                yield from (
                    each for each in conjuncts(self._reduced(_cut(formula.replaced(ending), cut))) if self._is_fit(each)
                )
        for formula, ending, index in product(
            dict.fromkeys(self._formulas()), self._endings or [{}], self._indices[:2]
        ):
            for limit in ("(· < ·)", "fun j i => i ≤ j"):
                limited = self._limited(self._reduced(formula.replaced(ending)), limit, index)
                yield from filter(self._is_fit, conjuncts(limited))
        held = (
            (part, whole)
            for part in self._parts
            for whole in self._collections
            if whole.sort and whole.sort.parts == (part.sort,)
        )
        yield from self._built(("(· ∈ ·)", *pair) for pair in held)
        yield from filter(
            self._is_fit, (each for condition in self._conditions for each in (condition, NOT(condition)))
        )
        yield from filter(self._is_fit, self._of_elements())

    def relations(self) -> Iterator[tuple[str, tuple[Term, ...], Callable[[], Term | None]]]:
        """Each as a shape, the values in it, and a way to build it: most are refuted before they are built."""
        for sort in dict.fromkeys(each.sort for each in self.values):
            values = [each for each in self.values if each.sort is sort][:MOST_VALUES]
            kind = sort.kind if sort else ""
            shapes = {"{0} = {1}": combinations(values, 2)}
            if kind in ("nat", "int"):
                simple = [each for each in values if each not in self._computed or each in self._bounds]
                shapes |= {
                    shape: permutations(simple, 2)
                    for shape in ("{0} < {1}", "{0} ≤ {1}", "{0} ≤ {1} + 1", "{0} = {1} + 1")
                }
                sums = [
                    (*pair, c) for pair in combinations_with_replacement(values, 2) for c in values if c not in pair
                ]
                shapes |= dict.fromkeys(
                    ("{0} + {1} = {2}", "{0} + {1} + 1 = {2}", "{0} + {1} = {2} + 1", "{0} * {1} = {2}"), sums
                )  # type: ignore[arg-type]
                shapes["{2} ≤ {0} + {1}"] = [
                    each for each in sums if each[0] in self._parts and each[1] in self._parts and each[2] in simple
                ]  # type: ignore[assignment]
            elif kind in SIZES:
                shapes["{0} ++ {1} = {2}"] = permutations(values, 3)  # type: ignore[assignment]
            for shape, choices in shapes.items():
                function = f"fun {' '.join('abc'[: 2 + ('{2}' in shape)])} => {shape.format(*'abc')}"
                for chosen in choices:
                    if any(map(self._moves, chosen)):
                        yield shape, chosen, lambda f=function, c=chosen: self._vocabulary.applied(f, *c)  # type: ignore[misc]

    def ranged(self) -> tuple[Term, list[Term], list[Term | None], list[Term]] | None:
        """An index; what may hold at some indices; and where such a range may start and end."""
        if not self._indices:
            return None
        assert self._indices[0].sort
        index = variable("index", self._indices[0].sort)
        bodies = [each for body in dict.fromkeys(self._about(index)) for each in (body, _negation(body))]
        bodies = [
            each
            for each in dict.fromkeys(bodies)
            if {*each.variables} <= {*self._known, index} and index in each.variables
        ]
        mirrored = self._built(("(· - ·)", size, each) for size in self._sizes[:2] for each in self._indices[:2])
        firsts = [first for each, first in self._firsts.items() if each in self._indices and first.symbol.number != 0]
        beyond = self._built(("(· + 1)", each) for each in self._indices[:3])
        ends = [*dict.fromkeys([*self._indices, *self._bounds[:5], *mirrored, *beyond])]
        return (
            index,
            bodies[: 2 * MOST_BODIES],
            [None, *dict.fromkeys([*firsts, *self._indices, *mirrored, *beyond])],
            ends,
        )

    def quantified(self, kind: str, index: Term, body: Term, start: Term | None, end: Term) -> Term:
        limits = self._built([*([("(· ≤ ·)", start, index)] if start else []), ("(· < ·)", index, end)])
        if kind == "any":
            return bind(kind, index, conjunction([*limits, body]))
        for limit in reversed(limits):
            body = IMPLIES(limit, body)
        return bind(kind, index, body)

    def measures(self) -> list[Term]:
        """What may fall at every step of a `while`."""
        numbers = [each for each in self.values if each.sort and each.sort.kind in ("nat", "int")][:MOST_VALUES]
        pairs = [(a, b) for a, b in permutations(numbers, 2) if a.sort is b.sort and self._moves(b)]
        found = [
            *filter(self._moves, numbers),
            *self._built((gap, *pair) for gap in ("(· - ·)", "(· + 1 - ·)") for pair in pairs),
        ]
        tested = {part for condition in self._conditions[:1] for part in condition.subterms()}
        found.sort(key=lambda each: not all(part in tested for part in each.subterms() if part in self._parts))
        return [each for each in found if _is_nat(each)] + self._built(
            ("Int.toNat", each) for each in found if not _is_nat(each)
        )

    @cached_property
    def values(self) -> list[Term]:
        """The parts of the state, sizes and bounds, and what the specification computes, whole and cut down."""
        sizes = self._sized([*self._parts, *self._loop.place[:1]])
        reversals = self._built(
            ("List.reverse", each) for each in self._parts if each.sort and each.sort.kind == "list"
        )
        given = [*self._loop.extent[:1], *self._parts.values()]
        found = [*self._parts, *self._loop.place, *sizes, *self._bounds[:5], *reversals, *given, *self._computed]
        return [each for each in dict.fromkeys(found) if _is_data(each) and {*each.variables} <= self._known]

    @cached_property
    def _computed(self) -> list[Term]:
        whole = [part for part in self._post.subterms() if part.arguments and _is_data(part) and self._is_ghost(part)]
        whole = sorted(dict.fromkeys(whole), key=lambda part: -part.size)[:4]
        of_result = [part for part in self._post.subterms() if part.symbol.name == "HPow.hPow" or part.symbol.is_nearby]
        ended = [
            self._reduced(part.replaced(ending))
            for part in of_result
            if self._result in part.variables
            for ending in self._endings[:1]
        ]
        return [*dict.fromkeys([*ended[:2], *(self._reduced(_cut(part, cut)) for part in whole for cut in self._cuts)])]

    @cached_property
    def _firsts(self) -> dict[Term, Term]:
        loop = self._loop
        return self._parts | ({loop.place[-1]: loop.extent[0]} if loop.place else {})

    @cached_property
    def _indices(self) -> list[Term]:
        """A variable that a body looks up or tests comes first."""
        used = {
            inner
            for part in self._in_bodies
            if part.symbol.name.startswith(("GetElem", *ORDERS))
            for inner in part.arguments
        }
        seen = self._sized(self._loop.place[:1]) if self._loop.over == "list" else [*self._loop.place]
        return [
            *seen,
            *sorted(filter(self._is_small, filter(_is_nat, self._parts)), key=lambda each: each not in used),
        ][:4]

    @cached_property
    def _in_bodies(self) -> list[Term]:
        return [part for body in self._bodies for part in body.subterms()]

    @cached_property
    def _collections(self) -> list[Term]:
        parts = [*self._loop.extent[:1], *self._post.subterms(), *self._in_bodies, *self._parts.values()]
        found = [
            part for part in parts if part.sort and part.sort.kind in SIZES and self._is_ghost(part) and part.variables
        ]
        return sorted(dict.fromkeys(found), key=lambda part: (part not in self._loop.extent, part.size))[:3]

    @cached_property
    def _sizes(self) -> list[Term]:
        return self._sized(self._collections)

    @cached_property
    def _bounds(self) -> list[Term]:
        """The numbers that an index may run to."""
        compared = [inner for part in self._conditions if part.symbol.name in ORDERS for inner in part.arguments]
        ghosts = [each for each in (*self._post.variables, *self._loop.call.variables) if each != self._result]
        found = [*compared, *self._loop.extent[1:], *self._sizes, *ghosts]
        return [each for each in dict.fromkeys(found) if _is_nat(each) and self._is_ghost(each) and each.variables]

    @cached_property
    def _conditions(self) -> list[Term]:
        tests = [part.arguments[0] for part in self._in_bodies if part.head is IF or part.symbol.key == "decide"]
        tests += [
            inner
            for part in self._in_bodies
            if part.symbol.name in ("Bool.and", "Bool.or", "cond")
            for inner in part.arguments[:1]
        ]
        tests = [
            each if each.sort and each.sort.is_proposition else EQUAL(each, true)
            for each in tests
            if (true := self._vocabulary.applied("true"))
        ]
        return [
            each
            for each in dict.fromkeys([*tests, *(part for each in tests for part in conjuncts(each))])
            if each.is_free
        ]

    @cached_property
    def _endings(self) -> list[Values]:
        """What the result would be if the loop stopped here."""
        leaves = [leaf for body in self._bodies for leaf in _leaves(body) if leaf.head != self._loop.call.head]
        found = [
            each for each in (*self._loop.state, *leaves) if {*each.variables} <= self._known and self._moves(each)
        ]
        found = [each for each in dict.fromkeys(found) if each.sort is self._result.sort][:4]
        alike = [
            each for each in self._loop.variables if each.sort is self._result.sort and each not in self._loop.place[:1]
        ]
        joins = [
            JOINS[each.sort.kind] for each in alike[:1] if each.sort and each.sort.kind in JOINS and len(alike) == 2
        ]
        return [
            {self._result: each}
            for each in [*found, *self._built((join, *pair) for join in joins for pair in permutations(alike))]
        ]

    @cached_property
    def _cuts(self) -> list[Values]:
        """Ways to make a statement about the whole input one about the part that is done, or the part that is left."""
        loop = self._loop
        cuts: list[Values] = [{}]
        if loop.over == "list":
            cuts.append({loop.extent[0]: loop.place[0]})
        if left := {first: each for each, first in reversed(self._firsts.items()) if first.variables and each != first}:
            cuts.append(left)
        for index in self._indices[loop.over == "list" :][:2]:
            near = [index, *self._built([("(· - 1)", index), ("(· + 1)", index)])]
            cuts += [{bound: each} for bound in self._bounds[:3] for each in near[: 3 if bound.is_variable else 1]]
            for whole in self._collections[:2]:
                listed = whole.sort and whole.sort.kind == "list"
                cuts += [
                    {whole: each}
                    for each in self._built([("fun l i => List.take i l", whole, index)] if listed else [])
                ]
                for inner in self._built([] if listed else [("Array.toList", whole)]):
                    cuts += [{inner: each} for each in self._built([("fun l i => List.take i l", inner, index)])]
        return cuts

    def _formulas(self) -> Iterator[Term]:
        for part in self._post.subterms():
            if (
                part.sort
                and part.sort.is_proposition
                and part.is_free
                and part.size <= LARGEST
                and part.head is not AND
            ):
                yield from (part, _negation(part))
        yield from self._facts

    def _limited(self, formula: Term, limit: str, index: Term) -> Term:
        """With its outermost quantifiers over the indices on one side of `index` alone."""
        if not isinstance(formula.head, Binder):
            return formula.mapped(lambda each: self._limited(each, limit, index))
        bound, (body,) = Term(formula.head.variable), formula.arguments
        written = (
            part.arguments[1]
            for part in body.subterms()
            if part.symbol.name.startswith("GetElem") and self._moves(part.arguments[0])
        )
        place = next(
            (
                each
                for each in written
                if each.variables and bound in each.variables and {*each.variables} <= {*self._known, bound}
            ),
            bound,
        )
        guards = (
            self._built([(limit, place, index)])
            if _is_nat(bound) and _is_nat(place) and formula.head.kind != "fun"
            else []
        )
        return (
            Term(formula.head, ((IMPLIES if formula.head.kind == "all" else AND)(*guards, body),))
            if guards
            else formula
        )

    def _about(self, index: Term) -> Iterator[Term]:
        """Statements about one index: from the specification's quantifiers, from the loop's tests, and that nothing changed."""
        for bound, body in self._quantifiers():
            others, members = [], []
            for limit in body[:-1]:
                if limit.symbol.name == "Membership.mem" and limit.arguments[1] == bound:
                    members += self._built([("getElem!", limit.arguments[0], index)])
                elif not (limit.symbol.name in ORDERS and bound in limit.arguments):
                    others.append(limit)
            for value, ending in product(members or [index] * _is_nat(bound), [{}, *self._endings]):
                for each in conjuncts(body[-1]):
                    whole = IMPLIES(conjunction(others), each) if others else each
                    yield self._reduced(whole.replaced({bound: value}).replaced(ending))
        for condition in self._conditions:
            places = [part.arguments[1] for part in condition.subterms() if part.symbol.name.startswith("GetElem")]
            places = [*filter(self._moves, dict.fromkeys(places))]
            for each in [*places, *(() if any(place.arguments for place in places) else self._indices[:2])]:
                if each not in condition.arguments:
                    yield condition.replaced({each: index})
            for up, down in permutations([each for each in places if each in self._parts], 2):  # They move to meet.
                for mirrored in self._built(
                    [("(· - ·)", self._parts[down], index)] * (self._parts[up].symbol.number == 0)
                ):
                    yield condition.replaced({up: index, down: mirrored})
        for part, first in self._parts.items():
            if part.sort and part.sort.kind in SIZES and first.variables:
                yield from (
                    EQUAL(*pair)
                    for pair in [self._built(("getElem!", each, index) for each in (part, first))]
                    if len(pair) == 2
                )

    def _quantifiers(self) -> Iterator[tuple[Term, list[Term]]]:
        """Each quantifier's variable, with what limits it and then what is said of it."""
        for part in self._post.subterms():
            if isinstance(part.head, Binder) and part.head.kind != "fun":
                body, limits = part.arguments[0], []
                while body.head is (IMPLIES if part.head.kind == "all" else AND) and (
                    part.head.kind == "all" or _is_limit(body.arguments[0])
                ):
                    limits += conjuncts(body.arguments[0])
                    body = body.arguments[1]
                bound = Term(part.head.variable)
                yield bound, [*limits, body]
                if part.head.kind == "all" and limits and not _is_limit(limits[-1]):
                    yield bound, limits

    def _of_elements(self) -> Iterator[Term]:
        """That every element of a list in the state meets one of the loop's tests, or is on one side of a number."""
        for items in [*self._loop.place[:2], *self._parts]:
            if items.sort and items.sort.kind == "list":
                element = variable("element", items.sort.parts[0])
                tests = [
                    each.replaced({old: element})
                    for each in self._conditions
                    for old in self._loop.elements
                    if old in each.variables and old.sort is element.sort
                ]
                numbers = [
                    each
                    for each in self._parts
                    if each.sort is element.sort and each.sort and each.sort.kind in ("nat", "int")
                ]
                tests += self._built(
                    ("(· ≤ ·)", *pair) for each in numbers for pair in ((element, each), (each, element))
                )
                for member in self._built([("(· ∈ ·)", element, items)]):
                    yield from (
                        bind("all", element, IMPLIES(member, each))
                        for test in tests
                        for each in (test, _negation(test))
                    )

    def _taken_apart(self, term: Term, first: Term) -> Iterator[tuple[Term, Term]]:
        if first.symbol.name == "Prod.mk":
            for part, inner in zip(
                self._built([("Prod.fst", term), ("Prod.snd", term)]), first.arguments, strict=False
            ):
                yield from self._taken_apart(part, inner)
        elif not (term.sort and term.sort.constructors == ((),)):
            yield term, first

    def _total(self, term: Term) -> Term:
        """With `a[i]!` for `a[i]`, whose proof would not carry over to another index."""
        term = term.mapped(self._total)
        if term.symbol.name == "GetElem.getElem" and len(term.arguments) == 3:
            return self._vocabulary.applied("getElem!", *term.arguments[:2]) or term
        return term

    def _reduced(self, term: Term) -> Term:
        term = term.mapped(self._reduced)
        if (
            term.symbol.name in ("Prod.fst", "Prod.snd")
            and term.arguments
            and term.arguments[0].symbol.name == "Prod.mk"
        ):
            return term.arguments[0].arguments[term.symbol.name == "Prod.snd"]
        return term

    def _built(self, recipes: Iterable[tuple]) -> list[Term]:
        return [term for recipe in recipes if (term := self._vocabulary.applied(*recipe))]

    def _sized(self, terms: Iterable[Term]) -> list[Term]:
        return self._built((SIZES[each.sort.kind], each) for each in terms if each.sort and each.sort.kind in SIZES)

    def _moves(self, term: Term) -> bool:
        return not self._own.isdisjoint(term.variables)

    def _is_ghost(self, term: Term) -> bool:
        return {*term.variables} <= self._known - self._own

    def _is_fit(self, term: Term) -> bool:
        return self._moves(term) and {*term.variables} <= self._known and term.size <= LARGEST


def _cut(term: Term, values: Values) -> Term:
    """An element is the same in a list and in the part of it that is done, so it keeps its list."""
    if term.symbol.name.startswith("GetElem") and values.get(term.arguments[0], term).symbol.name == "List.take":
        return term
    return values.get(term) or term.mapped(lambda each: _cut(each, values))


def _is_nat(term: Term) -> bool:
    return bool(term.sort and term.sort.kind == "nat")


def _is_data(term: Term) -> bool:
    return bool(term.sort and term.sort.kind not in ("prop", "function", "unknown")) and term.head is not PROOF


def _is_limit(term: Term) -> bool:
    return term.symbol.name in (*ORDERS, "Membership.mem") and any(
        each.is_variable and not each.is_free for each in term.arguments
    )


def _negation(term: Term) -> Term:
    return term.arguments[0] if term.head is NOT else NOT(term)


def _leaves(body: Term) -> Iterator[Term]:
    if body.head is IF:
        for branch in body.arguments[1:]:
            yield from _leaves(branch)
    else:
        yield body

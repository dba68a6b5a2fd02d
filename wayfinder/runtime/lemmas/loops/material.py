"""The terms that a loop's invariant is made of: its indices and bounds, its tests, and its postcondition's parts."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import permutations

from wayfinder.runtime.lemmas.loops.reading import is_loop
from wayfinder.runtime.lemmas.loops.runs import Runs
from wayfinder.runtime.lemmas.terms import EQUAL, IF, NOT, Term, conjuncts

SIZES = {"list": "List.length", "array": "Array.size"}
JOINS = {"nat": "(· + ·)", "int": "(· + ·)", "list": "(· ++ ·)", "array": "(· ++ ·)"}
ORDERS = ("LT.lt", "LE.le")
TAKE = "fun l i => List.take i l"
SMALL = 64  # a number that grows beyond this in the tests is no index

Values = Mapping[Term, Term]


class Material:
    """`post` is what the goal says of the loop's `result`, and `facts` what it knows without that."""

    def __init__(self, runs: Runs, post: Term, result: Term, facts: Iterable[Term]) -> None:
        self.runs, self.loop, self.result = runs, runs.loop, result
        self._vocabulary = runs.tester.vocabulary
        self.post, self.facts = self._total(post), [*map(self._total, facts)]
        self._bodies = [*map(self._total, self.loop.bodies)]
        self._in_bodies = [part for body in self._bodies for part in body.subterms()]
        self._own = {*self.loop.variables}
        self.known = {*post.variables, *self.loop.call.variables, *self._own} - {result}
        # Each part of the state, with its first value.
        self.parts = dict(pair for each, first in self.loop.state.items() for pair in self._taken_apart(each, first))
        self.firsts = self.parts | dict(zip(self.loop.place[-1:], self.loop.extent, strict=False))

    def built(self, *recipes: tuple) -> list[Term]:
        """Each recipe is a function of the library's and its arguments. Those that are ill typed are left out."""
        return [term for recipe in recipes if (term := self._vocabulary.applied(*recipe))]

    def sized(self, terms: Iterable[Term]) -> list[Term]:
        return self.built(*((SIZES[each.kind], each) for each in terms if each.kind in SIZES))

    def moves(self, term: Term) -> bool:
        return not self._own.isdisjoint(term.variables)

    def is_fixed(self, term: Term) -> bool:
        return {*term.variables} <= self.known - self._own

    def is_usable(self, term: Term, *bound: Term) -> bool:
        """That the program gives the right result from here on is true, but of no use."""
        program = self.loop.call.symbols()
        loops = (part for part in term.subterms() if part.symbol in program and is_loop(part.symbol, self._vocabulary))
        return {*term.variables} <= {*self.known, *bound} and not any(map(self.moves, loops))

    @cached_property
    def indices(self) -> list[Term]:
        """One that a body looks up or compares comes first."""
        loop, states = self.loop, self.runs.reached[:60]
        looking = (part for part in self._in_bodies if is_element(part) or part.symbol.name in ORDERS)
        used = {inner for part in looking for inner in part.arguments}
        numbers = (each for each in self.parts if each.kind == "nat")
        small = [each for each in numbers if all((self.runs.value(each, state) or 0) < SMALL for state in states)]
        place = self.sized(loop.place[:1]) if loop.over == "list" else loop.place
        return [*place, *sorted(small, key=lambda each: each not in used)][:4]

    @cached_property
    def collections(self) -> list[Term]:
        parts = [*self.loop.extent[:1], *self.post.subterms(), *self._in_bodies, *self.parts.values()]
        found = dict.fromkeys(part for part in parts if part.kind in SIZES and self.is_fixed(part) and part.variables)
        return sorted(found, key=lambda part: (part not in self.loop.extent, part.size))[:3]

    @cached_property
    def bounds(self) -> list[Term]:
        """The numbers that an index may run to."""
        compared = [inner for part in self.conditions if part.symbol.name in ORDERS for inner in part.arguments]
        found = [
            *compared,
            *self.loop.extent[1:],
            *self.sized(self.collections),
            *self.post.variables,
            *self.loop.call.variables,
        ]
        return [each for each in dict.fromkeys(found) if each.kind == "nat" and self.is_fixed(each) and each.variables]

    @cached_property
    def conditions(self) -> list[Term]:
        branching = ("if", "Bool.and", "Bool.or", "cond", "decide")
        tests = [part.arguments[0] for part in self._in_bodies if part.symbol.name in branching]
        tests = [each if each.kind == "prop" else EQUAL(each, true) for each in tests for true in self.built(("true",))]
        return [
            each
            for each in dict.fromkeys([*tests, *(part for each in tests for part in conjuncts(each))])
            if each.is_free
        ]

    @cached_property
    def endings(self) -> list[Values]:
        """What the result would be if the loop stopped here, or if what is left were just joined to what is done."""
        loop, sort = self.loop, self.result.sort
        leaves = [leaf for body in self._bodies for leaf in _leaves(body) if leaf.head != loop.call.head]
        found = [each for each in dict.fromkeys([*loop.state, *leaves]) if each.sort is sort and self.moves(each)]
        found = [each for each in found if {*each.variables} <= self.known][:4]
        alike = [each for each in loop.variables if each.sort is sort and each not in loop.place[:1]]
        if len(alike) == 2 and self.result.kind in JOINS:
            found += self.built(*((JOINS[self.result.kind], *pair) for pair in permutations(alike)))
        return [{self.result: each} for each in found]

    @cached_property
    def cuts(self) -> list[Values]:
        """Ways to make a statement about the whole input one about the part that is done, or the part that is left."""
        loop = self.loop
        cuts: list[Values] = [{}]
        if loop.over == "list":
            cuts.append({loop.extent[0]: loop.place[0]})
        ranges = [part for part in self.post.subterms() if part.symbol.name == "List.range" and self.is_fixed(part)]
        cuts += [{whole: whole.symbol(index)} for whole in ranges[:1] for index in self.indices[:1]]
        if left := {first: each for each, first in reversed(self.firsts.items()) if first.variables}:
            cuts.append(left)
        lists = [each for whole in self.collections[:2] for each in self.built(("Array.toList", whole)) or [whole]]
        zipped = [part for part in self.post.subterms() if part.symbol.name == "List.zip" and self.is_fixed(part)]
        lists = [*zipped[:1], *lists]
        for index in self.indices[loop.over == "list" :][:2]:
            near = [index, *self.built(("(· - 1)", index), ("(· + 1)", index))]
            cuts += [{bound: each} for bound in self.bounds[:3] for each in near[: 3 if bound.is_variable else 1]]
            cuts += [{whole: part} for whole in lists for part in self.built((TAKE, whole, index))]
        return cuts

    def _taken_apart(self, term: Term, first: Term) -> Iterator[tuple[Term, Term]]:
        if first.symbol.name == "Prod.mk":
            for part, inner in zip(self.built(("Prod.fst", term), ("Prod.snd", term)), first.arguments, strict=False):
                yield from self._taken_apart(part, inner)
        elif not (term.sort and term.sort.constructors == ((),)):
            yield term, first

    def _total(self, term: Term) -> Term:
        """With `a[i]!` for `a[i]`, whose proof would not carry over to another index."""
        term = term.mapped(self._total)
        return (
            [*self.built(("getElem!", *term.arguments[:2])), term][0] if term.symbol.name == "GetElem.getElem" else term
        )


def is_element(term: Term) -> bool:
    return term.symbol.name.startswith("GetElem") and len(term.arguments) > 1


def negation(term: Term) -> Term:
    return term.arguments[0] if term.head is NOT else NOT(term)


def substituted(term: Term, values: Values) -> Term:
    """An element is the same in a list and in the part of it that is done, so it keeps its list."""
    if is_element(term) and values.get(term.arguments[0], term).symbol.name == "List.take":
        return term
    term = values.get(term) or term.mapped(lambda each: substituted(each, values))
    if term.symbol.name in ("Prod.fst", "Prod.snd") and term.arguments[0].symbol.name == "Prod.mk":
        return term.arguments[0].arguments[term.symbol.name == "Prod.snd"]
    return term


def _leaves(body: Term) -> list[Term]:
    return [leaf for branch in body.arguments[1:] for leaf in _leaves(branch)] if body.head is IF else [body]

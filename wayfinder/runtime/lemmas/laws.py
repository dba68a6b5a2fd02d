"""Laws about the functions of a stuck goal: by template, and by looking up the values of its subterms' shapes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, count, islice, product

from wayfinder.runtime.lemmas.conditions import as_proposition, atoms, conditional_equations, logical_laws
from wayfinder.runtime.lemmas.explore import Bank, Values
from wayfinder.runtime.lemmas.rewriting import Loops, Rewriter, Rule, difference, match, rules_of
from wayfinder.runtime.lemmas.terms import EQUAL, NOT, TRUE, Claim, Sequent, Symbol, Term, numbered, variable
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.vocabulary import Vocabulary

MOST_SYMBOLS = 4  # in the shape of a subterm
MOST_VARIABLES = 4
MOST_SHAPES = 60
MEASURES = ("List.count", "List.length", "List.sum")


# What a law about Lean's own types is likely to need, whether or not the goal has it.
BACKGROUND = {
    "nat": ["(· + ·)", "(· * ·)", "fun _ => (0 : Nat)", "fun _ => (1 : Nat)"],
    "int": ["(· + ·)", "(· * ·)", "fun _ => (0 : Int)", "fun _ => (1 : Int)"],
    "list": ["(· ++ ·)", "List.reverse"],
    "array": ["(· ++ ·)"],
}


def background(vocabulary: Vocabulary, symbols: Iterable[Symbol]) -> list[Symbol]:
    found = []
    for sort in dict.fromkeys(symbol.result for symbol in symbols if symbol.own and symbol.result):
        for function in BACKGROUND.get(sort.kind, ()):
            term = vocabulary.applied(function, *[variable("x", sort)] * max(1, function.count("·")))
            found += [term.symbol] if term else []
    return found


class Laws:
    """`symbols` are what the other side of a law may be built from."""

    def __init__(self, tester: Tester, symbols: Sequence[Symbol]) -> None:
        self._tester, self._values = tester, Values(tester)
        self._true = tester.vocabulary.applied("true") or TRUE()
        symbols = [*dict.fromkeys([*symbols, *background(tester.vocabulary, symbols)])]
        self.symbols = [
            each
            for each in symbols
            if each.result and not each.result.is_proposition and all(each.parameters) and each.code
        ]
        self._known = symbols
        self._met: list[Symbol] = []  # in the goal at hand
        self._banks: dict[frozenset[Term | Symbol], Bank] = {}

    def helping(
        self, goal: Sequent, rules: Sequence[Rule], terms: int, pause: Callable[[], None]
    ) -> list[tuple[float, Claim]]:
        """Laws that rewrite the goal, each with a cost: near 0 if it closes the goal, and 2 or more if it may not help.

        `rules` are those that Lean has. `terms` bounds the exploring, and `pause` is called between its steps.
        """
        plain = Rewriter(rules)
        self._met = [part.symbol for term in (goal.target, *goal.facts.values()) for part in term.subterms()]
        facts = [Claim.of(fact, goal.target, *goal.variables) for fact in goal.facts.values()]
        given = [rule for rule in rules_of(facts, goal.variables) if rule.is_usable]
        found: dict[Claim, float] = {}
        settled: list[Term] = []  # shapes whose instances need no law of their own
        for shape in _shapes([goal.target, *goal.facts.values()]):
            if any(match(general, shape) is not None for general in settled):
                continue
            pause()
            if shape.sort and shape.sort.kind in ("prop", "bool"):
                for rank, claim in enumerate(islice(filter(self._tester.holds, self._logical(shape)), 3)):
                    exact = not claim.premises
                    found[claim.canonical] = (0.3 if exact else 0.9) + 0.2 * rank + 0.03 * claim.term.size
                    settled += [shape] * exact
                if shape in settled or shape.sort.is_proposition:
                    continue
            known = len(found)
            for rank, other in enumerate(self._bank(shape, terms).equals(shape)):
                with suppress(Loops):
                    law = Rule(shape, plain.normal(other))
                    if (
                        law.is_usable
                        and plain.normal(shape) != law.right
                        and self._tester.holds(claim := Claim((), EQUAL(*law[:2])))
                    ):
                        cost = _cost(goal.target, [*rules, *given], law) + 0.2 * rank + 0.03 * claim.term.size
                        found[claim.canonical] = min(cost, found.get(claim.canonical, cost))
                        settled += [shape] * (law.right.size < shape.size)
            if len(found) == known and 1 < len(shape.symbols()) <= 3 and plain.leaves(shape):
                others = self._bank(shape, terms).of_sort(shape.sort, min(5, shape.size))[:40]
                for claim in islice(conditional_equations(shape, others, self._atoms(shape), self._tester), 2):
                    found[claim.canonical] = 1.2 + 0.03 * claim.term.size
        return sorted(((cost, claim) for claim, cost in found.items()), key=lambda pair: pair[0])

    def of_members(self, goal: Sequent) -> Iterator[Claim]:
        """What is in a list that the project computes, and how often. Most properties are carried through by that."""
        self._met = [part.symbol for part in goal.subterms()]
        for part in dict.fromkeys(goal.subterms()):
            inner = next((each for each in part.arguments if each.symbol.is_nearby and each.symbol.is_recursive), None)
            if (
                part.symbol.name in ("Membership.mem", *MEASURES)
                and inner
                and all(each.sort for each in inner.arguments)
            ):
                general = inner.symbol(
                    *(variable(f"x{at}", sort) for at, sort in enumerate(inner.symbol.parameters) if sort)
                )
                shape = part.symbol(
                    *(general if each is inner else variable("a", each.sort) for each in part.arguments if each.sort)
                )
                if part.symbol.name in MEASURES:
                    others = (shape.replaced({general: each}) for each in self._gathered(general))
                    yield from islice(filter(self._tester.holds, (Claim((), EQUAL(shape, each)) for each in others)), 1)
                else:
                    yield from (
                        each
                        for each in islice(filter(self._tester.holds, self._logical(shape)), 1)
                        if not each.premises
                    )

    def of_sequences(self, goal: Sequent) -> Iterator[Claim]:
        """That to run a function through two lists joined is to run it through one, and then through the other."""
        for call in dict.fromkeys(goal.subterms()):
            symbol = call.symbol
            joined = [at for at, each in enumerate(call.arguments) if each.symbol.name == "HAppend.hAppend"]
            if not (joined and symbol.is_nearby and symbol.is_recursive and all(symbol.parameters)):
                continue
            variables = [
                variable(f"x{at}", sort)
                for at, sort in enumerate((*symbol.parameters, symbol.parameters[joined[0]]))
                if sort
            ]
            *names, second = (each.name for each in variables)

            def written(changes: dict[int, str]) -> str:
                return f"({symbol.written} {' '.join(changes.get(at, name) for at, name in enumerate(names))})"  # noqa: B023

            first, whole = written({}), written({joined[0]: f"({names[joined[0]]} ++ {second})"})
            for state in (at for at in range(len(names)) if at != joined[0]):
                for then in (
                    f"{first}.bind fun s => {written({joined[0]: second, state: 's'})}",
                    written({joined[0]: second, state: first}),
                ):
                    law = self._tester.vocabulary.applied(
                        f"fun {' '.join(names)} {second} => {whole} = {then}", *variables
                    )
                    if law and self._tester.holds(Claim((), law)):
                        yield Claim((), law)

    def _gathered(self, call: Term) -> list[Term]:
        """The lists that hold all of one or two of the call's arguments."""
        lists = [each for each in call.arguments if each.sort is call.sort]
        pairs = [
            ("(· :: ·)", one, other)
            for one in call.arguments
            for other in lists
            if call.sort and (one.sort,) == call.sort.parts
        ]
        pairs += [("(· ++ ·)", *pair) for pair in combinations(lists, 2)]
        return [*lists, *filter(None, (self._tester.vocabulary.applied(*each) for each in pairs))]

    def rearranging(self, goal: Sequent, rules: Sequence[Rule]) -> list[Claim]:
        """The laws of the goal's operations, if the two sides of its target differ only by them."""
        laws = list(self.of_operations(goal))
        facts = rules_of((Claim.of(fact, goal.target) for fact in goal.facts.values()), goal.variables)
        with suppress(Loops):
            for count_ in range(1, len(laws) + 1):
                if not _cost(
                    goal.target, [*rules, *(rule for rule in facts if rule.is_usable)], *rules_of(laws[:count_])
                ):
                    return laws[:count_]
        return []

    def of_operations(self, goal: Sequent) -> Iterator[Claim]:
        """Associativity and commutativity, for the project's operations in the goal that pass the tests."""
        for symbol, (x, y, z) in _binary((goal.target, *goal.facts.values())):
            if symbol.result is x.sort:
                yield from filter(self._tester.holds, _of_operation(symbol, x, y, z))

    def of_relations(self, goal: Sequent) -> Iterator[Claim]:
        """That a relation is equality, or else the laws of an order that it passes the tests of."""
        for symbol, (x, y, z) in _binary((goal.target, *goal.facts.values())):
            holds: Callable[[Term, Term], Term] = symbol
            if symbol.result and symbol.result.kind == "bool":
                holds = lambda a, b: EQUAL(symbol(a, b), self._true)  # noqa: B023, E731
            elif not (symbol.result and symbol.result.is_proposition):
                continue
            if symbol.is_predicate:  # What every step keeps, a chain of steps keeps too.
                steps = [each for each in self._known if each.is_predicate and each.parameters == symbol.parameters]
                for step in [each for each in steps if each is not symbol] or [symbol]:
                    kept = filter(self._tester.holds, self._kept(step(x, y), x, y))
                    yield from (claim.replaced({step(x, y): symbol(x, y)}) for claim in kept)
            equality = Claim((), EQUAL(holds(x, y), EQUAL(x, y)))
            yield from (
                [equality] if self._tester.holds(equality) else filter(self._tester.holds, _of_relation(holds, x, y, z))
            )

    def _kept(self, step: Term, old: Term, new: Term) -> Iterator[Claim]:
        """What a step relation may keep: a property of states, a number in them, or the sum of two."""
        applied = self._tester.vocabulary.applied
        views = [symbol(old) for symbol in self._known if symbol.parameters == (old.sort,) and symbol.code]
        views += filter(None, (applied(f"fun s => s.{at}", old) for at in (1, 2, 3)))
        numbers = [each for each in dict.fromkeys(views) if each.sort and each.sort.kind in ("nat", "int")]
        for view in filter(
            None, dict.fromkeys([*views, *(applied("(· + ·)", *pair) for pair in combinations(numbers, 2))])
        ):
            after = view.replaced({old: new})
            if view.sort and view.sort.kind in ("prop", "bool"):
                yield Claim((step, as_proposition(view, self._true)), as_proposition(after, self._true))
            elif self._tester.holds(same := Claim((step,), EQUAL(after, view))):
                yield same
            else:
                yield from (
                    Claim((step,), each)
                    for pair in ((after, view), (view, after))
                    if (each := applied("(· ≤ ·)", *pair))
                )

    def _atoms(self, shape: Term) -> list[Term]:
        return atoms(shape.variables, [*filter(_is_relation, dict.fromkeys([*self._met, *self._known]))], self._true)

    def _logical(self, shape: Term) -> Iterator[Claim]:
        if len(shape.symbols()) > 1:
            simpler = [as_proposition(each, self._true) for each in _peeled(shape)]
            yield from logical_laws(as_proposition(shape, self._true), [*self._atoms(shape), *simpler], self._tester)

    def _bank(self, shape: Term, terms: int) -> Bank:
        extra = [
            part.symbol
            for part in shape.subterms()
            if part.symbol.code and part.symbol not in self._known and all(part.symbol.parameters)
        ]
        if (key := frozenset[Term | Symbol]([*shape.variables, *extra])) not in self._banks:
            self._banks[key] = Bank(
                self._values, self._tester.batches[0], shape.variables, [*self.symbols, *dict.fromkeys(extra)]
            )
        self._banks[key].grow(terms)
        return self._banks[key]


def _peeled(term: Term) -> Iterator[Term]:
    """The term with an inner call replaced by one of its arguments, for a property that the call carries through."""
    for part in [*term.subterms()][1:]:
        yield from (term.replaced({part: each}) for each in part.arguments if each.sort is part.sort)


def _is_relation(symbol: Symbol) -> bool:
    of_data = 0 < len(symbol.parameters) < 4 and all(
        sort and sort.kind not in ("bool", "prop") for sort in symbol.parameters
    )
    return bool(of_data and symbol.code and symbol.result and symbol.result.kind in ("prop", "bool"))


def _binary(terms: Iterable[Term]) -> Iterator[tuple[Symbol, list[Term]]]:
    """The project's functions of two arguments of one sort, each with three variables of that sort."""
    for symbol in dict.fromkeys(part.symbol for term in terms for part in term.subterms()):
        if (
            symbol.own
            and (symbol.is_recursive or symbol.is_predicate)
            and len(symbol.parameters) == 2
            and (sort := symbol.parameters[0])
            and sort is symbol.parameters[1]
        ):
            yield symbol, [variable(name, sort) for name in "xyz"]


def _of_operation(op: Symbol, x: Term, y: Term, z: Term) -> list[Claim]:
    pairs = [(op(op(x, y), z), op(x, op(y, z))), (op(x, y), op(y, x)), (op(x, op(y, z)), op(y, op(x, z)))]
    return [Claim((), EQUAL(*pair)) for pair in pairs]


def _of_relation(holds: Callable[[Term, Term], Term], x: Term, y: Term, z: Term) -> list[Claim]:
    return [
        Claim((), holds(x, x)),
        Claim((), NOT(holds(x, x))),
        Claim((NOT(holds(x, y)),), holds(y, x)),
        Claim((holds(x, y),), holds(y, x)),
        Claim((holds(x, y),), NOT(holds(y, x))),
        Claim((holds(x, y), holds(y, z)), holds(x, z)),
        Claim((holds(x, y), holds(y, x)), EQUAL(x, y)),
    ]


def _shapes(terms: Iterable[Term]) -> list[Term]:
    """The calls in these terms, with variables for their deeper parts. The most general come first."""
    calls = [part for term in terms for part in term.subterms() if _is_call(part)]
    shapes: dict[Term, None] = {}
    for call in dict.fromkeys(calls):
        for _, top in islice(_tops(call, MOST_SYMBOLS), 40):
            for shape in (top, _all_distinct(top, count())):
                if len(shape.variables) <= MOST_VARIABLES and any(
                    each.is_recursive and (each.own or each is shape.head) for each in shape.symbols()
                ):
                    shapes[shape.replaced(numbered(shape.variables))] = None
    return sorted(shapes, key=lambda shape: (shape.size, -len(shape.variables)))[:MOST_SHAPES]


def _is_call(term: Term) -> bool:
    """Of a recursive function, or of an observer such as `∈` or `length` on one of the project's."""
    symbol = term.symbol
    observes = (
        symbol.code
        and not term.is_built
        and any(each.symbol.own and each.symbol.is_recursive for each in term.arguments)
    )
    return bool((symbol.is_recursive or observes) and term.sort and all(each.sort for each in term.arguments))


def _tops(term: Term, most: int) -> Iterator[tuple[int, Term]]:
    """The ways to keep the top of a term, each with its count of symbols. Equal subterms become the same variable."""
    options = []
    for argument in term.arguments:
        assert argument.sort
        kept = most > 1 and argument.symbol.code and all(each.sort for each in argument.arguments)
        options.append(
            [(0, variable(str(hash(argument)), argument.sort)), *(_tops(argument, most - 1) if kept else ())]
        )
    for chosen in product(*options):
        if (symbols := 1 + sum(inner for inner, _ in chosen)) <= most:
            yield symbols, Term(term.head, tuple(top for _, top in chosen))


def _all_distinct(term: Term, numbers: Iterator[int]) -> Term:
    if term.is_variable and term.sort:
        return variable(str(next(numbers)), term.sort)
    return term.mapped(lambda argument: _all_distinct(argument, numbers))


def _cost(target: Term, rules: Sequence[Rule], law: Rule, *more: Rule) -> float:
    """By how far apart the target's sides are once the law has been used, against how far they were."""

    def distance(rewriter: Rewriter) -> int:
        normal = rewriter.normal(target)
        return difference(*normal.arguments) if normal.head is EQUAL else normal.size

    before, after = distance(Rewriter(rules)), distance(Rewriter([*rules, law, *more]))
    if not after:
        return 0.0
    simplifies = law.right.size < law.left.size or law.right.symbol.is_constructor
    return (0.5 if after < before else 1.5) + (0.0 if simplifies else 0.5) + 0.5 * min(after / max(before, 1), 2)

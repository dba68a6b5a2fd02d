"""The loops in a goal, each as a machine that tests can run one step at a time.

A loop is a `for`, a `while`, a `foldl`, or a call of a function that only ever calls itself last.
"""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from wayfinder.runtime.lemmas.compiler import Again
from wayfinder.runtime.lemmas.primitives import Undefined
from wayfinder.runtime.lemmas.rewriting import match
from wayfinder.runtime.lemmas.terms import EQUAL, IF, PROOF, Binder, Sequent, Symbol, Term, variable
from wayfinder.runtime.lemmas.testing import Tester, code_of
from wayfinder.runtime.lemmas.values import Sort
from wayfinder.runtime.lemmas.vocabulary import Vocabulary

Fresh = Callable[[str, Sort], Term]  # a variable with an unused name like this one
Row = tuple[Any, ...]  # values for some variables
BUILT_IN = ("ForIn.forIn", "List.foldl")
SHOWN_STEPS = 12  # of each test run, from which a function's state is told


class Exit(NamedTuple):
    result: Any


@dataclass
class Loop:
    call: Term
    kind: Literal["call", "for", "fold", "while"]
    over: Literal["list", "range", ""]  # what its place moves through
    place: tuple[Term, ...]  # the part of a list that it has seen and the rest, or the index in a range
    state: dict[Term, Term]  # its other variables, each with its first value
    bodies: list[Term]  # what it does in a step
    step: Callable[[Row, Row], Row | Exit]  # from values for the goal's variables and for its own
    extent: tuple[Term, ...] = ()  # the list; or the start and the length of the range
    elements: list[Term] = field(default_factory=list)  # what its bodies call the list's next element
    general: Term | None = None  # the call, at its variables

    @property
    def variables(self) -> list[Term]:
        return [*self.place, *self.state]

    def place_at(self, extent: Sequence[Any], chance: random.Random | None = None) -> Row:
        """The first place, or any."""
        if self.over == "list":
            at = chance.randint(0, len(extent[0])) if chance else 0
            return extent[0][:at], extent[0][at:]
        return (extent[0] + (chance.randint(0, extent[1]) if chance else 0),) if self.over else ()


def calls(goal: Sequent, hypotheses: Collection[str], vocabulary: Vocabulary) -> list[Term]:
    """The loops, the outermost first. One that an induction hypothesis speaks of is being dealt with."""
    busy = {part.symbol for name, fact in goal.facts.items() if name in hypotheses for part in fact.subterms()}
    found = []
    for part in dict.fromkeys(goal.subterms()):
        symbol = part.symbol
        built_in = symbol.name in BUILT_IN and len(part.arguments) == 3
        if part.is_free and (built_in or (symbol not in busy and is_loop(symbol, vocabulary))):
            found.append(part)
    return found


def is_loop(symbol: Symbol, vocabulary: Vocabulary) -> bool:
    """Whether it calls itself only as the last thing that it does, and computes an argument or reads an array."""
    if not (symbol.is_nearby and symbol.is_recursive and symbol.written):
        return False
    parts = [part for equation in vocabulary.equations(symbol) for part in equation.conclusion.arguments[1:]]
    again = [each for part in parts for each in part.subterms() if each.head is symbol]
    computes = any(not each.is_variable and each.sort for call in again for each in call.arguments)
    computes |= any(sort and sort.kind == "array" for sort in symbol.parameters)
    return computes and sum(each.head is symbol for part in parts for each in _ends(part)) == len(again)


def _ends(term: Term) -> Iterator[Term]:
    """The parts whose value may be the term's."""
    if isinstance(term.head, Binder) or term.head is IF or term.symbol.name in ("match", "cond", "Bool.and", "Bool.or"):
        for each in term.arguments[not isinstance(term.head, Binder) :]:
            yield from _ends(each)
    else:
        yield term


def is_general(call: Term) -> bool:
    """Whether it is of a function at variables alone, so that an induction has all the generality that it can get."""
    data = [each for each in call.arguments if each.head is not PROOF]
    return call.symbol.is_nearby and len({each for each in data if each.is_variable}) == len(data)


def read(call: Term, ghosts: Sequence[Term], rows: Sequence[Row], tester: Tester, fresh: Fresh) -> Loop | None:
    """`ghosts` are the goal's variables, and `rows` some values for them."""
    if call.symbol.name == "List.foldl":
        body, first, items = call.arguments
        return _iteration(call, "fold", items, first, body, ghosts, tester, fresh)
    if call.symbol.name == "ForIn.forIn":
        items, first, body = call.arguments
        return _iteration(call, "for", items, first, body, ghosts, tester, fresh)
    return _recursion(call, ghosts, rows, tester, fresh)


def compiled(term: Term, variables: Sequence[Term], tester: Tester) -> Callable[..., Any]:
    return tester.vocabulary.program.function([each.name for each in variables], code_of(term))


def _iteration(
    call: Term,
    kind: Literal["for", "fold"],
    items: Term,
    first: Term,
    function: Term,
    ghosts: Sequence[Term],
    tester: Tester,
    fresh: Fresh,
) -> Loop | None:
    if not (items.sort and first.sort):
        return None
    endless = items.sort.key.startswith("Lean.Loop#")
    if not endless and items.sort.kind != "list":
        return None
    state = fresh("s", first.sort)
    counts = items.symbol.name == "List.range" or (
        items.symbol.name == "List.range'" and items.arguments[2].symbol.number == 1
    )
    element = fresh("i" if counts else "x", items.sort if endless else items.sort.parts[0])
    arguments = (state, element) if kind == "fold" else (element, state)
    body = _opened(function, arguments)
    once = compiled(function, ghosts, tester)

    def advance(given: Row, element: Any, value: Any, place: Row) -> Row | Exit:
        if kind == "fold":
            return (*place, once(*given)(value)(element))
        goes_on, after = once(*given)(element)(value)
        return (*place, after) if goes_on else Exit(after)

    if endless:
        return Loop(call, "while", "", (), {state: first}, body, lambda given, own: advance(given, (0,), own[0], ()))
    if counts:
        zero = tester.vocabulary.applied("(0 : Nat)")
        assert zero
        extent = (zero, items.arguments[0]) if len(items.arguments) == 1 else items.arguments[:2]
        start, length = (compiled(each, ghosts, tester) for each in extent)

        def count(given: Row, own: Row) -> Row | Exit:
            index, value = own
            return advance(given, index, value, (index + 1,)) if index < start(*given) + length(*given) else Exit(value)

        return Loop(call, kind, "range", (element,), {state: first}, body, count, extent)

    def walk(given: Row, own: Row) -> Row | Exit:
        seen, rest, value = own
        return advance(given, rest[0], value, ((*seen, rest[0]), rest[1:])) if rest else Exit(value)

    place = fresh("seen", items.sort), fresh("rest", items.sort)
    return Loop(call, kind, "list", place, {state: first}, body, walk, (items,), [element])


def _opened(function: Term, arguments: Sequence[Term]) -> list[Term]:
    """Its body, unless it is not written out."""
    for argument in arguments:
        if not isinstance(function.head, Binder):
            return []
        function = function.arguments[0].replaced({Term(function.head.variable): argument})
    return [function]


def _recursion(call: Term, ghosts: Sequence[Term], rows: Sequence[Row], tester: Tester, fresh: Fresh) -> Loop | None:
    symbol, program = call.symbol, tester.vocabulary.program
    if not (once := program.one_step(symbol.code)):
        return None
    firsts = [compiled(each, ghosts, tester) for each in call.arguments]
    pairs: list[tuple[Row, Row]] = []
    for row in rows:
        arguments: Any = tuple(tester.value(first, row) for first in firsts)
        for _ in range(SHOWN_STEPS):
            if not isinstance(after := tester.value(once, arguments), Again):
                break
            pairs.append((arguments, after))
            arguments = after
    changing = [
        at for at, sort in enumerate(symbol.parameters) if sort and any(old[at] != new[at] for old, new in pairs)
    ]
    if not changing:
        return None
    shrinking = [
        at
        for at in changing
        if _is_list(symbol.parameters[at]) and all(old[at] and old[at][1:] == new[at] for old, new in pairs)
    ][:1]
    changing = [*shrinking, *(at for at in changing if at not in shrinking)]
    own = {at: fresh(symbol.names[at], sort) for at in changing if (sort := symbol.parameters[at])}
    general = Term(symbol, tuple(own.get(at, each) for at, each in enumerate(call.arguments)))
    bodies, elements = [], []
    for body, values, left in _instances(general, tester):
        bodies.append(body)
        elements += [left.arguments[at].arguments[0] for at in shrinking if len(left.arguments[at].arguments) == 2]
        if len(values) == len(left.variables):  # The proofs that it takes are about its other arguments.
            general = Term(
                symbol,
                tuple(
                    new.replaced(values) if old.head is PROOF else old
                    for old, new in zip(general.arguments, left.arguments, strict=True)
                ),
            )

    def step(given: Row, values: Row) -> Row | Exit:
        current = dict(zip(changing, values[len(shrinking) :], strict=True))
        after = once(
            *(
                current[at] if at in current else None if each.head is PROOF else firsts[at](*given)
                for at, each in enumerate(call.arguments)
            )
        )
        if not isinstance(after, Again):
            return Exit(after)
        if shrinking and after[shrinking[0]] != values[1][1:]:
            raise Undefined
        return (*((*values[0], values[1][0]) for _ in shrinking), *(after[at] for at in changing))

    state = {own[at]: call.arguments[at] for at in changing if at not in shrinking}
    if shrinking and (sort := symbol.parameters[shrinking[0]]):
        place, extent = (fresh("seen", sort), own[shrinking[0]]), (call.arguments[shrinking[0]],)
        return Loop(call, "call", "list", place, state, bodies, step, extent, elements, general)
    return Loop(call, "call", "", (), state, bodies, step, general=general)


def _is_list(sort: Sort | None) -> bool:
    return bool(sort and sort.kind == "list")


def _instances(general: Term, tester: Tester) -> Iterator[tuple[Term, dict[Term, Term], Term]]:
    """For each equation: its right side at the call's arguments, the values of its variables, and its left side."""
    for equation in tester.vocabulary.equations(general.symbol):
        if equation.conclusion.head is EQUAL:
            renamed = {
                each: variable(f"pattern.{each.name}", each.sort) for each in equation.term.variables if each.sort
            }
            left, right = equation.conclusion.replaced(renamed).arguments
            pairs = zip(left.arguments, general.arguments, strict=False)
            values = {old: new for pattern, new in pairs for old in (match(pattern, new) or {}) if pattern.is_variable}
            yield right.replaced(values), values, left

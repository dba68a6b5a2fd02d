"""Finds a loop's invariant: it runs the loop, keeps the candidates that hold in every state, and chooses among them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from wayfinder.runtime.lemmas.loops import relations
from wayfinder.runtime.lemmas.loops.choice import Choice
from wayfinder.runtime.lemmas.loops.material import Material
from wayfinder.runtime.lemmas.loops.ranges import true_of_ranges
from wayfinder.runtime.lemmas.loops.reading import Exit, Fresh, Loop, Row, compiled, read
from wayfinder.runtime.lemmas.loops.runs import RUNS, Runs, State
from wayfinder.runtime.lemmas.loops.statements import true_statements
from wayfinder.runtime.lemmas.loops.tables import true_of_tables
from wayfinder.runtime.lemmas.terms import EQUAL, IMPLIES, Binder, Sequent, Term, bind, conjuncts
from wayfinder.runtime.lemmas.testing import UNDEFINED, Tester
from wayfinder.runtime.lemmas.values import NUMBERS

LEAST = 4  # states, without which nothing is known


class Invariant(NamedTuple):
    loop: Loop
    conjuncts: Sequence[Term]
    measure: Term | None  # what falls at each step of a `while`
    suffices: bool  # no test shows it too weak


def invariants(
    goal: Sequent, hypotheses: Collection[str], call: Term, tester: Tester, fresh: Fresh
) -> Iterator[Invariant | None]:
    """The one that tests call enough, and then the same with more that is true. None stands where the work can pause.

    `hypotheses` names the facts that are induction hypotheses.
    """
    assert call.sort
    result = fresh("result", call.sort)
    facts = [part for name, fact in goal.facts.items() if name not in hypotheses for part in conjuncts(fact)]
    post, facts = _postcondition(goal.target, facts, call, result)
    # A fact that no test can compute is left out. Lean has the last word in any case.
    facts = [fact for fact in facts if any(each is not UNDEFINED for each in tester.batches[0].column(fact))]
    given = [*dict.fromkeys(each for term in (call, post, *facts) for each in term.variables if each != result)]
    tests = tester.meeting(tuple(facts)) if facts else tester.batches[1]
    rows = [*dict.fromkeys(zip(*map(tests.column, given), strict=True))] if given else [()]
    rows = tester.vocabulary.sampler.chance.sample(rows, len(rows))
    rows = [*dict.fromkeys([*_edges(rows), *rows])][:RUNS]
    if not (loop := read(call, given, rows[:20], tester, fresh)):
        return
    yield None
    if len((runs := Runs(loop, given, facts, rows, tester)).reached) < LEAST:
        return
    material, meets = Material(runs, post, result, facts), compiled(post, [*given, result], tester)
    if not (measure := relations.measure(material) if loop.kind == "while" else None) and loop.kind == "while":
        return

    def misses(state: State) -> bool:
        if isinstance(after := runs.step(state), Exit):
            return tester.value(meets, (*state.given, after.result)) is False
        return bool(measure and not runs.lowers(measure, state))

    true: list[Term] = []
    for each in chain(
        true_statements(material),
        relations.true_relations(material),
        true_of_ranges(material),
        true_of_tables(material),
    ):
        true += [each] if each else []
        yield None
    choice = Choice(runs, true, misses)
    yield from choice.make()
    # That a `for` has not returned yet matters to what follows it, which no test of the loop shows.
    idle = (EQUAL(part, first) for part, first in material.parts.items() if first.symbol.name == "Option.none")
    choice.chosen += [each for each in idle if loop.kind == "for" and each in true and each not in choice.chosen]
    # Made-up states seldom break a statement about pairs, so one about a number that no other has is added.
    mentioned = {result, *(each for term in (*choice.chosen, *loop.extent) for each in term.variables)}
    unmentioned = {each for each in post.variables if each.kind in NUMBERS} - mentioned
    quantified = (each for each in true if isinstance(each.head, Binder) and each.head.kind == "all")
    about = [each for each in quantified if unmentioned & {*each.variables}] if choice.chosen else []
    choice.chosen += sorted(about, key=lambda each: each.size)[:1]
    yield Invariant(loop, sorted(choice.chosen, key=lambda each: each.size), measure, choice.suffices)
    if further := choice.further():
        yield Invariant(loop, sorted([*choice.chosen, *further], key=lambda each: each.size), measure, choice.suffices)


def _edges(rows: Sequence[Row]) -> list[Row]:
    """Where an invariant most often fails: the rows with the least value, or the shortest, of each variable."""
    places = range(len(rows[0])) if rows else ()
    return [min(rows, key=lambda row: (len(repr(row[at])), repr(row[at]))) for at in places]


def _postcondition(target: Term, facts: Sequence[Term], call: Term, result: Term) -> tuple[Term, list[Term]]:
    """What the goal says of the result, for all values of the numbers that the call lacks; and the other facts."""
    runs = (part for term in (target, *facts) for part in term.subterms() if part.symbol.name == "Id.run")
    values = {call: result} | {part: result for part in runs if part.arguments == (call,)}
    post, facts, inside = target.replaced(values), [fact.replaced(values) for fact in facts], {*call.variables, result}
    outside = [fact for fact in facts if result not in fact.variables]
    for fact in reversed(facts):
        post = post if fact in outside else IMPLIES(fact, post)
    free = [each for each in post.variables if each not in inside and each.kind in NUMBERS]
    for each in reversed(free):
        about = [fact for fact in outside if each in fact.variables]
        if len(about) < 4 and all({*fact.variables} <= {*inside, *free} for fact in about):
            for fact in reversed(about):
                post = IMPLIES(fact, post)
                outside.remove(fact)
            post = bind("all", each, post)
    return post, outside

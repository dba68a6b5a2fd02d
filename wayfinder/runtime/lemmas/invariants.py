"""Chooses a loop's invariant by testing.

A candidate must hold in every state of the test runs. Of those that do, the invariant takes just enough to rule out
each made-up state from which one step would break the invariant or miss the postcondition.
"""

import operator
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from wayfinder.runtime.lemmas.candidates import Candidates
from wayfinder.runtime.lemmas.loops import Exit, Fresh, Loop, Row, compiled, is_loop, read
from wayfinder.runtime.lemmas.terms import IMPLIES, Sequent, Term, bind, conjuncts
from wayfinder.runtime.lemmas.testing import UNDEFINED, Tester, Tests

RUNS, LONGEST, STATES = 70, 14, 220  # test runs, the steps of each, and the states that are kept of them all
VARIED = 400  # tries for longer runs
WIDEST = 16  # indices at which a statement about one is tested
ROUNDS, MADE_UP = 5, 220
LARGEST = 9  # conjuncts of an invariant

_SHAPES: dict[str, Callable[..., bool]] = {
    "{0} = {1}": operator.eq,
    "{0} < {1}": operator.lt,
    "{0} ≤ {1}": operator.le,
    "{0} ≤ {1} + 1": lambda a, b: a <= b + 1,
    "{0} = {1} + 1": lambda a, b: a == b + 1,
    "{0} + {1} = {2}": lambda a, b, c: a + b == c,
    "{0} ++ {1} = {2}": lambda a, b, c: a + b == c,
    "{0} + {1} + 1 = {2}": lambda a, b, c: a + b + 1 == c,
    "{0} + {1} = {2} + 1": lambda a, b, c: a + b == c + 1,
    "{0} * {1} = {2}": lambda a, b, c: a * b == c,
    "{2} ≤ {0} + {1}": lambda a, b, c: c <= a + b,
}


class Invariant(NamedTuple):
    loop: Loop
    conjuncts: tuple[Term, ...]
    measure: Term | None  # what falls at each step of a `while`
    suffices: bool  # no test shows it too weak


class State(NamedTuple):
    given: Row  # the goal's variables
    own: Row  # the loop's


class Finder:
    """For one loop of one goal. `hypotheses` names the facts that are induction hypotheses."""

    def __init__(self, goal: Sequent, hypotheses: Collection[str], call: Term, tester: Tester, fresh: Fresh) -> None:
        assert call.sort
        self._tester, self._chance = tester, tester.vocabulary.sampler.chance
        self._result = fresh("result", call.sort)
        facts = [part for name, fact in goal.facts.items() if name not in hypotheses for part in conjuncts(fact)]
        self._post, facts = _postcondition(goal.target, facts, call, self._result)
        # A fact that no test can compute is left out. Lean has the last word in any case.
        self._facts = [fact for fact in facts if any(each is not UNDEFINED for each in tester.batches[0].column(fact))]
        terms = (call, self._post, *self._facts)
        self._ghosts = [*dict.fromkeys(each for term in terms for each in term.variables if each != self._result)]
        tests = tester.meeting(tuple(self._facts)) if self._facts else tester.batches[1]
        rows = [*dict.fromkeys(zip(*map(tests.column, self._ghosts), strict=True))] if self._ghosts else [()]
        self._rows = self._chance.sample(rows, min(RUNS, len(rows)))
        self.loop = read(call, self._ghosts, self._rows[:20], tester, fresh)
        self._function = cache(lambda term: compiled(term, self._variables, tester))

    def invariants(self) -> Iterator[Invariant | None]:
        """The one that tests call enough, and then the same with more that is true. None stands where the work can pause."""
        if not (loop := self.loop) or not self._rows:
            return
        self._loop, self._variables = loop, [*self._ghosts, *loop.variables]
        self._meets = compiled(self._post, [*self._ghosts, self._result], self._tester)
        reached = [state for run in self._runs() for state in run]
        if len(reached) < 4:
            return
        self._reached = self._chance.sample(reached, min(STATES, len(reached)))
        candidates = Candidates(loop, self._post, self._result, self._facts, self._tester.vocabulary, self._is_small)
        self._measure = next(filter(self._falls, candidates.measures()), None) if loop.kind == "while" else None
        if loop.kind == "while" and not self._measure:
            return
        true = yield from self._true(candidates)
        chosen, suffices, banned = yield from self._chosen(true)
        yield Invariant(loop, _ordered(chosen), self._measure, suffices)
        if fuller := self._independent(chosen, [each for each in true if each not in banned]):
            yield Invariant(loop, _ordered([*chosen, *fuller]), self._measure, suffices)

    def _value(self, term: Term, state: State) -> Any:
        return self._tester.value(self._function(term), (*state.given, *state.own))

    def _step(self, state: State) -> Any:
        after = self._tester.value(self._loop.step, state)
        return State(state.given, after) if type(after) is tuple else after

    def _start(self, given: Row, anywhere: bool = False) -> Row | None:
        """The loop's first place, or any."""
        blank = State(given, (None,) * len(self._loop.variables))
        extent = [self._value(each, blank) for each in self._loop.extent]
        return None if UNDEFINED in extent else self._loop.place_at(extent, self._chance if anywhere else None)

    def _runs(self) -> list[list[State]]:
        """A search mostly ends at once on random values, so the inputs of the longer runs are varied."""
        runs = {row: [*self._run(row)] for row in self._rows}
        for _ in range(VARIED if self._ghosts else 0):
            long = [row for row, run in runs.items() if len(run) > 3]
            if len(long) > RUNS // 3:
                break
            row = max(self._chance.choices([*runs][-RUNS:], k=3), key=lambda row: len(runs[row]))
            if (new := self._varied(row)) not in runs and len(run := [*self._run(new)]) >= len(runs[row]):
                runs[new] = run
        self._rows = list(runs)
        return list(runs.values())

    def _varied(self, given: Row) -> Row:
        """Values near these that still meet the goal's hypotheses."""
        at = self._chance.randrange(len(given))
        changed = (*given[:at], self._changed(self._ghosts[at], given[at]), *given[at + 1 :])
        state = State(changed, (None,) * len(self._loop.variables))
        return changed if all(self._value(fact, state) for fact in self._facts) else given

    def _run(self, given: Row) -> Iterator[State]:
        blank = State(given, (None,) * len(self._loop.variables))
        values = [self._value(first, blank) for first in self._loop.state.values()]
        if (place := self._start(given)) is None or UNDEFINED in (*given, *values):
            return
        state = State(given, (*place, *values))
        for _ in range(LONGEST):
            yield state
            if not isinstance(state := self._step(state), State):
                return

    def _is_small(self, term: Term) -> bool:
        """Whether it can be an index."""
        return all((self._value(term, state) or 0) < 4 * WIDEST for state in self._reached[:60])

    def _is_about_state(self, term: Term) -> bool:
        """That the loop gives the right result from here is true, but of no use."""
        own, vocabulary = {*self._loop.variables}, self._tester.vocabulary
        return not any(
            is_loop(part.symbol, vocabulary) and not own.isdisjoint(part.variables) and self._is_program(part)
            for part in term.subterms()
        )

    def _is_program(self, call: Term) -> bool:
        """A specification may use a loop of its own, on the elements."""
        return call.symbol is self._loop.call.symbol or any(
            call.symbol in each.symbols() for each in self._loop.call.arguments
        )

    def _falls(self, measure: Term) -> bool:
        return all(self._lowers(measure, state, self._step(state)) for state in self._reached)

    def _lowers(self, measure: Term | None, state: State, after: Any) -> bool:
        if not measure or not isinstance(after, State):
            return True
        values = [self._value(measure, each) for each in (after, state)]
        return UNDEFINED in values or values[0] < values[1]

    def _tests(self, states: Sequence[State]) -> Tests:
        rows = [(*state.given, *state.own) for state in states]
        return Tests(
            self._tester, [3] * len(rows), {each: [row[at] for row in rows] for at, each in enumerate(self._variables)}
        )

    def _true(self, candidates: Candidates) -> Generator[None, None, list[Term]]:
        """The candidates that hold in all the states reached, the smallest first."""
        few, tests = self._tests(self._reached[:16]), self._tests(self._reached)
        found = []
        for each in dict.fromkeys(candidates.plain()):
            if self._is_about_state(each) and _passes(few.column(each)) and _passes(tests.column(each)):
                found.append(each)
            yield None
        defined = {
            each: tests.column(each)
            for each in candidates.values
            if self._is_about_state(each)
            and few.column(each).count(UNDEFINED) < 8
            and tests.column(each).count(UNDEFINED) * 2 < len(tests)
        }
        yield None
        for shape, terms, build in candidates.relations():
            if all(each in defined for each in terms) and all(
                UNDEFINED in row or _SHAPES[shape](*row) for row in zip(*map(defined.__getitem__, terms), strict=True)
            ):
                # Zero and one only restate a shorter relation.
                if (len(terms) == 2 or not any(each.symbol.number in (0, 1) for each in terms[:2])) and (
                    term := build()
                ):
                    found.append(term)
        for ranged in self._true_of_ranges(candidates, tests):
            found += [ranged] if ranged else []
            yield None
        return sorted(dict.fromkeys(found), key=lambda each: each.size)

    def _true_of_ranges(self, candidates: Candidates, tests: Tests) -> Iterator[Term | None]:
        """A statement is a bit for each index, and so is a range."""
        if not (ranged := candidates.ranged()):
            return
        index, bodies, starts, ends = ranged
        below = {
            each: [(1 << min(value or 0, WIDEST)) - 1 for value in tests.column(each)] if each else [0] * len(tests)
            for each in dict.fromkeys([*starts, *ends])
        }
        ranges = {
            (start, end): tuple(b & ~a for a, b in zip(below[start], below[end], strict=True))
            for start in starts
            for end in ends
        }
        ranges = {pair: masks for pair, masks in ranges.items() if sum(map(bool, masks)) * 8 > len(masks)}
        for body in filter(self._is_about_state, bodies):
            yield None
            function = compiled(body, [index, *self._variables], self._tester)
            moves = not {*self._loop.variables}.isdisjoint(body.variables)
            every = {
                pair: masks
                for pair, masks in ranges.items()
                if moves or any(each and not {*self._loop.variables}.isdisjoint(each.variables) for each in pair)
            }
            some = dict(every)
            for at, state in enumerate(self._reached):
                wanted = 0
                for masks in (*every.values(), *some.values()):
                    wanted |= masks[at]
                row = (*state.given, *state.own)
                holds = sum(1 << bit for bit in range(wanted.bit_length()) if self._tester.value(function, (bit, *row)))
                every = {pair: masks for pair, masks in every.items() if not masks[at] & ~holds}
                some = {pair: masks for pair, masks in some.items() if masks[at] & holds or masks[at] >> WIDEST - 1}
                if not every and not some:
                    break
            for kind, kept in (("all", every), ("any", some)):
                for start, end in _strongest(kept, widest=kind == "all"):
                    yield candidates.quantified(kind, index, body, start, end)

    def _made_up(self, near: State) -> State:
        """A state like this one, which the loop may never reach."""
        pick, given, own = self._chance.random, near.given, list(near.own)
        places = len(self._loop.place)
        if pick() < 0.25:
            given = self._chance.choice(self._rows)
        elif pick() < 0.25 and self._ghosts:
            given = self._varied(given)
        if places and (given != near.given or pick() < 0.3) and (place := self._start(given, anywhere=True)):
            own[:places] = place
        elif places:
            given = near.given
        for _ in range(1 + (pick() < 0.3) - (given != near.given and pick() < 0.7) if self._loop.state else 0):
            at = self._chance.randrange(places, len(own))
            own[at] = (
                self._chance.choice(self._reached).own[at]
                if pick() < 0.2
                else self._changed(self._loop.variables[at], own[at])
            )
        return State(given, tuple(own))

    def _changed(self, variable: Term, value: Any) -> Any:
        changed = self._tester.value(self._tester.vocabulary.sampler.nudge, (variable.sort, value))
        return value if changed is UNDEFINED else changed

    def _chosen(self, true: Sequence[Term]) -> Generator[None, None, tuple[list[Term], bool, set[Term]]]:
        holds = cache(lambda term, state: self._value(term, state) is not False)
        step = cache(self._step)
        self._holds, self._pool = holds, list(self._reached)

        @cache
        def misses(state: State) -> bool:
            if isinstance(after := step(state), Exit):
                return self._tester.value(self._meets, (*state.given, after.result)) is False
            return not self._lowers(self._measure, state, after)

        def broken(chosen: Sequence[Term], state: State) -> list[Term]:
            after = step(state)
            return [each for each in chosen if isinstance(after, State) and not holds(each, after)]

        def faults(chosen: Sequence[Term]) -> list[State]:
            inside = (
                state for state in self._pool if state not in excused and all(holds(each, state) for each in chosen)
            )
            return [state for state in inside if misses(state) or broken(chosen, state)]

        chosen: list[Term] = []
        banned: set[Term] = set()
        excused: set[State] = set()
        for _ in range(ROUNDS):
            inside = [state for state in self._pool if all(holds(each, state) for each in chosen)]
            self._pool = [
                *dict.fromkeys([*self._pool, *(self._made_up(self._chance.choice(inside)) for _ in range(MADE_UP))])
            ]
            before = list(chosen)
            while (bad := faults(chosen)) and len(banned) < 12 and len(chosen) < 2 * LARGEST:
                yield None
                sample = self._chance.sample(bad, min(24, len(bad)))
                counts = {
                    each: sum(not holds(each, state) for state in sample)
                    for each in true
                    if each not in banned and each not in chosen
                }
                best = max(counts, key=lambda each: counts[each] / _weight(each), default=None)
                if best is not None and counts[best]:
                    chosen.append(best)
                    continue
                excused.update(state for state in sample if misses(state))
                if weak := [each for state in sample if state not in excused for each in broken(chosen, state)]:
                    banned.add(worst := max(weak, key=weak.count))
                    chosen.remove(worst)
                if len(excused) > 48:
                    break
            for each in sorted(chosen, key=lambda each: -each.size):
                yield None
                if not faults(fewer := [other for other in chosen if other != each]):
                    chosen = fewer
            if chosen == before and len(self._pool) > len(self._reached) + MADE_UP:
                break
        return chosen, not excused and not faults(chosen), banned

    def _independent(self, chosen: Sequence[Term], true: Sequence[Term]) -> list[Term]:
        """Further candidates: simple bounds, and those that do not seem to follow from the others."""
        found: list[Term] = []
        inside = [state for state in self._pool if all(self._holds(each, state) for each in chosen)][-150:]
        for each in true:
            kept = [state for state in inside if self._holds(each, state)]
            if len(kept) < len(inside) and len(chosen) + len(found) < LARGEST:
                found, inside = [*found, each], kept
        return found


@lru_cache(1024)
def _weight(term: Term) -> float:
    """How hard it is to use: `grind` is slow with `take`, and finds few instances where an index is a sum."""
    awkward = sum(
        part.symbol.name == "List.take"
        or (part.symbol.name.startswith("GetElem") and part.arguments[1].symbol.name == "HAdd.hAdd")
        for part in term.subterms()
    )
    return 8 + term.size + 12 * awkward


def _passes(column: Sequence[Any], least: float = 0.5) -> bool:
    """A test that runs out of fuel counts for nothing."""
    return False not in column and column.count(True) >= least * len(column)


def _postcondition(target: Term, facts: Sequence[Term], call: Term, result: Term) -> tuple[Term, list[Term]]:
    """What the goal says of the call's result, for all values of the variables that the call lacks; and the other facts."""
    runs = (part for term in (target, *facts) for part in term.subterms() if part.symbol.name == "Id.run")
    values = {call: result} | {part: result for part in runs if part.arguments == (call,)}
    post, outside = target.replaced(values), []
    inside = {*call.variables, result}
    for fact in reversed([fact.replaced(values) for fact in facts]):
        if result in fact.variables:
            post = IMPLIES(fact, post)
        else:
            outside.insert(0, fact)
    for each in [each for each in post.variables if each not in inside]:
        about = [fact for fact in outside if each in fact.variables]
        if (
            each.sort
            and each.sort.kind in ("nat", "int", "char", "variable")
            and len(about) < 4
            and all({*fact.variables} <= {*inside, each} for fact in about)
        ):
            for fact in reversed(about):
                post = IMPLIES(fact, post)
                outside.remove(fact)
            post = bind("all", each, post)
    return post, outside


def _strongest(ranges: dict[tuple[Term | None, Term], tuple[int, ...]], widest: bool) -> list[tuple[Term | None, Term]]:
    """Those that no other range takes in; or, unless `widest`, that take in no other."""
    distinct = {masks: pair for pair, masks in reversed(ranges.items())}

    def within(inner: tuple[int, ...], outer: tuple[int, ...]) -> bool:
        return inner is not outer and not any(a & ~b for a, b in zip(inner, outer, strict=True))

    kept = [
        pair
        for masks, pair in distinct.items()
        if not any(within(*(masks, other)[:: 1 if widest else -1]) for other in distinct)
    ]
    return kept[::-1][:4]


def _ordered(terms: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(sorted(terms, key=lambda each: each.size))

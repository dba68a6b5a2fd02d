"""Test runs of a loop: the states that it reaches, and made-up ones near those."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from wayfinder.runtime.lemmas.loops.reading import Loop, Row, compiled
from wayfinder.runtime.lemmas.terms import Term
from wayfinder.runtime.lemmas.testing import UNDEFINED, Tester, Tests

RUNS, LONGEST, STATES = 70, 14, 220  # test runs, the steps of each, and the states that are kept of them all
VARIED = 400  # tries for longer runs
FEW = 16  # states, which are enough to refute most claims


class State(NamedTuple):
    given: Row  # the goal's variables
    own: Row  # the loop's


class Runs:
    """`rows` are values for the goal's variables, `given`, that meet its `facts`. The edge cases come first."""

    def __init__(
        self, loop: Loop, given: Sequence[Term], facts: Sequence[Term], rows: Sequence[Row], tester: Tester
    ) -> None:
        self.loop, self.tester, self.chance = loop, tester, tester.vocabulary.sampler.chance
        self.variables = [*given, *loop.variables]
        self._given, self._facts = given, facts
        self._function = cache(lambda term: compiled(term, self.variables, tester))
        runs = self._with_longer({row: [*self._run(row)] for row in rows})
        self._rows, reached = list(runs), [state for run in runs.values() for state in run]
        starts = [state for run in [*runs.values()][: len(given)] for state in run[:1]]
        self.reached = [*dict.fromkeys([*self.chance.sample(reached, min(STATES, len(reached))), *starts])]
        self._few, self._all = self._tests(self.reached[:FEW]), self._tests(self.reached)

    def value(self, term: Term, state: State) -> Any:
        return self.tester.value(self._function(term), (*state.given, *state.own))

    def column(self, term: Term) -> list[Any] | None:
        """Its value in each state reached; None if it mostly has none."""
        is_defined = (tests.column(term).count(UNDEFINED) * 2 < len(tests) for tests in (self._few, self._all))
        return self._all.column(term) if all(is_defined) else None

    def holds(self, term: Term) -> bool:
        """In every state reached. A test that runs out of fuel counts for nothing."""
        return False not in self._few.column(term) and False not in (self.column(term) or [False])

    def step(self, state: State) -> Any:
        """The next state, or an `Exit`."""
        after = self.tester.value(self.loop.step, state)
        return State(state.given, after) if type(after) is tuple else after

    def lowers(self, measure: Term, state: State) -> bool:
        after = self.step(state)
        values = [self.value(measure, each) for each in (after, state)] if isinstance(after, State) else [UNDEFINED]
        return UNDEFINED in values or values[0] < values[1]

    def made_up(self, near: State) -> State:
        """A state like this one, which the loop may never reach."""
        pick, given, own, places = self.chance.random, near.given, list(near.own), len(self.loop.place)
        if pick() < 0.25:
            given = self.chance.choice(self._rows)
        elif pick() < 0.25 and given:
            given = self._varied(given)
        if places and (given != near.given or pick() < 0.3) and (place := self._place(given, anywhere=True)):
            own[:places] = place
        elif places:
            given = near.given
        for _ in range(1 + (pick() < 0.3) - (given != near.given and pick() < 0.7) if self.loop.state else 0):
            at = self.chance.randrange(places, len(own))
            other = self.chance.choice(self.reached).own[at]
            own[at] = other if pick() < 0.2 else self._nudged(self.loop.variables[at], own[at])
        return State(given, tuple(own))

    def _tests(self, states: Sequence[State]) -> Tests:
        rows = [(*state.given, *state.own) for state in states]
        columns = {each: [row[at] for row in rows] for at, each in enumerate(self.variables)}
        return Tests(self.tester, [3] * len(rows), columns)

    def _at_start(self, term: Term, given: Row) -> Any:
        return self.value(term, State(given, (None,) * len(self.loop.variables)))

    def _place(self, given: Row, anywhere: bool = False) -> Row | None:
        extent = [self._at_start(each, given) for each in self.loop.extent]
        return None if UNDEFINED in extent else self.loop.place_at(extent, self.chance if anywhere else None)

    def _run(self, given: Row) -> Iterator[State]:
        values = [self._at_start(first, given) for first in self.loop.state.values()]
        if (place := self._place(given)) is None or UNDEFINED in (*given, *values):
            return
        state = State(given, (*place, *values))
        for _ in range(LONGEST):
            yield state
            if not isinstance(state := self.step(state), State):
                return

    def _with_longer(self, runs: dict[Row, list[State]]) -> dict[Row, list[State]]:
        """A search mostly ends at once on random values, so the inputs of the longer runs are varied."""
        for _ in range(VARIED if self._given and runs else 0):
            if sum(len(run) > 3 for run in runs.values()) > RUNS // 3:
                break
            row = max(self.chance.choices([*runs][-RUNS:], k=3), key=lambda row: len(runs[row]))
            if (new := self._varied(row)) not in runs and len(run := [*self._run(new)]) >= len(runs[row]):
                runs[new] = run
        return runs

    def _varied(self, given: Row) -> Row:
        at = self.chance.randrange(len(given))
        changed = (*given[:at], self._nudged(self._given[at], given[at]), *given[at + 1 :])
        return changed if all(self._at_start(fact, changed) for fact in self._facts) else given

    def _nudged(self, variable: Term, value: Any) -> Any:
        changed = self.tester.value(self.tester.vocabulary.sampler.nudge, (variable.sort, value))
        return value if changed is UNDEFINED else changed

"""Runs the author's tactics from a block's goal, one at a time, up to the first that fails."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Backend, Goal, Outcome, State
from wayfinder.runtime.repair.script import Script
from wayfinder.runtime.search.clock import Clock

# These look past the first goal. Any other tactic can be run on that goal alone.
_SEES_ALL_GOALS = re.compile(
    r"\s*(?:case'?|rotate_left|rotate_right|swap|pick_goal|on_goal|repeat'?|iterate|any_goals|all_goals|try|first"
    r"|exacts|done|map_tacs|classical|show)(?![\w'])"
)
_FOR_EACH = re.compile(r"\s*all_goals\s")
_CASE = re.compile(r"\s*case +([\w.']+)[^|\n]*?=>")
LEFT_OVER = "unsolved goals"


class Cursor(NamedTuple):
    """The goals between two steps."""

    states: tuple[State, ...] | None  # None if they are not known, as after a step that cites its own theorem
    anchor: State | None  # the last state that was the only one
    since: tuple[str, ...] = ()  # the steps after it
    seconds: float = 0.0  # that the last step took

    @classmethod
    def at(cls, states: tuple[State, ...]) -> "Cursor":
        return cls(states, states[0] if len(states) == 1 else None)


@dataclass(frozen=True)
class Stop:
    """How far a script got."""

    script: Script
    cursors: tuple[Cursor, ...]  # before each step that was reached
    error: str | None = None  # None if the script closed its goals
    at: int | None = None  # the character of the failing step that Lean points at
    seconds: float = 0.0  # that the failing step took
    timed_out: bool = False

    @property
    def index(self) -> int:
        """Of the step that failed; past the last one if goals are left over."""
        return len(self.cursors) - 1

    @property
    def left_over(self) -> bool:
        return self.index == len(self.script.steps)

    @property
    def state(self) -> State | None:
        """The goal that the failing step met."""
        return next(iter(self.cursors[-1].states or ()), None)

    @property
    def goals(self) -> list[Goal]:
        """All that are open there."""
        return [goal for state in self.cursors[-1].states or () for goal in state.goals]

    @property
    def remaining(self) -> int:
        """The characters of the script from the error on. A change before the error leaves this number as it is."""
        if self.left_over:
            return 0
        return self.script.block.end - self.script.steps[self.index][0] - (self.at or 0)


class Replay:
    """To run the author's own steps for the first time is to load them, and the clock is not charged for it."""

    def __init__(self, backend: Backend, clock: Clock, proof: str, lenient: bool) -> None:
        """With `lenient`, a step may cite its own theorem or hold a `sorry`, as the author's `proof` does."""
        self._backend, self._clock, self._proof, self._lenient = backend, clock, proof, lenient
        self._limit = clock.limit
        self._seen: set[str] = set()
        self.timed_out = False  # whether any step has

    def load(self, script: Script, cursors: tuple[Cursor, ...]) -> Stop:
        """Runs steps that are the author's, or that have been seen to work."""
        with self._clock.stopped():
            return self._run(script, cursors, lambda step, index: (self._limit, False))

    def run(self, script: Script, cursors: tuple[Cursor, ...], first: float, later: float, until: float) -> Stop:
        """The changed step gets `first` seconds and each after it `later`, while more than `until` are left."""

        def allowance(step: str, index: int) -> tuple[float, bool]:
            if index >= len(cursors) and step not in self._seen and step.strip() in self._proof:
                return max(later, self._limit / 2), True
            return min(later if index >= len(cursors) else first, self._clock.left - until), False

        return self._run(script, cursors, allowance)

    def _run(
        self, script: Script, cursors: tuple[Cursor, ...], allowance: Callable[[str, int], tuple[float, bool]]
    ) -> Stop:
        """Goes on from the last of `cursors`. Steps that are left when no goal is are dropped.

        `allowance` gives the seconds for a step, and whether they are given back if it works.
        """
        for index in range(len(cursors) - 1, len(script.steps)):
            if cursors[-1].states == ():
                return Stop(script.replaced(index, len(script.steps), ""), cursors)
            step = script.runnable(index)
            seconds, free = (0.0, False) if self._clock.cancelled.is_set() else allowance(step, index)
            cursor, outcome = self._advance(cursors[-1], step, seconds, index == len(script.steps) - 1)
            if cursor or outcome.timed_out:
                self._seen.add(step)
            if not cursor:
                at = outcome.error_at
                at = None if at is None else max(0, at - len(step) + len(step.lstrip(" ")))
                return Stop(script, cursors, outcome.error, at, outcome.seconds, outcome.timed_out)
            self._clock.limit += outcome.seconds * free
            cursors = (*cursors, cursor._replace(seconds=outcome.seconds))
        return Stop(script, cursors, None if cursors[-1].states == () else LEFT_OVER)

    def _advance(self, cursor: Cursor, step: str, seconds: float, last: bool) -> tuple[Cursor | None, Outcome]:
        if seconds <= 0:
            return None, Outcome(0.0, error="it ran out of time", timed_out=True)
        states, since = cursor.states, (*cursor.since, step)
        if states and len(states) > 1 and _FOR_EACH.match(step) and not (self._lenient and cursor.anchor):
            return self._for_each(cursor, step, seconds)
        if states and (case := _CASE.match(step)) and all(len(state.goals) == 1 for state in states):
            start, text = _named(states, case[1]), step
            others = tuple(state for state in states if state is not start)
        elif states and (len(states) == 1 or not cursor.anchor or not _SEES_ALL_GOALS.match(step)):
            start, text, others = states[0], step, states[1:]
        else:
            assert cursor.anchor
            start, text, others = cursor.anchor, "\n".join(f"(\n{each})" for each in since), ()
        outcome = self._backend.run(start, text, seconds)
        self.timed_out |= outcome.timed_out
        if text != step and outcome.error_at is not None:
            at = outcome.error_at - (len(text) - len(step) - 1)
            outcome = replace(outcome, error_at=at if at >= 0 else None)
        if outcome.improper and self._lenient:
            closed = last and not others and self._backend.run(start, text, seconds, finishing=True).improper
            if closed or cursor.anchor:
                return Cursor(() if closed else None, cursor.anchor, since), outcome
        if outcome.error:
            return None, outcome
        states = (*outcome.states, *others)
        return Cursor.at(states) if len(states) == 1 else Cursor(states, cursor.anchor, since), outcome

    def _for_each(self, cursor: Cursor, step: str, seconds: float) -> tuple[Cursor | None, Outcome]:
        left: list[State] = []
        spent = 0.0
        for state in cursor.states or ():
            outcome = self._backend.run(state, step, max(seconds - spent, 0.01))
            outcome = replace(outcome, seconds=(spent := spent + outcome.seconds))
            if outcome.error:
                self.timed_out |= outcome.timed_out
                return None, outcome
            left += outcome.states
        return Cursor.at((*left,)) if len(left) == 1 else Cursor(
            (*left,), cursor.anchor, (*cursor.since, step)
        ), outcome


def _named(states: tuple[State, ...], tag: str) -> State:
    """The state that `case` picks: the first whose name ends in the tag, or else starts with it, or else any."""
    names = [(f".{state.goals[0].case}.", state) for state in states]
    found = [state for name, state in names if name.endswith(f".{tag}.")]
    found += [state for name, state in names if name.startswith(f".{tag}.")]
    return (*found, *states)[0]

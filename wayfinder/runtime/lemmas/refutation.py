"""Looks for values that make a goal false. The tests find them, and Lean's kernel confirms them."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from wayfinder.runtime.lean.backend import State
from wayfinder.runtime.lemmas.compiler import FAULTS
from wayfinder.runtime.lemmas.draws import draws
from wayfinder.runtime.lemmas.values import encode
from wayfinder.runtime.lemmas.vocabulary import Vocabulary

CONFIRMATIONS = 3  # that may fail: a quantifier's range is a guess, so a test can be wrong
CONFIRMING = 1.0  # seconds for one
HOPELESS = 40  # draws, if none of them has an outcome


class Counterexample(NamedTuple):
    values: list[str]  # each as `name := value`
    rests_on: list[str]  # the axioms and holes that its refutation needs


class Refuter:
    """Each call of `run` goes on where the last one stopped, with larger values."""

    def __init__(self, vocabulary: Vocabulary, state: State, proofs: Callable[[], Sequence[str]] = tuple) -> None:
        """`proofs` are of the hypotheses that hold whatever the values are, which no evaluation can show."""
        self._vocabulary, self._state, self._proofs = vocabulary, state, cache(proofs)
        self._outcomes = self._tests()
        self._confirmations = 0
        self.failed = False  # whether a test has, even if Lean did not confirm it
        self.passed = 0  # tests in which the premises and the conclusion held

    def run(self, tests: int, seconds: float) -> Counterexample | None:
        self._vocabulary.deadline = deadline = time.monotonic() + seconds
        try:
            for _, values in zip(range(tests), self._outcomes, strict=False):
                if values is not None and self._confirmations < CONFIRMATIONS and (found := self._confirm(values)):
                    return found
                if time.monotonic() > deadline or (self.failed and self._confirmations >= CONFIRMATIONS):
                    break
            return None
        finally:
            self._vocabulary.deadline = float("inf")

    def is_doubtful(self, tests: int, seconds: float) -> bool:
        """Whether a test fails. Lean is not asked to confirm it."""
        self._confirmations = CONFIRMATIONS
        self.run(tests, seconds)
        return self.failed

    def _tests(self) -> Iterator[list[Any] | None]:
        """For each test, the values if they seem to refute the goal."""
        vocabulary = self._vocabulary
        if not (goal := vocabulary.ask("testable", self._state)):
            return
        variables = {name: vocabulary.sorts[key] for name, key in goal["variables"]}
        holds = vocabulary.program.function(list(variables), goal["conclusion"], note_numbers=True)
        sizes = (min(1 + step // 12, 2 + step % (6 + step // 400)) for step in range(10**9 if variables else 1))
        met, refuted = 0, []
        for step, row in enumerate(draws(vocabulary.program, vocabulary.sampler, variables, goal["premises"], sizes)):
            try:
                met += row is not None
                vocabulary.program.refuel()
                failed = row is not None and not holds(*row) and row not in refuted
                self.passed += row is not None and not failed
            except FAULTS:
                failed = False
                if met > HOPELESS and not self.passed:
                    return
            if step > 20 * HOPELESS and not met:
                return
            refuted += [row] * failed
            self.failed |= failed
            yield [*map(encode, variables.values(), row)] if failed and row is not None else None

    def _confirm(self, values: list[Any]) -> Counterexample | None:
        self._confirmations += 1
        goal = self._state.goals[0]
        definitions = ", ".join(dict.fromkeys(goal.own + goal.hidden))
        rules = ", ".join(filter(None, [definitions, *goal.predicates]))
        tactics = [
            f"simp +decide [{definitions}]",
            "(repeat' constructor) <;> decide",
            f"grind [{rules}]" if rules else "grind",
        ]
        confirm = partial(self._vocabulary.ask, "confirm", self._state, CONFIRMING, values=values)
        found = confirm(tactics=tactics) or (confirm(tactics=[*tactics, *self._proofs()]) if self._proofs() else None)
        return found and Counterexample(**found)

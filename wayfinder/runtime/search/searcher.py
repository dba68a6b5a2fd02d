"""From a hole to the text that replaces it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from threading import Event
from typing import TYPE_CHECKING

from wayfinder.runtime.lean.backend import Backend, Hole, Outcome, State
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.moves.closers import PRODUCTS, SAMPLES
from wayfinder.runtime.moves.maths.share import MOST, maths_share
from wayfinder.runtime.moves.neighbours import Neighbours
from wayfinder.runtime.moves.situation import Surroundings
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.search.advice import Adviser
from wayfinder.runtime.search.claims import Pool
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.counterexample import refuted
from wayfinder.runtime.search.discovery import Discovery, Help
from wayfinder.runtime.search.finding import Finding, Refusals
from wayfinder.runtime.search.layout import lay_out
from wayfinder.runtime.search.loop import Policy, Search
from wayfinder.runtime.search.order import FixedOrder
from wayfinder.runtime.search.writing import Writing
from wayfinder.runtime.syntax.hints import hints_beside
from wayfinder.runtime.syntax.spans import Position, hang
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premises

FEW_LEMMAS = 6
FIRST_TURN = 0.1  # seconds
SECOND_LOOK = 0.2  # the share of the time that goes to an unconditional proof, once there is a conditional one


class Searcher:
    """Searches the holes of one loaded file. `searches` are those for the last hole, one for each of its goals."""

    def __init__(
        self,
        file: LeanFile,
        text: str,
        backend: Backend,
        settings: Settings,
        premises: "Callable[[], Premises]",
        cancelled: Event,
    ) -> None:
        self._file, self._backend, self._settings, self._premises = file, backend, settings, premises
        self._cancelled = cancelled
        self._lines = text.split("\n")
        self._neighbours = cache(lambda: Neighbours(text))
        self._tester = cache(lambda: Tester(Vocabulary(backend)))
        self._pool: Pool = {}
        self.discoveries: list[Discovery] = []
        self._closed: set[Position] = set()
        self._hints: tuple[str, ...] = ()  # of the hole at hand
        self.quiet = True  # False has Lean print its errors, which is slow
        self.searches: list[Search] = []
        self.calculations: list[Search] = []

    def prove(
        self,
        hole: Hole,
        seconds: float,
        refusals: Refusals = Refusals(),
        closed: Collection[Position] | None = (),
        advise: bool = False,
        lanes: int = 1,
    ) -> Finding:
        """`closed` are the holes that others have closed. With None, every other hole counts as open."""
        self._closed = set() if closed is None else self._closed
        self._closed.update(closed or ())
        clock = Clock(self._backend, seconds, self._cancelled, lanes)
        self.searches, self.discoveries, self.calculations = [], [], []
        if not (states := self._backend.states(hole)):
            return Finding(None, clock.spent, "Lean does not reach it", exhausted=True)
        self._hints, unknown = self._read_hints(states[0])
        writing = Writing(self._backend, clock)
        proofs: list[str] = []
        for state in states:
            # A proof of several goals is one text, so a refused text says nothing of any one part.
            refused = refusals if len(states) == 1 else refusals._replace(proofs=())
            shared = next((proof for proof in proofs if writing.closes(state, proof, clock.left)), None)
            if not (proof := shared or self._prove_goal(state, clock, refused)):
                failure = replace(self._failure(self.searches[-1], clock), remark=unknown)
                if not advise or self.searches[-1].root.counterexample or failure.cancelled:
                    return failure
                adviser = Adviser(self._backend, self._tester().vocabulary, clock, self._lines)
                searches = [self.searches[-1], *self.calculations]
                return replace(failure, advice=adviser.advise(searches, self.discoveries[-1], len(states) == 1))
            proofs.append(proof)
        if (
            text := lay_out(writing.for_all(states, proofs, self._is_unconditional), hole, self._lines)
        ) in refusals.proofs:
            return Finding(None, clock.spent, "the only proof found does not pass the final check", exhausted=True)
        return Finding(text, clock.spent, remark=unknown or self._remark(states[0], proofs[0], writing))

    def explore(self, state: State, seconds: float) -> Search:
        """The search alone, with no proof written out."""
        search = self._search(state, Clock(self._backend, seconds, self._cancelled))
        search.run()
        return search

    @cached_property
    def policy(self) -> Policy:
        """Loads all that a search needs past its first glance."""
        self._premises().prepare()
        self._neighbours()
        if "model" in self._settings.without:
            return FixedOrder()
        from wayfinder.runtime.search.learned import LearnedOrder

        return LearnedOrder(self._settings.model)

    def _surroundings(self, state: State) -> Surroundings:
        return Surroundings(
            self._file,
            self._backend,
            self._settings,
            state,
            SAMPLES,
            self._premises,
            self._neighbours,
            self._tester,
            self._hints,
        )

    def _search(self, state: State, clock: Clock) -> Search:
        search = Search(state, self._surroundings(state), lambda: self.policy, clock)
        search.quiet = self.quiet
        return search

    def _calculation(self, state: State, clock: Clock, usable: Callable[[Outcome], bool]) -> Search:
        with clock.stopped():  # Its solver is loaded only for a goal that needs it.
            from wayfinder.runtime.search.calculation import Calculation

        search = Calculation(self._surroundings(state), clock).search(state)
        search.quiet, search.usable = self.quiet, usable
        self.calculations.append(search)
        return search

    def _prove_goal(self, state: State, clock: Clock, refusals: Refusals) -> str | None:
        self.searches.append(search := self._search(state, clock))
        conditional, until, writing = None, 0.0, Writing(self._backend, clock)

        def usable(outcome: Outcome) -> bool:
            if refusals.generating and outcome.generates:
                return False
            return not conditional or self._is_unconditional(outcome)

        search.usable = usable
        help_ = Help(
            usable,
            self._delegate(clock, usable),
            lambda names: self._neighbours().finished(names),
            partial(self._with_lemmas, state),
        )
        discovery = Discovery(self._backend, state, clock, self._tester(), self._pool, help_)
        discovery.share = 0.0 if "lemmas" in self._settings.without else None
        self.discoveries.append(discovery)
        calculation = cache(lambda: self._calculation(state, clock, usable))
        while True:
            winner = self._take_turns(search, calculation, discovery, clock, until)
            self._backend.expect((), 1)
            if top := winner.root.proof:
                proof, outcome = writing.tidy(winner)
            elif discovery.share and discovery.root.proof:
                discovery.share = 0.0
                proof, outcome = writing.with_lemmas(discovery, self._pool)
            else:
                return conditional
            unfit = outcome and refusals.generating and outcome.generates
            if not outcome or unfit or lay_out(proof, state.hole, self._lines) in refusals.proofs:
                winner.withdraw({top}.__contains__)
            elif self._is_unconditional(outcome):
                self._closed.add(state.hole.start)
                return proof
            elif conditional:
                return conditional
            else:
                conditional, until = proof, clock.left - SECOND_LOOK * clock.limit
                winner.withdraw(lambda edge: not self._is_unconditional(edge.outcome))

    def _take_turns(
        self, search: Search, calculation: Callable[[], Search], discovery: Discovery, clock: Clock, until: float
    ) -> Search:
        """Each way of searching gets longer and longer turns, until `until` seconds are left.

        It gives the search for mathematics if that has a proof, and else the general one.
        """
        turn = FIRST_TURN
        maths = 0.0 if "maths" in self._settings.without else maths_share(search.root.state.goals[0])
        while clock.left > until and not search.root.counterexample:
            search.run(max(until, clock.left - max(turn, 2 * FIRST_TURN)))  # Most easy holes end within this.
            if search.root.proof or clock.left <= until:
                break
            search.refute(search.root, 10**6, turn / 8 * min(max(discovery.share or 0, FIRST_TURN / turn), 3))
            if maths and not search.root.counterexample:
                calculation().run(max(until, clock.left - maths * turn))
                if calculation().root.proof:
                    return calculation()
                maths *= bool(calculation().root.worth)
            if discovery.share != 0 and not search.root.counterexample:
                if discovery.run(turn / 8 if maths == MOST else turn, clock.left - until):
                    break
            elif not (search.root.worth or maths):
                search.refute(search.root, 10**6, min(turn, clock.left - until))
                break
            turn *= 2
        return search

    def _delegate(self, clock: Clock, usable: Callable[[Outcome], bool]) -> Callable[[State, float], str | None]:
        searches: dict[str, list[Search]] = {}

        def delegate(state: State, seconds: float) -> str | None:
            if (key := (goal := state.goals[0]).text) not in searches:
                is_maths = (
                    "maths" not in self._settings.without
                    and maths_share(goal)
                    and not PRODUCTS.isdisjoint(goal.symbols)
                )
                searches[key] = [self._calculation(state, clock, usable)] if is_maths else []
                searches[key].append(self._search(state, clock))
                searches[key][-1].usable = usable
            for search in searches[key]:
                search.run(max(0.0, clock.left - seconds * (3 if search in self.calculations else 1)))
                if search.root.proof:
                    return Writing(self._backend, clock).tidy(search)[0]
            return None

        return delegate

    def _with_lemmas(self, state: State, constants: Sequence[str]) -> tuple[str, ...]:
        """Among many lemmas, it takes the premise selector to choose."""
        found = self._neighbours().about(constants, state.hole)
        return (*self._hints, *(name for name in found if len(found) <= FEW_LEMMAS and self._knows(state, name)))

    def _knows(self, state: State, name: str) -> bool:
        return not self._backend.run(state, f"have := @{name}", 1.0, quiet=True).error

    def _read_hints(self, state: State) -> tuple[tuple[str, ...], str | None]:
        """Those that Lean knows at the hole, and a remark on the others."""
        names = dict.fromkeys([*hints_beside(self._lines, state.hole.start.line), *self._settings.hints])
        unknown = [name for name in names if not self._knows(state, name)]
        remark = f"Lean knows no {' or '.join(f'`{name}`' for name in unknown)} here" if unknown else None
        return tuple(name for name in names if name not in unknown), remark

    def _is_unconditional(self, outcome: Outcome) -> bool:
        return outcome.reliance.holes <= self._closed and outcome.reliance.names <= set(self._settings.axioms)

    def _failure(self, search: Search, clock: Clock) -> Finding:
        if found := search.root.counterexample:
            return refuted(search.root.state.hole, found, self._settings.axioms, clock.spent)
        if self._cancelled.is_set():
            return Finding(None, clock.spent, "the search was cancelled", cancelled=True)
        if search.root.worth == 0:
            return Finding(None, clock.spent, "every move was tried and none leads to a proof", exhausted=True)
        return Finding(None, clock.spent, f"no proof in {clock.limit:g} s (--timeout raises the limit)")

    def _remark(self, state: State, proof: str, writing: Writing) -> str | None:
        """Contradictory hypotheses are usual in one case of a proof, so only a whole proof is looked at."""
        hole, goal = state.hole, state.goals[0]
        above = self._lines[hole.command[0].line - 1 : hole.start.line]
        head = "\n".join([*above[:-1], above[-1][: hole.start.column]])
        if goal.target == "False" or not goal.facts:
            return None
        if not re.search(r":=\s*(by\s*)?$", head) or len(re.findall(r"\bby\b", head)) > 1:
            return None
        tactics = "".join(f"\n| {hang(each, 2)}" for each in dict.fromkeys(["contradiction", "omega", proof]))
        if writing.closes(state, f"exfalso\nsolve{tactics}", 0.2):
            return "its hypotheses contradict each other, so the statement may not say what was meant"
        return None

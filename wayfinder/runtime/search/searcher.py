"""From a hole to the text that replaces it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from threading import Event
from typing import TYPE_CHECKING

from wayfinder.runtime.lean.backend import Assumption, Backend, Hole, Outcome, State
from wayfinder.runtime.lemmas.refutation import Refuter
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.moves.closers import PRODUCTS, SAMPLES
from wayfinder.runtime.moves.maths.share import MOST, maths_share
from wayfinder.runtime.moves.move import Move, parse_move
from wayfinder.runtime.moves.neighbours import Neighbours
from wayfinder.runtime.moves.situation import Surroundings
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.search.assembly import Run, texts
from wayfinder.runtime.search.claims import Pool
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.counterexample import refuted
from wayfinder.runtime.search.discovery import Discovery, Help
from wayfinder.runtime.search.finding import Advice, Finding, Refusals
from wayfinder.runtime.search.layout import lay_out
from wayfinder.runtime.search.loop import TESTS, Policy, Search
from wayfinder.runtime.search.order import FixedOrder
from wayfinder.runtime.search.polish import polish
from wayfinder.runtime.search.proof import OPEN, Proof, is_simple
from wayfinder.runtime.search.shorten import shorten
from wayfinder.runtime.search.stuck import goals_left, helpful_claims, sketches
from wayfinder.runtime.syntax.hints import hints_beside
from wayfinder.runtime.syntax.spans import Position, hang
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premises

TIDYING = 1.5  # seconds at most for shortening a proof
LEAST_TIDYING = 0.3  # and at least, even if the search used all its time
LEMMA_TIDYING = 0.4  # seconds, and as large a share of the time spent, for shortening a proof with lemmas
TRIAL = 0.25  # seconds for one shorter form of it
POLISHING = 1.5  # seconds at most for the named cases and the `simp only` of one proof
LEAST_ADVISED = 0.9  # seconds of search, below which an unfinished proof is not worth its check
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
        proofs: list[str] = []
        for state in states:
            # A proof of several goals is one text, so a refused text says nothing of any one part.
            refused = refusals if len(states) == 1 else refusals._replace(proofs=())
            shared = next((proof for proof in proofs if self._closes(state, proof, clock.left)), None)
            if not (proof := shared or self._prove_goal(state, clock, refused)):
                failure = replace(self._failure(self.searches[-1], clock), remark=unknown)
                is_open = not (self.searches[-1].root.counterexample or failure.cancelled)
                return (
                    replace(failure, advice=self._advice(hole, len(states) == 1, clock))
                    if is_open and advise
                    else failure
                )
            proofs.append(proof)
        if (text := lay_out(self._for_all(states, proofs, clock), hole, self._lines)) in refusals.proofs:
            return Finding(None, clock.spent, "the only proof found does not pass the final check", exhausted=True)
        return Finding(text, clock.spent, remark=unknown or self._remark(states[0], proofs[0]))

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
        conditional, until = None, 0.0

        def usable(outcome: Outcome) -> bool:
            if refusals.generating and outcome.generates:
                return False
            return not conditional or self._is_unconditional(outcome)

        search.usable = usable
        help_ = Help(
            usable, self._delegate(clock, usable), lambda names: self._neighbours().finished(names), self._hints
        )
        discovery = Discovery(self._backend, state, clock, self._tester(), self._pool, help_)
        discovery.share = 0.0 if "lemmas" in self._settings.without else None
        self.discoveries.append(discovery)
        calculation = cache(lambda: self._calculation(state, clock, usable))
        while True:
            winner = self._take_turns(search, calculation, discovery, clock, until)
            self._backend.expect((), 1)
            if top := winner.root.proof:
                proof, outcome = self._tidy(winner, clock)
            elif discovery.share and discovery.root.proof:
                discovery.share = 0.0
                proof, outcome = self._write_out(discovery, clock)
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
        maths = 0.0 if "lemmas" in self._settings.without else maths_share(search.root.state.goals[0])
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
                is_maths = maths_share(goal) and not PRODUCTS.isdisjoint(goal.symbols)
                searches[key] = [self._calculation(state, clock, usable)] if is_maths else []
                searches[key].append(self._search(state, clock))
                searches[key][-1].usable = usable
            for search in searches[key]:
                search.run(max(0.0, clock.left - seconds))
                if search.root.proof:
                    return self._tidy(search, clock)[0]
            return None

        return delegate

    def _write_out(self, discovery: Discovery, clock: Clock) -> tuple[str, Outcome | None]:
        end = clock.spent + min(TIDYING, LEMMA_TIDYING * (0.5 + clock.spent), max(clock.left, LEAST_TIDYING))

        def run(assuming: Sequence[Assumption], state: State, text: str) -> Outcome | None:
            if (seconds := min(TRIAL, end - clock.spent)) <= 0:
                return None
            outcome = self._backend.run(state, text, seconds, quiet=True, assuming=assuming)
            return None if outcome.error or outcome.warned else outcome

        for text in texts(discovery, run, self._polishing(clock), self._pool):
            if outcome := self._closes(discovery.root.state, text, max(clock.left, 0) + clock.spent + 1):
                return text, outcome
        return "", None

    def _tidy(self, search: Search, clock: Clock) -> tuple[str, Outcome | None]:
        """The shortened proof of a proved root, and the outcome of running it whole; None if that fails."""
        root = search.root
        assert root.proof
        found = Proof.of(root)
        if found.then:
            whole = self._closes(root.state, found.text, max(clock.left, 0) + clock.spent + 1)
        else:
            whole = root.proof.outcome
        if not whole:
            return found.text, None
        end = clock.spent + min(TIDYING, max(clock.left, LEAST_TIDYING))
        limit = 0.05 + 2 * whole.seconds  # a shorter proof must not be much slower

        def closes(state: State, text: str) -> Outcome | None:
            outcome = self._closes(state, text, min(limit, end - clock.spent)) if clock.spent < end else None
            return outcome if outcome and _rests_on_no_more(outcome, whole) else None

        short = shorten(root, closes)
        polished = polish(short, root.state, partial(self._polishing(clock), ()))
        for text in dict.fromkeys(each.text for each in (polished, short) if each != found):
            if (outcome := self._closes(root.state, text, 1 + 2 * limit)) and _rests_on_no_more(outcome, whole):
                return text, outcome
        return found.text, whole

    def _polishing(self, clock: Clock, limit: float = POLISHING) -> Run:
        """Its time counts from its first use."""
        end = cache(lambda: clock.spent + limit)

        def run(assuming: Sequence[Assumption], state: State, text: str) -> Outcome | None:
            if (seconds := min(2 * TRIAL, end() - clock.spent)) <= 0:
                return None
            outcome = self._backend.run(state, text, seconds, quiet=True, assuming=assuming)
            return None if outcome.error or outcome.warned else outcome

        return run

    def _for_all(self, states: Sequence[State], proofs: Sequence[str], clock: Clock) -> str:
        """One tactic for a hole that several goals reach. Only where none serves them all does it list several."""
        if len(distinct := list(dict.fromkeys(proofs))) == 1:
            return distinct[0]
        moves = (parse_move(OPEN.kind, line.lstrip("· ")) for proof in distinct for line in proof.split("\n"))
        own = [name for state in states for name in state.goals[0].own]
        lemmas = tuple(dict.fromkeys(name for move in moves for name in move.premises if name != "*"))
        lists = dict.fromkeys([lemmas, tuple(dict.fromkeys((*lemmas, *own)))])
        for text in (
            *distinct,
            *(Move(OPEN.kind, tactic, each).text for each in lists for tactic in ("simp_all", "grind")),
        ):
            outcomes = (self._closes(state, text, min(TRIAL, max(clock.left, TRIAL / 2))) for state in states)
            if all(outcome and self._is_unconditional(outcome) for outcome in outcomes):
                return text
        if all(map(is_simple, distinct)):
            return f"solve | {' | '.join(distinct)}"
        return "solve" + "".join(f"\n| {hang(proof, 2)}" for proof in distinct)

    def _read_hints(self, state: State) -> tuple[tuple[str, ...], str | None]:
        """Those that Lean knows at the hole, and a remark on the others."""
        names = dict.fromkeys([*hints_beside(self._lines, state.hole.start.line), *self._settings.hints])
        unknown = [name for name in names if self._backend.run(state, f"have := @{name}", 1.0, quiet=True).error]
        remark = f"Lean knows no {' or '.join(f'`{name}`' for name in unknown)} here" if unknown else None
        return tuple(name for name in names if name not in unknown), remark

    def _advice(self, hole: Hole, has_one_goal: bool, clock: Clock) -> Advice:
        search, discovery, vocabulary = self.searches[-1], self.discoveries[-1], self._tester().vocabulary
        vocabulary.enter(search.root.state, if_new=True)
        if not (refuter := search.refuters.get(search.root)) or (refuter.passed < TESTS and not refuter.failed):
            (refuter := Refuter(vocabulary, search.root.state)).is_doubtful(TESTS, min(clock.limit / 5, TRIAL))
        if refuter.failed:
            return Advice(doubtful=True)
        advice = Advice(claims=helpful_claims(discovery), tests=refuter.passed)
        if not has_one_goal or clock.limit < LEAST_ADVISED:
            return advice
        clock.limit = clock.spent + min(clock.limit / 10, 2 * TRIAL)  # for the goals that the search never came to
        polishing = self._polishing(clock, 2 * TRIAL)
        roots = [each.root for each in (search, *self.calculations) if each.root.state == search.root.state]

        def is_false(state: State) -> bool:
            return Refuter(vocabulary, state).is_doubtful(4 * TESTS, TRIAL / 5)

        for sketch in islice(sketches(discovery, roots, is_false, self._polishing(clock, 2 * TRIAL)), 2):
            text = lay_out(polish(sketch, search.root.state, partial(polishing, ())).text, hole, self._lines)
            if goals := goals_left(self._backend, self._lines, hole, text):
                return advice._replace(sketch=text, goals=goals)
        return advice

    def _closes(self, state: State, text: str, seconds: float) -> Outcome | None:
        outcome = self._backend.run(state, text, seconds, finishing=True, quiet=True)
        return None if outcome.error or outcome.states or outcome.warned else outcome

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

    def _remark(self, state: State, proof: str) -> str | None:
        """Contradictory hypotheses are usual in one case of a proof, so only a whole proof is looked at."""
        hole, goal = state.hole, state.goals[0]
        above = self._lines[hole.command[0].line - 1 : hole.start.line]
        head = "\n".join([*above[:-1], above[-1][: hole.start.column]])
        if goal.target == "False" or not goal.facts:
            return None
        if not re.search(r":=\s*(by\s*)?$", head) or len(re.findall(r"\bby\b", head)) > 1:
            return None
        for tactic in dict.fromkeys(["contradiction", "omega", proof]):
            if self._closes(state, f"exfalso\n{tactic}", 0.1):
                return "its hypotheses contradict each other, so the statement may not say what was meant"
        return None


def _rests_on_no_more(outcome: Outcome, other: Outcome) -> bool:
    ours, theirs = outcome.reliance, other.reliance
    return ours.holes <= theirs.holes and ours.names <= theirs.names and outcome.generates <= other.generates

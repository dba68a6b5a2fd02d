"""Turns what a search found into the text of a proof: shortened, polished, and run once more as a whole."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from wayfinder.runtime.lean.backend import Assumption, Backend, Outcome, State
from wayfinder.runtime.moves.move import Move, parse_move
from wayfinder.runtime.search.assembly import Run, texts
from wayfinder.runtime.search.claims import Pool
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.discovery import Discovery
from wayfinder.runtime.search.loop import Search
from wayfinder.runtime.search.polish import polish
from wayfinder.runtime.search.proof import OPEN, Proof, is_simple
from wayfinder.runtime.search.shorten import shorten
from wayfinder.runtime.syntax.spans import hang

TIDYING = 1.5  # seconds at most for shortening a proof
LEAST_TIDYING = 0.3  # and at least, even if the search used all its time
LEMMA_TIDYING = 0.4  # seconds, and as large a share of the time spent, for shortening a proof with lemmas
TRIAL = 0.25  # seconds for one shorter form of it
POLISHING = 1.5  # seconds at most for the named cases and the `simp only` of one proof


class Writing:
    def __init__(self, backend: Backend, clock: Clock) -> None:
        self._backend, self._clock = backend, clock

    def with_lemmas(self, discovery: Discovery, pool: Pool) -> tuple[str, Outcome | None]:
        end = self._clock.spent + min(
            TIDYING, LEMMA_TIDYING * (0.5 + self._clock.spent), max(self._clock.left, LEAST_TIDYING)
        )

        def run(assuming: Sequence[Assumption], state: State, text: str) -> Outcome | None:
            if (seconds := min(TRIAL, end - self._clock.spent)) <= 0:
                return None
            outcome = self._backend.run(state, text, seconds, quiet=True, assuming=assuming)
            return None if outcome.error or outcome.warned else outcome

        for text in texts(discovery, run, self.polishing(), pool):
            if outcome := self.closes(discovery.root.state, text, max(self._clock.left, 0) + self._clock.spent + 1):
                return text, outcome
        return "", None

    def tidy(self, search: Search) -> tuple[str, Outcome | None]:
        """The shortened proof of a proved root, and the outcome of running it whole; None if that fails."""
        root = search.root
        assert root.proof
        found = Proof.of(root)
        if found.then:
            whole = self.closes(root.state, found.text, max(self._clock.left, 0) + self._clock.spent + 1)
        else:
            whole = root.proof.outcome
        if not whole:
            return found.text, None
        end = self._clock.spent + min(TIDYING, max(self._clock.left, LEAST_TIDYING))
        limit = 0.05 + 2 * whole.seconds  # a shorter proof must not be much slower

        def closes_soon(state: State, text: str) -> Outcome | None:
            outcome = self.closes(state, text, min(limit, end - self._clock.spent)) if self._clock.spent < end else None
            return outcome if outcome and _rests_on_no_more(outcome, whole) else None

        short = shorten(root, closes_soon)
        polished = polish(short, root.state, partial(self.polishing(), ()))
        for text in dict.fromkeys(each.text for each in (polished, short) if each != found):
            if (outcome := self.closes(root.state, text, 1 + 2 * limit)) and _rests_on_no_more(outcome, whole):
                return text, outcome
        return found.text, whole

    def polishing(self, limit: float = POLISHING) -> Run:
        """Its time counts from its first use."""
        end = cache(lambda: self._clock.spent + limit)

        def run(assuming: Sequence[Assumption], state: State, text: str) -> Outcome | None:
            if (seconds := min(2 * TRIAL, end() - self._clock.spent)) <= 0:
                return None
            outcome = self._backend.run(state, text, seconds, quiet=True, assuming=assuming)
            return None if outcome.error or outcome.warned else outcome

        return run

    def for_all(
        self, states: Sequence[State], proofs: Sequence[str], is_unconditional: Callable[[Outcome], bool]
    ) -> str:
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
            outcomes = (self.closes(state, text, min(TRIAL, max(self._clock.left, TRIAL / 2))) for state in states)
            if all(outcome and is_unconditional(outcome) for outcome in outcomes):
                return text
        if all(map(is_simple, distinct)):
            return f"solve | {' | '.join(distinct)}"
        return "solve" + "".join(f"\n| {hang(proof, 2)}" for proof in distinct)

    def closes(self, state: State, text: str, seconds: float) -> Outcome | None:
        outcome = self._backend.run(state, text, seconds, finishing=True, quiet=True)
        return None if outcome.error or outcome.states or outcome.warned else outcome


def _rests_on_no_more(outcome: Outcome, other: Outcome) -> bool:
    ours, theirs = outcome.reliance, other.reliance
    return ours.holes <= theirs.holes and ours.names <= theirs.names and outcome.generates <= other.generates

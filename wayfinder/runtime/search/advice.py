"""What a failed search tells the user: its tests, its unproved claims, and an unfinished proof that Lean accepts."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Backend, Hole, State
from wayfinder.runtime.lemmas.refutation import Refuter
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.discovery import Discovery
from wayfinder.runtime.search.finding import Advice
from wayfinder.runtime.search.layout import lay_out
from wayfinder.runtime.search.loop import TESTS, Search
from wayfinder.runtime.search.polish import polish
from wayfinder.runtime.search.stuck import helpful_claims, sketches
from wayfinder.runtime.search.writing import Writing
from wayfinder.runtime.syntax.edits import EditedText

LEAST_SEARCH = 0.9  # seconds, below which an unfinished proof is not worth its check
EXTRA = 0.5  # seconds at most, past the time limit, for each part of the work


class Adviser:
    def __init__(self, backend: Backend, vocabulary: Vocabulary, clock: Clock, lines: Sequence[str]) -> None:
        self._backend, self._vocabulary, self._clock, self._lines = backend, vocabulary, clock, lines

    def advise(self, searches: Sequence[Search], discovery: Discovery, has_one_goal: bool) -> Advice:
        """The first of the searches is the general one."""
        root, clock = searches[0].root, self._clock
        self._vocabulary.enter(root.state, if_new=True)
        if not (refuter := searches[0].refuters.get(root)) or (refuter.passed < TESTS and not refuter.failed):
            refuter = Refuter(self._vocabulary, root.state)
            refuter.is_doubtful(TESTS, min(clock.limit / 5, EXTRA / 2))
        if refuter.failed:
            return Advice(doubtful=True)
        advice = Advice(claims=helpful_claims(discovery), tests=refuter.passed)
        if not has_one_goal or clock.limit < LEAST_SEARCH:
            return advice
        clock.limit = clock.spent + min(clock.limit / 10, EXTRA)  # for the goals that the search never came to
        trimming, polishing = (Writing(self._backend, clock).polishing(EXTRA) for _ in range(2))
        roots = [each.root for each in searches if each.root.state == root.state]
        for sketch in islice(sketches(discovery, roots, self._seems_false, trimming), 2):
            text = lay_out(polish(sketch, root.state, partial(polishing, ())).text, root.state.hole, self._lines)
            if goals := self._goals_left(root.state.hole, text):
                return advice._replace(sketch=text, goals=goals)
        return advice

    def _seems_false(self, state: State) -> bool:
        return Refuter(self._vocabulary, state).is_doubtful(4 * TESTS, EXTRA / 10)

    def _goals_left(self, hole: Hole, sketch: str) -> list[str]:
        """Those of its `sorry`s, as Lean finds them in the hole's place. There are none if it draws an error there."""
        edited = EditedText("\n".join(self._lines[: hole.command[1].line]), {hole: sketch})
        try:
            after = self._backend.check(edited)
        except WayfinderError:
            return []
        if any(error.start >= hole.command[0] for error in after.errors):
            return []
        return [each.goal for each in after.holes if edited.locate(each.start)[1]]

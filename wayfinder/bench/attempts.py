"""What each kind of contestant does at the holes of one loaded file."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wayfinder.bench.contestants import Contestant
from wayfinder.bench.results import Attempt, Blank
from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.work import REFUSALS, SHORTEST_SEARCH
from wayfinder.runtime.search.searcher import Searcher
from wayfinder.runtime.verify.verifier import Verifier

WARMING = 120.0  # seconds for `exact?` to build its index, which no rival is charged for


@dataclass
class Arena:
    """A loaded file. A proof counts even if it cites a blanked theorem above it, since that one is true."""

    file: LeanFile
    text: str
    backend: Backend
    elaboration: Elaboration
    warmed_at: float | None = None  # the backend's `reloading` then: a new Lean needs its index again

    def rival(self, contestant: Contestant, holes: dict[Hole, Blank]) -> list[Attempt]:
        """A rival passes the first stage of checking only: most are searches, which cannot stand in a file."""
        tactic, limit, attempts = contestant.tactic or "", contestant.settings.timeout, []
        for hole, blank in holes.items():
            states = self.backend.states(hole)
            if states and "?" in tactic and self.warmed_at != self.backend.reloading:
                self.backend.run(states[0], "exact?", WARMING)
                self.warmed_at = self.backend.reloading
            seconds, error = 0.0, None if states else "Lean does not reach the hole"
            for state in states:
                outcome = self.backend.run(state, tactic, limit - seconds, finishing=True)
                seconds += outcome.seconds
                if error := outcome.error:
                    break
            closed, reason = not error and seconds <= limit, error and error.partition("\n")[0][:200]
            attempts.append(Attempt(*blank.place, contestant.name, True, limit, closed, seconds, 0.0, None, reason))
        return attempts

    def prover(self, contestant: Contestant, holes: dict[Hole, Blank]) -> list[Attempt]:
        """As in `wayfinder prove`, a refused proof sends the search back with the time that is left."""
        settings, limit = contestant.settings, contestant.settings.timeout
        searcher = Searcher(self.file, self.text, self.backend, self.elaboration, settings)
        verifier = Verifier(self.backend, self.text, self.elaboration, settings.axioms)
        attempts = {hole: Attempt(*at.place, contestant.name, False, limit, False, 0, 0) for hole, at in holes.items()}
        rejected: dict[Hole, list[str]] = defaultdict(list)
        waiting = list(holes)
        while waiting:
            for hole in waiting:
                attempts[hole] = _search(searcher, hole, attempts[hole], rejected[hole])
            candidates = {hole: attempt.proof for hole, attempt in attempts.items() if attempt.proof}
            refused = verifier.verify(candidates, allow_conditional=True).refused
            for hole, why in refused.items():
                rejected[hole].append(candidates[hole])
                attempts[hole] = replace(attempts[hole], proof=None, reason=f"refused `{candidates[hole]}`: {why}")
            retry = [hole for hole in refused if len(rejected[hole]) < REFUSALS]
            waiting = [hole for hole in retry if limit - attempts[hole].seconds >= SHORTEST_SEARCH]
        return [replace(attempt, closed=bool(attempt.proof)) for attempt in attempts.values()]


def _search(searcher: Searcher, hole: Hole, so_far: Attempt, rejected: Sequence[str]) -> Attempt:
    started = time.process_time()
    finding = searcher.prove(hole, so_far.timeout - so_far.seconds, rejected)
    # Loading the model is not search, but cannot be told apart here. So the share errs on the high side.
    python_seconds = min(time.process_time() - started, finding.seconds)
    return replace(
        so_far,
        seconds=so_far.seconds + finding.seconds,
        python_seconds=so_far.python_seconds + python_seconds,
        proof=finding.proof,
        reason=None if finding.proof else "; then ".join(filter(None, [so_far.reason, finding.reason])),
    )

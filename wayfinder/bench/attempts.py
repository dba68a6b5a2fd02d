"""What each kind of contestant does at the holes of one open document.

A proof counts even if it cites a blanked theorem above it, since that one is true.
"""

from dataclasses import replace

from wayfinder.bench.contestants import Contestant
from wayfinder.bench.results import Attempt, Blank
from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.run import outcome
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.scheduler import Budget, run_rounds
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.targets import Target
from wayfinder.runtime.run.work import FileWork

WARMING = 120.0  # seconds for `exact?` to build its index, which no rival is charged for


def rival_attempts(document: Document, contestant: Contestant, holes: dict[Hole, Blank]) -> list[Attempt]:
    """A rival passes the first stage of checking only: most are searches, which cannot stand in a file."""
    tactic, limit, backend, attempts = contestant.tactic or "", contestant.settings.timeout, document.backend, []
    warmed_at = None  # the backend's `reloading` then: a new Lean needs its index again
    document.load()
    for hole, blank in holes.items():
        states = backend.states(hole)
        if states and "?" in tactic and warmed_at != backend.reloading:
            backend.run(states[0], "exact?", WARMING, quiet=True)
            warmed_at = backend.reloading
        seconds, error = 0.0, None if states else "Lean does not reach the hole"
        for state in states:
            ran = backend.run(state, tactic, limit - seconds, finishing=True, quiet=True)
            seconds += ran.seconds
            if error := ran.error:
                break
        closed, reason = not error and seconds <= limit, error and error.partition("\n")[0][:200]
        attempts.append(Attempt(*blank.place, contestant.name, True, limit, closed, seconds, 0.0, None, reason))
    return attempts


def prover_attempts(
    session: Session, target: Target, contestant: Contestant, holes: dict[Hole, Blank]
) -> list[Attempt]:
    """Runs as `wayfinder prove --allow-conditional --no-cache` does."""
    settings = replace(contestant.settings, allow_conditional=True, no_cache=True)
    work = FileWork(replace(target, settings=settings, places=frozenset(hole.start for hole in holes)))
    run_rounds([work], [session], Budget(None), lambda done, total: None)
    if work.error:
        raise WayfinderError(work.error)
    attempts = []
    for hole, blank in holes.items():
        result, times = outcome.result(work, hole), (work.spent[hole], work.python_seconds[hole])
        closed = bool(result.proof)
        attempts.append(
            Attempt(*blank.place, contestant.name, False, settings.timeout, closed, *times, result.proof, result.reason)
        )
    return attempts

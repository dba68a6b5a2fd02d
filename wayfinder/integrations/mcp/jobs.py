"""What `refute` and `find_premises` ask of an open document."""

import re
import time
from threading import Event
from typing import Any

from wayfinder.runtime.lean.backend import Backend, Hole, State
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.search.finding import Advice, Finding

SLICE = 0.1  # seconds of testing between looks at a cancellation
TYPE_LIMIT = 1.0  # seconds for Lean to give the type of a premise
UNIVERSE = re.compile(r"\?u\.\d+")  # as Lean prints one that is not yet known


def refute(document: Document, hole: Hole, seconds: float, cancelled: Event) -> Finding:
    """Only tests the hole's goals, which share the time. `advice.tests` is None once a test has failed."""
    from wayfinder.runtime.lemmas.refutation import Refuter
    from wayfinder.runtime.lemmas.vocabulary import Vocabulary
    from wayfinder.runtime.search.counterexample import refuted

    document.load()
    states, vocabulary, refuters = document.backend.states(hole), Vocabulary(document.backend), []
    started = time.monotonic()
    for number, state in enumerate(states, 1):
        vocabulary.enter(state)
        refuters.append(refuter := Refuter(vocabulary, state))
        end = started + seconds * number / len(states)
        while not cancelled.is_set():
            began = time.monotonic()
            if found := refuter.run(10**9, SLICE):
                return refuted(hole, found, document.settings.axioms, time.monotonic() - started)
            if not began + SLICE <= time.monotonic() < end:  # An early return means that it has no more tests.
                break
    spent = time.monotonic() - started
    if any(refuter.failed for refuter in refuters):
        return Finding(None, spent, "a test failed, but Lean did not confirm the counterexample")
    tests = min((refuter.passed for refuter in refuters), default=0)
    return Finding(None, spent, "no counterexample was found", advice=Advice(tests=tests))


def premises(document: Document, hole: Hole, limit: int) -> list[dict[str, Any]]:
    """Those of the hole's first goal, the best first."""
    ranked, state = document.rank_premises(limit, hole), document.backend.states(hole)[0]
    return [
        {
            "name": premise.name,
            "type": _type_of(document.backend, state, premise.name),
            "score": round(float(premise.score), 4),
            "reasons": list(premise.reasons),
        }
        for premise in ranked
    ]


def _type_of(backend: Backend, state: State, name: str) -> str | None:
    after = backend.run(state, f"have := @{name}", TYPE_LIMIT, quiet=True).states
    return UNIVERSE.sub("_", " ".join(after[0].goals[0].locals[-1].type.split())) if after else None

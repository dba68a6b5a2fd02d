"""Adds up the results of one or more suites."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from wayfinder.bench.results import Attempt, Results

SCHEMA = 1
ANY_RIVAL = "any rival"


@dataclass(frozen=True)
class Score:
    contestant: str
    is_rival: bool
    closed: tuple[int, ...]  # in each suite
    tried: tuple[int, ...]
    times: tuple[float, ...]  # of each success, in rising order
    seconds: float  # of all attempts
    python_seconds: float
    timeout: float


def scores(suites: Sequence[Results]) -> list[Score]:
    """The rivals from the weakest up, then all of them together, then the prover's configurations."""
    names = dict.fromkeys(attempt.contestant for suite in suites for attempt in suite.attempts)
    found = [_score(name, [[a for a in suite.attempts if a.contestant == name] for suite in suites]) for name in names]
    rivals = sorted((score for score in found if score.is_rival), key=lambda score: len(score.times))
    together = [_score(ANY_RIVAL, [_best_of_rivals(suite) for suite in suites])] if len(rivals) > 1 else []
    return [*rivals, *together, *(score for score in found if not score.is_rival)]


def table(suites: Sequence[Results]) -> list[list[str]]:
    """The header, then a row for each contestant. `3/20` means that it was tried on only 20 of the holes."""
    sizes = [len(suite.holes) for suite in suites]
    header = [f"{suite.suite} ({size})" for suite, size in zip(suites, sizes, strict=True)]
    rows = [["Holes closed", *header, f"all ({sum(sizes)})", "median success", "mean attempt", "Python's share"]]
    for score in scores(suites):
        counts = [*zip(score.closed, score.tried, sizes, strict=True), (len(score.times), sum(score.tried), sum(sizes))]
        cells = [_count(*count) for count in counts]
        success = f"{median(score.times):.3f} s" if score.times else "-"
        mean = "-" if score.contestant == ANY_RIVAL else f"{score.seconds / sum(score.tried):.2f} s"
        share = f"{score.python_seconds / score.seconds:.0%}" if score.seconds and not score.is_rival else "-"
        rows.append([score.contestant, *cells, success, mean, share])
    return rows


def document(suites: Sequence[Results]) -> dict[str, Any]:
    """All that is known, for JSON."""
    return {"schema": SCHEMA, "scores": [*map(asdict, scores(suites))], "suites": [*map(asdict, suites)]}


def _count(closed: int, tried: int, holes: int) -> str:
    if not tried:
        return "-"
    return str(closed) if tried == holes else f"{closed}/{tried}"


def _score(name: str, by_suite: Sequence[Sequence[Attempt]]) -> Score:
    attempts = [attempt for suite in by_suite for attempt in suite]
    return Score(
        name,
        is_rival=attempts[0].is_rival,
        closed=tuple(sum(attempt.closed for attempt in suite) for suite in by_suite),
        tried=tuple(map(len, by_suite)),
        times=tuple(sorted(attempt.seconds for attempt in attempts if attempt.closed)),
        seconds=sum(attempt.seconds for attempt in attempts),
        python_seconds=sum(attempt.python_seconds for attempt in attempts),
        timeout=max(attempt.timeout for attempt in attempts),
    )


def _best_of_rivals(suite: Results) -> list[Attempt]:
    """At each hole the quickest success, as if every rival had a core of its own."""
    worst_first = sorted((a for a in suite.attempts if a.is_rival), key=lambda a: (a.closed, -a.seconds))
    return list({attempt.place: attempt for attempt in worst_first}.values())

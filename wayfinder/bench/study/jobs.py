"""One job of a study: the problems of a random program, or some of a module's."""

import time
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import psutil

from wayfinder.bench.study.generated import generated
from wayfinder.bench.study.library import copied
from wayfinder.bench.study.solver import Posed, Solver, open_solver
from wayfinder.errors import WayfinderError
from wayfinder.runtime.run.pool import run_jobs
from wayfinder.settings import Settings
from wayfinder.train.problems import SUFFIX, Problem

STATEMENTS = 14  # that are drawn from one program
THEOREMS = 40  # that are solved of one module
MOST_OPEN = 3  # more than it has proved with claims, and a job ends: an open problem takes the whole limit


class Batch(NamedTuple):
    seed: int
    module: str | None = None  # None for a random program

    @property
    def file_name(self) -> str:
        return f"{self.module or 'program'}.{self.seed}{SUFFIX}"


class Studied(NamedTuple):
    problems: list[Problem]
    cpu_seconds: float  # of Python and Lean, the making of the problems included


@dataclass(frozen=True)
class Study:
    settings: Settings
    deadline: float = float("inf")  # by `time.time`, after which no batch is started

    def run(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Studied | WayfinderError]]:
        """As they finish. After the deadline it waits only for those that were started."""
        unfinished, is_late = {*batches}, False
        for batch, result in run_jobs(self, batches, self.settings.jobs, self.settings.cluster):
            unfinished.discard(batch)
            if result:
                yield batch, result
            elif not is_late:
                unfinished, is_late = unfinished & {*batches[: batches.index(batch)]}, True
            if not unfinished:
                return

    def __call__(self, batch: Batch) -> Studied | None:
        if time.time() > self.deadline:
            return None
        started = _cpu_seconds()
        try:
            with open_solver(self.settings) as solver:
                if batch.module:
                    problems = [*_solved(solver, copied(solver, batch.module, batch.seed), THEOREMS)]
                else:
                    problems = [*_solved(solver, generated(solver, batch.seed, STATEMENTS), STATEMENTS)]
                return Studied(problems, _cpu_seconds() - started)
        except WayfinderError:
            raise
        except Exception:  # Random programs find the search's own faults, and one must not end a run of hours.
            raise WayfinderError(f"Wayfinder failed on it:\n{traceback.format_exc()}") from None


def _solved(solver: Solver, posed: Sequence[Posed], most: int) -> Iterator[Problem]:
    """A problem about all the functions of an open one is passed over, since it mostly stays open too."""
    left_open: list[frozenset[str]] = []
    outcomes: Counter[str] = Counter()
    for name, source, about in posed[: 3 * most]:  # Lean refuses some copies, and each of those takes time too.
        if outcomes.total() >= most or outcomes["open"] >= MOST_OPEN + outcomes["proved"]:
            return
        if not any(each <= about for each in left_open) and (problem := solver.solve(name, source)):
            outcomes[problem.outcome] += 1
            left_open += [about] * (problem.outcome == "open" and bool(about))
            yield problem


def _cpu_seconds() -> float:
    """Of this process and its children, living or ended."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))

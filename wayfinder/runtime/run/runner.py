"""The run itself: search, review, verify across files, write, report."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_folder
from wayfinder.model.manifest import check_bundle
from wayfinder.records import Change, Problem, Report, Result
from wayfinder.runtime.run import outcome
from wayfinder.runtime.run import session as jobs
from wayfinder.runtime.run.executors import ExecutorClosed, open_executors
from wayfinder.runtime.run.imports import EditedImports
from wayfinder.runtime.run.scheduler import Budget, Progress, run_rounds
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.targets import Place, Target
from wayfinder.runtime.run.work import FileWork
from wayfinder.runtime.verify import writer as edit
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premise

Review = Callable[[Result], bool]  # whether to write this proof


class Runner:
    """Keeps its sessions, and the Lean at each, from one run to the next. One run at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sessions: list[Session] = []

    @property
    def sessions(self) -> list[Session]:
        # Only another process can be stopped in the middle of whatever it is doing when a budget runs out.
        own = self._settings.budget is None
        self._sessions = self._sessions or [
            Session(executor) for executor in open_executors(self._settings.jobs, own, self._settings.cluster)
        ]
        return self._sessions

    def close(self) -> None:
        sessions, self._sessions = self._sessions, []
        for session in sessions:
            session.close()

    def run(
        self,
        targets: Sequence[Target],
        problems: Sequence[Problem] = (),
        *,
        write: bool = False,
        review: Review | None = None,
        progress: Progress = lambda done, total: None,
        started: float | None = None,
    ) -> Report:
        """`problems` join the report. `started` is when the run began by `time.monotonic`, if that was earlier."""
        budget = Budget(self._settings.budget, started or time.monotonic())
        works = [FileWork(target, conditional=review is not None) for target in targets]
        ours = [work for work in works if not work.target.excluded and work.target.scan.may_have_holes]
        _check_models(ours)
        with self._until(budget):
            run_rounds(ours, self.sessions if ours else [], budget, progress)
        if review:
            budget = Budget(None, budget.started)
            with self._until(budget):
                for work in ours:
                    self._review(work, review)

        imports = EditedImports(ours)
        if imports.is_needed and budget.left() > 0:
            with self._until(budget), tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as scratch:
                imports.settle(self.sessions[0], Path(scratch))
        files = [work for work in works if not work.target.goal_folder]
        written = _write(files, imports) if write else set()

        changes = [_change(work, work in written) for work in files if work.verdict.writable.proofs]
        return _report(works, budget, changes, problems)

    def run_apart(self, target: Target, places: Iterable[Place]) -> Iterator[Report]:
        """A report on each place, whose proof is verified with every other hole open. The file is loaded once."""
        work = None
        for place in places:
            work, budget = FileWork(replace(target, places=frozenset([place])), after=work), Budget(None)
            if not target.excluded:
                _check_models([work])
                with self._until(budget):
                    run_rounds([work], self.sessions, budget, lambda done, total: None)
            yield _report([work], budget)

    def premises(self, goal: Target, limit: int) -> "list[Premise]":
        work = FileWork(goal)
        work.open(self.sessions[0])
        assert work.task
        return self.sessions[0].run(work.task, jobs.premises, limit)

    @contextmanager
    def _until(self, budget: Budget) -> Iterator[None]:
        """Stops all work when the budget runs out, or the block is interrupted."""
        alarm = threading.Timer(min(budget.left(), threading.TIMEOUT_MAX), self.close)
        alarm.daemon = True
        if budget.budget:
            alarm.start()
        try:
            with suppress(ExecutorClosed):
                yield
        except BaseException:
            self.close()
            raise
        finally:
            alarm.cancel()
            if budget.left() <= 0:
                self.close()
            if alarm.is_alive():
                alarm.join()

    def _review(self, work: FileWork, review: Review) -> None:
        """Asks again about a proof that comes to rest on a hole whose own proof was declined."""
        accepted: dict[object, tuple[str, ...]] = {}
        while asking := [hole for hole, names in work.verdict.rests_on.items() if accepted.get(hole) != names]:
            for hole in asking:
                if review(outcome.result(work, hole)):
                    accepted[hole] = work.verdict.rests_on[hole]
                else:
                    work.declined.add(hole)
            try:
                work.verify(self.sessions[0])
            except WayfinderError as error:
                work.give_up(str(error))


def _report(
    works: Sequence[FileWork], budget: Budget, changes: Sequence[Change] = (), problems: Sequence[Problem] = ()
) -> Report:
    return Report(
        holes=tuple(result for work in works for result in outcome.results(work)),
        changes=tuple(changes),
        errors=(*problems, *(problem for work in works for problem in outcome.errors(work))),
        notes=tuple(note for work in works for note in outcome.notes(work)),
        seconds=time.monotonic() - budget.started,
    )


def _check_models(works: Sequence[FileWork]) -> None:
    """A bundle that the user named is refused at once, even if no hole is hard enough to need it."""
    for bundle in {work.target.settings.model for work in works if "model" not in work.target.settings.without}:
        if bundle:
            check_bundle(bundle)


def _write(works: Sequence[FileWork], imports: EditedImports) -> set[FileWork]:
    """A proof that needs another file's proofs is written after them, and is conditional again if they are not."""
    written: set[FileWork] = set()

    def write(work: FileWork) -> None:
        try:
            if work.verdict.writable.proofs:
                edit.write(work.target.source, work.verdict.writable)
                written.add(work)
        except WayfinderError as error:
            work.error = str(error)

    for work in works:
        if work not in imports.gains:
            write(work)
    whole = set(written)
    for work, (needed, alone) in imports.gains.items():
        if not (gained := needed <= whole):
            work.verdict = alone
        write(work)
        if gained and work in written:
            whole.add(work)
    return written


def _change(work: FileWork, written: bool) -> Change:
    source = work.target.source
    return Change(work.target.name, source.path, source.data, edit.edited(source, work.verdict.writable), written)

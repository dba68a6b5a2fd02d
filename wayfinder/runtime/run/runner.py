"""The run itself: search, review, verify across files, write, report."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_folder
from wayfinder.model.manifest import check_bundle
from wayfinder.records import Change, Problem, Report, Result
from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.repair.memory import Mend
from wayfinder.runtime.run import outcome
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.executors import ExecutorClosed
from wayfinder.runtime.run.importers import find_objection
from wayfinder.runtime.run.imports import Gain, verify_against_edited_imports
from wayfinder.runtime.run.mending import RepairWork
from wayfinder.runtime.run.overlay import Overlay
from wayfinder.runtime.run.pool import open_executors
from wayfinder.runtime.run.rebuild import Rebuild
from wayfinder.runtime.run.scheduler import Budget, Progress, run_rounds
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.targets import Target
from wayfinder.runtime.run.work import FileWork
from wayfinder.runtime.verify import writer
from wayfinder.runtime.verify.verifier import Support, no_verdict
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premise

Listener = Callable[[Result, bool], None]  # a result as it comes; the flag says that its proof is still to be checked
Review = Callable[[Result], bool]  # whether to write this proof


class Runner:
    """Keeps its sessions, and the Lean at each, from one run to the next. One run at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sessions: list[Session] = []
        self._budget = Budget(None)  # of the last run
        self._replace = False  # whether cancelling has ended some sessions

    @property
    def sessions(self) -> list[Session]:
        # Only another process can be stopped in the middle of whatever it is doing when a budget runs out.
        own = self._settings.budget is None
        if not self._sessions or self._replace:
            executors = open_executors(self._settings.jobs, own, self._settings.cluster)
            self._sessions += map(Session, executors[len(self._sessions) :])
            self._replace = False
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
        listener: Listener | None = None,
        started: float | None = None,
        repair: bool = False,
    ) -> Report:
        """`problems` join the report. `started` is when the run began by `time.monotonic`, if that was earlier.

        With `repair` the holes are the proofs that Lean rejects.
        """
        if self._budget.cancelled:  # The cancellation may have come after the last run, and still ended sessions.
            self._drop_ended()
        self._budget = budget = Budget(self._settings.budget, started or time.monotonic())
        works: Sequence[FileWork]
        gains: dict[FileWork, Gain] = {}
        needs: dict[FileWork, Gain] = {}
        if repair:
            mends: list[Mend] = []
            works = [RepairWork(target, review is not None, mends) for target in targets if not target.excluded]
            _connect(works, listener)
            needs, review = self._repair(works, budget, progress, review), None
            # The importers of a file that did not compile have nothing to lose.
            ours: list[FileWork] = [work for work in works if not (work.is_broken or work.file)]
        else:
            works = [FileWork(target, conditional=review is not None) for target in targets]
            ours = [work for work in works if not work.target.excluded and work.target.scan.may_have_holes]
            _check_models(ours)
            _connect(works, listener)
            with self._until(budget):
                run_rounds(ours, self.sessions if ours else [], budget, progress)
        with ExitStack() as stack:
            # A text that is not on disk cannot break a build, and no other file can use its proofs.
            in_lake = [
                work for work in ours if work.loaded and work.task and work.task.file.setup and work.target.saved
            ]
            overlay = None
            if any(work.verdict.edits for work in in_lake):
                scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder("scratch")))
                overlay = Overlay(in_lake, lambda: self.sessions[0], Path(scratch))
            settled = not overlay
            if overlay and budget.left() > 0:
                with self._until(budget):
                    gains = self._settle(
                        overlay, gains, lambda again: run_rounds(again, self.sessions, budget, progress)
                    )
                    settled = True
            # Nothing is written before its importers are checked, so that is not left to the budget.
            if review or (write and not settled and not budget.cancelled):
                with self._until(Budget(None)):
                    _undo(gains)
                    for work in ours if review else ():
                        assert review
                        self._review(work, review)
                    gains = self._settle(overlay, gains, lambda again: None) if overlay else {}
            elif not settled:
                for work in (work for work in in_lake if work.verdict.writable.edits):
                    work.notes.append("There was no time to check the files that import it; --write always does.")
        with self._until(budget):
            for work in ours if budget.left() > 0 and not repair else ():
                if (
                    work.target.settings.lift_lemmas
                    and work.verdict.edits
                    and not (work in gains or work.target.goal_folder)
                ):
                    work.lift_lemmas(self.sessions[0])
        if budget.cancelled:
            self._drop_ended()
            for work in works:
                work.cancelled = True
        files = [work for work in works if not work.target.goal_folder]
        written = _write(files, gains | needs) if write and not budget.cancelled else set()
        return Report(
            holes=tuple(result for work in works for result in outcome.results(work)),
            changes=tuple(_change(work, work in written) for work in files if work.verdict.writable.edits),
            errors=(*problems, *(problem for work in works for problem in outcome.errors(work))),
            notes=tuple(note for work in works for note in outcome.notes(work)),
            seconds=time.monotonic() - budget.started,
            repair=repair,
        )

    def cancel(self) -> None:
        """Makes the run that is under way end soon, and write nothing. Another thread calls it."""
        self._budget.cancelled = True
        for session in self._sessions:
            session.cancel()

    def premises(self, goal: Target, limit: int) -> "list[Premise]":
        work = FileWork(goal)
        work.open(self.sessions[0])
        assert work.task
        return self.sessions[0].run(work.task, Document.rank_premises, limit)

    def _drop_ended(self) -> None:
        for session in self._sessions:
            if not session.is_inline:
                session.close()
        self._sessions = [session for session in self._sessions if session.is_inline]
        self._replace = True

    def _repair(
        self, works: Sequence[RepairWork], budget: Budget, progress: Progress, review: Review | None
    ) -> dict[FileWork, Gain]:
        """Gives the files whose proofs were checked against other mended files, in the order of their imports."""
        _check_models(works)
        needs: dict[FileWork, Gain] = {}
        with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as scratch:
            rebuild = Rebuild(works, lambda: self.sessions[0], Path(scratch))
            waves = rebuild.waves()
            while budget.left() > 0:
                wave: list[RepairWork] = []
                with self._until(budget):
                    if wave := next(waves, []):
                        run_rounds(wave, self.sessions, budget, progress)
                if not wave:
                    break
                for work in wave:
                    if review:
                        with self._until(Budget(None)):
                            self._review(work, review)
                    if needed := rebuild.needed(work):
                        needs[work] = Gain(frozenset(needed), no_verdict(work.target.source.text))
        return needs

    def _settle(
        self, overlay: Overlay, gains: dict[FileWork, Gain], search: Callable[[list[FileWork]], None]
    ) -> dict[FileWork, Gain]:
        """Checks the proofs against the project's other files, and looks for others where an importer objects."""
        while True:
            gains |= verify_against_edited_imports(overlay)
            if not (objection := find_objection(overlay)):
                return gains
            _undo(gains)
            work = objection.work
            work.refuse(objection.hole, f"breaks a file that imports it: {objection.error}", for_importer=True)
            work.verdict = no_verdict(work.target.source.text)
            search([work])
            work.verify(self.sessions[0])
            work.save()

    @contextmanager
    def _until(self, budget: Budget) -> Iterator[None]:
        """Stops all work when the budget runs out, or the block is interrupted."""
        alarm = threading.Timer(min(budget.left(), threading.TIMEOUT_MAX), self.close)
        alarm.daemon = True
        if budget.seconds:
            alarm.start()
        try:
            with suppress(ExecutorClosed):
                yield
        except BaseException:
            self.close()
            raise
        finally:
            alarm.cancel()
            if budget.left() <= 0 and not budget.cancelled:
                self.close()
            if alarm.is_alive():
                alarm.join()

    def _review(self, work: FileWork, review: Review) -> None:
        """Asks again about a proof that comes to rest on a hole whose own proof was declined."""
        accepted: dict[object, tuple[Support, ...]] = {}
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


def _connect(works: Sequence[FileWork], listener: Listener | None) -> None:
    """A conditional proof may yet be proved, and an open hole may get a longer search, so those are not told."""

    def tell(work: FileWork, hole: Hole) -> None:
        status, result = work.statuses[hole], outcome.result(work, hole)
        unchecked = bool(status.proof) and hole not in work.verdict.edits
        is_settled = result.status == "proved" or not (status.proof or status.wants(work.target.settings.timeout))
        if listener and (unchecked or is_settled) and status.proof != hole.text:
            listener(result, unchecked)

    for work in works if listener else ():
        work.changed = partial(tell, work)


def _undo(gains: dict[FileWork, Gain]) -> None:
    while gains:
        work, gain = gains.popitem()
        work.verdict = gain.alone


def _check_models(works: Sequence[FileWork]) -> None:
    """A bundle that the user named is refused at once, even if no hole is hard enough to need it."""
    for bundle in {work.target.settings.model for work in works if "model" not in work.target.settings.without}:
        if bundle:
            check_bundle(bundle)


def _write(works: Sequence[FileWork], gains: dict[FileWork, Gain]) -> set[FileWork]:
    """A proof that needs another file's proofs is written after them, and is conditional again if they are not."""
    written: set[FileWork] = set()

    def write(work: FileWork) -> None:
        try:
            if work.verdict.writable.edits:
                writer.write(work.target.source, work.verdict.writable)
                written.add(work)
        except WayfinderError as error:
            work.error = str(error)

    for work in works:
        if work not in gains:
            write(work)
    whole = set(written)
    for work, (needed, alone) in gains.items():
        if not (gained := needed <= whole):
            work.verdict = alone
        write(work)
        if gained and work in written:
            whole.add(work)
    return written


def _change(work: FileWork, written: bool) -> Change:
    source = work.target.source
    return Change(work.target.name, source.path, source.data, writer.edited(source, work.verdict.writable), written)

"""Shares files and holes between sessions, and spends a budget in rounds."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.executors import ExecutorClosed
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.work import SHORTEST_SEARCH, FileWork

QUICK_TRY = 0.5  # Most proofs are found within this time, or not at all.
GROWTH = 5  # from one round to the next; each search starts anew, so short steps would waste much
START_SECONDS = 0.7  # what a session needs, besides loading the file, before it can search
SLOW_LOAD = 2.0
SAVE_SECONDS = 10.0  # the most search that an interrupted run loses

Progress = Callable[[int, int], None]  # holes done in this round, and its holes in all


@dataclass
class Budget:
    """The time that `--budget` leaves."""

    seconds: float | None
    started: float = field(default_factory=time.monotonic)
    cancelled: bool = False

    def left(self) -> float:
        if self.cancelled:
            return 0.0
        return math.inf if self.seconds is None else self.seconds - (time.monotonic() - self.started)

    def left_to_search(self, work: FileWork) -> float:
        """Keeps back enough to verify the file, and for a tactic that is slow to stop."""
        assert work.loaded
        return self.left() - 1.5 * work.loaded.seconds - min(2.5, (self.seconds or 0) / 10)


def run_rounds(works: Sequence[FileWork], sessions: Sequence[Session], budget: Budget, progress: Progress) -> None:
    """Without a budget there is one round. With one, every hole gets a quick try before any gets a long one."""
    longest = max((work.target.settings.timeout for work in works), default=0.0)
    seconds = 0.0
    while seconds < longest and budget.left() > 0:
        works = [work for work in works if not work.error and (not work.loaded or work.wanting(longest))]
        holes = sum(len(work.wanting(longest)) if work.loaded else work.expected for work in works)
        share = budget.left() * len(sessions) / max(holes, 1) / 2  # half, since loading and verifying take time too
        if share >= longest:
            seconds = longest
        else:
            seconds = min(longest, seconds * GROWTH or max(2 * SHORTEST_SEARCH, min(QUICK_TRY, share)))
        Round(works, seconds, budget, progress).run(sessions)


@dataclass(eq=False)
class Queue:
    """One file's part in a round."""

    work: FileWork
    expected: int
    opening: float | None = None  # since when its first session has been at it, until its holes are waiting
    waiting: deque[Hole] = field(default_factory=deque)
    running: dict[Session, float] = field(default_factory=dict)  # when each began its hole
    joining: int = 0  # sessions that are loading the file
    searched: int = 0
    seconds: float = 0.0
    faults: int = 0
    saved: float = field(default_factory=time.monotonic)
    shared: bool = True  # whether further sessions may join
    closing: bool = False

    def gain(self, session: Session) -> float:
        """The seconds that this session would save by joining, less those that it needs to get going."""
        work, now = self.work, time.monotonic()
        if not (self.shared and work.task):
            return -math.inf
        if self.opening is not None:
            # To wait for the holes of a slow file would be to load it twice in a row, and not side by side.
            whole = not (work.loaded or work.target.places or work.target.earlier)
            worth = whole and session.task is not work.task and self.expected > 1 + self.joining
            return now - self.opening - SLOW_LOAD if worth else -math.inf
        if not work.loaded or len(self.waiting) <= self.joining:
            return -math.inf
        seconds = self.seconds + sum(now - began for began in self.running.values())
        remaining = len(self.waiting) * seconds / max(1, self.searched + len(self.running))
        start = 0.0 if session.task is work.task else work.loaded.seconds + START_SECONDS
        return remaining / max(1, len(self.running) + self.joining) - start


class Round:
    """Each session takes a file of its own while there are any, and then joins one where that pays."""

    def __init__(self, works: Sequence[FileWork], seconds: float, budget: Budget, progress: Progress) -> None:
        self._seconds, self._budget, self._progress = seconds, budget, progress
        queues = [Queue(work, len(work.wanting(seconds)) if work.loaded else work.expected) for work in works]
        self._untaken = sorted(queues, key=lambda queue: -queue.expected)
        self._taken: list[Queue] = []
        self._done, self._total = 0, sum(queue.expected for queue in queues)
        self._jobs = 1
        self._failure: BaseException | None = None
        self._changed = threading.Condition()

    def run(self, sessions: Sequence[Session]) -> None:
        """The first session is served by the caller's thread, so that it can be this process, which Ctrl-C reaches."""
        first, self._jobs = self._take(sessions[0]), len(sessions)
        threads = [
            threading.Thread(target=self._serve_beside, args=(session,), daemon=True) for session in sessions[1:]
        ]
        for thread in threads:
            thread.start()
        try:
            self._serve(sessions[0], first)
            # While there is time, a thread that still runs is only loading a file that others have finished.
            for thread in threads if self._budget.left() <= 0 else ():
                thread.join()
        finally:
            with self._changed:
                self._untaken.clear()
                for queue in self._taken:
                    queue.waiting.clear()
                    queue.work.save()
        if self._failure:
            raise self._failure

    def _serve_beside(self, session: Session) -> None:
        try:
            self._serve(session, self._take(session))
        except BaseException as error:
            self._failure = error

    def _serve(self, session: Session, taken: tuple[Queue, bool] | None) -> None:
        with suppress(ExecutorClosed):  # The budget has run out, or the run was interrupted.
            while taken:
                queue, first = taken
                if first:
                    self._open(queue, session)
                if first or self._join(queue, session):
                    self._search(queue, session)
                    self._close(queue, session)
                taken = self._take(session)

    def _take(self, session: Session) -> tuple[Queue, bool] | None:
        """The next file for a session, and whether the session is its first. None when the round is over."""
        with self._changed:
            while not self._failure and self._budget.left() > 0:
                if self._untaken:
                    loaded = (queue for queue in self._untaken if session.task and queue.work.task is session.task)
                    queue = next(loaded, self._untaken[0])
                    self._untaken.remove(queue)
                    self._taken.append(queue)
                    queue.opening = time.monotonic()
                    return queue, True
                if not self._taken:
                    break
                if (queue := max(self._taken, key=lambda each: each.gain(session))).gain(session) > 0:
                    queue.joining += 1
                    return queue, False
                self._changed.wait(0.1)
        return None

    def _open(self, queue: Queue, session: Session) -> None:
        work = queue.work
        try:
            if not work.loaded:
                work.open(session)
            if work.task and session.task is not work.task and work.wanting(self._allowance(work)):
                session.run(work.task, Document.load)  # now, so that the first hole's time is reckoned after it
        except WayfinderError as error:
            work.error = str(error)
        with self._changed:
            queue.opening = None
            queue.waiting.extend(() if work.error else work.wanting(self._seconds))
            self._total += len(queue.waiting) - queue.expected
            self._progress(self._done, self._total)

    def _join(self, queue: Queue, session: Session) -> bool:
        """Loads the file before taking a hole of it, so that no hole waits for that."""
        assert queue.work.task
        try:
            session.run(queue.work.task, Document.load)
        except WayfinderError:
            queue.shared = False  # The sessions that have it loaded go on alone.
        with self._changed:
            queue.joining -= 1
            return queue.shared

    def _allowance(self, work: FileWork) -> float:
        seconds = min(self._seconds, self._budget.left_to_search(work))
        return seconds if seconds >= min(self._seconds, SHORTEST_SEARCH) else 0.0

    def _search(self, queue: Queue, session: Session) -> None:
        work = queue.work
        while hole := self._next_hole(queue, session):
            try:
                work.search(session, hole, self._allowance(work))
                queue.faults = 0
            except WayfinderError as error:
                work.error = str(error)
                queue.faults += 1
            with self._changed:
                queue.seconds += time.monotonic() - queue.running.pop(session)
                queue.searched += 1
                self._done += 1
                self._progress(self._done, self._total)
                if time.monotonic() > queue.saved + SAVE_SECONDS:
                    work.save()
                    queue.saved = time.monotonic()

    def _next_hole(self, queue: Queue, session: Session) -> Hole | None:
        with self._changed:
            if queue.faults > 1 or self._failure:  # Two in a row are the install's, not the holes'.
                queue.waiting.clear()
            if not queue.waiting:
                return None
            queue.running[session] = time.monotonic()
            if not queue.work.target.settings.cluster:  # The jobs that no hole is left for lend their cores.
                queue.work.lanes = max(1, self._jobs // max(1, self._total - self._done))
            return queue.waiting.popleft()

    def _close(self, queue: Queue, session: Session) -> None:
        """The last session to leave a file verifies it, and searches again where a proof is refused."""
        with self._changed:
            if queue.opening or queue.waiting or queue.running or queue.closing:
                return
            queue.closing, queue.shared = True, False
        work = queue.work
        try:
            while work.loaded and (refused := work.verify(session)):
                wanting = set(work.wanting(self._seconds))
                with self._changed:
                    queue.waiting.extend(hole for hole in work.holes if hole in refused and hole in wanting)
                    self._total += len(queue.waiting)
                self._search(queue, session)
        except WayfinderError as error:
            work.error = str(error)
        work.save()
        with self._changed:
            self._taken.remove(queue)
            self._changed.notify_all()

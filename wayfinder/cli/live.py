"""Prints results while the run goes on."""

import threading
from contextlib import suppress

import click

from wayfinder.cli.output import show_finding
from wayfinder.cli.progress import ProgressBar
from wayfinder.records import Result
from wayfinder.runtime.reports.findings import one_line, subject
from wayfinder.settings import Settings

PATIENCE = 1.5  # seconds. A shorter run prints its results once, in order.


class Live:
    """With --json they go to standard error."""

    def __init__(self, settings: Settings, bar: ProgressBar) -> None:
        self._settings, self._bar = settings, bar
        self._timer = threading.Timer(PATIENCE, self._start)
        self._lock = threading.Lock()
        self._waiting: dict[object, tuple[Result, bool]] = {}
        self._is_late = False
        self.shown: set[Result] = set()

    def __enter__(self) -> "Live":
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._timer.cancel()
        self._timer.join()
        self._is_late = False

    def hear(self, hole: Result, unchecked: bool) -> None:
        with self._lock:
            self._waiting[hole.file, hole.line, hole.column] = hole, unchecked
            if self._is_late:
                self._flush()

    def _start(self) -> None:
        with self._lock:
            self._is_late = True
            self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        with self._bar.hidden(), suppress(BrokenPipeError):  # A reader who has gone must not cost the proofs.
            for hole, unchecked in waiting.values():
                if unchecked:
                    line = (
                        f"{hole.file}:{hole.line}:{hole.column}: info: {subject(hole)} has a proof, still to be checked"
                    )
                    click.secho(one_line(line), dim=True, err=self._settings.json)
                elif hole not in self.shown:
                    self.shown.add(hole)
                    show_finding(hole, self._settings)

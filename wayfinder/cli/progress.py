"""The progress bar of `wayfinder prove`."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBar:
    """On a terminal only, and only once a run has lasted long enough to be waited for."""

    def __init__(self, label: str = "Proving") -> None:
        self._label = label
        self._timer = threading.Timer(0.7, self._show)
        self._bar: Progress | None = None
        self._counts = (0, 0)

    def __enter__(self) -> "ProgressBar":
        if sys.stderr.isatty():
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def update(self, done: int, total: int) -> None:
        self._counts = done, total
        if bar := self._bar:
            bar.update(
                bar.task_ids[0], description=self._label if total else "Loading", completed=done, total=total or None
            )

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """While something else is printed."""
        bar = self._bar if self._bar and self._bar.live.is_started else None
        if bar:
            bar.stop()
        yield
        if bar:
            bar.start()

    def stop(self) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._bar:
            self._bar.stop()

    def _show(self) -> None:
        from rich import console, progress

        columns = (
            "{task.description}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task("Loading", total=None)
        bar.start()
        self._bar = bar
        self.update(*self._counts)

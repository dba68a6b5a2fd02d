"""The server's project: which files it may read and write, and which stay open."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.process import private_bytes
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import Target, find_targets, text_target
from wayfinder.runtime.syntax.source import MAX_BYTES, Source
from wayfinder.settings import Settings, load_settings

MEASURE_EVERY = 1.0  # seconds; measuring reads the whole process table, which would slow a run of quick calls


class Workspace:
    """One thread uses it at a time."""

    def __init__(self, project: Path, options: Mapping[str, Any], documents: int, megabytes: int) -> None:
        self._project = project.resolve()
        self._options = options
        self._documents, self._megabytes = documents, megabytes
        self._jobs = load_settings(self._project, options).jobs
        self._runners: dict[Path, Runner] = {}  # the one used last comes last
        self._measure_at = 0.0

    def target(
        self, file: str, text: str | None, line: int | None, options: Mapping[str, Any], write: bool, repair: bool
    ) -> Target | None:
        """None if the file is on disk and plainly has nothing to work on."""
        path, options = self._project / file, {**self._options, **options}
        if "\0" in file or path.suffix != ".lean" or os.path.isdir(path):  # noqa: PTH112 (`is_dir` can raise)
            raise WayfinderError(f"`file` must name a .lean file, not {file!r}.")
        if write:
            self._require_inside(file, path)
        if text is not None and not write:
            if len(data := text.encode(errors="replace")) > MAX_BYTES:
                raise WayfinderError(f"`text` is larger than the limit of {MAX_BYTES >> 20} MB.")
            settings = load_settings(path.parent, options)
            return text_target(file, Source(path, data), settings, [(line, None)] if line else [])
        if not os.path.isfile(path):  # noqa: PTH113
            raise WayfinderError(f"There is no file {path}.", "Check the path, or pass `text` without `write`.")
        targets, problems = find_targets([f"{path}:{line}" if line else path], options, repair)
        if problems:
            raise WayfinderError(f"{file}: {problems[0].message}")
        if text is not None:
            saved = targets[0].source if targets else Source.read(path)
            if Source(path, text.encode(errors="replace")).text != saved.text:
                raise WayfinderError(
                    f"`text` differs from {file} on disk, so nothing was written.",
                    "Save the file first, or leave out `write`.",
                )
        return replace(targets[0], name=file) if targets else None

    def runner(self, target: Target) -> Runner:
        """The one that has this file open, if any has."""
        path = target.source.path.resolve()
        if path not in self._runners:
            self._measure_at = 0.0
        self._runners[path] = runner = self._runners.pop(path, None) or Runner(Settings(jobs=self._jobs))
        while len(self._runners) > self._documents:
            self._close_oldest()
        return runner

    def trim(self) -> None:
        """Closes files until the rest fit the bound on memory. The one used last stays open."""
        if time.monotonic() < self._measure_at:
            return
        self._measure_at = time.monotonic() + MEASURE_EVERY
        while len(self._runners) > 1 and _megabytes_used() > self._megabytes:
            self._close_oldest()

    def close(self) -> None:
        while self._runners:
            self._close_oldest()

    def _close_oldest(self) -> None:
        self._runners.pop(next(iter(self._runners))).close()

    def _require_inside(self, file: str, path: Path) -> None:
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._project):
            raise WayfinderError(
                f"{file} is outside the project, {self._project}, so nothing was written.",
                "Leave out `write`, or start the server with another --project.",
            )
        if ".lake" in real.relative_to(self._project).parts:
            raise WayfinderError(f"{file} belongs to a dependency, so nothing was written.", "Leave out `write`.")


def _megabytes_used() -> float:
    """By this process and all that it has started."""
    total, ours = 0, psutil.Process()
    for process in (ours, *ours.children(recursive=True)):
        with suppress(psutil.Error):
            total += private_bytes(process)
    return total / 2**20

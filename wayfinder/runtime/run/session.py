"""The jobs of a run. Each executor keeps one file open between them, as a session does."""

import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, Position
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.executors import Executor, InlineExecutor, Value
from wayfinder.runtime.run.results import LoadedFile, imports_digest
from wayfinder.runtime.verify.verifier import Verdict, Verifier
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premise
    from wayfinder.runtime.search.searcher import Finding, Searcher

SEARCH = "wayfinder.runtime.search.searcher"


@dataclass(frozen=True)
class Task:
    """All that an executor needs to open a file, so that any job can run on an executor that has just been replaced."""

    file: LeanFile
    text: str
    settings: Settings
    run: str  # differs between runs, since imports may be rebuilt between them


class OpenFile:
    """A backend, and whatever else of a file the jobs so far have needed."""

    def __init__(self, task: Task, warm: "OpenFile | None") -> None:
        self.task = task
        self.backend: Backend
        self._held: tuple[Sequence[str], str | None] = ((), None)  # the backend's imports, and their digest then
        if warm and warm._serves(task):
            self.backend = warm.backend
        else:
            if warm:
                warm.backend.close()
            self.backend = open_backend(task.file, task.settings)

    @cached_property
    def outline(self) -> LoadedFile:
        if SEARCH not in sys.modules:  # Python would otherwise idle while Lean loads the file.
            threading.Thread(target=import_module, args=(SEARCH,)).start()
        started = time.monotonic()
        elaboration = self.backend.load(self.task.text)
        return LoadedFile(elaboration, time.monotonic() - started, self.note_imports(elaboration))

    def note_imports(self, elaboration: Elaboration) -> str | None:
        self._held = elaboration.imports, imports_digest(self.task.file, elaboration.imports)
        return self._held[1]

    @cached_property
    def holes(self) -> frozenset[Hole]:
        return frozenset(self.outline.elaboration.holes)

    @cached_property
    def searcher(self) -> "Searcher":
        from wayfinder.runtime.search.searcher import Searcher  # A run that only verifies needs none of it.

        return Searcher(self.task.file, self.task.text, self.backend, self.outline.elaboration, self.task.settings)

    def _serves(self, task: Task) -> bool:
        """Whether the imports that the backend holds are still those that the task would get."""
        modules, held = self._held
        if (task.file, task.settings) != (self.task.file, self.task.settings) or held is None:
            return False
        return held == imports_digest(task.file, modules)


def load(file: OpenFile) -> LoadedFile:
    return file.outline


def search(
    file: OpenFile, hole: Hole, seconds: float, rejected: Collection[str], proved: Collection[Position]
) -> "tuple[Finding, int]":
    """What was found, and how many imports there had been no time to index."""
    if hole not in file.holes:
        raise WayfinderError(f"Lean read line {hole.start.line} differently the second time.", "Run Wayfinder again.")
    return file.searcher.prove(hole, seconds, rejected, proved), len(file.searcher.unindexed)


def premises(file: OpenFile, limit: int) -> "list[Premise]":
    """Those of the file's first hole."""
    from wayfinder.runtime.inference.guide import load_guide
    from wayfinder.runtime.premises.selector import Premises

    task, elaboration = file.task, file.outline.elaboration
    state = file.backend.states(elaboration.holes[0])[0]
    reading = None if "model" in task.settings.without else load_guide(task.settings.model).read(state.goals[0].text)
    selector = Premises(task.file, task.text, file.backend, elaboration, task.settings)
    return selector.rank(state, limit, reading.embedding if reading else None)


def verify(file: OpenFile, original: Elaboration, candidates: Mapping[Hole, str], conditional: bool) -> Verdict:
    if "outline" not in vars(file):  # Every proof came from the cache, so this is the backend's first job.
        file.note_imports(original)
    return Verifier(file.backend, file.task.text, original, file.task.settings.axioms).verify(candidates, conditional)


# By session. A job is a plain function, so this is all that outlives one in the process of an executor.
_open_files: dict[str, OpenFile] = {}


def _in_session(session: str, task: Task, job: Callable[..., Value], *arguments: Any) -> Value:
    if session not in _open_files or _open_files[session].task != task:
        _open_files[session] = OpenFile(task, _open_files.pop(session, None))
    return job(_open_files[session], *arguments)


class Session:
    """An executor, seen from the process that leads the run."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.task: Task | None = None  # the one that it has open
        self._name = os.urandom(8).hex()
        self._busy = threading.Lock()

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        with self._busy:
            return self.executor.call(function, *arguments)

    def run(self, task: Task, job: Callable[..., Value], *arguments: Any) -> Value:
        """Runs `job(the task's OpenFile, *arguments)` in the executor."""
        self.task = task
        return self.call(_in_session, self._name, task, job, *arguments)

    def close(self) -> None:
        self.executor.close()
        if isinstance(self.executor, InlineExecutor) and (file := _open_files.pop(self._name, None)):
            file.backend.close()

"""A session: an executor, and the document that stays open in it from one job to the next."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.executors import Executor, InlineExecutor, Value
from wayfinder.settings import Settings


@dataclass(frozen=True)
class Task:
    """All that is needed to open a document, so that any job can run on an executor that has just been replaced."""

    file: LeanFile
    text: str
    settings: Settings
    run: str  # differs between runs, since imports may be rebuilt between them


# By session. A job is a plain function, so this is all that outlives one in the process of an executor.
_open: dict[str, tuple[Task, Document]] = {}


def _in_session(session: str, task: Task, job: Callable[..., Value], *arguments: Any) -> Value:
    last, document = _open.get(session, (None, None))
    if not document or last != task:
        if document and document.serves(task.file, task.settings, task.text):
            document.update(task.text, task.settings)
        else:
            _close(session)
            document = Document(task.file, task.settings, task.text)
        _open[session] = task, document
    return job(document, *arguments)


def _close(session: str) -> None:
    if opened := _open.pop(session, None):
        opened[1].close()


class Session:
    """Seen from the process that leads the run."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.task: Task | None = None  # the one that it has open
        self._name = os.urandom(8).hex()
        self._busy = threading.Lock()

    @property
    def is_inline(self) -> bool:
        return isinstance(self.executor, InlineExecutor)

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        with self._busy:
            return self.executor.call(function, *arguments)

    def run(self, task: Task, job: Callable[..., Value], *arguments: Any) -> Value:
        """Runs `job(the task's document, *arguments)` in the executor."""
        self.task = task
        return self.call(_in_session, self._name, task, job, *arguments)

    def cancel(self) -> None:
        """A document of this process stays open. Another process is ended."""
        if not self.is_inline:
            self.executor.close()
        elif opened := _open.get(self._name):
            opened[1].cancel()

    def close(self) -> None:
        self.executor.close()
        _close(self._name)

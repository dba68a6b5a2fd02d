"""Solves problems one after another in one Lean, which reads again only what changed."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, cast

from wayfinder.bench.study.recording import Recording, Watched
from wayfinder.runtime.lean.backend import Backend, Elaboration
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.settings import Settings
from wayfinder.train.problems import Problem


class Posed(NamedTuple):
    name: str
    source: str
    about: frozenset[str] = frozenset()  # the random functions in its statement


def posed(text: str, signature: str) -> str:
    return f"{text}\ntheorem problem {signature} := by\n  sorry\n"


class Solver:
    def __init__(self, document: Document) -> None:
        self.document, self._watched = document, Watched(document.backend)
        document.backend = cast(Backend, self._watched)

    def load(self, source: str) -> Elaboration:
        """With a new searcher, so that no problem borrows the lemmas of another."""
        self.document.update(source, self.document.settings)
        return self.document.load().elaboration

    def solve(self, name: str, source: str) -> Problem | None:
        """None if Lean does not accept the source, or its goal has no term."""
        elaboration = self.load(source)
        if elaboration.errors or len(elaboration.holes) != 1 or elaboration.holes[0].unfit:
            return None
        self._watched.forget()
        searcher, limit = self.document.searcher, self.document.settings.timeout
        finding = searcher.prove(elaboration.holes[0], limit)
        if not searcher.discoveries:
            return None
        parts = Recording(searcher.discoveries[0], self._watched, bool(finding.proof)).parts()
        problem = Problem(name, source, limit, round(finding.seconds, 3), "open", finding.proof, *parts)
        outcome: Literal["easy", "proved", "open", "false"] = "false" if finding.false else "open"
        if finding.proof:
            outcome = "proved" if problem.used else "easy"
        return problem._replace(outcome=outcome) if problem.goals[0].goal else None


@contextmanager
def open_solver(settings: Settings) -> Iterator[Solver]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "Problem.lean")
        path.touch()
        with closing(Document(lean_file(path, settings), settings)) as document:
            yield Solver(document)

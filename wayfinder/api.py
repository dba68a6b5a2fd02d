"""Wayfinder as a library. `docs/python.md` is the guide."""

import threading
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict, Unpack

from wayfinder.errors import WayfinderError
from wayfinder.records import Report, Result
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import Target, find_targets, goal_target, text_target
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import Settings, load_settings

if TYPE_CHECKING:
    import numpy as np

    from wayfinder.runtime.premises.selector import Premise


class Options(TypedDict, total=False):
    """As `wayfinder prove` and `wayfinder.toml` have them."""

    timeout: float
    budget: float
    jobs: int
    cluster: str
    memory: int
    offline: bool
    allow_conditional: bool
    backend: str
    model: str | Path
    without: Sequence[str]
    exclude: Sequence[str]
    tactics: Sequence[str]
    hints: Sequence[str]
    axioms: Sequence[str]
    changed: str
    no_cache: bool
    sketch: bool
    lift_lemmas: bool
    deprecated: bool


class Prover:
    """Keeps Lean and the model loaded between calls, until it is closed. Calls from several threads take turns.

    `project` is a folder: goals are proved in its Lake project, if it has one, and relative paths start from it.
    """

    def __init__(self, project: str | Path = ".", **options: Unpack[Options]) -> None:
        self._project = Path(project)
        if not self._project.is_dir():
            raise WayfinderError(f"{project} is not a folder.")
        self._options = options
        self._settings = load_settings(self._project, options)
        self._runner = Runner(self._settings)
        self._turn = threading.Lock()
        weakref.finalize(self, self._runner.close)

    def prove(self, *paths: str | Path, write: bool = False) -> Report:
        """Works on files, folders or `FILE:LINE`; with none, on the project. Those it cannot are in `errors`."""
        targets, problems = find_targets([self._project / path for path in paths or (".",)], self._options)
        with self._turn:
            return self._runner.run(targets, problems, write=write)

    def prove_text(
        self, text: str, path: str | Path = "Text.lean", line: int | None = None, hints: Iterable[str] = ()
    ) -> Report:
        """Works on `text` as if it were the file at `path`, which is not changed. `line` picks that line's holes."""
        with self._turn:
            return self._runner.run([self._text_target(text, path, line, hints)])

    def repair(self, *paths: str | Path, write: bool = False) -> Report:
        """As `prove`, for the proofs that Lean rejects. Each result spans one, and its `proof` is the mended text."""
        targets, problems = find_targets([self._project / path for path in paths or (".",)], self._options, repair=True)
        with self._turn:
            return self._runner.run(targets, problems, write=write, repair=True)

    def repair_text(self, text: str, path: str | Path = "Text.lean", line: int | None = None) -> Report:
        """As `prove_text`, for the proofs that Lean rejects. `line` picks the declaration that holds it."""
        with self._turn:
            return self._runner.run([self._text_target(text, path, line)], repair=True)

    def prove_goal(self, goal: str, imports: Iterable[str] = (), hints: Iterable[str] = ()) -> Result:
        """Proves one proposition. The result's `proof` goes after `by`. A goal that Lean refuses is an error."""
        target = goal_target(goal, _listed(imports), self._hinted(self._project, hints), self._project)
        with self._turn:
            report = self._runner.run([target])
        if report.errors:
            raise WayfinderError(report.errors[0].message)
        return report.holes[0]

    def rank_premises(self, goal: str, imports: Iterable[str] = (), limit: int = 16) -> "list[Premise]":
        """The theorems and definitions that a proof of the proposition is likeliest to cite, the best first."""
        if limit < 1:
            raise WayfinderError(f"`limit` must be at least 1, not {limit}.")
        target = goal_target(goal, _listed(imports), self._settings, self._project)
        with self._turn:
            return self._runner.premises(target, limit)

    def embed(self, goals: Iterable[str]) -> "np.ndarray":
        """One float32 row of unit length for each goal, written as Lean prints goals. It needs no Lean."""
        import numpy as np

        from wayfinder.runtime.inference.guide import load_guide

        guide = load_guide(self._settings.model)
        rows = [guide.read(goal if "⊢" in goal else f"⊢ {goal}").embedding for goal in _listed(goals)]
        return np.array(rows, np.float32).reshape(len(rows), guide.layout.retrieval_dim)

    def cancel(self) -> None:
        """From another thread, ends the call under way. Its unfinished holes stay open, and it writes nothing."""
        self._runner.cancel()

    def close(self) -> None:
        """Ends its processes. A later call starts new ones."""
        with self._turn:
            self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hinted(self, folder: Path, hints: Iterable[str]) -> Settings:
        return load_settings(folder, {**self._options, **({"hints": named} if (named := _listed(hints)) else {})})

    def _text_target(self, text: str, path: str | Path, line: int | None, hints: Iterable[str] = ()) -> Target:
        file = self._project / path
        source = Source(file.absolute(), text.encode(errors="replace"))
        settings = self._hinted(file.parent, hints)
        return text_target(file.as_posix(), source, settings, [(line, None)] if line else [])


def _listed(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)

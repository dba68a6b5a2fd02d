"""The backend that needs nothing compiled: it tries tactics by editing a document in Lean's language server."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Assumption, Attempt, Elaboration, Hole, Outcome, Reliance, State
from wayfinder.runtime.lean.lsp import LanguageServer, OutOfTime
from wayfinder.runtime.lean.plain.check import check
from wayfinder.runtime.lean.plain.goals import (
    Constant,
    has_metavariable,
    names_in,
    read_constant,
    read_goal,
)
from wayfinder.runtime.lean.plain.holes import ProbedHole, find_holes
from wayfinder.runtime.lean.plain.rewrite import PlainMessage, by_line
from wayfinder.runtime.lean.process import ProcessDied
from wayfinder.runtime.lean.scripts import HoleContext, contexts
from wayfinder.runtime.lean.trials import Trials
from wayfinder.runtime.lean.worker import LOAD_LIMIT, QUESTION_LIMIT
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.lexer import NAME
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Position
from wayfinder.settings import Settings

PRINT = "set_option pp.fieldNotation false in #print "


class Server:
    needs_explicit_goals = False
    hides_errors = True  # Only a tactic that must finish leaves Lean's own message.

    def __init__(self, file: LeanFile, settings: Settings) -> None:
        self._file = file
        self._settings = settings
        self._document: LanguageServer | None = None
        self._outline = Outline("")
        self._load_seconds = 0.0
        self._found: dict[Hole, ProbedHole] = {}
        self._trials: Trials | None = None
        self._constants: dict[str, Constant] = {}
        self._replay: dict[State, float] = {}  # seconds that the steps to a state took
        self.reloading = 0.0

    def load(self, text: str) -> Elaboration:
        started = time.monotonic()
        earlier, self._outline, self._trials = self._outline, Outline(text), None
        if earlier.text[: earlier.header_end] != text[: self._outline.header_end]:
            self.close()
        try:
            with ThreadPoolExecutor(1) as pool:
                plain = pool.submit(check, self._file, EditedText(text, {}), self._settings.memory, LOAD_LIMIT)
                found = find_holes(self._outline, self._elaborate, self.needs_explicit_goals)
                elaboration = plain.result()
            if found and not any(each.goals for each in found):
                self._require_imports()
        except BaseException:
            self.close()
            raise
        self._load_seconds = time.monotonic() - started
        holes = [replace(each.hole, unfit=each.hole.unfit or (None if each.goals else "unreached")) for each in found]
        self._found = dict(zip(holes, found, strict=True))
        return replace(elaboration, holes=tuple(holes), imports=self._imports() if found else ())

    def states(self, hole: Hole) -> tuple[State, ...]:
        if goals := self._found[hole].goals:
            self._enter(hole)
        return tuple(State(hole, root, (), (read_goal(goal, self._constants),)) for root, goal in enumerate(goals))

    def run(
        self,
        state: State,
        tactic: str,
        seconds: float,
        finishing: bool = False,
        quiet: bool = False,
        assuming: Sequence[Assumption] = (),
    ) -> Outcome:
        if (refusal := _refusal(state, tactic)) and quiet:
            return Outcome(0.0, error=refusal)
        outcome = self._attempt(self._enter(state.hole), state, tactic, seconds, finishing)
        is_vague = self.hides_errors and outcome.error and outcome.error_at is None
        if is_vague and not (quiet or finishing or outcome.timed_out):
            told = self._attempt(self._enter(state.hole), state, tactic, seconds, True)
            outcome = told if told.error_at is not None else outcome
        return Outcome(outcome.seconds, error=refusal, improper=not outcome.error) if refusal else outcome

    def available(self, hole: Hole, tactics: Sequence[str]) -> frozenset[str]:
        samples = [f"example : True := by first | exact True.intro | ({' '.join(each.split())})" for each in tactics]
        first, messages = self._commands(self._enter(hole), samples)
        errors = by_line(messages, "error")
        return frozenset(tactic for line, tactic in enumerate(tactics, first) if line not in errors)

    def ask(self, state: State, question: str, seconds: float = 0.0, **arguments: Any) -> None:
        return None

    def check(self, edited: EditedText) -> Elaboration:
        # No proof took longer than the search for it; the rest is slack for a busy machine.
        limit = 60 + 4 * self._load_seconds + 2 * self._settings.timeout * len(edited.replaced)
        return check(self._file, edited, self._settings.memory, limit if self._found else LOAD_LIMIT)

    def expect(self, attempts: Iterable[Attempt], lanes: int) -> None:
        """It runs one tactic at a time."""

    def cancel(self) -> None:
        """The running tactic is left to its time limit."""

    def close(self) -> None:
        if self._document:
            self._document.kill()
        self._document = self._trials = None

    def _attempt(self, context: HoleContext, state: State, tactic: str, seconds: float, finishing: bool) -> Outcome:
        assert self._trials
        started = time.monotonic()
        try:
            tried = self._trials.run(state, tactic, seconds + self._replay.get(state, 0), finishing)
        except OutOfTime:
            return Outcome(time.monotonic() - started, error="it ran out of time", timed_out=True)
        except ProcessDied as death:
            self.close()
            return Outcome(time.monotonic() - started, error=str(death), timed_out=True)
        except BaseException:  # An interrupt may have cut a message short.
            self.close()
            raise
        elapsed = time.monotonic() - started
        if tried.error:
            return Outcome(elapsed, error=tried.error, error_at=tried.error_at)
        outcome = self._outcome(state, tactic, elapsed, tried.left, tried.warned)
        self._replay.update(dict.fromkeys(outcome.states, elapsed))
        return outcome

    def _outcome(self, state: State, tactic: str, seconds: float, left: Sequence[str], warned: bool) -> Outcome:
        coupled = len(left) > 1 and any(map(has_metavariable, left))
        goals = [read_goal(goal, self._constants) for goal in left]
        reliance = self._cited(state.hole, tactic)
        return Outcome(seconds, state.after(tactic, goals, coupled), reliance=reliance, warned=warned)

    def _cited(self, hole: Hole, tactic: str) -> Reliance:
        """The file's holes and axioms that a tactic names. This lets the search look on; the final check decides."""
        endings = tuple(f".{name}" for name in NAME.findall(tactic))
        holes = (other for other in self._found if other.declaration and other.command < hole.command)
        axioms = (each.name for each in self._outline.commands if each.keyword == "axiom" and each.name)
        return Reliance(
            frozenset(other.start for other in holes if f".{other.declaration}".endswith(endings)),
            frozenset(name for name in axioms if f".{name}".endswith(endings)),
        )

    def _enter(self, hole: Hole) -> HoleContext:
        """Brings the document to a hole. No hole is charged for this, which is loading."""
        if self._trials is None or self._trials.context.hole != hole:
            started = time.monotonic()
            candidates = contexts(self._outline, hole)
            self._learn(candidates[0], self._found[hole].constants)
            with self._loading() as document:
                self._trials, self._replay = Trials(document, candidates, self._found[hole].goals), {}
            self.reloading += time.monotonic() - started
        return self._trials.context

    def _learn(self, context: HoleContext, goals: str) -> None:
        """Asks Lean about the constants in the goals, and then about those that unfolding the user's would show."""
        self._constants = {}
        names = names_in(goals)
        for _ in range(2):
            if not names:
                break
            first, messages = self._commands(context, [PRINT + name for name in names])
            answers = by_line(messages)
            for line, name in enumerate(names, first):
                if constant := read_constant(name, answers.get(line, ""), own=False):
                    self._constants[name] = replace(constant, own=constant.can_unfold and self._is_own(line))
            values = " ".join(each.value for each in self._constants.values() if each.own)
            names = [name for name in names_in(values) if name not in self._constants and not _is_plumbing(name)]

    def _is_own(self, line: int) -> bool:
        with self._loading() as document:
            source = document.definition(Position(line, len(PRINT)), LOAD_LIMIT)
        return not (source and source.resolve().is_relative_to(self._file.toolchain.root.resolve()))

    def _commands(self, context: HoleContext, commands: list[str]) -> tuple[int, list[PlainMessage]]:
        """Runs commands, one a line, in place of the hole's own. Gives the first one's line too."""
        return context.earlier.count("\n") + 2, self._elaborate("\n".join([context.earlier, *commands]))

    def _elaborate(self, text: str) -> list[PlainMessage]:
        with self._loading() as document:
            document.edit(text)
            return document.messages(LOAD_LIMIT)

    @contextmanager
    def _loading(self) -> Iterator[LanguageServer]:
        self._document = self._document or LanguageServer(self._file, self._settings)
        try:
            yield self._document
        except ProcessDied as death:
            self.close()
            raise WayfinderError(f"{self._file.path}: {death}") from None

    def _require_imports(self) -> None:
        """A server that cannot load the imports would seem to have found that no goal reaches any hole."""
        said = self._elaborate(f"{self._outline.text[: self._outline.header_end]}\n#check Prop")
        if error := next((each for each in said if each.severity == "error"), None):
            raise WayfinderError(f"{self._file.path}: Lean's language server cannot load its imports: {error.text}")

    def _imports(self) -> tuple[str, ...]:
        folders = [*self._file.source_path, self._file.toolchain.root / "src" / "lean"]
        roots = {folder.resolve() for folder in folders}

        def module(source: Path) -> str | None:
            root = next((folder for folder in source.parents if folder in roots), None)
            return ".".join(source.relative_to(root).with_suffix("").parts) if root else None

        with self._loading() as document:
            return tuple(filter(None, map(module, document.imported(QUESTION_LIMIT))))


def _is_plumbing(name: str) -> bool:
    return bool(re.search(r"\._|match_\d|[rR]ecOn|casesOn|WellFounded|^inst", name))


def _refusal(state: State, tactic: str) -> str | None:
    """Lean would let these pass here. The final check would not, but by then the search would have stopped."""
    own = f".{state.hole.declaration}"
    locals_ = {local.name for goal in state.goals for local in goal.locals}
    for name in NAME.findall(tactic):
        if name in ("sorry", "admit", "stop", "apply?", "try?"):
            return f"`{name}` can close a goal without proving it"
        if state.hole.declaration and own.endswith(f".{name}") and name not in locals_ and not tactic.startswith(name):
            return "it cites the declaration that it is in"
    return None

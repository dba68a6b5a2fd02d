"""The work on one file: opening it, searching its holes, and verifying what was found."""

import os
from collections import defaultdict
from dataclasses import replace

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Elaboration, Hole, Position
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run import session as jobs
from wayfinder.runtime.run.changed import Difference
from wayfinder.runtime.run.executors import JobLost
from wayfinder.runtime.run.results import HoleStatus, LoadedFile, ResultCache
from wayfinder.runtime.run.session import Session, Task
from wayfinder.runtime.run.targets import Target
from wayfinder.runtime.syntax.source import Lines
from wayfinder.runtime.verify.verifier import no_verdict

REFUSALS = 4  # proofs of one hole that the second stage may refuse before the hole is given up
SHORTEST_SEARCH = 0.05
SKIP_COMMENT = "a comment excludes it"


class FileWork:
    """Several threads may search its holes at once. All else is done by one at a time."""

    def __init__(self, target: Target, conditional: bool = False, after: "FileWork | None" = None) -> None:
        """`after` is finished work on other holes of the same text, whose loading this one shares."""
        self.target = target
        self.conditional = conditional or target.settings.allow_conditional  # whether such proofs are written
        self.task: Task | None = None
        self._opened = (after.task, after.outline) if after else (None, None)
        self.outline: LoadedFile | None = None
        self.holes: list[Hole] = []  # those asked for
        self.attempts: dict[Hole, HoleStatus] = {}
        self.spent: dict[Hole, float] = defaultdict(float)
        self.failed: dict[Hole, str] = {}  # holes that a fault kept from being searched
        self.hampered: set[Hole] = set()  # holes that failed while some imports were not yet indexed
        self.declined: set[Hole] = set()
        self.verdict = no_verdict(target.source.text)
        self.error: str | None = None
        self.notes: list[str] = []
        self._rejected: dict[Hole, tuple[str, ...]] = defaultdict(tuple)
        self._cache: ResultCache | None = None
        self._difference = Difference(target.source.text, target.earlier) if target.earlier else None

    def open(self, session: Session) -> None:
        """Finds the holes: from the cache if it has this very file, and else by loading it."""
        target, text = self.target, self.target.source.text
        task, outline = self._opened
        if not task:
            file = session.call(lean_file, target.source.path, target.settings, target.goal_folder, text)
            task = Task(file, text, target.settings, os.urandom(8).hex())
        self.task, memory = task, ResultCache(task.file, text, target.settings)
        outline = outline or memory.outline() or session.run(task, jobs.load)
        if target.goal_folder:
            _require_statement(outline.elaboration, text)
        _require_lean(outline.elaboration)
        self.attempts = memory.attempts(outline)
        self.holes = [hole for hole in outline.elaboration.holes if self.is_asked_for(hole.start, hole.command)]
        self.outline, self._cache = outline, memory

    def is_asked_for(self, start: Position, command: tuple[Position, Position]) -> bool:
        target = self.target
        if target.places and not target.places & {start, (start.line, None)}:
            return False
        return not self._difference or self._difference.is_changed(command[0].line, command[1].line)

    def skipped(self, hole: Hole) -> str | None:
        if hole in self.declined:
            return "you declined its proof"
        return SKIP_COMMENT if self.target.scan.skips(hole.start, hole.command[0]) else hole.skipped

    def wanting(self, seconds: float) -> list[Hole]:
        """The holes that a search of this length might close."""
        seconds = min(seconds, self.target.settings.timeout)
        ours = (hole for hole in self.holes if not self.skipped(hole) and hole not in self.failed)
        return [hole for hole in ours if self.attempts.get(hole, HoleStatus()).wants(seconds)]

    def candidates(self) -> dict[Hole, str]:
        found = ((hole, self.attempts[hole].proof) for hole in self.holes if hole in self.attempts)
        return {hole: proof for hole, proof in found if proof and not self.skipped(hole)}

    def search(self, session: Session, hole: Hole, seconds: float) -> None:
        """A search that follows a refusal gets only what is left of the time."""
        assert self.task
        seconds = min(seconds, self.target.settings.timeout)
        if not self.attempts.get(hole, HoleStatus()).wants(seconds):  # A budget can leave less than it has had already.
            return
        left = min(seconds, self.target.settings.timeout - self.spent[hole]) if self._rejected[hole] else seconds
        if self._rejected[hole] and left < SHORTEST_SEARCH:
            self.attempts[hole] = replace(self.attempts[hole], allowed=seconds)
            return
        proved = [other.start for other, names in self.verdict.rests_on.items() if not names]
        try:
            finding, unindexed = session.run(self.task, jobs.search, hole, left, self._rejected[hole], proved)
        except WayfinderError as error:
            self.failed[hole] = error.cause
            if not isinstance(error, JobLost):
                raise
            return
        self.spent[hole] += finding.seconds
        self.hampered.discard(hole)
        if unindexed and not (finding.proof or finding.false):
            self.hampered.add(hole)
        reason = finding.reason
        if self._rejected[hole] and not finding.proof and not finding.false:
            reason = f"{self.attempts[hole].reason}; then {reason}"
        self.attempts[hole] = HoleStatus(
            seconds, finding.proof, reason, finding.false, finding.exhausted, finding.remark
        )

    def verify(self, session: Session) -> list[Hole]:
        """Verifies the candidates, unless the verdict covers just these. Returns the holes whose proofs it refused."""
        assert self.task and self.outline
        if (candidates := self.candidates()) == self.verdict.proofs:
            return []
        self.verdict = session.run(self.task, jobs.verify, self.outline.elaboration, candidates, self.conditional)
        for hole, why in self.verdict.refused.items():
            self._rejected[hole] += (candidates[hole],)
            reason = f"the proof found, `{candidates[hole]}`, fails in the file: {why}"
            allowed = self.attempts[hole].allowed if len(self._rejected[hole]) >= REFUSALS else 0.0
            self.attempts[hole] = HoleStatus(allowed, reason=reason)
        return list(self.verdict.refused)

    def give_up(self, error: str) -> None:
        """Nothing of this file is reported as proved, or written."""
        self.error, self.verdict = error, no_verdict(self.target.source.text)

    def save(self) -> None:
        if self._cache and self.outline:
            lasting = {hole: attempt for hole, attempt in self.attempts.copy().items() if hole not in self.hampered}
            self._cache.save(self.outline, lasting, reload=bool(self.error))


def _require_lean(elaboration: Elaboration) -> None:
    if elaboration.errors and not (elaboration.holes or elaboration.types):
        first = elaboration.errors[0]
        raise WayfinderError(
            f"Lean finds no declaration in it that it can read: line {first.start.line}: {first.text}",
            "Check that it is Lean 4, and mend that error.",
        )


def _require_statement(elaboration: Elaboration, text: str) -> None:
    """A goal's file must be one theorem, without errors."""
    if errors := elaboration.errors:
        raise WayfinderError(f"Lean does not accept the goal: {errors[0].text}", "Name what it needs with --import.")
    theorem = Lines(text).position(text.index("\ntheorem ") + 1)
    if [hole.command[0] for hole in elaboration.holes] != [theorem]:
        raise WayfinderError("The goal is not one proposition.")

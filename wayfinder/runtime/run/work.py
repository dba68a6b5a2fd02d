"""The work on one file: opening it, searching its holes, and verifying what was found."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Elaboration, Hole, Message
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.changed import Difference
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.executors import JobLost
from wayfinder.runtime.run.results import HoleStatus, LoadedFile, ResultCache
from wayfinder.runtime.run.session import Session, Task
from wayfinder.runtime.run.targets import Target
from wayfinder.runtime.search.finding import Finding, Refusals
from wayfinder.runtime.syntax.lemmas import lemmas_in
from wayfinder.runtime.syntax.spans import Lines, Position
from wayfinder.runtime.verify.verifier import Verdict, no_verdict

REFUSALS = 4  # proofs of one hole that the final check may refuse before the hole is given up
SHORTEST_SEARCH = 0.05
SKIP_COMMENT = "a comment excludes it"
UNFIT = {
    "statement": "it is part of a statement",
    "data": "its type is not a proposition",
    "unknown type": "its type is not known",
    "other hole": "its goal contains another hole",
    "metavariable": "its goal contains a metavariable",
    "unreached": "no goal reaches it",
}


class FileWork:
    """Several threads may search its holes at once. All else is done by one at a time."""

    def __init__(self, target: Target, conditional: bool = False) -> None:
        self.target = target
        self.conditional = conditional or target.settings.allow_conditional  # whether such proofs are written
        self.task: Task | None = None
        self.loaded: LoadedFile | None = None
        self.holes: list[Hole] = []  # those asked for
        self.statuses: dict[Hole, HoleStatus] = {}
        self.spent: dict[Hole, float] = defaultdict(float)
        self.python_seconds: dict[Hole, float] = defaultdict(float)  # the part of that which was not Lean's
        self.failed: dict[Hole, str] = {}  # holes that a fault kept from being searched
        self.hampered: set[Hole] = set()  # holes that failed while some imports were not yet indexed
        self.declined: set[Hole] = set()
        self.verdict = no_verdict(target.source.text)
        self.error: str | None = None
        self.cancelled = False
        self.changed: Callable[[Hole], None] = lambda hole: None  # called when a hole is searched, or verified
        self.lanes = 1  # cores for each of its holes
        self.notes: list[str] = []
        self._refusals: dict[Hole, Refusals] = defaultdict(Refusals)
        self._passing: set[Hole] = set()  # holes whose failure may not recur, and so is not cached
        self._cache: ResultCache | None = None
        self._difference = Difference(target.source.text, target.earlier) if target.earlier else None

    @property
    def expected(self) -> int:
        """About how many holes it has, before it is opened."""
        return len(self.target.scan.words)

    def open(self, session: Session) -> None:
        """Finds the holes: from the cache if it has this very file, and else by loading it."""
        target, text = self.target, self.target.source.text
        file = target.file or session.call(lean_file, target.source.path, target.settings, target.goal_folder, text)
        self.task, cache = (
            Task(file, text, target.settings, os.urandom(8).hex()),
            ResultCache(file, text, target.settings),
        )
        loaded = cache.loaded() or session.run(self.task, Document.load)
        if target.goal_folder:
            _require_statement(loaded.elaboration, text)
        require_lean(loaded.elaboration)
        self.statuses = cache.statuses(loaded)
        self.holes = [hole for hole in loaded.elaboration.holes if self.is_asked_for(hole.start, hole.command)]
        self.loaded, self._cache = loaded, cache

    @cached_property
    def hole_counts(self) -> Counter[object]:
        """For each command."""
        assert self.loaded
        return Counter(hole.command for hole in {*self.loaded.elaboration.holes, *self.holes})

    def is_asked_for(self, start: Position, command: tuple[Position, Position]) -> bool:
        target = self.target
        if target.places and not target.places & {start, (start.line, None)}:
            return False
        return not self._difference or self._difference.is_changed(command[0].line, command[1].line)

    def skipped(self, hole: Hole) -> str | None:
        if hole in self.declined:
            return "you declined its proof"
        if self.target.scan.skips(hole.start, hole.command[0]):
            return SKIP_COMMENT
        return UNFIT[hole.unfit] if hole.unfit and not self.obstacle(hole) else None

    def obstacle(self, hole: Hole) -> Message | None:
        """The error that may be what keeps Lean from a hole. Such a hole is open, and not skipped."""
        assert self.loaded
        if hole.unfit in (None, "statement") or (hole.unfit == "data" and "sorry" not in hole.goal):
            return None
        first, last = hole.command
        return next((error for error in self.loaded.elaboration.errors if first <= error.start <= last), None)

    def wanting(self, seconds: float) -> list[Hole]:
        """The holes that a search of this length might close."""
        seconds = min(seconds, self.target.settings.timeout)
        ours = (hole for hole in self.holes if not (hole.unfit or self.skipped(hole) or hole in self.failed))
        return [hole for hole in ours if self.statuses.get(hole, HoleStatus()).wants(seconds)]

    def candidates(self) -> dict[Hole, str]:
        found = ((hole, self.statuses[hole].proof) for hole in self.holes if hole in self.statuses)
        return {hole: proof for hole, proof in found if proof and not (hole.unfit or self.skipped(hole))}

    def sketches(self) -> dict[Hole, str]:
        """The unfinished proofs that are to be written."""
        found = ((hole, self.statuses[hole].advice.sketch) for hole in self.holes if hole in self.statuses)
        return {hole: text for hole, text in found if text and self.target.settings.sketch and not self.skipped(hole)}

    def search(self, session: Session, hole: Hole, seconds: float) -> None:
        """A search that follows a refusal gets only what is left of the time."""
        assert self.task
        seconds = min(seconds, self.target.settings.timeout)
        if not self.statuses.get(hole, HoleStatus()).wants(seconds):  # A budget can leave less than it has had already.
            return
        refusals = self._refusals[hole]
        left = min(seconds, self.target.settings.timeout - self.spent[hole]) if refusals.proofs else seconds
        if refusals.proofs and left < SHORTEST_SEARCH:
            self.statuses[hole] = replace(self.statuses[hole], allowed=seconds)
            return
        try:
            finding = self._search(session, hole, left, refusals)
        except WayfinderError as error:
            self.failed[hole] = error.cause
            if not isinstance(error, JobLost):
                raise
            return
        self.spent[hole] += finding.seconds
        self.python_seconds[hole] += min(finding.python_seconds, finding.seconds)
        if finding.cancelled:
            return
        failed = not (finding.proof or finding.false)
        self.hampered.discard(hole)
        self._passing.discard(hole)
        if failed and finding.unindexed:
            self.hampered.add(hole)
        if failed and (finding.unindexed or refusals.proofs):
            self._passing.add(hole)
        reason = (
            f"{self.statuses[hole].reason}; then {finding.reason}" if failed and refusals.proofs else finding.reason
        )
        self.statuses[hole] = HoleStatus(
            seconds, finding.proof, reason, finding.false, finding.exhausted, finding.remark, finding.advice
        )
        self.changed(hole)

    def verify(self, session: Session) -> list[Hole]:
        """Verifies the candidates, unless the verdict covers just these. Returns the holes whose proofs it refused."""
        assert self.task and self.loaded
        if (candidates := self.candidates()) == self.verdict.edits and self.sketches() == self.verdict.sketches:
            return []
        self.verdict = self._verify(session, candidates)
        for hole, why in self.verdict.refused.items():
            self.refuse(hole, f"fails in the file: {why}")
        for hole in self.verdict.edits:
            self.changed(hole)
        return list(self.verdict.refused)

    def refuse(self, hole: Hole, why: str, for_importer: bool = False) -> None:
        """Drops a hole's proof, so that the search looks for another."""
        status, earlier = self.statuses[hole], self._refusals[hole]
        if not status.proof:  # It was a sketch.
            self.statuses[hole] = replace(status, advice=status.advice._replace(sketch=None, goals=()))
            return
        self._refusals[hole] = Refusals((*earlier.proofs, status.proof), earlier.generating or for_importer)
        allowed = status.allowed if len(earlier.proofs) + 1 >= REFUSALS else 0.0
        self.statuses[hole] = HoleStatus(allowed, reason=f"the proof found, `{status.proof.strip()}`, {why}")
        self._passing.add(hole)

    def lift_lemmas(self, session: Session) -> None:
        """Makes theorems of the lemmas in the verified proofs."""
        assert self.task and self.loaded
        if any(lemmas_in(proof, hole.goal) for hole, proof in self.verdict.writable.edits.items()):
            if lifted := session.run(self.task, Document.lift_lemmas, self.loaded.elaboration, self.verdict):
                self.verdict = lifted
            else:
                self.notes.append("Its lemmas stay inside their proofs, since Lean does not accept them as theorems.")

    def give_up(self, error: str) -> None:
        """Nothing of this file is reported as proved, or written."""
        self.error, self.verdict = error, no_verdict(self.target.source.text)

    def save(self) -> None:
        if self._cache and self.loaded:
            lasting = {hole: known for hole, known in self.statuses.copy().items() if hole not in self._passing}
            self._cache.save(self.loaded, lasting, reload=bool(self.error))

    def _search(self, session: Session, hole: Hole, seconds: float, refusals: Refusals) -> Finding:
        assert self.task
        proved = None if self.target.apart else [each.start for each, rest in self.verdict.rests_on.items() if not rest]
        return session.run(self.task, Document.search, hole, seconds, refusals, proved, self.lanes)

    def _verify(self, session: Session, candidates: dict[Hole, str]) -> Verdict[Hole]:
        assert self.task and self.loaded
        arguments = self.loaded.elaboration, candidates, self.conditional
        if self.target.apart:
            return session.run(self.task, Document.verify_apart, *arguments)
        return session.run(self.task, Document.verify, *arguments, self.sketches())


def require_lean(elaboration: Elaboration) -> None:
    if elaboration.errors and not (elaboration.holes or elaboration.declarations):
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

"""The work on one file of `wayfinder repair`. Each broken proof is a hole, whose text is that proof."""

import os
from dataclasses import replace

from wayfinder.runtime.lean.backend import Hole, Message
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.lake import open_workspace
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.repair.memory import Mend
from wayfinder.runtime.repair.survey import Broken, Survey, blank
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.results import HoleStatus, LoadedFile, ResultCache
from wayfinder.runtime.run.session import Session, Task
from wayfinder.runtime.run.targets import Target
from wayfinder.runtime.run.work import SKIP_COMMENT, FileWork, require_lean
from wayfinder.runtime.search.finding import Finding, Refusals
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.lexer import THEOREMS
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines, Position, Span
from wayfinder.runtime.verify.verifier import Verdict

MENDS = 200  # the latest, that a job is told of


class RepairWork(FileWork):
    def __init__(self, target: Target, conditional: bool, mends: list[Mend]) -> None:
        """`mends` is shared by the files of a run."""
        super().__init__(target, conditional)
        self.survey: Survey | None = None
        self.file = target.file  # set beforehand where it imports mended files
        self._mends = mends

    @property
    def expected(self) -> int:
        return 1

    @property
    def is_broken(self) -> bool:
        return bool(self.loaded and self.loaded.elaboration.errors)

    def open(self, session: Session) -> None:
        target, text, settings = self.target, self.target.source.text, self.target.settings
        file = self.file or session.call(lean_file, target.source.path, settings, None, text)
        self.task = Task(file, text, settings, os.urandom(8).hex())
        if target.saved and not (self.file or settings.deprecated) and session.call(is_built, file, settings.offline):
            self.loaded = LoadedFile.nothing()
            return
        loaded, self.survey = session.run(self.task, Document.survey)
        if not any(each.declaration or not each.unfit for each in self.survey.found):
            require_lean(loaded.elaboration)
        self.holes = [each for each in self.survey.found if self._is_asked_for(each)]
        self.loaded, self._cache = loaded, ResultCache(file, text, settings)
        self.statuses = {hole: HoleStatus(proof=proof) for hole, proof in self._cache.mended(self.holes).items()}

    def skipped(self, hole: Hole) -> str | None:
        if hole in self.declined:
            return "you declined its proof"
        lines = range(hole.start.line, hole.end.line + 1)
        places = [hole.start, *(Position(line, 0) for line in lines[1:])]
        return SKIP_COMMENT if any(self.target.scan.skips(place, hole.command[0]) for place in places) else None

    def obstacle(self, hole: Hole) -> Message | None:
        return None

    def wanting(self, seconds: float) -> list[Hole]:
        """From the last up, so that Lean keeps its work on the text above."""
        return super().wanting(seconds)[::-1]

    def candidates(self) -> dict[Hole, str]:
        return {hole: proof for hole, proof in super().candidates().items() if proof != hole.text}

    def works_as_it_is(self, hole: Hole) -> bool:
        """Whether its errors came only from a broken declaration above it."""
        return hole in self.statuses and self.statuses[hole].proof == hole.text

    def compilable(self) -> str:
        """The text as it would be written, with `sorry` for the proofs that stay broken, and without duplicates."""
        text, found = self.target.source.text, self.survey.found if self.survey else ()
        lines = Lines(text)
        edits: dict[Span, str] = dict(self.verdict.writable.edits.items())
        for each in found:
            if each.is_duplicate and (command := Outline(text).command_at(lines.offset(each.start))):
                if command.keyword in THEOREMS:
                    whole = text[command.start : command.end]
                    edits[Span(*each.command, whole)] = "\n" * whole.count("\n")
            elif each.errors and not (each.unfit or each in edits or self._is_whole(each)):
                edits[each] = blank(each)
        return EditedText(text, edits).text

    def save(self) -> None:
        if self._cache and self.holes:
            self._cache.save_mended({hole: known.proof for hole, known in self.statuses.copy().items() if known.proof})

    def _is_whole(self, proof: Broken) -> bool:
        above = [each for each in self.survey.proofs if each.start < proof.start] if self.survey else []
        settled = all(
            each.declared or each in self.verdict.writable.edits or self.works_as_it_is(each) for each in above
        )
        return settled and self.works_as_it_is(proof)

    def _is_asked_for(self, proof: Broken) -> bool:
        """A line means the proof that it is in, or the proofs of the declaration that it starts."""
        first, last = proof.command
        places = self.target.places
        if places and not any(
            (line, column) == proof.start or (column is None and first.line <= line <= last.line)
            for line, column in places
        ):
            return False
        return not self._difference or self._difference.is_changed(first.line, last.line)

    def _search(self, session: Session, hole: Hole, seconds: float, refusals: Refusals) -> Finding:
        assert self.task
        found = session.run(self.task, Document.mend, self.survey, hole, seconds, refusals, self._mends[-MENDS:])
        self._mends += found.mends
        return found

    def _verify(self, session: Session, candidates: dict[Hole, str]) -> Verdict[Hole]:
        assert self.task and self.loaded
        original = replace(self.loaded.elaboration, warnings=())
        return session.run(self.task, Document.verify_mends, original, candidates, self.conditional)


def is_built(file: LeanFile, offline: bool) -> bool:
    """Whether Lake has built the file as it is, so that it has no error."""
    if not file.setup:
        return False
    workspace = open_workspace(file.root, file.toolchain, offline)
    return workspace.lake("build", "--no-build", f"+{file.module}").returncode == 0

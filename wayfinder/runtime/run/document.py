"""A file that stays open: its text, Lean's state, and all that the search has loaded for it."""

import sys
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Elaboration, Hole
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.lean.plain.check import elaborate
from wayfinder.runtime.lean.worker import LOAD_LIMIT
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.repair.check import MendVerifier
from wayfinder.runtime.repair.memory import Mend
from wayfinder.runtime.repair.survey import Broken, Survey, blanked, confirmed, survey
from wayfinder.runtime.run.inputs import imports_digest, included_digest
from wayfinder.runtime.run.results import LoadedFile
from wayfinder.runtime.search.finding import Finding, Refusals
from wayfinder.runtime.syntax.outline import TERMINATION_PROOFS, Outline
from wayfinder.runtime.syntax.spans import Lines, Position
from wayfinder.runtime.verify.lifting import Lifter
from wayfinder.runtime.verify.verifier import Verdict, Verifier, no_verdict
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premise, Premises
    from wayfinder.runtime.repair.mend import Mended
    from wayfinder.runtime.search.searcher import Searcher

LATER = ("wayfinder.runtime.search.searcher", "filelock")  # slow to import, and not needed to start Lean


class Document:
    """One thread uses it at a time, but any may call `cancel`."""

    def __init__(self, file: LeanFile, settings: Settings, text: str = "") -> None:
        self.file, self.settings, self.text = file, settings, text
        self.backend = open_backend(file, settings)
        self._cancelled = threading.Event()
        self._loaded: LoadedFile | None = None
        self._searcher: Searcher | None = None
        self._premises: Premises | None = None
        self._earlier_premises: Premises | None = None  # of an earlier text, whose network is still good
        self._outline: Outline | None = None
        self._inputs: tuple[tuple[str, ...], str | None] = ((), None)  # the backend's imports, and their digest then
        self._included = included_digest(file, text)
        self._drafted = False  # Lean holds a draft of a repair, and not the text

    def serves(self, file: LeanFile, settings: Settings, text: str) -> bool:
        """Whether Lean's state can be kept: nothing has changed but the text, and the settings of the search."""
        modules, digest = self._inputs
        alike = (file, settings.backend, settings.memory) == (self.file, self.settings.backend, self.settings.memory)
        if not alike or digest is None or digest != imports_digest(file, modules):
            return False
        return self._included is not None and self._included == included_digest(file, text)

    def update(self, text: str, settings: Settings) -> None:
        """Lean will elaborate again only from the first command that changed."""
        self._cancelled.clear()
        self._earlier_premises = self._premises or self._earlier_premises
        self._searcher = self._premises = None
        if text != self.text or self._drafted:
            self._loaded, self._outline, self._drafted = None, None, False
        self.text, self.settings = text, settings

    def load(self) -> LoadedFile:
        if not self._loaded:
            if LATER[0] not in sys.modules:  # Python would otherwise idle while Lean loads the file.
                threading.Thread(target=lambda: [*map(import_module, LATER)]).start()
            started = time.monotonic()
            elaboration = self.backend.load(self.text)
            self._loaded = LoadedFile(elaboration, time.monotonic() - started, self._note_imports(elaboration))
        return self._loaded

    @property
    def searcher(self) -> "Searcher":
        if not self._searcher:
            from wayfinder.runtime.search.searcher import Searcher

            self.load()
            self._searcher = Searcher(self.file, self.text, self.backend, self.settings, self.premises, self._cancelled)
        return self._searcher

    def premises(self) -> "Premises":
        if not self._premises:
            from wayfinder.runtime.premises.selector import Premises

            elaboration, earlier = self.load().elaboration, self._earlier_premises
            self._premises = Premises(self.file, self.text, self.backend, elaboration, self.settings, earlier)
        return self._premises

    def search(
        self,
        hole: Hole,
        seconds: float,
        refusals: Refusals = Refusals(),
        proved: Collection[Position] | None = (),
        lanes: int = 1,
    ) -> Finding:
        """`proved` are the holes that other jobs have closed. With None, every other hole counts as open.

        `lanes` is how many cores it may use.
        """
        if hole not in self.load().holes:
            raise WayfinderError(
                f"Lean read line {hole.start.line} differently the second time.", "Run Wayfinder again."
            )
        guessed = "decreasing_by" in self.text and self.outline.has_guessed_measure(Lines(self.text).offset(hole.start))
        if guessed and (finding := self._try_termination_proofs(hole, seconds, refusals)):
            return finding
        started = time.process_time()
        advise = not self.settings.budget or seconds >= self.settings.timeout  # A budget has no time to spare for it.
        finding = self.searcher.prove(hole, seconds, refusals, proved, advise, lanes)
        if guessed and finding.false:
            reason = "the measure that Lean guessed does not decrease; `termination_by` gives another"
            finding = replace(finding, false=False, reason=reason)
        unindexed = bool(self._premises and self._premises.unindexed)
        return replace(finding, python_seconds=time.process_time() - started, unindexed=unindexed)

    def survey(self) -> tuple[LoadedFile, Survey]:
        """Finds the broken proofs. Until the next `update`, only `mend` and `verify_mends` may follow."""
        loaded, self._drafted = self.load(), True
        found = survey(self.backend, self.text, loaded.elaboration, self.settings.deprecated)
        if any(each.unfit == "statement" for each in found.found):
            said = elaborate(self.file, self.text, self.settings.memory, LOAD_LIMIT)
            found = confirmed(found, [each.at for each in said if each.severity == "error"])
        return loaded, found

    def mend(self, found: Survey, proof: Broken, seconds: float, refusals: Refusals, mends: Sequence[Mend]) -> "Mended":
        from wayfinder.runtime.premises.selector import Premises
        from wayfinder.runtime.repair.mend import mend
        from wayfinder.runtime.repair.workshop import Tools

        def premises() -> Premises:
            if not self._premises:
                text, earlier = blanked(self.text, found.proofs).text, self._earlier_premises
                self._premises = Premises(self.file, text, self.backend, found.blanked, self.settings, earlier)
            return self._premises

        self._drafted, started = True, time.process_time()
        tools = Tools(self.file, self.backend, self.settings, premises, self._cancelled)
        mended = mend(tools, self.text, found.proofs, proof, seconds, refusals, mends)
        unindexed = bool(self._premises and self._premises.unindexed)
        return replace(mended, python_seconds=time.process_time() - started, unindexed=unindexed)

    def verify_mends(self, original: Elaboration, candidates: Mapping[Hole, str], conditional: bool) -> Verdict[Hole]:
        return MendVerifier(self.backend, self.text, original, self.settings.axioms).verify(candidates, conditional)

    def rank_premises(self, limit: int, hole: Hole | None = None) -> "list[Premise]":
        """By default, those of the file's first hole."""
        from wayfinder.runtime.inference.guide import load_guide

        holes = self.load().elaboration.holes
        state = self.backend.states(hole or holes[0])[0]
        reading = (
            None if "model" in self.settings.without else load_guide(self.settings.model).read(state.goals[0].text)
        )
        return self.premises().rank(state, limit, reading.embedding if reading else None)

    def verify(
        self,
        original: Elaboration,
        candidates: Mapping[Hole, str],
        conditional: bool,
        sketches: Mapping[Hole, str] | None = None,
    ) -> Verdict[Hole]:
        if not self._loaded:  # Every proof came from the cache, so this is the backend's first job.
            self._note_imports(original)
        verifier = Verifier(self.backend, self.text, original, self.settings.axioms, sketches={*(sketches or ())})
        return verifier.verify({**candidates, **(sketches or {})}, conditional)

    def lift_lemmas(self, original: Elaboration, verdict: Verdict[Hole]) -> Verdict[Hole] | None:
        self._loaded = self._searcher = None
        return Lifter(self.backend, original, verdict, self.settings.axioms).lift()

    def verify_apart(self, original: Elaboration, candidates: Mapping[Hole, str], conditional: bool) -> Verdict[Hole]:
        """Verifies each proof with every other hole open. The text below the proofs is checked once, for them all."""
        self.load()
        verdicts = {hole: self._verify_alone(hole, proof, conditional) for hole, proof in candidates.items()}
        passed = {hole: proof for verdict in verdicts.values() for hole, proof in verdict.edits.items()}
        for hole in self.verify(original, passed, True).refused:
            verdicts[hole] = self.verify(original, {hole: candidates[hole]}, conditional)
        return replace(
            no_verdict(self.text),
            edits={hole: proof for each in verdicts.values() for hole, proof in each.edits.items()},
            rests_on={hole: supports for each in verdicts.values() for hole, supports in each.rests_on.items()},
            refused={hole: why for each in verdicts.values() for hole, why in each.refused.items()},
        )

    def cancel(self) -> None:
        """Ends the search that is running, and any that starts before the next `update`."""
        self._cancelled.set()
        self.backend.cancel()

    def close(self) -> None:
        self.backend.close()

    @property
    def outline(self) -> Outline:
        self._outline = self._outline or Outline(self.text)
        return self._outline

    def _verify_alone(self, hole: Hole, proof: str, conditional: bool) -> Verdict[Hole]:
        """In the text down to the end of the hole's command."""
        lines = Lines(self.text)
        command = self.outline.command_at(lines.offset(hole.start))
        text = self.text[: max(lines.offset(hole.command[1]), command.block[1] if command else 0)]
        verifier = Verifier(self.backend, text, self.load().elaboration, self.settings.axioms, whole=False)
        return verifier.verify({hole: proof}, conditional)

    def _try_termination_proofs(self, hole: Hole, seconds: float, refusals: Refusals) -> Finding | None:
        from wayfinder.runtime.search.layout import lay_out

        started = time.monotonic()
        for tactic in TERMINATION_PROOFS:
            proof = lay_out(tactic, hole, self.text.split("\n"))
            if self._cancelled.is_set() or time.monotonic() - started > seconds:
                break
            if proof not in refusals.proofs and self._verify_alone(hole, proof, False).edits:
                return Finding(proof, time.monotonic() - started)
        return None

    def _note_imports(self, elaboration: Elaboration) -> str | None:
        self._inputs = elaboration.imports, imports_digest(self.file, elaboration.imports)
        return self._inputs[1]

"""The final check, for a text whose proofs were broken: what it compares the mended text with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from wayfinder.runtime.lean.backend import Elaboration, Message
from wayfinder.runtime.repair.survey import Broken, blanked
from wayfinder.runtime.syntax.spans import Span
from wayfinder.runtime.verify.verifier import Verifier


@dataclass(frozen=True)
class MendVerifier(Verifier):
    """A definition with a broken proof may not be declared, or not as written. With `sorry` for the proof it is."""

    _blanked: dict[frozenset[Broken], Elaboration] = field(default_factory=dict)

    def baseline(self, edits: Mapping[Span, str]) -> Elaboration:
        proofs = [span for span in edits if isinstance(span, Broken)]
        found = self.original
        if unsettled := frozenset(proof for proof in proofs if not proof.declared):
            found = self._blanked[unsettled] = self._blanked.get(unsettled) or self._with_sorry(unsettled)
        mended = {error.start for proof in proofs for error in proof.errors}
        return replace(found, errors=tuple(error for error in found.errors if error.start not in mended))

    def _with_sorry(self, proofs: frozenset[Broken]) -> Elaboration:
        """An error is known only in a command that had one before."""
        edited = blanked(self.text, proofs)
        found = self.backend.check(edited)
        failing = {self.command_at(error.start) for error in self.original.errors}
        errors = (Message(edited.locate(error.start)[0], error.text) for error in found.errors)
        known = tuple(error for error in errors if self.command_at(error.start) in failing)
        return replace(self.original, errors=known, declarations=found.declarations)

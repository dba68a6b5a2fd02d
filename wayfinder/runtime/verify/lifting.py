"""Moves the lemmas of verified proofs above their declarations, and verifies the result afresh."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, same_meaning
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.lemmas import Lifted, lemmas_in, without_lemmas
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines, Position, Span
from wayfinder.runtime.verify.verifier import Verdict, Verifier


class Lifter:
    """It leaves another text loaded in the backend."""

    def __init__(self, backend: Backend, original: Elaboration, verdict: Verdict, axioms: Collection[str]) -> None:
        self._backend, self._original, self._verdict, self._axioms = backend, original, verdict, axioms
        self._text = verdict.writable.text

    def lift(self) -> Verdict | None:
        """None if Lean does not accept the file with its lemmas moved."""
        lemmas = self._lemmas()
        recalling: set[str] = set()  # the lemmas whose proofs need the earlier ones as hypotheses
        for _ in range(2):
            theorems = self._theorems(lemmas, recalling)
            text = EditedText(self._text, self._insertions(lemmas, theorems)).text
            loaded = self._backend.load(text)
            if not (failing := _failing(text, loaded, theorems)):
                return self._verify(text, loaded, lemmas, theorems)
            recalling |= failing
        return None

    def _lemmas(self) -> dict[Hole, list[Lifted]]:
        """A proof keeps its lemmas if one of their names is taken by another statement."""
        found, statements = {}, dict[str, str]()
        for hole, proof in sorted(self._verdict.edits.items(), key=lambda pair: pair[0].start):
            own = lemmas_in(proof, hole.goal) if hole in self._verdict.writable.edits else []
            if own and all(statements.setdefault(each.name, each.statement) == each.statement for each in own):
                found[hole] = own
        return found

    def _theorems(self, lemmas: Mapping[Hole, list[Lifted]], recalling: Collection[str]) -> dict[str, str]:
        theorems: dict[str, str] = {}
        for own in lemmas.values():
            for at, lemma in enumerate(own):
                earlier = [each.name for each in own[:at]] if lemma.name in recalling else []
                theorems.setdefault(lemma.name, lemma.theorem(earlier))
        return theorems

    def _insertions(self, lemmas: Mapping[Hole, list[Lifted]], theorems: Mapping[str, str]) -> dict[Span, str]:
        """Each theorem stands above the first declaration that uses it."""
        outline, lines, waiting = Outline(self._text), Lines(self._text), dict(theorems)
        insertions: dict[Span, str] = {}
        for hole, own in lemmas.items():
            command = outline.command_at(lines.offset(hole.start))
            place = Position(lines.position(command.block[0]).line if command else hole.command[0].line, 0)
            span = Span(place, place, "")
            insertions[span] = insertions.get(span, "") + "".join(waiting.pop(each.name, "") for each in own)
        return insertions

    def _verify(
        self, text: str, loaded: Elaboration, lemmas: Mapping[Hole, list[Lifted]], theorems: Mapping[str, str]
    ) -> Verdict | None:
        original, before = self._original, self._verdict
        kept = all(same_meaning(old, loaded.declarations.get(name)) for name, old in original.declarations.items())
        if not kept or (len(loaded.holes), len(loaded.errors)) != (len(original.holes), len(original.errors)):
            return None
        moved = dict(zip(original.holes, loaded.holes, strict=True))
        verifier = Verifier(
            self._backend, text, loaded, self._axioms, sketches=[moved[each] for each in before.sketches]
        )
        proofs = dict(before.writable.edits) | {hole: without_lemmas(before.edits[hole], ()) for hole in lemmas}
        for _ in range(2):
            after = verifier.verify({moved[hole]: proof for hole, proof in proofs.items()}, True)
            if not after.refused:
                break
            for hole in (hole for hole in lemmas if moved[hole] in after.refused):
                proofs[hole] = without_lemmas(before.edits[hole], [each.name for each in lemmas[hole]])
        else:
            return None
        written = [hole for hole in proofs if hole in before.edits]
        if any(len(after.rests_on[moved[hole]]) > len(before.rests_on[hole]) for hole in written):
            return None
        if after.writable.generated != before.writable.generated:  # The importers were checked with the old ones.
            return None
        if not (writable := after.writable.reached_from(self._text, {**self._insertions(lemmas, theorems), **proofs})):
            return None
        return replace(before, writable=writable, edits={**before.edits, **{hole: proofs[hole] for hole in written}})


def _failing(text: str, loaded: Elaboration, theorems: Mapping[str, str]) -> set[str]:
    lines = Lines(text)
    errors = [lines.offset(error.start) for error in loaded.errors]
    spans = {name: range(start := text.index(theorem), start + len(theorem)) for name, theorem in theorems.items()}
    return {name for name, span in spans.items() if any(error in span for error in errors)}

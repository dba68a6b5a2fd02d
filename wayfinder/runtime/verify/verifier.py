"""The final check: the edited text is elaborated. Nothing else makes a `Verified`."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Backend, Elaboration, Reliance, gist, same_meaning
from wayfinder.runtime.syntax.edits import AnySpan, EditedText
from wayfinder.runtime.syntax.forbidden import forbidden
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines, Position, Span


@dataclass(frozen=True)
class Verified(Generic[AnySpan]):
    """Edits that Lean accepted in `text` together, and with no others."""

    text: str
    edits: Mapping[AnySpan, str]
    generated: frozenset[str] | None = None  # as in the edited text's `Elaboration`

    def reached_from(self, text: str, edits: Mapping[Span, str]) -> "Verified[Span] | None":
        """Other edits of another text, if they give the very text that was verified."""
        same = EditedText(text, edits).text == EditedText(self.text, self.edits).text
        return Verified(text, edits, self.generated) if same else None


class Support(NamedTuple):
    """Something unproved that a proof rests on: an open hole of its file, or else an axiom or a declaration."""

    name: str | None
    hole: Position | None = None

    def __str__(self) -> str:
        return self.name or "the hole at {}:{}".format(*self.hole or ())


@dataclass(frozen=True)
class Verdict(Generic[AnySpan]):
    writable: Verified[AnySpan]
    edits: Mapping[AnySpan, str]  # the proved and the conditional
    rests_on: Mapping[AnySpan, tuple[Support, ...]]  # for each of those; empty if it is proved
    refused: Mapping[AnySpan, str]  # the others, each with why

    @property
    def sketches(self) -> dict[AnySpan, str]:
        """The unfinished proofs among what is written. They are neither proved nor conditional."""
        return {span: new for span, new in self.writable.edits.items() if span not in self.edits}


def no_verdict(text: str) -> Verdict:
    return Verdict(Verified(text, {}), {}, {}, {})


@dataclass(frozen=True)
class _Check(Generic[AnySpan]):
    fault: str | None = None
    blamed: Mapping[AnySpan, str] = field(default_factory=dict)  # empty when the fault points at no one edit
    rests_on: Mapping[AnySpan, tuple[Support, ...]] = field(default_factory=dict)
    generated: frozenset[str] | None = None


@dataclass(frozen=True)
class Verifier:
    backend: Backend
    text: str
    original: Elaboration  # of `text`
    axioms: Collection[str] = ()
    whole: bool = True  # False if `text` stops short of the text that `original` is of
    sketches: Collection[Span] = ()  # the candidates that were asked for unfinished, with `sorry` in them

    def verify(self, candidates: Mapping[AnySpan, str], allow_conditional: bool = False) -> Verdict[AnySpan]:
        """One elaboration if all is well, and one more if conditional proofs must be left out of what is written."""
        refused = {span: why for span, new in candidates.items() if (why := self._objection(span, new))}
        while True:
            edits = {span: new for span, new in candidates.items() if span not in refused}
            everything = check = self._check(edits) if edits else _Check()
            writable = edits
            if not check.fault and not allow_conditional:
                writable = {
                    span: new for span, new in edits.items() if span in self.sketches or not check.rests_on[span]
                }
                check = self._check(writable) if 0 < len(writable) < len(edits) else check
            if check.fault:
                refused |= check.blamed or self._first_at_fault(writable, check.fault)
            elif spoiled := [
                span for span in writable if check.rests_on[span] and not (allow_conditional or span in self.sketches)
            ]:
                refused |= {span: f"it rests on {check.rests_on[span][0]}" for span in spoiled}
            else:
                proofs = {span: new for span, new in edits.items() if span not in self.sketches}
                rests_on = {span: everything.rests_on[span] for span in proofs}
                return Verdict(Verified(self.text, writable, check.generated), proofs, rests_on, refused)

    def baseline(self, edits: Mapping[Span, str]) -> Elaboration:
        """The errors that the text may still have with these edits, and the declarations that it must keep."""
        return self.original

    def _objection(self, span: Span, new: str) -> str | None:
        if re.search(r"\n\S", new) and not re.search(r"\n\S", span.text):
            return "it holds a line at the margin, which could start a command"
        allowed = forbidden(span.text) if span.text not in ("sorry", "admit") else []
        allowed += ["sorry"] * (span in self.sketches)
        found = [word for word in forbidden(new, "native" in self.axioms) if word not in allowed]
        return f"it holds {found[0]!r}" if found else None

    def _first_at_fault(self, edits: Mapping[AnySpan, str], fault: str) -> dict[AnySpan, str]:
        """Bisects for the first edit that breaks the file."""
        spans = sorted(edits, key=lambda span: span.start)
        faults: dict[int, str | None] = {len(spans): fault}

        def fails(count: int) -> bool:
            faults[count] = self._check({span: edits[span] for span in spans[:count]}).fault
            return faults[count] is not None

        if not (count := bisect_left(range(len(spans)), True, key=fails)):
            raise WayfinderError(f"No proof can be verified, since the file fails a second check as it is: {faults[0]}")
        return {spans[count - 1]: str(faults[count])}

    def _check(self, edits: Mapping[AnySpan, str]) -> _Check[AnySpan]:
        edited = EditedText(self.text, edits)
        try:
            baseline, after = self.baseline(dict(edits.items())), self.backend.check(edited)
        except WayfinderError as error:
            return _Check(error.cause)

        errors = self._new_errors(edited, baseline, after)
        # A changed declaration breaks sound proofs below it too, so errors then point at no one.
        for name, fingerprint in baseline.declarations.items():
            if (self.whole or name in after.declarations) and not same_meaning(
                fingerprint, after.declarations.get(name)
            ):
                return _Check(errors[0][2] if errors else f"it changes the type or the value of {name}")
        if errors:
            position, _, message = errors[0]
            inside = {span: text for _, span, text in errors if span}
            around = [span for span in edits if self.command_at(span.start) == self.command_at(position)]
            return _Check(message, inside or ({around[0]: message} if len(around) == 1 else {}))
        starts = {span: replaced.start for span, replaced in edited.replaced.items()}
        if unreached := [span for span, start in starts.items() if start not in after.reliance]:
            return _Check("Lean never runs it", dict.fromkeys(unreached, "Lean never runs it"))
        rests_on = {span: self._supports(span, after.reliance[start], edited) for span, start in starts.items()}
        return _Check(rests_on=rests_on, generated=after.generated)

    def _new_errors(
        self, edited: EditedText[AnySpan], baseline: Elaboration, after: Elaboration
    ) -> list[tuple[Position, AnySpan | None, str]]:
        known = Counter((error.start, gist(error.text)) for error in baseline.errors)
        new = []
        for error in after.errors:
            position, span = edited.locate(error.start)
            if span or not known[position, gist(error.text)]:
                new.append((position, span, error.text.partition("\n")[0] or "Lean reports an error"))
            else:
                known[position, gist(error.text)] -= 1
        return new

    def _supports(self, span: Span, reliance: Reliance, edited: EditedText) -> tuple[Support, ...]:
        """An open hole is named by its declaration, unless that is the proof's own."""
        supports = []
        for position in sorted(edited.locate(start)[0] for start in reliance.holes):
            name = self._declarations.get(position)
            supports.append(Support(None if name == self._declarations.get(span.start) else name, position))
        supports += map(Support, sorted(reliance.names.difference(self.axioms)))
        return tuple({str(support): support for support in supports}.values())

    @cached_property
    def _declarations(self) -> dict[Position, str | None]:
        return {hole.start: hole.declaration for hole in self.original.holes}

    @cached_property
    def _outline(self) -> tuple[Outline, Lines]:
        return Outline(self.text), Lines(self.text)

    def command_at(self, position: Position) -> object:
        outline, lines = self._outline
        return outline.command_at(lines.offset(position))

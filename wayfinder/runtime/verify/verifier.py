"""The second stage of checking: the edited text is elaborated afresh. Nothing else makes a `Verified`."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, Position, Reliance
from wayfinder.runtime.syntax.source import EditedText

# What may not stand in a written proof, however well it checks: holes, searches, code that runs, and new commands.
FORBIDDEN = re.compile(
    r"(?<![\w.'])(?:sorry|sorryAx|admit|axiom|run_tac|by_elab)(?![\w'])"
    r"|(?<![\w.'])(?:apply|exact|try|rw|d?simp|simp_all|simpa|grind|aesop|bv_decide)!?\?"
    r"|(?:^|\bby\b|[;·>(|\n])\s*(?:hint|stop)\s*(?:$|[;)\n])"
    r"|\+suggestions|\bsuggestions\s*:=|\bset_option\s+(?!max(?:RecDepth|Heartbeats)\b)|∎|#exit|\n\S"
)
NATIVE = re.compile(r"(?<![\w.'])(?:native_decide|bv_decide|bv_check)(?![\w'])|\+native|\bnative\s*:=")


@dataclass(frozen=True)
class Verified:
    """Proofs that Lean accepted in `text` together, and with no others."""

    text: str
    proofs: Mapping[Hole, str]


@dataclass(frozen=True)
class Verdict:
    writable: Verified
    proofs: Mapping[Hole, str]  # the proved and the conditional
    rests_on: Mapping[Hole, tuple[str, ...]]  # for each of those; empty if it is proved
    refused: Mapping[Hole, str]  # the others, each with why


def no_verdict(text: str) -> Verdict:
    return Verdict(Verified(text, {}), {}, {}, {})


@dataclass(frozen=True)
class _Check:
    fault: str | None = None
    blamed: Mapping[Hole, str] = field(default_factory=dict)  # empty when the fault points at no one proof
    rests_on: Mapping[Hole, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Verifier:
    backend: Backend
    text: str
    original: Elaboration  # of `text`
    axioms: Collection[str] = ()

    def verify(self, candidates: Mapping[Hole, str], allow_conditional: bool = False) -> Verdict:
        """One elaboration if all is well, and one more if conditional proofs must be left out of what is written."""
        refused = {hole: why for hole, proof in candidates.items() if (why := self._objection(hole, proof))}
        while True:
            proofs = {hole: proof for hole, proof in candidates.items() if hole not in refused}
            check = self._check(proofs) if proofs else _Check()
            if not check.fault:
                proved = {hole: proof for hole, proof in proofs.items() if not check.rests_on[hole]}
                writable = proofs if allow_conditional else proved
                if not (spoiled := self._spoiled(writable) if 0 < len(writable) < len(proofs) else {}):
                    return Verdict(Verified(self.text, writable), proofs, check.rests_on, refused)
                refused |= spoiled
            else:
                refused |= check.blamed or self._first_at_fault(proofs, check.fault)

    def _objection(self, hole: Hole, proof: str) -> str | None:
        if found := FORBIDDEN.search(proof) or ("native" not in self.axioms and NATIVE.search(proof)):
            return f"it holds {found[0]!r}"
        return hole.skipped

    def _spoiled(self, proved: Mapping[Hole, str]) -> Mapping[Hole, str]:
        """Those of these proofs that do not stand once the conditional ones are taken out."""
        check = self._check(proved)
        if check.fault:
            return check.blamed or self._first_at_fault(proved, check.fault)
        return {hole: f"it rests on {names[0]}" for hole, names in check.rests_on.items() if names}

    def _first_at_fault(self, proofs: Mapping[Hole, str], fault: str) -> dict[Hole, str]:
        """Finds by halves the first proof that the ones above it cannot be joined by."""
        holes = sorted(proofs, key=lambda hole: hole.start)
        faults: dict[int, str | None] = {len(holes): fault}

        def fails(count: int) -> bool:
            faults[count] = self._check({hole: proofs[hole] for hole in holes[:count]}).fault
            return faults[count] is not None

        if not (count := bisect_left(range(len(holes)), True, key=fails)):
            raise WayfinderError(f"No proof can be verified, since the file fails a second check as it is: {faults[0]}")
        return {holes[count - 1]: str(faults[count])}

    def _check(self, proofs: Mapping[Hole, str]) -> _Check:
        splice = EditedText(self.text, proofs)
        try:
            edited = self.backend.check(splice.text, list(splice.spans.values()))
        except WayfinderError as error:
            return _Check(error.cause)

        errors = self._new_errors(splice, edited)
        # A changed type breaks sound proofs below it too, so errors then point at no one.
        if changed := [name for name, type_ in self.original.types.items() if edited.types.get(name) != type_]:
            return _Check(errors[0][2] if errors else f"it changes the type of {changed[0]}")
        if errors:
            position, _, message = errors[0]
            around = [hole for hole in proofs if hole.command[0] <= position <= hole.command[1]]
            inside = {hole: text for _, hole, text in errors if hole}
            return _Check(message, inside or ({around[0]: message} if len(around) == 1 else {}))
        if unreached := [hole for hole, (start, _) in splice.spans.items() if start not in edited.reliance]:
            return _Check("Lean never runs it", dict.fromkeys(unreached, "Lean never runs it"))
        return _Check(
            rests_on={
                hole: self._describe(hole, edited.reliance[start], splice) for hole, (start, _) in splice.spans.items()
            }
        )

    def _new_errors(self, splice: EditedText, edited: Elaboration) -> list[tuple[Position, Hole | None, str]]:
        known = Counter((error.start, _gist(error.text)) for error in self.original.errors)
        new = []
        for error in edited.errors:
            position, hole = splice.locate(error.start)
            if hole or not known[position, _gist(error.text)]:
                new.append((position, hole, error.text.partition("\n")[0] or "Lean reports an error"))
            else:
                known[position, _gist(error.text)] -= 1
        return new

    def _describe(self, hole: Hole, reliance: Reliance, splice: EditedText) -> tuple[str, ...]:
        """An open hole is named by its declaration, unless that is the proof's own."""
        holes = self.original.holes
        names = []
        for position in sorted(splice.locate(start)[0] for start in reliance.holes):
            index = bisect_left(holes, position, key=lambda other: other.start)
            name = holes[index].declaration if index < len(holes) and holes[index].start == position else None
            names.append(name if name and name != hole.declaration else "the hole at {}:{}".format(*position))
        return tuple(dict.fromkeys([*names, *sorted(reliance.names.difference(self.axioms))]))


def _gist(message: str) -> str:
    """An edit renumbers metavariables and lines, and changes the goals that a message goes on to list."""
    return re.sub(r"\d+", "", message.partition("\n")[0])

"""Finds a file's broken proofs, and tells them from errors in what the file states and defines."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, Message
from wayfinder.runtime.repair.names import deprecated_name, suggestions
from wayfinder.runtime.syntax.blocks import next_code
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.lexer import NAME, THEOREMS
from wayfinder.runtime.syntax.outline import Command, Outline
from wayfinder.runtime.syntax.proofs import Part, parts_around, theorem_proof
from wayfinder.runtime.syntax.spans import Lines, Position, Span

USES_SORRY = "declaration uses"  # how that warning starts, which `warningAsError` makes an error
NO_PROOF = ("statement", "data", "unknown type", "unreached")


@dataclass(frozen=True)
class Broken(Hole):
    """A proof to mend: a hole whose `text` is that proof. If it is `unfit`, it is an error outside any proof."""

    errors: tuple[Message, ...] = ()
    deprecations: tuple[Message, ...] = ()
    doubtful: bool = False  # its errors may be only those of a broken declaration above it
    declared: bool = False  # in spite of its errors, Lean declares what it will once the proof is mended
    suggestions: tuple[str, ...] = ()  # for an unknown name outside any proof

    @property
    def is_duplicate(self) -> bool:
        """Whether it is a declaration whose name is taken, as when a library has adopted it."""
        return bool(self.unfit) and self.errors[0].text.endswith("has already been declared")


@dataclass(frozen=True)
class Survey:
    """The text with `sorry` for each broken proof is the one that they are mended in."""

    found: tuple[Broken, ...]  # in source order
    blanked: Elaboration

    @property
    def proofs(self) -> list[Broken]:
        return [each for each in self.found if not each.unfit]


def blank(proof: Span) -> str:
    """What stands in for a proof."""
    if isinstance(proof, Hole) and proof.kind == "tactic":
        return "all_goals sorry"
    return "by sorry" if re.match(r"by\s", proof.text) else "sorry"


def blanked(text: str, proofs: Iterable[Broken]) -> EditedText[Broken]:
    """A proof that only draws a warning stays, since what follows may depend on its being whole."""
    return EditedText(text, {proof: blank(proof) if proof.errors else proof.text for proof in proofs})


def survey(backend: Backend, text: str, original: Elaboration, deprecated: bool) -> Survey:
    """`original` is the text's own elaboration. With `deprecated`, a proof that cites a deprecated name counts."""
    warnings = [each for each in (*original.warnings, *original.errors) if deprecated_name(each.text)]
    if not (original.errors or (deprecated and warnings)):
        return Survey((), original)
    return _Surveyor(backend, text, original, warnings).run(deprecated)


class _Surveyor:
    def __init__(self, backend: Backend, text: str, original: Elaboration, warnings: Sequence[Message]) -> None:
        self._backend, self._text, self._original, self._warnings = backend, text, original, warnings
        self._outline, self._lines = Outline(text), Lines(text)
        self._errors = self._by_command(each for each in original.errors if not each.text.startswith(USES_SORRY))
        self._proofs: list[Broken] = []

    def run(self, deprecated: bool) -> Survey:
        warned = self._by_command(self._warnings)
        doubtful = False
        for command in self._outline.commands:
            errors = self._errors.get(command, [])
            if errors or (deprecated and command in warned):
                found = self._proofs_in(command, errors, warned.get(command, []), doubtful)
                self._proofs += [proof for proof in found if proof.errors or deprecated]
            # A theorem whose proof fails is still declared. A definition may not be, or not as it was meant.
            doubtful |= bool(errors) and (
                command.keyword not in THEOREMS or command.name not in self._original.declarations
            )
        edited = blanked(self._text, self._proofs)
        after = self._backend.load(edited.text)
        real = (error for error in after.errors if not error.text.startswith(USES_SORRY))
        left = self._by_command(Message(edited.locate(error.start)[0], error.text) for error in real)
        holes = {span: hole for hole in after.holes if (span := edited.locate(hole.start)[1])}
        proofs = []
        for proof in self._proofs:
            command, hole = self._command_at(proof), holes.get(proof)
            misstated = any(self._is_in_statement(command, error) for error in left.get(command, ()))
            known = command.name in self._original.declarations
            if not proof.errors:
                proofs.append(replace(proof, declared=known))
            elif hole and hole.unfit not in NO_PROOF and not misstated:
                # With `sorry` for its proof, a definition may take fewer of the section's variables.
                declared = (command.keyword in THEOREMS and known and not proof.doubtful) or (
                    known and bool(hole.withheld)
                )
                proofs.append(replace(proof, goal=hole.goal, declaration=hole.declaration, declared=declared))
            else:
                left.setdefault(command, list(proof.errors))
        if len(proofs) < len(self._proofs):
            after = self._backend.load(blanked(self._text, proofs).text)
        faults = [self._fault(command, errors) for command, errors in left.items() if command in self._errors]
        faults = self._with_suggestions(faults, blanked(self._text, proofs).text)
        return Survey(tuple(sorted([*proofs, *faults], key=lambda each: each.start)), after)

    def _by_command(self, messages: Iterable[Message]) -> dict[Command | None, list[Message]]:
        found = defaultdict(list)
        for message in messages:
            found[self._blamed(self._lines.offset(message.start))].append(message)
        return dict(found)

    def _blamed(self, offset: int) -> Command | None:
        """A syntax error at a command's first word is that of the command before, which was left unfinished."""
        command = self._outline.command_at(offset)
        unfinished = any(
            self._lines.offset(error.start) == offset and error.text.startswith("unexpected")
            for error in (self._original.errors if command and offset == command.start else ())
        )
        return self._outline.command_at(offset - 1) if unfinished else command

    def _is_in_statement(self, command: Command, error: Message) -> bool:
        """An error at a definition's name is about its body, such as that it may not terminate."""
        name = next_code(self._outline.code, command.signature, command.end)
        first = command.start if command.keyword in THEOREMS else name + 1
        return first <= self._lines.offset(error.start) < command.body

    def _command_at(self, proof: Span) -> Command:
        command = self._outline.command_at(self._lines.offset(proof.start))
        assert command
        return command

    def _proofs_in(
        self, command: Command, errors: list[Message], warnings: list[Message], doubtful: bool
    ) -> list[Broken]:
        chosen: dict[Part, list[Message]] = {}
        judged = {theorem_proof(self._outline.code, command): True}
        for message in [*errors, *warnings]:
            offset = min(self._lines.offset(message.start), command.end)
            if offset < command.body and message not in errors:
                continue
            for part in parts_around(self._outline.code, command, offset):
                if part not in judged:
                    judged[part] = self._is_proof(command, part)
                if judged[part]:
                    chosen.setdefault(part, []).append(message)
                    break
        found = []
        for part in sorted(chosen):
            inside = [each for other in chosen if _within(other, [part]) for each in chosen[other]]
            if not _within(part, chosen.keys() - {part}):
                ours, warned = (tuple(each for each in some if each in inside) for some in (errors, warnings))
                found.append(replace(self._broken(command, part), errors=ours, deprecations=warned, doubtful=doubtful))
        return found

    def _is_proof(self, command: Command, part: Part) -> bool:
        """Asks Lean what a `sorry` in its place stands for."""
        probe = self._broken(command, part)
        above = {proof: blank(proof) for proof in self._proofs if proof.errors}
        edited = EditedText(self._text[: command.block[1]], {**above, probe: blank(probe)})
        holes = self._backend.load(edited.text).holes
        return any(edited.locate(hole.start)[1] == probe and hole.unfit not in NO_PROOF for hole in holes)

    def _broken(self, command: Command | None, part: Part) -> Broken:
        position = self._lines.position
        first, last = (command.start, command.end) if command else (part.start, part.end)
        text, name = self._text[part.start : part.end], command.name if command else None
        around = position(first), position(last)
        return Broken(position(part.start), position(part.end), text, part.kind, name, around, "")

    def _fault(self, command: Command | None, errors: list[Message]) -> Broken:
        start = self._lines.offset(errors[0].start)
        name = NAME.match(self._outline.code, start)
        found = self._broken(command, Part(start, name.end() if name else start, "term"))
        stated = command and (command.keyword in THEOREMS or self._is_in_statement(command, errors[0]))
        return replace(found, errors=tuple(errors), unfit="statement" if stated else "data")

    def _with_suggestions(self, faults: list[Broken], text: str) -> list[Broken]:
        """Lean is asked about names at a hole, so one is put at the end of the text."""
        unknown = [fault for fault in faults if fault.text and fault.errors[0].text.lower().startswith("unknown")]
        holes = self._backend.load(f"{text}\nexample : True := sorry").holes if unknown else ()
        if not (states := self._backend.states(holes[-1]) if holes else ()):
            return faults
        return [
            replace(fault, suggestions=suggestions(self._backend, states[0], fault.text)) if fault in unknown else fault
            for fault in faults
        ]


def confirmed(found: Survey, errors: Sequence[Position]) -> Survey:
    """Without what `lean` itself has no error for. A backend may read a few statements otherwise than it does."""

    def is_real(each: Broken) -> bool:
        first, last = each.command[0], max([each.command[1], *(error.start for error in each.errors)])
        return not each.errors or any(first <= error <= last for error in errors)

    return replace(found, found=tuple(filter(is_real, found.found)))


def _within(part: Part, others: Collection[Part]) -> bool:
    return any(other.start <= part.start and part.end <= other.end for other in others)

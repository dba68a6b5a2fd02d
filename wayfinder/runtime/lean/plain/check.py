"""The final check without the worker: plain `lean` elaborates the text, and is asked for types and axioms."""

import json
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Elaboration, Message, Reliance
from wayfinder.runtime.lean.plain import tether
from wayfinder.runtime.lean.plain.holes import unexamined
from wayfinder.runtime.lean.plain.reliance import PRINT_AXIOMS, Questions, axioms_in, is_plain, parts, trace
from wayfinder.runtime.lean.plain.rewrite import PlainMessage, Rewrite, by_line
from wayfinder.runtime.lean.plain.witnesses import COMPILED, Witnesses
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.project.setups import invocation
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.lexer import THEOREMS
from wayfinder.runtime.syntax.outline import Command, Outline
from wayfinder.runtime.syntax.spans import Lines, Position

IN_FULL = "set_option pp.all true in set_option pp.proofs false in set_option pp.maxSteps 1000000 in "
# Older releases write the keys in the opposite order.
MESSAGE = re.compile(rb'\{(?:"caption":.*"severity":|"severity":.*"caption":).*\}(?=\r?$)', re.M)


def check(file: LeanFile, edited: EditedText, megabytes: int, seconds: float) -> Elaboration:
    """Only declarations with a hole or an edit get a fingerprint: no other's can change unless theirs does."""
    text = edited.text
    outline, lines = Outline(text), Lines(text)
    spans = [(lines.offset(each.start), lines.offset(each.end)) for each in edited.replaced.values()]
    commands = {span: command for span in [*outline.holes, *spans] if (command := outline.command_at(span[0]))}
    filled = {commands[span] for span in spans if span in commands}
    # Nothing depends on the type of an `example`, so one with no fill needs no twin.
    asked = {
        each: Questions(outline, each) for each in set(commands.values()) if each in filled or each.keyword != "example"
    }
    meanings = {command: _meaning_questions(outline, command, asked[command].name) for command in asked}
    for command, questions in asked.items():
        for question in chain.from_iterable(meanings[command].values()):
            questions.ask(question)
        if questions.name and command in filled:
            questions.ask(f"{PRINT_AXIOMS}_root_.{questions.name}")
    copy = Rewrite(text, {splice for each in asked.values() for splice in (*each.splices, each.splice)})

    def answered(copy: Rewrite, questions: Iterable[Questions]) -> list[PlainMessage]:
        said = elaborate(file, copy.text, megabytes, seconds)
        if outline.is_module:
            witnesses = Witnesses(copy.text, said, frozenset(line for each in questions for line in each.lines(copy)))
            said += _through(witnesses, file, megabytes, seconds) if witnesses.can_help else ()
        return said

    messages = answered(copy, asked.values())
    answers = by_line(messages)

    def reported(severity: str) -> tuple[Message, ...]:
        places = ((copy.origin(said.at), said.text) for said in messages if said.severity == severity)
        return tuple(Message(lines.position(offset), text) for offset, text in places if offset is not None)

    errors = reported("error")
    if errors and lines.offset(errors[0].start) < outline.header_end:
        raise WayfinderError(
            f"{file.path}: its imports cannot be loaded: {errors[0].text}",
            "Build them with `lake build`, or, outside a Lake project, put them on LEAN_PATH.",
        )
    declarations = {
        name: _fingerprint(printed)
        for command, questions in asked.items()
        for name, asking in meanings[command].items()
        if any(printed := [questions.answer(question, copy, answers) for question in asking])
    }
    clean = {
        command
        for command in filled
        if is_plain(outline, command)
        and axioms_in(asked[command].answer(f"{PRINT_AXIOMS}_root_.{asked[command].name}", copy, answers)) == set()
    }
    reliance = {span: Reliance() for span in spans if commands.get(span) in clean}
    if doubtful := [span for span in spans if span in commands and span not in reliance]:
        reliance |= trace(outline, doubtful, answered)
    return Elaboration(
        holes=tuple(unexamined(outline, lines, span) for span in outline.holes),
        errors=errors,
        warnings=reported("warning"),
        declarations=declarations,
        reliance={lines.position(start): found for (start, _), found in reliance.items()},
    )


def _through(witnesses: Witnesses, file: LeanFile, megabytes: int, seconds: float) -> Iterable[PlainMessage]:
    with tempfile.TemporaryDirectory() as scratch:
        if not file.path.exists():  # To compile a text, Lean wants its file to be there.
            file = replace(file, path=Path(scratch, file.path.name))
            file.path.touch()
        elaborate(file, witnesses.text, megabytes, seconds, Path(scratch, f"{COMPILED}.olean"))
        # Lake gives a `module` only the visible parts of its imports, so the importer takes the search path.
        importer = replace(file, setup={}, search_path=(Path(scratch), *file.search_path))
        return witnesses.answers(elaborate(importer, witnesses.importer, megabytes, seconds))


def elaborate(
    file: LeanFile, text: str, megabytes: int, seconds: float, output: Path | None = None
) -> list[PlainMessage]:
    """All that `lean` says of a text that stands in for the file. With an `output`, it is compiled too."""
    with tempfile.TemporaryDirectory() as scratch:
        (source := Path(scratch, "source")).write_bytes(text.encode(errors="replace"))
        given, environment = invocation(file, Path(scratch), output)
        # The path is for `include_str`. Some of our questions are guesses, so their errors must not use up a limit.
        options = ["--json", "-Dweak.maxErrors=0", *given, "--stdin", file.path]
        command = [sys.executable, "-I", "-S", tether.__file__, source, file.toolchain.program("lean"), *options]
        lean = Process([str(part) for part in command], file.root, environment, megabytes)
        deadline, messages = time.monotonic() + seconds, []
        try:
            while True:
                # A child process of the file's own code may write here too, and need not end its line.
                if found := MESSAGE.search(lean.receive(deadline)):
                    said = json.loads(found[0].decode(errors="replace"))
                    messages.append(PlainMessage(Position(**said["pos"]), said["severity"], said["data"]))
        except ProcessDied as death:
            # Lean ends with status 1 after errors in the text, but also when it gives up, and then it says why.
            gave_up = re.search("INTERNAL PANIC|out of memory|uncaught exception", str(death))
            if gave_up or death.status != any(said.severity == "error" for said in messages):
                raise WayfinderError(f"{file.path}: {death}") from None
            return messages
        finally:
            lean.kill()


def _meaning_questions(outline: Outline, command: Command, name: str | None) -> dict[str, list[str]]:
    """For a declaration and each of its helpers: the commands that print its type, and then the forms of its value."""
    if command.keyword == "example":
        return {}
    values = () if command.keyword in THEOREMS else ("._unsafe_rec", "._f", "._unary", "._mutual", "")
    return {
        part.removeprefix("_root_."): [f"{IN_FULL}#check @{part}", *(f"{IN_FULL}#print {part}{end}" for end in values)]
        for part in parts(outline, command, name)
    }


def _fingerprint(printed: Sequence[str | None]) -> str:
    """The type, and the first form of the value that exists. For recursion that is the one without the measure."""
    value = next(filter(None, printed[1:]), "")
    text = f"{printed[0]} {'' if value.startswith(('theorem', 'private theorem')) else value}"
    # An edit moves the position that a `sorry` is labelled with, and renumbers auxiliary declarations.
    text = re.sub(r"(_sorry[\w.@]*|match_[\d_]+|_proof_[\d_]+|_hyg[\w.]*)", "_", text)
    text = re.sub(r"\d+", "", text) if "sorryAx" in text else text
    return " ".join(re.findall(r"[()]|[^\s()]+", text))

"""Proofs that rest on holes in other files of the run: they are verified again, against those files as edited."""

from dataclasses import replace
from typing import NamedTuple

from wayfinder.errors import WayfinderError
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.overlay import Overlay
from wayfinder.runtime.run.work import FileWork
from wayfinder.runtime.verify.verifier import Verdict


class Gain(NamedTuple):
    """A file whose proofs rest on less once other files are edited."""

    needed: frozenset[FileWork]
    alone: Verdict  # its verdict without those files' edits


def verify_against_edited_imports(overlay: Overlay) -> dict[FileWork, Gain]:
    """Gives the files that gained their new verdicts. They are listed in the order of their imports."""
    gains = {}
    waiting = [(work.task, work) for work in overlay.works.values() if work.task and _rests_on_imports(work)]
    for task, work in sorted(waiting, key=lambda each: len(overlay.closure(each[0].file.path))):
        assert work.loaded
        before = work.verdict
        if not (edits := overlay.edits_below(task.file.path, overlay.edits())):
            continue
        try:
            task = replace(task, file=overlay.overlaid(task.file, edits))
            verdict = overlay.session().run(
                task, Document.verify, work.loaded.elaboration, before.edits, work.conditional, before.sketches
            )
        except WayfinderError as error:
            work.notes.append(f"Its proofs could not be checked against its edited imports: {error.cause}")
            continue
        if not verdict.refused and verdict.rests_on != before.rests_on:
            work.verdict, gains[work] = verdict, Gain(frozenset(overlay.works[path] for path in edits), before)
    return gains


def _rests_on_imports(work: FileWork) -> bool:
    assert work.loaded
    supports = (support for each in work.verdict.rests_on.values() for support in each if not support.hole)
    return any(support.name not in work.loaded.elaboration.declarations for support in supports)

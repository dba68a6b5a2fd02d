"""Finds the proofs that would break a file that imports theirs.

The final check holds each declaration as it was, so an importer can be affected in two ways only. It may look at
proofs, as `#guard_msgs in #print axioms` does. Or an edit may make Lean generate a constant that another module holds.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.run.overlay import Edits, Overlay
from wayfinder.runtime.run.targets import lean_files
from wayfinder.runtime.run.work import FileWork
from wayfinder.runtime.syntax.outline import KEYWORD_AT_MARGIN, Outline
from wayfinder.runtime.syntax.source import Source

RUNS_CODE = re.compile(r"#[a-z]|(?<![\w.'])(?:run_\w+|assert_\w+|by_elab|fail_if_success|native_decide)\b")


class Objection(NamedTuple):
    work: FileWork
    hole: Hole
    error: str  # Lean's, with the file and the line


def find_objection(overlay: Overlay) -> Objection | None:
    """The first proof whose writing would break a module that compiles now."""
    edits = overlay.edits()
    for path in _affected(overlay, edits):
        below = overlay.edits_below(path, edits)
        own = {real: edits[real] for real in [path.resolve()] if real in edits}
        if _error(overlay, path, below | own) and not _error(overlay, path, {}):
            return _first_at_fault(overlay, path, below | own)
    return None


def _affected(overlay: Overlay, edits: Edits) -> Iterator[Path]:
    """The importers that could be affected, each after its imports."""
    generating = {path for path in edits if _may_generate(overlay.works[path])}
    modules = [path for folder in overlay.folders for path in lean_files(folder, None, [])] if edits else []
    for path in sorted(dict.fromkeys(modules), key=lambda path: len(overlay.closure(path))):
        if (below := overlay.edits_below(path, edits)) and (generating & below.keys() or _may_look_at_proofs(path)):
            yield path


def _may_generate(work: FileWork) -> bool:
    assert work.loaded
    generated = work.verdict.writable.generated
    return generated is None or generated != work.loaded.elaboration.generated


def _may_look_at_proofs(path: Path) -> bool:
    """A command that is not Lean's own may do anything."""
    try:
        code = Outline(Source.read(path).text).code
    except WayfinderError:
        return False
    at_margin = re.finditer(r"^[^\W\d]", code, re.M)
    return bool(RUNS_CODE.search(code)) or any(not KEYWORD_AT_MARGIN.match(code, word.start()) for word in at_margin)


def _error(overlay: Overlay, path: Path, edits: Edits) -> str | None:
    try:
        overlay.compile(path, edits)
    except WayfinderError as error:
        return error.cause
    return None


def _first_at_fault(overlay: Overlay, importer: Path, edits: Edits) -> Objection:
    """Bisects the proofs, which are in the order of their files' imports."""
    places = [(path, hole) for path, holes in edits.items() for hole in sorted(holes, key=lambda hole: hole.start)]

    def error(last: int) -> str | None:
        chosen: dict[Path, dict[Hole, str]] = {}
        for path, hole in places[: last + 1]:
            chosen.setdefault(path, {})[hole] = edits[path][hole]
        return _error(overlay, importer, chosen)

    index = bisect_left(range(len(places) - 1), True, key=lambda last: error(last) is not None)
    return Objection(overlay.works[places[index][0]], places[index][1], error(index) or "")

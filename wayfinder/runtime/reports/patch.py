"""The proofs as a patch that `git apply` takes."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from wayfinder.records import Change, Report
from wayfinder.runtime.project.git import repository_root

ESCAPES = {b"\n": rb"\n", b"\t": rb"\t", b'"': rb"\"", b"\\": rb"\\"}


def repository_path(file: str | Path) -> str:
    """A file's path as git and GitHub name it: from the top of its repository, or else from the current folder."""
    path = Path(file).resolve()
    return Path(os.path.relpath(path, repository_root(path.parent) or Path.cwd().resolve())).as_posix()


def patch(report: Report) -> bytes:
    lines = []
    for change in report.changes:
        old, new = (_quoted(f"{side}/{repository_path(change.path)}") for side in "ab")
        tab = b"\t" if b" " in old else b""  # It ends a name that has spaces.
        lines += [b"diff --git %s %s\n--- %s%s\n+++ %s%s\n" % (old, new, old, tab, new, tab), *hunks(change)]
    return b"".join(lines)


def hunks(change: Change, context: int = 3) -> Iterator[bytes]:
    """The lines of a unified diff, without its header."""
    before, after = (io.BytesIO(data).readlines() for data in (change.before, change.after))
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, n=context)
    for line in list(lines)[2:]:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = re.sub(rb'["\\\x00-\x1f\x7f]', lambda found: ESCAPES.get(found[0], b"\\%03o" % found[0][0]), raw)
    return raw if escaped == raw else b'"%s"' % escaped

"""What can be told of a source without Lean: whether it may have holes, its skip comments, and its imports.

Lean's parser has the last word on what a hole is. This spares a file that has none the cost of asking.
"""

import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from wayfinder.runtime.syntax.lexer import Lexed
from wayfinder.runtime.syntax.outline import HOLE
from wayfinder.runtime.syntax.spans import Lines, Position

SKIP = re.compile(r"--\s*wayfinder\s*:\s*(skip-file|skip)(?![\w-])", re.I)
DECLARATION = re.compile(
    r"(?:^|(?<=\])|(?<= in ))[ \t]*+"
    r"(?:(?:public|private|protected|noncomputable|nonrec|partial|unsafe|meta|local|scoped) +)*"
    r"(?:theorem|lemma|def|abbrev|instance|example|opaque|structure|class|inductive|axiom)(?![\w'])",
    re.M,
)
IMPORT = re.compile(r"\s*(?:module\b|prelude\b|(?:(?:public|private|meta)\s+)*import\s+(?:all\s+)?((?:«.*?»|\S)+))")
HEADER_LENGTH = 4096  # Most headers end within this, and the rest of their files need not be read.


def imports_in(text: str) -> tuple[list[str], int]:
    """The modules that a header names, and the offset of the first code after it."""
    code, found, offset = Lexed(text).code, [], 0
    while match := IMPORT.match(code, offset):
        found.append(match[1])
        offset = match.end()
    return [module for module in found if module], len(code) - len(code[offset:].lstrip())


def imports_of(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return []
    modules, end = imports_in(text[:HEADER_LENGTH])
    return modules if end < HEADER_LENGTH // 2 else imports_in(text)[0]


class Scan:
    def __init__(self, text: str) -> None:
        lexed = Lexed(text)
        self.code = lexed.code
        self.words = [self._lines.position(word.start()) for word in HOLE.finditer(self.code)]  # likely holes
        self.may_have_holes = bool(self.words) or (lexed.is_ambiguous and bool(HOLE.search(text)))
        self.skips_file = False
        self._skipped_lines: set[int] = set()
        self._skipped_from: list[int] = []
        for kind, start, end in lexed.pieces:
            if kind == "line" and (skip := SKIP.search(text, start, end)):
                self._note_skip(skip[1].lower(), start)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.code)

    @cached_property
    def _declarations(self) -> list[int]:
        """Where the keyword of each ends."""
        return [match.end() for match in DECLARATION.finditer(self.code)]

    def skips(self, hole: Position, command: Position) -> bool:
        """Whether a comment excludes a hole, given where it and its command start."""
        if hole.line in self._skipped_lines:
            return True
        start = self._lines.offset(hole)
        if not (index := bisect_right(self._skipped_from, start)):
            return False
        anchor = self._skipped_from[index - 1]
        # One command, such as `mutual`, can hold several declarations.
        same_declaration = bisect_right(self._declarations, anchor) == bisect_right(self._declarations, start)
        return same_declaration and self._lines.offset(command) <= anchor

    def declaration_around(self, position: Position) -> tuple[Position, Position]:
        """About where the declaration that holds `position` starts and ends."""
        index = bisect_right(self._declarations, self._lines.offset(position))
        first, following = (
            self.code.rfind("\n", 0, self._declarations[at]) + 1 if 0 <= at < len(self._declarations) else edge
            for at, edge in ((index - 1, 0), (index, len(self.code)))
        )
        end = first + len(self.code[first:following].rstrip())
        return self._lines.position(first), max(position, self._lines.position(end))

    def _note_skip(self, kind: str, offset: int) -> None:
        position = self._lines.position(offset)
        if kind == "skip-file":
            self.skips_file = True
        elif self.code[offset - position.column : offset].strip():
            self._skipped_lines.add(position.line)
        else:
            # Inside a proof, the comment speaks of the holes that follow it there.
            following = self._declarations[bisect_right(self._declarations, offset) :][:1]
            word = HOLE.search(self.code, offset)
            self._skipped_from.append(min([word.start() if word else len(self.code), *following]))

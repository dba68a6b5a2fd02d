"""What can be told of a source without Lean: whether it may have holes, its skip comments, and its imports.

Lean's parser has the last word on what a hole is. This spares a file that has none the cost of asking.
"""

import re
from bisect import bisect_right
from functools import cached_property

from wayfinder.runtime.lean.backend import Position
from wayfinder.runtime.syntax.source import HOLE_WORDS, Lines

# Each pattern begins with a test of one character, which lets the engine pass over most of a text at speed.
WORD = re.compile(rf"(?:{'|'.join(HOLE_WORDS)})(?<!\w.{{5}})(?<!\w'.{{5}})(?![\w'])")
NOT_CODE = re.compile(
    r"""(?=[-/r"'«]) (?: (?P<line>(?<![<|=~])--.*) | (?P<block>/-)
    | (?<![\w'])r(?P<hashes>\#*)"[\s\S]*?"(?P=hashes) | (?P<string>"(?:[^"\\]|\\[\s\S])*+")
    | (?<![\w'])'(?:[^'\\\n]|\\.)' | (?P<name>«[^»\n]*») )""",
    re.X,
)
BRACKET = re.compile("/-|-/")
SKIP = re.compile(r"--\s*wayfinder\s*:\s*(skip-file|skip)(?![\w-])", re.I)
DECLARATION = re.compile(
    r"(?:^|(?<=\])|(?<= in ))[ \t]*+"
    r"(?:(?:public|private|protected|noncomputable|nonrec|partial|unsafe|meta|local|scoped) +)*"
    r"(?:theorem|lemma|def|abbrev|instance|example|opaque|structure|class|inductive|axiom)(?![\w'])",
    re.M,
)
IMPORT = re.compile(r"\s*(?:module\b|prelude\b|(?:(?:public|private|meta)\s+)*import\s+(?:all\s+)?((?:«.*?»|\S)+))")


class Scan:
    def __init__(self, text: str) -> None:
        self.code, comments, interpolated = _blank(text)  # `code` has comments and literals blanked
        self.words = [self._lines.position(word.start()) for word in WORD.finditer(self.code)]  # likely holes
        self.may_have_holes = bool(self.words) or interpolated
        self.skips_file = False
        self._skipped_lines: set[int] = set()
        self._skipped_from: list[int] = []
        for offset, comment in comments:
            if skip := SKIP.search(comment):
                self._note_skip(skip[1].lower(), offset)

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

    def imports(self) -> list[str]:
        found, offset = [], 0
        while match := IMPORT.match(self.code, offset):
            found.append(match[1])
            offset = match.end()
        return [module for module in found if module]

    def _note_skip(self, kind: str, offset: int) -> None:
        position = self._lines.position(offset)
        if kind == "skip-file":
            self.skips_file = True
        elif self.code[offset - position.column : offset].strip():
            self._skipped_lines.add(position.line)
        else:
            # Inside a proof, the comment speaks of the holes that follow it there.
            following = self._declarations[bisect_right(self._declarations, offset) :][:1]
            if word := WORD.search(self.code, offset):
                self._skipped_from.append(min([word.start(), *following]))


def _blank(text: str) -> tuple[str, list[tuple[int, str]], bool]:
    """The text with comments and literals blanked, its line comments, and whether a string may splice in a hole."""
    pieces, comments, interpolated, offset = [], [], False, 0
    while match := NOT_CODE.search(text, offset):
        end = comment_end(text, match.end()) if match["block"] else match.end()
        if match["line"]:
            comments.append((match.start(), match[0]))
        if match["string"] and WORD.search(match[0].partition("{")[2]):
            interpolated = True
        pieces += [text[offset : match.start()], match["name"] or re.sub("[^\n]", " ", text[match.start() : end])]
        offset = end
    return "".join([*pieces, text[offset:]]), comments, interpolated


def comment_end(text: str, offset: int) -> int:
    """Where the block comment ends whose `/-` ends at `offset`."""
    depth = 1
    for bracket in BRACKET.finditer(text, offset + 1):  # As in Lean, the character after the opening is not read.
        depth += 1 if bracket[0] == "/-" else -1
        if not depth:
            return bracket.end()
    return len(text)

"""The one lexer of Lean text: it tells code from comments and literals, and tracks brackets.

Each view of a text has the length of the text, so an offset means the same in all of them.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from wayfinder.model.goaltext import CLOSING, OPENING

_PART = r"(?:«[^»\n]*»|[^\W\dλΠΣ][\w'!?]*)"
NAME = re.compile(rf"(?<![\w'])(?<!\w[!?]){_PART}(?:\.{_PART})*")
THEOREMS = ("theorem", "lemma")
DECLARATIONS = (*THEOREMS, "def", "abbrev", "instance", "example", "opaque", "axiom", "irreducible_def")

# The test of one character at the start lets the engine pass over most of a text at speed.
_START = r"""(?=[-/r"'«{braces}]) (?: (?P<line>(?<![<|=~])--.*) | (?P<block>/-) | (?P<quote>") | «[^»\n]*»
    | (?P<literal> (?<![\w'])r(?P<hashes>\#*)"[\s\S]*?"(?P=hashes)
                 | (?<![\w'\]])'(?:[^'\\]|\\x..|\\u....|\\.)' ) {more} )"""
_IN_CODE = re.compile(_START.format(braces="", more=""), re.X)
_IN_BRACES = re.compile(_START.format(braces="{}", more="| [{}]"), re.X)
_STRING = re.compile(r'(?:[^"\\]|\\[\s\S])*+"')
_CHUNK = re.compile(r'(?:[^"\\{]|\\[\s\S])*+["{]')
_COMMENT_MARK = re.compile("/-|-/")
# Whether a string is interpolated is up to the syntax before it. These are the forms in Lean's own libraries.
_INTERPOLATES = re.compile(
    r"(?:(?<![\w.'])(?:(?!panic!)\w+!|(?:[smf]|println|report\w+)!\s+|(?:throwError|dbg_trace)\s*)"
    r"|\bthrow(?:ErrorAt|NamedError|NamedErrorAt\s+\S+)\s+(?:\(.*\)\S*|[^\s\"]+)\s+"
    r"|\b(?:log(?:NamedError|NamedWarning)(?:At\s+\S+)?\s+[\w.]+|trace\w*\[[\w.]+\])\s*)\Z"
)
_BRACKETS = re.escape("".join(sorted(OPENING | CLOSING)))
_BRACKET_OR_DECLARATION = re.compile(rf"[{_BRACKETS}]|^(?=(?:{'|'.join(DECLARATIONS)})\s)", re.M)


class Piece(NamedTuple):
    """A stretch of a text that is not code. An interpolated string has one for each part between its terms."""

    kind: Literal["line", "block", "literal"]  # the first two are comments
    start: int
    end: int


class Lexed:
    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces = list(_pieces(text))

    @cached_property
    def code(self) -> str:
        """With spaces for comments, and quotes for literals."""
        return self._masked(literals=True)

    @cached_property
    def without_comments(self) -> str:
        return self._masked(literals=False)

    @cached_property
    def brackets(self) -> list[tuple[int, int]]:
        """The outermost pairs, from the opening bracket to the closing one.

        A declaration at the margin ends a bracket that a syntax error left open, as the end of the text does.
        """
        pairs, depth, opened = [], 0, 0
        for mark in _BRACKET_OR_DECLARATION.finditer(self.code):
            if mark[0] in OPENING:
                opened, depth = opened if depth else mark.start(), depth + 1
            elif depth and not (depth := depth - 1 if mark[0] else 0):
                pairs.append((opened, mark.start() - (not mark[0])))
        return [*pairs, (opened, len(self.code))] if depth else pairs

    @cached_property
    def flat(self) -> str:
        """`code`, with spaces for all that is inside brackets."""
        parts, done = [], 0
        for opening, closing in self.brackets:
            parts += [self.code[done : opening + 1], " " * (closing - opening - 1)]
            done = max(closing, opening + 1)
        return "".join([*parts, self.code[done:]])

    @property
    def is_ambiguous(self) -> bool:
        """Whether a string would end elsewhere, or hold code, if the user's own syntax made it interpolated."""
        literals = (self.text[start:end] for kind, start, end in self.pieces if kind == "literal")
        return any(literal[0] == literal[-1] == '"' and "{" in literal for literal in literals)

    def _masked(self, literals: bool) -> str:
        parts, done = [], 0
        for kind, start, end in self.pieces:
            if literals or kind != "literal":
                parts += [self.text[done:start], re.sub(".", '"' if kind == "literal" else " ", self.text[start:end])]
                done = end
        return "".join([*parts, self.text[done:]])


def without_comments(text: str) -> str:
    return Lexed(text).without_comments


def outside_brackets(text: str, mark: str) -> list[int] | None:
    """Where `mark` stands in code and in no brackets; None if a bracket closes that was not opened."""
    flat = Lexed(text).flat
    if sum(map(flat.count, CLOSING)) > sum(map(flat.count, OPENING)):
        return None
    return [found.start() for found in re.finditer(re.escape(mark), flat) if text.startswith(mark, found.start())]


def split_outside_brackets(text: str, mark: str) -> list[str] | None:
    if (places := outside_brackets(text, mark)) is None:
        return None
    starts = [0, *(place + len(mark) for place in places)]
    return [text[start:end].strip() for start, end in zip(starts, [*places, len(text)], strict=True)]


def _pieces(text: str) -> Iterator[Piece]:
    offset = 0
    braces: list[int] = []  # for each interpolated string that we are inside: the braces open in its term
    while match := (_IN_BRACES if braces else _IN_CODE).search(text, offset):
        start, offset = match.span()
        if match["line"]:
            yield Piece("line", start, offset)
        elif match["block"]:
            yield Piece("block", start, offset := _comment_end(text, offset))
        elif match["literal"]:
            yield Piece("literal", start, offset)
        elif match["quote"] or (match[0] == "}" and not braces[-1]):
            if resumes := not match["quote"]:
                braces.pop()
            interpolated = resumes or _INTERPOLATES.search(text, max(0, start - 120), start)
            if rest := (_CHUNK if interpolated else _STRING).match(text, offset):
                yield Piece("literal", start, offset := rest.end())
                braces += [0] * rest[0].endswith("{")
        elif match[0] in "{}":
            braces[-1] += 1 if match[0] == "{" else -1


def _comment_end(text: str, offset: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(text, offset + 1):  # As in Lean, the character after the opening is not read.
        depth += 1 if mark[0] == "/-" else -1
        if not depth:
            return mark.end()
    return len(text)

"""The comment that names lemmas and definitions for a hole: `-- wayfinder: try foo, bar`."""

import re
from collections.abc import Sequence

from wayfinder.runtime.syntax.lexer import NAME, Lexed

_HINT = re.compile(r"--\s*wayfinder\s*(?::\s*try\b|:?\s*(?=\[))(.*)", re.I)


def hints_beside(lines: Sequence[str], line: int) -> list[str]:
    """From a comment on that line, and from the lines of comment just above it."""
    found, at = [], line - 1
    while at >= 0 and (at == line - 1 or lines[at].lstrip().startswith("--")):
        for kind, start, end in Lexed(lines[at]).pieces:
            if kind == "line" and (hint := _HINT.match(lines[at], start, end)):
                found += NAME.findall(hint[1].partition("--")[0])
        at -= 1
    return found

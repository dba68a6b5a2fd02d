"""The little that the search needs to know of Lean's text."""

import re

from wayfinder.model.goaltext import CLOSING, OPENING

_PART = r"(?:[^\W\dλΠΣ][\w'!?]*)"
NAME = re.compile(rf"(?<![\w'])(?<!\w[!?]){_PART}(?:\.{_PART})*")
_COMMENT_OR_STRING = re.compile(r'/-.*?-/|--[^\n]*|("(?:[^"\\\n]|\\.)*")', re.S)


def blank_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that every place stays where it was."""
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def outside_brackets(text: str, mark: str) -> list[int] | None:
    """Where `mark` stands in no brackets; None if a bracket closes that was not opened."""
    depth, places = 0, []
    for found in re.finditer(f"{re.escape(mark)}|[{re.escape(''.join(OPENING | CLOSING))}]", text):
        depth += (found[0] in OPENING) - (found[0] in CLOSING)
        if depth < 0:
            return None
        if depth == 0 and found[0] == mark:
            places.append(found.start())
    return places


def split_outside_brackets(text: str, mark: str) -> list[str] | None:
    if (places := outside_brackets(text, mark)) is None:
        return None
    starts = [0, *(place + len(mark) for place in places)]
    return [text[start:end].strip() for start, end in zip(starts, [*places, len(text)], strict=True)]


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def hang(text: str, columns: int) -> str:
    """Indents every line but the first."""
    return text.replace("\n", "\n" + " " * columns)

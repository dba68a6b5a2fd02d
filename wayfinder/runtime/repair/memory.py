"""Changes that mended an error, to be tried first where it recurs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wayfinder.runtime.lean.backend import gist

_TOKEN = re.compile(r"[\w'!?]+|\s+|.")


class Mend(NamedTuple):
    error: str  # its gist
    old: str
    new: str


def alike(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many items two sequences start with in common."""
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(ours), len(theirs)))


def mend_between(error: str, old: str, new: str) -> Mend:
    """The tokens in which two forms of a step differ. An insertion takes along the word before it."""
    ours, theirs = _TOKEN.findall(old), _TOKEN.findall(new)
    start = alike(ours, theirs)
    tail = alike(ours[start:][::-1], theirs[start:][::-1])
    while start and not re.search(r"\w", "".join(ours[start : len(ours) - tail])):
        start -= 1
    return Mend(gist(error), "".join(ours[start : len(ours) - tail]), "".join(theirs[start : len(theirs) - tail]))


def recall(mends: Iterable[Mend], error: str, step: str) -> Iterator[str]:
    """The step as each mend of this error would leave it, the latest first."""
    for mend in reversed([each for each in mends if each.old and each.error == gist(error)]):
        pattern = rf"(?<![\w']){re.escape(mend.old)}(?![\w'!?])"
        if (changed := re.sub(pattern, mend.new.replace("\\", r"\\"), step)) != step:
            yield changed

"""A text with some spans replaced, and the way back from a place in it."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Generic, NamedTuple, TypeVar

from wayfinder.errors import WayfinderError
from wayfinder.runtime.syntax.spans import Lines, Position, Span

AnySpan = TypeVar("AnySpan", bound=Span)


class Replaced(NamedTuple):
    """Where one edit stands in the two texts."""

    old_start: Position
    old_end: Position
    start: Position
    end: Position


def spaces_dropped(before: str, new: str) -> int:
    """An edit that starts on the next line takes the spaces before it along, so that no line ends in a space."""
    return len(before) - len(before.rstrip(" ")) if new.startswith(("\n", "\r\n")) else 0


class EditedText(Generic[AnySpan]):
    def __init__(self, original: str, edits: Mapping[AnySpan, str]) -> None:
        before = Lines(original)
        self.original = original
        self._spans = sorted(edits, key=lambda span: span.start)
        pieces, offsets, copied, length = [], [], 0, 0
        for span in self._spans:
            start, end, new = before.offset(span.start), before.offset(span.end), edits[span]
            if start < copied or original[start:end].replace("\r\n", "\n") != span.text:
                raise WayfinderError(f"Line {span.start.line} does not hold the text that was to be replaced there.")
            start -= spaces_dropped(original[copied:start], new)
            pieces += [original[copied:start], new]
            length += start - copied + len(new)
            offsets.append((start, length - len(new), length))
            copied = end
        self.text = "".join([*pieces, original[copied:]])
        after = Lines(self.text)
        self._replaced = [
            Replaced(before.position(old), span.end, after.position(start), after.position(end))
            for span, (old, start, end) in zip(self._spans, offsets, strict=True)
        ]
        self.replaced = dict(zip(self._spans, self._replaced, strict=True))

    def locate(self, position: Position) -> tuple[Position, AnySpan | None]:
        """Where a position of the new text lies in the original, and the span whose new text holds it, if one does."""
        index = bisect_right(self._replaced, position, key=lambda replaced: replaced.start) - 1
        if index < 0:
            return position, None
        span, end = self._spans[index], self._replaced[index].end
        if position < end:
            return span.start, span
        if position.line == end.line:
            return Position(span.end.line, span.end.column + position.column - end.column), None
        return Position(span.end.line + position.line - end.line, position.column), None

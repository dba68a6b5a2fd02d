"""A source file as it is on disk, and as Lean reads it."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.syntax.edits import AnySpan, EditedText

MAX_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise WayfinderError(f"It is larger than the limit of {MAX_BYTES >> 20} MB.", "Split it.")
            data = path.read_bytes()
        except OSError as error:
            raise WayfinderError(f"It cannot be read: {error.strerror}.") from error
        if b"\0" in data:
            raise WayfinderError("It is not Lean source: it is binary, or UTF-16.", "Save it as UTF-8.")
        if b"\r" in data.rstrip() and b"\n" not in data.rstrip():  # To Lean, its first comment would be all of it.
            raise WayfinderError("Its lines end in CR alone, which Lean cannot read.", "Save it with LF or CRLF.")
        return cls(path, data)

    @property
    def marked(self) -> bool:
        return self.data.startswith(codecs.BOM_UTF8)

    @cached_property
    def text(self) -> str:
        """With LF line ends and no byte-order mark. Each byte that is not UTF-8 becomes one U+FFFD."""
        return re.sub("[\udc80-\udcff]", "\ufffd", self._decoded.replace("\r\n", "\n"))

    def edited(self, edits: Mapping[AnySpan, str]) -> bytes:
        """The file's bytes with these spans replaced, and every other byte as it was."""
        endings = re.findall("\r?\n", self._decoded) or ["\n"]
        laid_out = {
            span: new.replace("\n", endings[min(span.start.line, len(endings)) - 1]) for span, new in edits.items()
        }
        mark = codecs.BOM_UTF8 if self.marked else b""
        return mark + EditedText(self._decoded, laid_out).text.encode(errors="surrogateescape")

    @cached_property
    def _decoded(self) -> str:
        return self.data.decode("utf-8-sig", errors="surrogateescape")

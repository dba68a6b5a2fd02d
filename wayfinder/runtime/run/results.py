"""What earlier runs learned of a file, kept under all that it depends on."""

import hashlib
import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import wayfinder
from wayfinder.cache import digest, recall, remember
from wayfinder.folders import SHIPPED_MODEL, SHIPPED_NETWORK
from wayfinder.runtime.lean.backend import Elaboration, Hole, Message
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.inputs import imports_digest, included_digest
from wayfinder.runtime.search.finding import Advice
from wayfinder.runtime.syntax.lexer import THEOREMS
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines, Position
from wayfinder.settings import Settings


@dataclass(frozen=True)
class LoadedFile:
    """A file as Lean found it."""

    elaboration: Elaboration
    seconds: float  # that loading it took
    imports: str | None  # `imports_digest` at that time

    @classmethod
    def nothing(cls) -> "LoadedFile":
        """For a file that is known to need no work."""
        return cls(Elaboration((), (), (), {}), 0.0, None)

    @cached_property
    def holes(self) -> frozenset[Hole]:
        return frozenset(self.elaboration.holes)


@dataclass(frozen=True)
class HoleStatus:
    """Where the search for one hole stands. The proof is a candidate: it is verified in every run."""

    allowed: float = 0.0  # the longest search that it was given
    proof: str | None = None
    reason: str | None = None
    false: bool = False
    exhausted: bool = False
    remark: str | None = None
    advice: Advice = Advice()  # noqa: RUF009 (it is a tuple)

    def wants(self, seconds: float) -> bool:
        return not (self.proof or self.false or self.exhausted) and self.allowed < seconds


class ResultCache:
    """The cache's entry for one file.

    A proof lasts while the text down to its declaration's end does. A failure also needs the file's finished proofs
    to stay as they are, since analogy reads them. A counterexample is not kept, so that Lean confirms it in each run.
    """

    def __init__(self, file: LeanFile, text: str, settings: Settings) -> None:
        self._file, self._text = file, text
        search = (settings.backend, settings.memory, sorted(settings.without), settings.tactics, settings.axioms)
        machine = (platform.system(), platform.machine(), file.toolchain.version, file.toolchain.githash)
        setup = sorted((key, value) for key, value in file.setup.items() if key != "importArts")
        self._included = included_digest(file, text)
        # The code is in the key, so an entry is only ever read by the version that wrote it.
        inputs = (setup, str(file.path), self._included)
        self._key = digest(_code_digest(), _model_digest(settings.model), search, settings.hints, machine, inputs)
        self._mends_key, self._no_cache = digest(self._key, text, settings.deprecated), settings.no_cache
        self._entry = None if settings.no_cache or self._included is None else recall("results", self._key)

    def loaded(self) -> LoadedFile | None:
        if not (entry := self._entry) or entry["text"] != digest(self._text):
            return None
        if entry["imports"] != imports_digest(self._file, entry["elaboration"]["imports"]):
            return None
        return LoadedFile(_elaboration(entry["elaboration"]), entry["seconds"], entry["imports"])

    def statuses(self, loaded: LoadedFile) -> dict[Hole, HoleStatus]:
        stored = self._entry["statuses"] if self._entry and self._entry["imports"] == loaded.imports else {}
        found = {
            hole: HoleStatus(**stored[key] | {"advice": Advice(*stored[key]["advice"])})
            for hole, key in self._keys(loaded)
            if key in stored
        }
        neighbours = self._entry["neighbours"] if self._entry else None
        return {hole: status for hole, status in found.items() if status.proof or neighbours == self._neighbours}

    def save(self, loaded: LoadedFile, statuses: Mapping[Hole, HoleStatus], reload: bool) -> None:
        """With `reload`, the next run takes the statuses, but asks Lean about the file again."""
        if loaded.imports is None or self._included is None:
            return
        found = loaded.elaboration
        statuses = {hole: status for hole, status in statuses.items() if not status.false}
        entry = {
            "text": None if reload else digest(self._text),
            "imports": loaded.imports,
            "neighbours": self._neighbours if any(not status.proof for status in statuses.values()) else None,
            "seconds": loaded.seconds,
            "elaboration": {
                "holes": [vars(hole) for hole in found.holes],
                "errors": [vars(error) for error in found.errors],
                "declarations": dict(found.declarations),
                "generated": None if found.generated is None else sorted(found.generated),
                "imports": found.imports,
            },
            "statuses": {key: vars(statuses[hole]) for hole, key in self._keys(loaded) if hole in statuses},
        }
        remember("results", self._key, entry)

    def mended(self, proofs: Iterable[Hole]) -> dict[Hole, str]:
        """What mended these broken proofs in this very text. It is verified in every run."""
        stored = None if self._no_cache else recall("results", self._mends_key)
        return {proof: stored[key] for proof in proofs if stored and (key := digest(proof.start, proof.text)) in stored}

    def save_mended(self, proofs: Mapping[Hole, str]) -> None:
        known = {} if self._no_cache else recall("results", self._mends_key) or {}
        new = {digest(proof.start, proof.text): text for proof, text in proofs.items() if text != proof.text}
        remember("results", self._mends_key, known | new)

    @cached_property
    def _neighbours(self) -> str:
        outline = Outline(self._text)
        unfinished = {outline.command_at(start) for start, _ in outline.holes}
        proofs = (
            each for each in outline.commands if each.keyword in (*THEOREMS, "example") and each not in unfinished
        )
        return digest([self._text[each.start : each.end] for each in proofs])

    def _keys(self, loaded: LoadedFile) -> Iterator[tuple[Hole, str]]:
        lines, above, read = Lines(self._text), hashlib.sha256(), 0
        for hole in loaded.elaboration.holes:
            end = max(read, lines.offset(hole.command[1]))
            above.update(self._text[read:end].encode())
            read = end
            yield hole, digest(above.hexdigest(), tuple(hole.start))


@cache
def _code_digest() -> str:
    code = hashlib.sha256()
    for folder, _, names in sorted(os.walk(Path(wayfinder.__file__).parent)):  # `Path` would take thrice as long.
        for name in sorted(name for name in names if name.endswith((".py", ".lean", ".npz", ".json"))):
            with open(f"{folder}/{name}", "rb", buffering=0) as source:  # noqa: PTH123
                code.update(source.readall())
    return digest(code.hexdigest(), SHIPPED_NETWORK.exists() and SHIPPED_NETWORK.stat().st_size)


def _model_digest(bundle: Path | None) -> str:
    """A bundle's manifest has the hashes of its other files."""
    return digest([path.read_bytes() for path in sorted((bundle or SHIPPED_MODEL).glob("*.json"))])


def _elaboration(stored: dict[str, Any]) -> Elaboration:
    def hole(fields: dict[str, Any]) -> Hole:
        start, end, first, last = (Position(*place) for place in (fields["start"], fields["end"], *fields["command"]))
        return replace(Hole(**fields), start=start, end=end, command=(first, last), withheld=(*fields["withheld"],))

    errors = tuple(Message(Position(*error["start"]), error["text"]) for error in stored["errors"])
    generated = None if stored["generated"] is None else frozenset(stored["generated"])
    holes, imports = tuple(map(hole, stored["holes"])), tuple(stored["imports"])
    return Elaboration(holes, errors, (), stored["declarations"], imports, generated=generated)

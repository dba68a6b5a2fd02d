"""What earlier runs learned of a file, kept under all that it depends on."""

import hashlib
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import wayfinder
from wayfinder.cache import digest, recall, remember
from wayfinder.folders import SHIPPED_MODEL, SHIPPED_NETWORK
from wayfinder.runtime.lean.backend import Elaboration, Hole, Message, Position
from wayfinder.runtime.project.files import find_module
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.source import Lines
from wayfinder.settings import Settings


@dataclass(frozen=True)
class LoadedFile:
    """A file as Lean found it."""

    elaboration: Elaboration
    seconds: float  # that loading it took
    imports: str | None  # `imports_digest` at that time


@dataclass(frozen=True)
class HoleStatus:
    """Where the search for one hole stands. The proof is a candidate: it is verified in every run."""

    allowed: float = 0.0  # the longest search that it was given
    proof: str | None = None
    reason: str | None = None
    false: bool = False
    exhausted: bool = False
    remark: str | None = None

    def wants(self, seconds: float) -> bool:
        return not (self.proof or self.false or self.exhausted) and self.allowed < seconds


class ResultCache:
    """The cache's entry for one file. A hole's result lasts while the text down to its declaration's end does."""

    def __init__(self, file: LeanFile, text: str, settings: Settings) -> None:
        self._file, self._text = file, text
        search = (settings.backend, settings.memory, sorted(settings.without), settings.tactics, settings.axioms)
        machine = (platform.system(), platform.machine(), file.toolchain.version, file.toolchain.githash)
        setup = sorted((key, value) for key, value in file.setup.items() if key != "importArts")
        # The code is in the key, so an entry is only ever read by the version that wrote it.
        self._key = digest(_code_digest(), _model_digest(settings.model), search, machine, setup, str(file.path))
        self._entry = None if settings.no_cache else recall("results", self._key)

    def outline(self) -> LoadedFile | None:
        if not (entry := self._entry) or entry["text"] != digest(self._text):
            return None
        if entry["imports"] != imports_digest(self._file, entry["elaboration"]["imports"]):
            return None
        return LoadedFile(_elaboration(entry["elaboration"]), entry["seconds"], entry["imports"])

    def attempts(self, outline: LoadedFile) -> dict[Hole, HoleStatus]:
        stored = self._entry["attempts"] if self._entry and self._entry["imports"] == outline.imports else {}
        return {hole: HoleStatus(**stored[key]) for hole, key in self._keys(outline) if key in stored}

    def save(self, outline: LoadedFile, attempts: Mapping[Hole, HoleStatus], reload: bool) -> None:
        """With `reload`, the next run takes the attempts, but asks Lean about the file again."""
        if outline.imports is None:
            return
        found = outline.elaboration
        entry = {
            "text": None if reload else digest(self._text),
            "imports": outline.imports,
            "seconds": outline.seconds,
            "elaboration": {
                "holes": [vars(hole) for hole in found.holes],
                "errors": [vars(error) for error in found.errors],
                "types": dict(found.types),
                "imports": found.imports,
            },
            "attempts": {key: vars(attempts[hole]) for hole, key in self._keys(outline) if hole in attempts},
        }
        remember("results", self._key, entry)

    def _keys(self, outline: LoadedFile) -> Iterator[tuple[Hole, str]]:
        lines, above, read = Lines(self._text), hashlib.sha256(), 0
        for hole in outline.elaboration.holes:
            end = max(read, lines.offset(hole.command[1]))
            above.update(self._text[read:end].encode())
            read = end
            yield hole, digest(above.hexdigest(), tuple(hole.start))


def imports_digest(file: LeanFile, modules: Sequence[str]) -> str | None:
    """Changes when an import is rebuilt. None if the imports are not known. The toolchain's own never change."""
    if file.setup:
        paths = list(_paths([file.setup.get(part, []) for part in ("importArts", "dynlibs", "plugins")]))
    elif file.search_path and not modules:
        return None
    else:
        paths = [path for module in modules if (path := find_module(module, file.search_path, ".olean"))]
    return digest([(path.name, _stamp(path, by_lake=bool(file.setup))) for path in paths])


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, str):
        yield Path(value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths(item)


def _stamp(path: Path, by_lake: bool) -> object:
    """Lake's hash of the file, which survives a CI cache as times do not, or else its size and time."""
    try:
        status, hashed = path.stat(), path.with_name(f"{path.name}.hash")
        return status.st_size, hashed.read_bytes() if by_lake and hashed.exists() else status.st_mtime_ns
    except OSError:
        return None


@cache
def _code_digest() -> str:
    package = Path(wayfinder.__file__).parent
    sources = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".lean", ".npz"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return digest(code, SHIPPED_NETWORK.exists() and SHIPPED_NETWORK.stat().st_size)


def _model_digest(bundle: Path | None) -> str:
    """A bundle's manifest has the hashes of its other files."""
    return digest([path.read_bytes() for path in sorted((bundle or SHIPPED_MODEL).glob("*.json"))])


def _elaboration(stored: dict[str, Any]) -> Elaboration:
    def hole(fields: dict[str, Any]) -> Hole:
        start, end, first, last = (Position(*place) for place in (fields["start"], fields["end"], *fields["command"]))
        return replace(Hole(**fields), start=start, end=end, command=(first, last), withheld=(*fields["withheld"],))

    errors = tuple(Message(Position(*error["start"]), error["text"]) for error in stored["errors"])
    return Elaboration(tuple(map(hole, stored["holes"])), errors, (), stored["types"], tuple(stored["imports"]))

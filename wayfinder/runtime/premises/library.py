"""The index of imported modules: from the bundled network, or from the user's cache, which is filled as needed."""

import hashlib
import math
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from wayfinder.cache import digest, recall, remember
from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED_NETWORK, cache_folder
from wayfinder.proofnet.network import Network
from wayfinder.proofnet.packed import PackedModule, Packer
from wayfinder.proofnet.store import FORMAT, Store
from wayfinder.runtime.lean import programs
from wayfinder.runtime.premises.indexer import Folders, is_indexed, read_modules
from wayfinder.runtime.project.modules import find_module
from wayfinder.runtime.project.toolchain import Toolchain

SAVE_EVERY = 5000  # declarations: what an interrupted run loses at most
# Errors that say nothing against the file.
PASSING = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM)

T = TypeVar("T")


class Library:
    """Close it after use."""

    def __init__(self, folders: Folders, bundled: Path = SHIPPED_NETWORK) -> None:
        self.folders = folders
        try:
            self._bundled = Store(bundled)
            self._bundled_contents = self._bundled.contents()
        except sqlite3.Error as error:
            raise _damaged(bundled, str(error)) from error
        self._bundled_path = bundled
        self._contents: dict[str, str] = {}
        self._unsaved: dict[str, PackedModule] = {}  # what a full disk did not take
        self._cache: Store | None = None

    def close(self) -> None:
        self._bundled.close()
        if self._cache:
            self._cache.close()

    def index(
        self, modules: Sequence[str], seconds: float = math.inf, progress: Callable[[int, int], None] | None = None
    ) -> list[str]:
        """Indexes those of `modules` that need it, in that order and for about that long. Gives those that still do.

        `progress` hears of each module's number of declarations, and of how many modules there are to do.
        """
        deadline = time.monotonic() + seconds
        wanted = [module for module in modules if is_indexed(module) and not self._is_bundled(module)]
        self._identify(wanted, time.monotonic() + seconds / 3)
        if not (missing := self._missing(wanted)):
            return []
        # Compiling the indexer happens once for a toolchain, and would leave a first run no time to use it.
        left = deadline - time.monotonic()
        programs.build(self.folders.toolchain, "Index")
        deadline = time.monotonic() + left
        # Another run is probably indexing the same modules: waiting for it saves doing that twice.
        with suppress(Timeout, OSError), FileLock(f"{self._path}.lock", timeout=seconds if seconds < math.inf else -1):
            packer, batch = Packer(), []
            readable = [module for module in self._missing(missing) if module in self._contents]
            try:
                for module, records in read_modules(self.folders, readable, deadline):
                    batch.append(packer.declarations(module, records))
                    if progress:
                        progress(len(records), len(readable))
                    if sum(packed.size for packed in batch) >= SAVE_EVERY:
                        self._save(batch, packer)
            finally:
                self._save(batch, packer)
        return self._missing(missing)

    def packed_modules(self, modules: Sequence[str]) -> Iterator[PackedModule]:
        """Those of these modules that are indexed. A bundled module stands in for another toolchain's."""
        for module in modules:
            if packed := self._unsaved.get(module) or self._cached(module):
                yield packed
            elif module in self._bundled_contents:
                yield self._shipped(module)

    def network(self, modules: Sequence[str]) -> Network:
        return Network(self.packed_modules(modules))

    @property
    def unsaved(self) -> bool:
        """Whether something was indexed that the cache could not take."""
        return bool(self._unsaved)

    def _shipped(self, module: str) -> PackedModule:
        try:
            packed = self._bundled.get(module, self._bundled_contents[module])
        except sqlite3.Error as error:
            raise _damaged(self._bundled_path, str(error)) from error
        if packed is None:
            raise _damaged(self._bundled_path, f"the entry for {module} fails its checksum")
        return packed

    def _is_bundled(self, module: str) -> bool:
        """Whether the bundled entry was made from the source that this toolchain has, or else by this very build."""
        content = self._bundled_contents.get(module)
        return content is not None and content in (self._source_digests.get(module), self.folders.toolchain.githash)

    @cached_property
    def _source_digests(self) -> dict[str, str | None]:
        """Of the toolchain's sources for the bundled modules. They are read once for each toolchain."""
        toolchain, modules = self.folders.toolchain, list(self._bundled_contents)
        key = digest("sources", toolchain, modules)
        if not (digests := recall("toolchains", key)):
            remember("toolchains", key, digests := {module: source_digest(toolchain, module) for module in modules})
        return dict(digests)

    def _identify(self, modules: Sequence[str], deadline: float) -> None:
        """Finds each module's content. A file is read only if its size or time is new, and only until the deadline."""
        if not modules:
            return
        known, fresh = self._with_cache(Store.stamps) or {}, {}
        for module in modules:
            with suppress(OSError):
                if not (files := self.folders.files(module)):
                    if self.folders.is_builtin(module):
                        self._contents[module] = self.folders.toolchain.githash
                    continue
                seen = (str(files[0]), str([(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]))
                if seen not in known and time.monotonic() < deadline:
                    known[seen] = fresh[seen] = _digest(files)
                if seen in known:
                    # What authors cited is read from the source, so a module is read again once that turns up.
                    self._contents[module] = known[seen] + ("" if self.folders.source(module) else " without source")
        if fresh:
            self._with_cache(lambda store: store.put_stamps(fresh))

    def _missing(self, modules: Sequence[str]) -> list[str]:
        return [module for module in modules if module not in self._unsaved and not self._cached(module)]

    def _cached(self, module: str) -> PackedModule | None:
        content = self._contents.get(module)
        return self._with_cache(lambda store: store.get(module, content)) if content else None

    def _save(self, batch: list[PackedModule], packer: Packer) -> None:
        rows = [(self._contents[packed.module], packed) for packed in batch]
        if self._with_cache(lambda store: store.put(rows, packer)) is None:
            self._unsaved |= {packed.module: packed for packed in batch}
        batch.clear()

    @cached_property
    def _path(self) -> Path:
        return cache_folder("network") / f"libraries-{FORMAT}.sqlite"

    def _with_cache(self, use: Callable[[Store], T]) -> T | None:
        """None if the cache fails. A damaged file is deleted, and `use` tried on a new one."""
        for _ in range(2):
            try:
                if not self._cache:
                    self._cache = Store(self._path, writable=True)
                    self._path.touch()  # the cache drops what was used least recently
                return use(self._cache)
            except (sqlite3.Error, OSError, ValueError, WayfinderError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 255 in PASSING or isinstance(error, OSError):
                    return None
                if self._cache:
                    self._cache.close()
                self._cache = None
                with suppress(OSError):
                    self._path.unlink()
        return None


def source_digest(toolchain: Toolchain, module: str) -> str | None:
    """The same for every build and release in which one of Lean's own modules has the same text."""
    if not (source := find_module(module, [toolchain.root / "src" / "lean"])):
        return None
    return hashlib.sha256(source.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:32]


def _digest(files: Sequence[Path]) -> str:
    total = hashlib.sha256()
    for path in files:
        total.update(path.read_bytes())
    return total.hexdigest()[:32]


def _damaged(path: Path, why: str) -> WayfinderError:
    return WayfinderError(f"The bundled proof network {path} is damaged: {why}.", "Reinstall Wayfinder.")

"""The user's cache: small records, locks, and the limit on its size."""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_folder, cache_parts, cache_root, write_atomically

if TYPE_CHECKING:
    from filelock import BaseFileLock

DEFAULT_LIMIT = 2048  # megabytes: several toolchains' workers, and an index of Mathlib for each
TRIM_EVERY = 600.0  # seconds


def digest(*parts: object) -> str:
    """A key for values that have the same `repr` in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def remember(part: str, key: str, value: Any) -> None:
    """Stores a JSON value. A full disk only means that it is not remembered."""
    text = json.dumps(value)
    with suppress(OSError):
        write_atomically(cache_folder(part) / key, f"{digest(key, text)}\n{text}".encode())


def recall(part: str, key: str) -> Any | None:
    """What `remember` stored, or None if it is absent or damaged."""
    try:
        checksum, _, text = (cache_folder(part) / key).read_text(encoding="ascii").partition("\n")
    except (OSError, ValueError):
        return None
    return json.loads(text) if checksum == digest(key, text) else None


def lock(path: Path) -> "BaseFileLock":
    """Keeps this user's other runs from a path, and leaves nothing beside it."""
    from filelock import FileLock  # slow to import, and most runs take no lock

    return FileLock(cache_folder("locks") / f"{digest(str(path))}.lock")


@dataclass(frozen=True)
class Entry:
    """A file or folder directly inside one of the cache's parts. It is kept or removed whole."""

    path: Path
    size: int
    used: float


def limit() -> int:
    """In bytes. `WAYFINDER_CACHE_LIMIT` gives it in megabytes."""
    megabytes = os.environ.get("WAYFINDER_CACHE_LIMIT") or str(DEFAULT_LIMIT)
    if not megabytes.isdecimal():
        raise WayfinderError(f"WAYFINDER_CACHE_LIMIT must be a whole number of megabytes, not {megabytes!r}.")
    return int(megabytes) * 2**20


def entries() -> list[Entry]:
    """The least recently used first. Locks are left out: they are empty, and another run may hold one."""
    found = []
    for path in (path for part in cache_parts() for path in part.iterdir() if path.suffix != ".lock"):
        with suppress(OSError):  # Another run removed it.
            files = [file.lstat() for file in path.rglob("*") if not file.is_dir()] if path.is_dir() else []
            files = files or [path.lstat()]
            used = max(max(file.st_atime, file.st_mtime) for file in files)
            found.append(Entry(path, sum(file.st_size for file in files), used))
    return sorted(found, key=lambda entry: entry.used)


def remove(entry: Entry) -> None:
    """A folder is first moved aside, so that no run finds half of it."""
    with suppress(OSError):
        if entry.path.is_dir() and not entry.path.is_symlink():
            shutil.rmtree(entry.path.rename(entry.path.with_name(f".{os.urandom(6).hex()}.removed")))
        else:
            entry.path.unlink()


def trim(size: int, spare: float = TRIM_EVERY) -> None:
    """Removes the oldest entries until `size` bytes are left, but none used in the last `spare` seconds."""
    found = entries()
    excess = sum(entry.size for entry in found) - size
    for entry in found:
        if excess > 0 and entry.used <= time.time() - spare:
            remove(entry)
            excess -= entry.size


def trim_now_and_then() -> None:
    """Measuring a large cache would slow every short run."""
    stamp = cache_root() / ".wayfinder-trimmed"
    with suppress(OSError):
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - TRIM_EVERY:
            stamp.touch()
            trim(limit())

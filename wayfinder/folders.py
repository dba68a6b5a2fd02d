"""Where Wayfinder keeps things, and how it puts a file there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from wayfinder.errors import WayfinderError

SHIPPED = Path(__file__).with_name("shipped")
SHIPPED_MODEL = SHIPPED / "model"
SHIPPED_NETWORK = SHIPPED / "network.sqlite"
OURS = ".wayfinder-cache"


def cache_root() -> Path:
    """The user's cache, all of which can be made again. `WAYFINDER_CACHE` moves it."""
    return Path(os.environ.get("WAYFINDER_CACHE") or platformdirs.user_cache_dir("wayfinder")).absolute()


def cache_folder(part: str) -> Path:
    """One part of the user's cache, made if need be."""
    folder = cache_root() / part
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            folder.with_suffix(OURS).touch()
    except OSError as error:
        raise WayfinderError(
            f"Cannot make the cache folder {folder}: {error.strerror}.",
            "Set WAYFINDER_CACHE to a folder that you can write to.",
        ) from error
    return folder


def cache_parts() -> list[Path]:
    """The folders that `cache_folder` made. Whatever else `WAYFINDER_CACHE` holds is not ours to delete."""
    return sorted(folder for mark in cache_root().glob(f"*{OURS}") if (folder := mark.with_suffix("")).is_dir())


def own_lean_folder() -> Path:
    """Where Wayfinder installs Lean for a user who has none. `WAYFINDER_DATA` moves it."""
    return Path(os.environ.get("WAYFINDER_DATA") or platformdirs.user_data_dir("wayfinder")).absolute() / "lean"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file's if the block ends well. Readers see the old file or the new, whole."""
    scratch = path.with_name(f".{os.urandom(6).hex()}.wayfinder")
    try:
        with scratch.open("xb") as stream:
            if path.exists():
                shutil.copystat(path, scratch)
                os.utime(scratch)
            yield stream
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)

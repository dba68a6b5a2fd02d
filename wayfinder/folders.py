"""Where Wayfinder keeps things, and how it puts a file there."""

import os
import shutil
from pathlib import Path

import platformdirs

from wayfinder.errors import WayfinderError

SHIPPED = Path(__file__).with_name("shipped")
SHIPPED_MODEL = SHIPPED / "model"
SHIPPED_NETWORK = SHIPPED / "network.sqlite"


def cache_root() -> Path:
    """The user's cache, all of which can be made again. `WAYFINDER_CACHE` moves it."""
    return Path(os.environ.get("WAYFINDER_CACHE") or platformdirs.user_cache_dir("wayfinder")).absolute()


def cache_folder(part: str) -> Path:
    """One part of the user's cache, made if need be."""
    folder = cache_root() / part
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WayfinderError(
            f"Cannot make the cache folder {folder}: {error.strerror}.",
            "Set WAYFINDER_CACHE to a folder that you can write to.",
        ) from error
    return folder


def own_lean_folder() -> Path:
    """Where Wayfinder installs Lean for a user who has none. `WAYFINDER_DATA` moves it."""
    return Path(os.environ.get("WAYFINDER_DATA") or platformdirs.user_data_dir("wayfinder")).absolute() / "lean"


def write_atomically(path: Path, data: bytes, durable: bool = False) -> None:
    """Readers see the old file or the new one, whole. `durable` holds that through a power cut too."""
    scratch = path.with_name(f".{os.urandom(6).hex()}.wayfinder")
    try:
        with scratch.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, scratch)
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)

"""Puts verified proofs into their file."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from wayfinder.cache import lock
from wayfinder.errors import WayfinderError
from wayfinder.folders import replacing
from wayfinder.runtime.syntax.source import Source
from wayfinder.runtime.verify.verifier import Verified


def edited(source: Source, verified: Verified) -> bytes:
    """The file's bytes with the proofs in them."""
    if verified.text != source.text:
        raise ValueError("These proofs were verified in another text.")
    return source.edited(verified.edits)


def write(source: Source, verified: Verified) -> None:
    """Refuses a file that is read-only, or is no longer what was read."""
    path, data = source.path.resolve(), edited(source, verified)
    try:
        with lock(path):
            if path.read_bytes() == data:  # Another run found the same proofs.
                return
            status = path.stat()
            # Replacing a file asks only for its folder's permission, and root is asked for none.
            if not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
                raise WayfinderError("It is read-only, so its proofs were not written.", "Make it writable.")
            if status.st_nlink > 1:
                _overwrite(path, source.data, data)
            else:
                _replace(path, source.data, data, status)
    except OSError as error:
        raise WayfinderError(f"Its proofs were not written: {error.strerror}.") from error


def _replace(path: Path, old: bytes, new: bytes, status: os.stat_result) -> None:
    with replacing(path) as stream:
        if hasattr(os, "fchown"):
            with suppress(PermissionError):
                os.fchown(stream.fileno(), status.st_uid, status.st_gid)
        _store(stream, new)
        _require_unchanged(path, old)


def _overwrite(path: Path, old: bytes, new: bytes) -> None:
    """A new file would be parted from the other hard links, so this one is rewritten, with a copy to fall back on."""
    _require_unchanged(path, old)
    backup = path.with_name(f"{path.name}.{os.getpid()}.orig")
    with replacing(backup) as stream:
        _store(stream, old)
    try:
        with path.open("r+b", buffering=0) as stream:
            try:
                _store(stream, new)
            except BaseException:
                _store(stream, old)
                raise
    finally:
        if path.read_bytes() in (old, new):
            backup.unlink()


def _store(stream: BinaryIO, data: bytes) -> None:
    stream.seek(0)
    rest = memoryview(data)
    while rest:
        rest = rest[stream.write(rest) :]
    stream.truncate()
    stream.flush()
    os.fsync(stream.fileno())


def _require_unchanged(path: Path, old: bytes) -> None:
    if path.read_bytes() != old:
        raise WayfinderError("It changed during the run, so its proofs were not written.", "Run Wayfinder again.")

"""Small records in the user's cache."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from wayfinder.folders import cache_folder, write_atomically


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

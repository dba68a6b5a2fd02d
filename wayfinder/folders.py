"""Where Wayfinder keeps things."""

import os
from pathlib import Path

import platformdirs

SHIPPED = Path(__file__).with_name("shipped")
SHIPPED_MODEL = SHIPPED / "model"
SHIPPED_NETWORK = SHIPPED / "network.sqlite"


def cache_folder(part: str) -> Path:
    """One part of the user's cache, made if need be. `WAYFINDER_CACHE` moves the whole."""
    folder = Path(os.environ.get("WAYFINDER_CACHE") or platformdirs.user_cache_dir("wayfinder")).absolute() / part
    folder.mkdir(parents=True, exist_ok=True)
    return folder

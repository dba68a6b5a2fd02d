"""Which toolchain elan would run, found out without the network."""

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan")


def read_pin(folder: Path) -> str | None:
    """The toolchain that the folder's `lean-toolchain` file names."""
    pin = folder / "lean-toolchain"
    return pin.read_text(encoding="utf-8-sig", errors="replace").strip() if pin.is_file() else None


def active_toolchain(programs: Path, folder: Path, environment: Mapping[str, str]) -> tuple[str | None, Path | None]:
    """The name of the toolchain for `folder`, and where it would be installed. `programs` is the folder with elan."""
    done = subprocess.run(
        [programs / "elan", "dump-state", "--no-net"], cwd=folder, env=environment, capture_output=True
    )
    with suppress(ValueError, LookupError, TypeError):
        state = json.loads(done.stdout)["toolchains"]
        name = state["resolved_active"]["cached"]
        roots = {entry["resolved_name"]: entry["path"] for entry in state["installed"]}
        return name, Path(roots.get(name, name))  # A toolchain may be named by its path.

    # An older elan, such as Debian's, has no such command, so its rules are followed here.
    if not (name := environment.get("ELAN_TOOLCHAIN") or _configured(folder.resolve())):
        return None, None
    origin, _, release = name.rpartition(":")
    full = f"{origin or 'leanprover/lean4'}:{re.sub(r'^(?=[0-9])', 'v', release)}"
    places = (home() / "toolchains" / each.replace("/", "--").replace(":", "---") for each in (name, full))
    return name, next(filter(Path.exists, places), None)


def _configured(folder: Path) -> str | None:
    settings = {}
    with suppress(OSError, ValueError):
        settings = tomllib.loads((home() / "settings.toml").read_text(encoding="utf-8"))
    for above in (folder, *folder.parents):
        if name := settings.get("overrides", {}).get(str(above)) or read_pin(above):
            return name
    return settings.get("default_toolchain")

"""Runs git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from wayfinder.errors import WayfinderError


def git(folder: Path, *arguments: str | Path, environment: Mapping[str, str] | None = None) -> str:
    """What it prints. Paths are taken as they are, and never as patterns."""
    variables = {**os.environ, "GIT_LITERAL_PATHSPECS": "1", "GIT_TERMINAL_PROMPT": "0", **(environment or {})}
    done = subprocess.run(["git", *arguments], cwd=folder, env=variables, capture_output=True)
    if done.returncode:
        raise WayfinderError(f"`git {arguments[0]}` failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).strip()


def has_changed(path: Path) -> bool:
    """Whether a file is not as the last commit has it, or is not in it at all."""
    return bool(git(path.parent, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", path.name))

"""Runs git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from wayfinder.errors import WayfinderError

# Git sets these for a hook. They would point every git below it, Lake's too, at the hook's repository.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


def outside_hook() -> dict[str, str]:
    """The environment in which git finds the repository from its folder."""
    return {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}


def git_bytes(folder: Path, *arguments: str | Path, environment: Mapping[str, str] | None = None) -> bytes:
    variables = {**outside_hook(), "GIT_TERMINAL_PROMPT": "0", **(environment or {})}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=variables, capture_output=True)
    except FileNotFoundError as error:
        raise WayfinderError("This needs git, which is not on PATH.") from error
    if done.returncode:
        raise WayfinderError(f"`git {arguments[0]}` failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout


def git(folder: Path, *arguments: str | Path, environment: Mapping[str, str] | None = None) -> str:
    """What it prints. Paths are taken as they are, and never as patterns."""
    variables = {"GIT_LITERAL_PATHSPECS": "1", **(environment or {})}
    return os.fsdecode(git_bytes(folder, *arguments, environment=variables)).strip()


def repository_root(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def has_changed(path: Path) -> bool:
    """Whether a file is not as the last commit has it, or is not in it at all."""
    return bool(git(path.parent, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", path.name))

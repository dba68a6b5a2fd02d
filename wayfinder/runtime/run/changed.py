"""`--changed`: which files and declarations differ from a git revision."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lake import NO_NETWORK
from wayfinder.runtime.source import Source


def repository_root(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


@dataclass(frozen=True)
class Revision:
    root: Path
    commit: str
    offline: bool
    tracked: frozenset[str]
    modified: Mapping[str, str | None]  # each file's name at the revision, or None if it was added since

    def differs(self, path: Path) -> bool:
        name = self._name(path)
        return name in self.modified or name not in self.tracked

    def text(self, path: Path) -> str:
        """The file's text at the revision; empty if it was not there."""
        if not (old_name := self.modified.get(self._name(path))):
            return ""
        return Source(path, _git(self.root, self.offline, "cat-file", "blob", f"{self.commit}:{old_name}")).text

    def _name(self, path: Path) -> str:
        return path.resolve().relative_to(self.root).as_posix()


def open_revision(root: Path, reference: str, offline: bool) -> Revision:
    """Compares the revision with the files of the repository at `root`, as they are on disk."""
    try:
        commit = _git(root, offline, "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}")
    except WayfinderError as error:
        if _git(root, offline, "rev-parse", "--is-shallow-repository").strip() == b"true":
            raise WayfinderError(
                f"{root} is a shallow clone, and lacks the revision {reference!r}.",
                "Fetch it with `git fetch --unshallow`; on GitHub, give actions/checkout `fetch-depth: 0`.",
            ) from error
        raise WayfinderError(
            f"Git knows no revision {reference!r} in {root}.", "Check it, or `git fetch` it."
        ) from error
    name = commit.decode().strip()
    fields = iter(_names(_git(root, offline, "diff", "--name-status", "-z", "-M", name, "--", "*.lean")))
    modified: dict[str, str | None] = {}
    for status in fields:
        old = next(fields)
        modified[next(fields) if status[0] in "RC" else old] = None if status == "A" else old
    return Revision(root, name, offline, frozenset(_names(_git(root, offline, "ls-files", "-z", "*.lean"))), modified)


def is_changed(declaration: str, text: str, earlier: str) -> bool:
    """Whether these whole lines of `text` are new. Unlike a line diff, this is not misled by look-alike neighbours."""
    margin = len(declaration) - len(declaration.lstrip(" "))
    # If a deeper line of code follows, the declaration used to be longer.
    whole = re.compile(rf"^{re.escape(declaration.rstrip())} *$(?!\s*^ {{{margin + 1},}}(?!--|/-)\S)", re.M)
    return len(whole.findall(earlier)) < max(1, len(whole.findall(text)))


def _names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _git(root: Path, offline: bool, *arguments: str) -> bytes:
    # A partial clone fetches the objects that it lacks.
    environment = {**os.environ, **(NO_NETWORK if offline else {})}
    try:
        done = subprocess.run(["git", *arguments], cwd=root, env=environment, capture_output=True)
    except FileNotFoundError as error:
        raise WayfinderError("--changed needs git, which is not on PATH.") from error
    if done.returncode:
        raise WayfinderError(f"`git {arguments[0]}` failed in {root}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout

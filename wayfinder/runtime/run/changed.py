"""`--changed`: which files and declarations differ from a git revision."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.git import git_bytes
from wayfinder.runtime.project.lake import NO_NETWORK
from wayfinder.runtime.syntax.source import Source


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


class Difference:
    """Which declarations of a text are new. Unlike a line diff, it is not misled by look-alike neighbours."""

    def __init__(self, text: str, earlier: str) -> None:
        self._now, self._then = _Index(text), _Index(earlier)

    def is_changed(self, first: int, last: int) -> bool:
        """For the declaration on these lines."""
        declaration = self._now.lines[first - 1 : last]
        return self._then.count(declaration) < max(1, self._now.count(declaration))


class _Index:
    def __init__(self, text: str) -> None:
        self.lines = [line.rstrip() for line in text.split("\n")]
        self._places = defaultdict(list)
        for index, line in enumerate(self.lines):
            self._places[line].append(index)

    def count(self, declaration: list[str]) -> int:
        """How often these lines stand as a whole declaration: no deeper line of code goes on from them."""
        rarest = min(range(len(declaration)), key=lambda index: len(self._places[declaration[index]]))
        ends = [place - rarest + len(declaration) for place in self._places[declaration[rarest]] if place >= rarest]
        ends = [end for end in ends if self.lines[end - len(declaration) : end] == declaration]
        return sum(self._margin_from(end) <= _margin(declaration[0]) for end in ends)

    def _margin_from(self, start: int) -> int:
        following = (self.lines[index] for index in range(start, len(self.lines)))
        return _margin(next((line for line in following if line and not line.lstrip().startswith(("--", "/-"))), ""))


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip())


def _names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _git(root: Path, offline: bool, *arguments: str) -> bytes:
    # A partial clone fetches the objects that it lacks.
    return git_bytes(root, *arguments, environment=NO_NETWORK if offline else {})

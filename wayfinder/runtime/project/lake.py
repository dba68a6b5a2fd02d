"""Asks Lake how a file is elaborated, without letting it build a dependency, or fetch anything when offline."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from wayfinder.cache import lock
from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.toolchain import Toolchain

LAKEFILES = ("lakefile.lean", "lakefile.toml")
MANIFEST = "lake-manifest.json"
NEEDS_BUILD = 3  # Lake's exit status when `--no-build` held it back
# Lake's own `--offline` affects only `new` and `init`. It fetches with git and curl: with these, git keeps to local
# repositories, and curl gives up on a proxy scheme that it does not know before it looks anything up.
NO_NETWORK = {
    "LAKE_NO_CACHE": "true",
    "GIT_ALLOW_PROTOCOL": "file",
    **dict.fromkeys(("http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"), "offline://offline"),
    **dict.fromkeys(("no_proxy", "NO_PROXY"), ""),
}


@dataclass(frozen=True)
class Dependency:
    name: str
    folder: Path
    url: str | None  # None for a path dependency
    revision: str | None


@dataclass(frozen=True)
class Workspace:
    root: Path
    toolchain: Toolchain
    offline: bool
    lean_path: str = ""  # as the variables LEAN_PATH and LEAN_SRC_PATH have them
    source_path: str = ""
    # By header: the set-up of a text that has no file, and the times of the files that it was made from.
    unsaved: dict[str, tuple[dict[str, Any], dict[Path, int]]] = field(default_factory=dict, compare=False)

    def setup_file(self, path: Path) -> dict[str, Any]:
        """The file's module name, imports, options, plugins and libraries."""
        done = self.lake("setup-file", str(path), "--no-build")
        if done.returncode == NEEDS_BUILD:
            self._refuse_dependencies(re.findall(r"^- (\S+)$", done.stderr, re.M))
            with lock(self.root):  # Lake takes none, and two builds of a module would write over each other.
                done = self.lake("setup-file", str(path))
        if done.returncode:
            raise WayfinderError(
                f"Lake could not build the file's imports:\n{_errors(done)}",
                f"Mend that, and check with `lake build` in {self.root}.",
            )
        return json.loads(done.stdout.splitlines()[-1])

    def lake(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.toolchain.program("lake"), "--keep-toolchain", "--no-ansi", *arguments],
            cwd=self.root,
            env=lake_environment(self.toolchain, self.offline),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def _refuse_dependencies(self, stale: list[str]) -> None:
        """`stale` has the lowest stale targets, so it names one of a dependency's if any of those is stale."""
        sources = [Path(entry).resolve() for entry in self.source_path.split(os.pathsep) if entry]
        for dependency in dependencies(self.root):
            # A path dependency may lie above the project, as it does for a library's examples or docs.
            above = self.root.is_relative_to(dependency.folder)
            theirs = [
                folder
                for folder in sources
                if folder.is_relative_to(dependency.folder) and not (above and folder.is_relative_to(self.root))
            ]
            for target in stale:
                name = re.split("[:/]", target)[0]
                source = re.sub("[«»]", "", name).replace(".", "/") + ".lean"
                if name == dependency.name or any((folder / source).is_file() for folder in theirs):
                    has_mathlib = any(other.name == "mathlib" for other in dependencies(self.root))
                    command = "lake exe cache get" if has_mathlib else f"lake build {dependency.name}"
                    raise WayfinderError(
                        f"The dependency {dependency.name} is not built: {target} is missing or out of date.",
                        f"Run `{command}` in {self.root}; `lake build` there builds whatever is still missing.",
                    )


def lake_environment(toolchain: Toolchain, offline: bool) -> dict[str, str]:
    """The environment to run the toolchain's `lake` in."""
    return {**toolchain.environment(), **(NO_NETWORK if offline else {})}


def open_workspace(root: Path, toolchain: Toolchain, offline: bool) -> Workspace:
    """Loads the workspace once for as long as its configuration stays as it is."""
    files = [root / name for name in (*LAKEFILES, MANIFEST)]
    return _load(Workspace(root, toolchain, offline), tuple(file.stat().st_mtime_ns for file in files if file.exists()))


@lru_cache(maxsize=32)
def _load(workspace: Workspace, _stamps: tuple[int, ...]) -> Workspace:
    if workspace.offline:
        _require_fetched(workspace.root)
    with lock(workspace.root):
        done = workspace.lake("env")
    if done.returncode:
        fetch = " Nothing is fetched with --offline: `lake update` fetches dependencies." if workspace.offline else ""
        raise WayfinderError(
            f"Lake could not load the project in {workspace.root}:\n{_errors(done)}",
            f"Mend that, and check with `lake build` there.{fetch}",
        )
    variables = dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)
    return replace(workspace, lean_path=variables["LEAN_PATH"], source_path=variables["LEAN_SRC_PATH"])


def dependencies(root: Path) -> list[Dependency]:
    """The packages in the project's manifest, with the user's local overrides."""
    found = {}
    packages = root / ".lake" / "packages"
    for file in (root / MANIFEST, root / ".lake" / "package-overrides.json"):
        try:
            manifest = json.loads(file.read_bytes()) if file.exists() else {}
            packages = root / (manifest.get("packagesDir") or packages)
            for entry in manifest.get("packages", ()):
                name = entry["name"].strip("«»")
                folder = root / entry["dir"] if entry["type"] == "path" else packages / name
                found[name] = Dependency(name, folder.resolve(), entry.get("url"), entry.get("rev"))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise WayfinderError(f"{file} is damaged: {error}.", "Restore it, or run `lake update`.") from error
    return list(found.values())


def _require_fetched(root: Path) -> None:
    """Lake would fetch a dependency that is absent or at another revision, and may first delete what is there."""
    remote = [each for each in dependencies(root) if each.url and re.match(r"(?!file:)[^/\\]{2,}:", each.url)]
    if missing := [each for each in remote if _revision(each.folder) != each.revision]:
        names = ", ".join(f"{each.name} ({each.url})" for each in missing)
        command = "lake exe cache get" if any(each.name == "mathlib" for each in missing) else "lake build"
        raise WayfinderError(
            f"These dependencies are not fetched at the manifest's revisions, and --offline fetches nothing: {names}.",
            f"Run `{command}` in {root} while online.",
        )


def _revision(folder: Path) -> str | None:
    if not folder.is_dir():
        return None
    return subprocess.run(["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True).stdout.strip()


def _errors(done: subprocess.CompletedProcess[str]) -> str:
    """Lake's log without the replayed warnings, which can run to thousands of lines."""
    entries = re.split(r"\n(?=(?:error|warning|info|trace):|[✖⚠ℹ✔] )", done.stderr.strip())
    telling = [entry for entry in entries if entry.startswith(("error:", "info: stderr")) or ": cloning " in entry]
    return "\n".join("\n".join(telling or entries).splitlines()[:20])

"""Asks Lake how a file is elaborated, without letting it build a dependency, or fetch anything when offline."""

import json
import os
import re
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from wayfinder.cache import lock
from wayfinder.errors import WayfinderError
from wayfinder.runtime.project import setups
from wayfinder.runtime.project.dependencies import MANIFEST, Dependency, dependencies, require_settled
from wayfinder.runtime.project.lakefile import LAKEFILES, lakefile, lakefile_text, with_arguments
from wayfinder.runtime.project.modules import find_module, folders_in, imported_sources
from wayfinder.runtime.project.toolchain import Toolchain
from wayfinder.runtime.syntax.scan import imports_of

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
class Workspace:
    root: Path
    toolchain: Toolchain
    offline: bool
    lean_path: str = ""  # as the variables LEAN_PATH and LEAN_SRC_PATH have them
    source_path: str = ""
    flags: tuple[str, ...] = ("--no-ansi", "--keep-toolchain")
    # By file and header: a set-up, and the times of the files that it was made from.
    known: dict[tuple[Path, str], tuple[dict[str, Any], dict[Path, int]]] = field(default_factory=dict, compare=False)

    def setup_file(self, path: Path) -> dict[str, Any]:
        """The file's module name, imports, options, plugins and libraries, in the same form for every Lake."""
        setup = self._built_setup(path)
        if setups.is_older(setup):
            setup = setups.from_older(self._built_setup(path, *imports_of(path)), self._module_of(path))
        # Lake follows a link before it looks the module up, and then takes the file for one outside the project.
        if path != path.resolve() and (module := self._module_of(path)) not in (None, setup.get("name")):
            done = self.lake("query", f"+{module}:setup", "--json", "--no-build")
            setup = setup if done.returncode else json.loads(done.stdout.splitlines()[-1])
        # Lake lists the compiled imports from 4.23.
        if "importArts" not in setup or (not setup["importArts"] and self._builds_an_import(path)):
            modules = imported_sources(imports_of(path), self._sources)
            setup = setups.with_imports(setup, list(modules), self._outside_toolchain(self.lean_path))
        return with_arguments(setup, self._config, self.root) if self._config else setup

    def lake(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        require_settled(self.root, self.toolchain, self.offline)
        return subprocess.run(
            [self.toolchain.program("lake"), *self.flags, *arguments],
            cwd=self.root,
            env=lake_environment(self.toolchain, self.offline),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def _built_setup(self, path: Path, *imports: str) -> dict[str, Any]:
        done = self.lake("setup-file", str(path), *imports, "--no-build")
        if done.returncode == NEEDS_BUILD:
            self._refuse_dependencies(path, re.findall(r"^- (\S+)$", done.stderr, re.M))
            with lock(self.root):  # Lake takes none, and two builds of a module would write over each other.
                done = self.lake("setup-file", str(path), *imports)
        if done.returncode:
            raise WayfinderError(
                f"Lake could not build the file's imports:\n{_errors(done)}",
                f"Mend that, and check with `lake build` in {self.root}.",
            )
        return dict(json.loads(done.stdout.splitlines()[-1]))

    def _builds_an_import(self, path: Path) -> bool:
        return any(find_module(module, self._sources) and self._are_built([module]) for module in imports_of(path))

    def _are_built(self, modules: list[str]) -> bool:
        return not self.lake("build", *(f"+{module}" for module in modules), "--no-build").returncode

    @cached_property
    def _sources(self) -> list[Path]:
        return self._outside_toolchain(self.source_path)

    def _outside_toolchain(self, variable: str) -> list[Path]:
        return [folder for folder in folders_in(variable) if not folder.is_relative_to(self.toolchain.root)]

    @cached_property
    def _config(self) -> dict[str, Any]:
        """The lakefile as TOML, if it gives `lean` any arguments."""
        if "LeanArgs" not in (text := lakefile_text(self.root)):
            return {}
        if (file := lakefile(self.root)) and file.suffix == ".lean":
            with tempfile.TemporaryDirectory() as scratch:
                done = self.lake("translate-config", "toml", str(translated := Path(scratch, "lakefile.toml")))
                if done.returncode:
                    raise WayfinderError(f"Lake could not give the arguments in {file}:\n{_errors(done)}")
                text = translated.read_text(encoding="utf-8")
        return tomllib.loads(text)

    def _module_of(self, path: Path) -> str | None:
        folders = [Path(entry) for entry in self.source_path.split(os.pathsep) if entry and path.is_relative_to(entry)]
        return ".".join(path.relative_to(max(folders)).with_suffix("").parts) if folders else None

    def _refuse_dependencies(self, path: Path, stale: list[str]) -> None:
        """`stale` has the lowest stale targets, so it names one of a dependency's if any of those is stale.

        Before 4.23 Lake lists none. Then it is asked about each dependency's modules that the project imports.
        """
        folders = {dependency: self._sources_of(dependency) for dependency in dependencies(self.root)}
        own = [folder for folder in self._sources if not any(folder in theirs for theirs in folders.values())]
        importers = [] if stale else [path, *imported_sources(imports_of(path), own).values()]
        imported = dict.fromkeys(module for source in importers for module in imports_of(source))
        for dependency, theirs in folders.items():
            for target in stale:
                name = re.split("[:/]", target)[0]
                if name == dependency.name or find_module(name, theirs):
                    raise self._unbuilt(dependency, f"{target} is missing or out of date")
            needed = [module for module in imported if find_module(module, theirs)]
            if needed and not self._are_built(needed):
                raise self._unbuilt(dependency, "what the file imports from it is missing or out of date")

    def _sources_of(self, dependency: Dependency) -> list[Path]:
        # A path dependency may lie above the project, as it does for a library's examples or docs.
        above = self.root.is_relative_to(dependency.folder)
        return [
            folder
            for folder in self._sources
            if folder.is_relative_to(dependency.folder) and not (above and folder.is_relative_to(self.root))
        ]

    def _unbuilt(self, dependency: Dependency, why: str) -> WayfinderError:
        remedy = f"Run `lake build {dependency.name}` in {self.root}"
        if any(other.name == "mathlib" for other in dependencies(self.root)):
            remedy = self.toolchain.mathlib_remedy(self.root)
        return WayfinderError(
            f"The dependency {dependency.name} is not built: {why}.",
            f"{remedy}; `lake build` there builds whatever is still missing.",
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
    with lock(workspace.root):
        done = workspace.lake("env")
        if done.returncode and workspace.lake("help").returncode:
            # Before 4.14 Lake never changes the toolchain, and knows no flag against that.
            workspace = replace(workspace, flags=("--no-ansi",))
            done = workspace.lake("env")
    if done.returncode:
        fetch = " Nothing is fetched with --offline: `lake update` fetches dependencies." if workspace.offline else ""
        raise WayfinderError(
            f"Lake could not load the project in {workspace.root}:\n{_errors(done)}",
            f"Mend that, and check with `lake build` there.{fetch}",
        )
    variables = dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)
    return replace(workspace, lean_path=variables["LEAN_PATH"], source_path=variables["LEAN_SRC_PATH"])


def _errors(done: subprocess.CompletedProcess[str]) -> str:
    """Lake's log without the replayed warnings, which can run to thousands of lines."""
    entries = re.split(r"\n(?=(?:error|warning|info|trace):|[✖⚠ℹ✔] )", done.stderr.strip())
    telling = [entry for entry in entries if entry.startswith(("error:", "info: stderr")) or ": cloning " in entry]
    return "\n".join("\n".join(telling or entries).splitlines()[:20])

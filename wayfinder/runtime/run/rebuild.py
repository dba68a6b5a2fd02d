"""Takes a project that does not build through its files in import order, each against the mended ones.

Mended modules are compiled into a scratch folder, so neither the sources nor Lake's build folder change.
"""

import json
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from wayfinder.cache import digest
from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.files import find_module, lake_root, located, project_toolchain, search_folders
from wayfinder.runtime.project.lake import Workspace, open_workspace
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.graph import ImportGraph, is_own
from wayfinder.runtime.run.mending import RepairWork
from wayfinder.runtime.run.overlay import compile_module
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.syntax.scan import imports_of
from wayfinder.runtime.syntax.source import Source


class Rebuild:
    def __init__(self, works: Sequence[RepairWork], session: Callable[[], Session], scratch: Path) -> None:
        self._works = {located(work.target.source.path): work for work in works}
        self._session, self._scratch = session, scratch
        self._offline = any(work.target.settings.offline for work in works)
        self._compiled: dict[Path, str | None] = {}  # with the error, if it does not compile

    @cached_property
    def _graph(self) -> ImportGraph:
        saved = [path for path, work in self._works.items() if work.target.saved]
        folders: list[Path] = []
        for root in dict.fromkeys(filter(None, (lake_root(path.parent) for path in saved))):
            with suppress(WayfinderError):  # Each of its files will say what is wrong.
                sources = self._session().call(source_folders, root, self._offline)
                folders += [folder for folder in sources if is_own(folder, root, saved)]
        return ImportGraph([*dict.fromkeys(folders)])

    def waves(self) -> Iterator[list[RepairWork]]:
        """Files that do not import each other. Those of one wave must be done before the next is asked for."""
        depths: dict[Path, int] = {}
        for path in sorted(self._works, key=lambda path: len(self._graph.closure(path))):
            depths[path] = 1 + max((depths.get(source, 0) for source in self._graph.closure(path).values()), default=0)
        waves = defaultdict(list)
        for path in self._works:
            waves[depths[path]].append(path)
        for _, paths in sorted(waves.items()):
            for path in paths:
                try:
                    self._works[path].file = self._against_mended(path) or self._works[path].file
                except WayfinderError as error:
                    self._works[path].error = str(error)
            yield [self._works[path] for path in paths]

    def needed(self, work: RepairWork) -> frozenset[RepairWork]:
        """The files whose mended proofs it was checked against."""
        below = (self._works.get(source) for source in self._graph.closure(located(work.target.source.path)).values())
        return frozenset(each for each in below if each and each.is_broken and each.verdict.writable.edits)

    def _is_affected(self, path: Path) -> bool:
        """Whether Lake cannot build it."""
        sources = [path, *self._graph.closure(path).values()]
        return any((work := self._works.get(source)) and (work.is_broken or work.error) for source in sources)

    def _against_mended(self, path: Path) -> LeanFile | None:
        """The file, set up to import mended modules; None if Lake can build all that it imports."""
        closure = self._graph.closure(path)
        affected = {module: source for module, source in closure.items() if self._is_affected(source)}
        if not affected or not (root := lake_root(path.parent)):
            return None
        tree = self._scratch / digest(str(root))[:16]
        for module, source in affected.items():
            if source not in self._compiled:
                self._compiled[source] = "it imports itself"
                self._compiled[source] = self._compile(module, source, tree)
            if error := self._compiled[source]:
                raise WayfinderError(
                    f"It imports {module}, which has an error that repair does not mend: {error}",
                    "Mend that, and run Wayfinder again.",
                )
        return self._set_up(path, tree)

    def _set_up(self, path: Path, tree: Path) -> LeanFile:
        closure = self._graph.closure(path)
        affected = {module: source for module, source in closure.items() if self._is_affected(source)}
        imported = (module for source in [path, *affected.values()] for module in imports_of(source))
        sound = [module for module in dict.fromkeys(imported) if module not in affected]
        own = [module for module in closure if module not in affected]
        return self._session().call(set_up, path, sound, own, tree, self._offline)

    def _compile(self, module: str, source: Path, tree: Path) -> str | None:
        try:
            work = self._works.get(source)
            text = work.compilable() if work and work.loaded else Source.read(source).text
            file = work.task.file if work and work.task else self._set_up(source, tree)
            self._session().call(compile_into, file, text, _stem(tree, module), self._scratch)
        except WayfinderError as error:
            return error.cause
        return None


@dataclass(frozen=True)
class _WithImports(Workspace):
    """Has Lake set a file up as if these were its imports."""

    imports: tuple[str, ...] = ()

    def lake(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        plain = {"importAll": False, "isExported": True, "isMeta": False}
        header = {"imports": [{"module": module, **plain} for module in self.imports], "isModule": False}
        return super().lake(*arguments, *[json.dumps(header)] * (arguments[0] == "setup-file"))


def source_folders(root: Path, offline: bool) -> tuple[Path, ...]:
    return search_folders(root, project_toolchain(root, offline), offline)[1]


def set_up(path: Path, sound: Sequence[str], own: Sequence[str], tree: Path, offline: bool) -> LeanFile:
    """Lake builds the `sound` imports, and the others are found in `tree`.

    Lean looks for all of a library in one folder, so the project's `own` sound modules are put there too.
    """
    root, toolchain = lake_root(path.parent), project_toolchain(path.parent, offline)
    assert root
    plain = open_workspace(root, toolchain, offline)
    workspace = _WithImports(root, toolchain, offline, plain.lean_path, plain.source_path, imports=tuple(sound))
    setup = {name: value for name, value in workspace.setup_file(path).items() if name != "imports"}
    compiled, sources = search_folders(path.parent, toolchain, offline)
    for module in own:
        if (built := find_module(module, compiled, ".olean")) and not find_module(module, [tree], ".olean"):
            for part in built.parent.iterdir():
                if part.name.startswith(f"{built.stem}."):
                    _share(part, _stem(tree, module).with_name(part.name))
    return LeanFile(path, setup["name"], toolchain, root, (tree, *compiled), sources, setup)


def compile_into(file: LeanFile, text: str, stem: Path, scratch: Path) -> None:
    """The text may hold a `sorry` for a proof that stays broken, whatever the project's options say of that."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    options = {name: value for name, value in file.setup.get("options", {}).items() if name != "warningAsError"}
    file = replace(file, setup={**file.setup, "options": options})
    for part in compile_module(file, text, scratch).glob("module.*"):
        part.replace(stem.with_name(stem.name + part.name.removeprefix("module")))


def _stem(tree: Path, module: str) -> Path:
    return tree.joinpath(*module.replace("«", "").replace("»", "").split("."))


def _share(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)

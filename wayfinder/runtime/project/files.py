"""Finds a file's project, and all that the project would elaborate the file with."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wayfinder.cache import digest
from wayfinder.folders import cache_folder, write_atomically
from wayfinder.runtime.project import elan, lake
from wayfinder.runtime.project.toolchain import LeanFile, Toolchain, find_toolchain
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.settings import Settings

# What `lean` itself calls a file outside any package. No file can be imported under this name.
LONE_MODULE = "_stdin"
BUILD_FOLDER = (".lake", "build", "lib", "lean")


def lake_root(folder: Path) -> Path | None:
    """The Lake project that holds `folder`. A fetched dependency belongs to the project that fetched it."""
    for candidate in (folder, *folder.parents):
        if ".lake" not in candidate.parts and any((candidate / name).is_file() for name in lake.LAKEFILES):
            return candidate
    return None


def project_toolchain(folder: Path, offline: bool) -> Toolchain:
    """The Lean that files in `folder` are elaborated with."""
    if not (root := lake_root(folder)):
        return find_toolchain(folder, offline)
    return find_toolchain(root, offline, wanted=os.environ.get("ELAN_TOOLCHAIN") or elan.read_pin(root))


def lean_file(path: Path, settings: Settings, folder: Path | None = None, text: str = "") -> LeanFile:
    """Builds the stale imports of the user's own package on the way.

    `folder` lends its project to a file elsewhere. `text` gives the imports of a file that is not on disk.
    """
    path = path.resolve()
    folder = folder.resolve() if folder else path.parent
    toolchain = project_toolchain(folder, settings.offline)
    root = lake_root(folder)
    setup = {}
    if root:
        workspace = lake.open_workspace(root, toolchain, settings.offline)
        setup = workspace.setup_file(path) if path.exists() else _setup_unsaved(workspace, text)
    compiled, sources = search_folders(folder, toolchain, settings.offline)
    return LeanFile(path, setup.get("name", LONE_MODULE), toolchain, root or folder, compiled, sources, setup)


def _setup_unsaved(workspace: lake.Workspace, text: str) -> dict[str, Any]:
    """Lake takes longer than most goals do, so it is asked again only when an import's source or the build changes."""
    header = text[: Outline(text).header_end]
    setup, stamps = workspace.unsaved.get(header, ({}, {}))
    if not setup or setup.get("plugins") or setup.get("dynlibs") or stamps != _stamps(stamps):
        stand_in = cache_folder("goals") / f"Imports{digest(header)}.lean"
        write_atomically(stand_in, header.encode())
        setup = workspace.setup_file(stand_in)
        edited = [folder for folder in _folders(workspace.source_path) if ".lake" not in folder.parts]
        sources = filter(None, (find_module(module, edited) for module in setup.get("importArts", ())))
        workspace.unsaved[header] = setup, _stamps([*sources, workspace.root.joinpath(*BUILD_FOLDER)])
    return setup


def _stamps(paths: Iterable[Path]) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in paths if path.exists()}


def search_folders(folder: Path, toolchain: Toolchain, offline: bool) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """The `search_path` and `source_path` of the files in `folder`."""
    if root := lake_root(folder):
        workspace = lake.open_workspace(root, toolchain, offline)
        compiled, sources = _folders(workspace.lean_path), _folders(workspace.source_path)
    else:
        compiled, sources = _folders(os.environ.get("LEAN_PATH", "")), _folders(os.environ.get("LEAN_SRC_PATH", ""))
        sources += [entry.parents[3] for entry in compiled if entry.parts[-4:] == BUILD_FOLDER]
    return (
        tuple(entry for entry in compiled if entry != toolchain.root / "lib" / "lean"),
        tuple(dict.fromkeys([*sources, toolchain.root / "src" / "lean"])),
    )


def find_module(module: str, folders: Iterable[Path], suffix: str = ".lean") -> Path | None:
    """The module's file in the first of `folders` that has it."""
    relative = module.replace("«", "").replace("»", "").replace(".", "/") + suffix
    return next((folder / relative for folder in folders if (folder / relative).is_file()), None)


def _folders(variable: str) -> list[Path]:
    return [Path(entry).resolve() for entry in variable.split(os.pathsep) if entry]

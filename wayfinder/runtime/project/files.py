"""Finds a file's project, and all that the project would elaborate the file with."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wayfinder.cache import digest
from wayfinder.folders import cache_folder, write_atomically
from wayfinder.runtime.project import elan, lake
from wayfinder.runtime.project.lakefile import lakefile
from wayfinder.runtime.project.modules import files_in as files_in
from wayfinder.runtime.project.modules import find_module as find_module
from wayfinder.runtime.project.modules import folders_in, imported_sources
from wayfinder.runtime.project.toolchain import LeanFile, Toolchain, find_toolchain
from wayfinder.runtime.syntax.scan import imports_in
from wayfinder.settings import Settings

# What `lean` itself calls a file outside any package. No file can be imported under this name.
LONE_MODULE = "_stdin"
FROM_IMPORTS = ("imports", "importArts", "dynlibs", "plugins")  # the parts of a setup that its imports decide
BUILD_FOLDER = (".lake", "build", "lib", "lean")


def lake_root(folder: Path) -> Path | None:
    """The Lake project that holds `folder`. A fetched dependency belongs to the project that fetched it."""
    for candidate in (folder, *folder.parents):
        if ".lake" not in candidate.parts and lakefile(candidate):
            return candidate
    return None


def located(path: Path) -> Path:
    """A file's real path, unless it is linked into a Lake project from outside: then it is a module of that project."""
    real, given = path.resolve(), Path(os.path.normpath(path.absolute()))
    root = lake_root(given.parent)
    if not root or real.is_relative_to(root.resolve()) or given.resolve() != real:
        return real
    return root.resolve() / given.relative_to(root)


def project_toolchain(folder: Path, offline: bool) -> Toolchain:
    """The Lean that files in `folder` are elaborated with."""
    if not (root := lake_root(folder)):
        return find_toolchain(folder, offline)
    return find_toolchain(root, offline, wanted=os.environ.get("ELAN_TOOLCHAIN") or elan.read_pin(root))


def lean_file(path: Path, settings: Settings, folder: Path | None = None, text: str = "") -> LeanFile:
    """Builds the stale imports of the user's own package on the way.

    `folder` lends its project to a file elsewhere. `text` gives the imports, if they are not those on disk.
    """
    path = located(path)
    folder = folder.resolve() if folder else path.parent
    toolchain = project_toolchain(folder, settings.offline)
    root = lake_root(folder)
    setup = {}
    if root:
        workspace = lake.open_workspace(root, toolchain, settings.offline)
        setup = _setup(workspace, path, text)
    compiled, sources = search_folders(folder, toolchain, settings.offline)
    return LeanFile(path, setup.get("name", LONE_MODULE), toolchain, root or folder, compiled, sources, setup)


def _setup(workspace: lake.Workspace, path: Path, text: str) -> dict[str, Any]:
    """Lake takes longer than most goals do, so it is asked again only when an import's source or the build changes."""
    saved = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else text
    if text and imports_in(text)[0] != imports_in(saved)[0]:  # Lake reads a file's imports only from disk.
        unsaved = _setup(workspace, cache_folder("goals") / "Unsaved.lean", text)  # never written
        return _setup(workspace, path, "") | {key: unsaved[key] for key in FROM_IMPORTS if key in unsaved}
    header = saved[: imports_in(saved)[1]]
    if not path.exists():
        path = cache_folder("goals") / f"Imports{digest(header)}.lean"
        write_atomically(path, header.encode())
    setup, stamps = workspace.known.get((path, header), ({}, {}))
    if not setup or setup.get("plugins") or setup.get("dynlibs") or stamps != _stamps(stamps):
        setup = workspace.setup_file(path)
        modules = setup.get("importArts", ())
        edited = [folder for folder in folders_in(workspace.source_path) if ".lake" not in folder.parts]
        # Lake gives a `module` file only the imports that it can see.
        sources = imported_sources(modules, edited).values()
        compiled = [Path(file) for file in files_in(setup.get("importArts", {})) if file.endswith(".olean")]
        workspace.known[path, header] = setup, _stamps([*sources, *compiled])
    return setup


def _stamps(paths: Iterable[Path]) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in paths if path.exists()}


def search_folders(folder: Path, toolchain: Toolchain, offline: bool) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """The `search_path` and `source_path` of the files in `folder`."""
    if root := lake_root(folder):
        workspace = lake.open_workspace(root, toolchain, offline)
        compiled, sources = folders_in(workspace.lean_path), folders_in(workspace.source_path)
    else:
        compiled, sources = folders_in(os.environ.get("LEAN_PATH", "")), folders_in(os.environ.get("LEAN_SRC_PATH", ""))
        sources += [entry.parents[3] for entry in compiled if entry.parts[-4:] == BUILD_FOLDER]
    return (
        tuple(entry for entry in compiled if entry != toolchain.root / "lib" / "lean"),
        tuple(dict.fromkeys([*sources, toolchain.root / "src" / "lean"])),
    )

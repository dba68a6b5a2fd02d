"""A file's set-up in the one form that Wayfinder reads, whichever Lake gave it, and how `lean` is handed it."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wayfinder.runtime.project.modules import files_in, find_module, module_path
from wayfinder.runtime.project.toolchain import LeanFile

# Marks a set-up from a Lake that lists no compiled imports. Its `lean` takes them from the search path alone.
BY_SEARCH_PATH = "importsBySearchPath"
UNKNOWN_MODULE = "_unknown"  # what Lake calls a file that is in no library


def is_older(setup: Mapping[str, Any]) -> bool:
    """Whether Lake answered in the form that it had up to 4.21. It then wants the file's imports as arguments."""
    return "paths" in setup


def from_older(setup: Mapping[str, Any], module: str | None) -> dict[str, Any]:
    paths = setup["paths"]
    return {
        "name": module or UNKNOWN_MODULE,
        "dynlibs": paths.get("loadDynlibPaths", []),
        "plugins": paths.get("pluginPaths", []),
        "options": setup.get("setupOptions", {}),
    }


def with_imports(setup: Mapping[str, Any], modules: Sequence[str], folders: Sequence[Path]) -> dict[str, Any]:
    """Adds the compiled files of these modules, which the file imports, to a set-up that lists none."""
    found = {module: [str(path)] for module in modules if (path := find_module(module, folders, ".olean"))}
    return {**setup, "importArts": found, BY_SEARCH_PATH: True}


def invocation(file: LeanFile, scratch: Path, output: Path | None = None) -> tuple[list[str | Path], dict[str, str]]:
    """The options and the environment with which `lean` elaborates a text as this file, and compiles it to `output`.

    It puts what they name into `scratch`.
    """
    setup, search_path = file.setup, file.search_path
    options: list[str | Path] = []
    if setup.get(BY_SEARCH_PATH):
        values = {name: each if isinstance(each, str) else json.dumps(each) for name, each in setup["options"].items()}
        options += [f"-D{name}={value}" for name, value in values.items()]
        options += [f"--load-dynlib={path}" for path in setup["dynlibs"]]
        options += [f"--plugin={path}" for path in setup["plugins"]]
        search_path = (*_replacements(file, scratch / "imports"), *search_path)
    elif setup:
        (path := scratch / "setup.json").write_text(json.dumps(dict(setup)), encoding="utf-8")
        options += ["--setup", path]
    if output:
        # Without `--setup`, Lean takes the module's name from the path below this root.
        depth = min(file.module.count("."), len(file.path.parents) - 1)
        options += ["-o", output, "-R", file.path.parents[depth]]
    return options, file.toolchain.environment(search_path)


def _replacements(file: LeanFile, folder: Path) -> list[Path]:
    """A folder for the head of the search path, if some import is to be taken from elsewhere than the path has it."""
    listed = {module: Path(next(files_in(files))) for module, files in file.setup["importArts"].items()}
    moved = [module for module, path in listed.items() if not any(map(path.is_relative_to, file.search_path))]
    # Lean looks for all the modules of a library in the first folder that has any of them.
    libraries = {module.partition(".")[0] for module in moved}
    for module, path in listed.items():
        if module.partition(".")[0] in libraries:
            (copy := folder / module_path(module, ".olean")).parent.mkdir(parents=True, exist_ok=True)
            for part in filter(Path.exists, (Path(f"{path}{ending}") for ending in ("", ".server", ".private"))):
                target = f"{copy}{part.name.removeprefix(path.name)}"
                try:
                    os.link(part, target)
                except OSError:  # another disk
                    shutil.copyfile(part, target)
    return [folder] if moved else []

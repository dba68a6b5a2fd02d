"""Where modules lie on disk, and which others they import."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from wayfinder.runtime.syntax.scan import imports_of


def module_path(module: str, suffix: str = ".lean") -> str:
    return module.replace("«", "").replace("»", "").replace(".", "/") + suffix


def find_module(module: str, folders: Iterable[Path], suffix: str = ".lean") -> Path | None:
    """The module's file in the first of `folders` that has it."""
    relative = module_path(module, suffix)
    return next((folder / relative for folder in folders if (folder / relative).is_file()), None)


def imported_sources(modules: Iterable[str], folders: Sequence[Path]) -> dict[str, Path]:
    """The sources of these modules and of all that they import, as far as `folders` have them."""
    found: dict[str, Path | None] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            source = found[module] = find_module(module, folders)
            waiting += _imports_at(source, source.stat().st_mtime_ns) if source else ()
    return {module: source for module, source in found.items() if source}


@lru_cache(maxsize=2**14)
def _imports_at(source: Path, _time: int) -> list[str]:
    return imports_of(source)


def folders_in(variable: str) -> list[Path]:
    """The entries of a variable such as LEAN_PATH."""
    return [Path(entry).resolve() for entry in variable.split(os.pathsep) if entry]


def files_in(value: Any) -> Iterator[str]:
    """The paths in a part of a set-up, however Lake has nested them."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from files_in(item)

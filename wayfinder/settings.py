"""The options of a run, and `wayfinder.toml`, which holds a project's defaults for them."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from wayfinder.errors import WayfinderError

SETTINGS_FILE = "wayfinder.toml"
CHOICES = {"backend": ("worker", "server", "pantograph"), "without": ("model", "network", "spread", "analogy")}
MAXIMA = {"timeout": 86_400, "budget": 604_800, "jobs": 1024, "memory": 2**24}
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string", Path: "a path"}


@dataclass(frozen=True)
class Settings:
    timeout: float = 10.0  # seconds of search for one hole
    budget: float | None = None  # seconds for the whole run
    jobs: int | None = None  # None fits the cores and the free memory
    cluster: str | None = None  # a Dask scheduler's address; never from a project's file, since goals are sent there
    memory: int = 8192  # megabytes of private memory for one Lean process
    offline: bool = False
    allow_conditional: bool = False
    backend: str | None = None  # None is the worker, or the server where the worker does not compile
    model: Path | None = None  # None is the shipped bundle
    without: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    tactics: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()
    changed: str | None = None  # a git revision
    no_cache: bool = False

    # What the command does with the results.
    write: bool = False
    json: bool = False
    exit_zero: bool = False
    annotations: bool = False
    sarif: Path | None = None
    patch: Path | None = None
    summary: Path | None = None


def find_settings(folder: Path) -> Path | None:
    """The nearest `wayfinder.toml`, in `folder` or above it."""
    return next((file for above in (folder, *folder.parents) if (file := above / SETTINGS_FILE).is_file()), None)


def load_settings(folder: Path, options: Mapping[str, Any] | None = None) -> Settings:
    """The settings for the files in `folder`: `options` over the project's file, over the defaults."""
    values = {}
    if file := find_settings(folder.resolve()):
        try:
            values = _parse(tomllib.loads(file.read_text(encoding="utf-8-sig")), file.parent)
        except UnicodeError as error:
            raise WayfinderError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from error
        except (ValueError, RecursionError, WayfinderError) as error:
            raise WayfinderError(f"{file}: {error}") from error
        if "cluster" in values:
            raise WayfinderError(f"{file}: a project cannot name a cluster, since goals go there.", "Pass --cluster.")
    return Settings(**{**values, **_parse(options or {}, Path.cwd())})


def _parse(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    kinds = get_type_hints(Settings)
    values = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in kinds:
            near = difflib.get_close_matches(name, kinds, 1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"The settings, under no heading: {', '.join(kinds)}."
            raise WayfinderError(f"There is no setting `{key}`.", remedy)
        if value is not None:
            values[name] = _convert(name, kinds[name], value, folder)
    return values


def _convert(name: str, kind: Any, value: Any, folder: Path) -> Any:
    if isinstance(kind, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    if collection := get_origin(kind):
        items = value if isinstance(value, list | tuple | set | frozenset) else [value]
        return collection(_convert(name, get_args(kind)[0], item, folder) for item in items)
    accepted: Any = {float: int | float, Path: str | Path}.get(kind, kind)
    if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
        raise WayfinderError(f"`{name}` must be {KINDS[kind]}, not {value!r}.")
    if name in CHOICES and value not in CHOICES[name]:
        raise WayfinderError(f"`{name}` must be one of {', '.join(CHOICES[name])}, not {value!r}.")
    if name in MAXIMA and not 0 < value <= MAXIMA[name]:
        raise WayfinderError(f"`{name}` must be above 0 and at most {MAXIMA[name]}, not {value}.")
    if "\0" in str(value):
        raise WayfinderError(f"`{name}` cannot hold a NUL character.")
    # `Path.expanduser` raises for an unknown user, where a shell would leave the name as it is.
    return folder / os.path.expanduser(value) if kind is Path else kind(value)  # noqa: PTH111

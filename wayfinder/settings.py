"""The options of a run, and `wayfinder.toml`, which holds a project's defaults for them."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from wayfinder.errors import WayfinderError

SETTINGS_FILE = "wayfinder.toml"
CHOICES = {
    "backend": ("worker", "server", "pantograph"),
    "without": ("model", "network", "spread", "analogy", "lemmas", "maths"),
}
MAXIMA = {"timeout": 86_400, "budget": 604_800, "jobs": 1024, "memory": 2**24}
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string", Path: "a path"}


class Exclusion(NamedTuple):
    folder: Path  # that the pattern starts from
    pattern: str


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
    exclude: tuple[Exclusion, ...] = ()
    tactics: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()  # lemmas and definitions to try first
    axioms: tuple[str, ...] = ()
    changed: str | None = None  # a git revision
    no_cache: bool = False
    lift_lemmas: bool = False  # whether a discovered lemma becomes a theorem above its declaration
    sketch: bool = False  # whether an open hole is replaced by its best unfinished proof
    deprecated: bool = False  # whether `repair` also replaces names that only draw a warning

    # What the command does with the results.
    write: bool = False
    json: bool = False
    exit_zero: bool = False
    annotations: bool = False
    sarif: Path | None = None
    patch: Path | None = None
    summary: Path | None = None


def find_settings(folder: Path) -> list[Path]:
    """The files that hold in `folder`, the outermost first. A repository that has one takes none from above."""
    files: list[Path] = []
    for above in (folder, *folder.parents):
        files[:0] = [file for file in [above / SETTINGS_FILE] if file.is_file()]
        if files and (above / ".git").exists():
            break
    return files


def load_settings(folder: Path, options: Mapping[str, Any] | None = None) -> Settings:
    """The settings for the files in `folder`: `options` over the nearer files over the further. Exclusions add up."""
    files = find_settings(folder.resolve())
    given = _parse(options or {}, Path.cwd())
    start = files[-1].parent if files else Path.cwd().resolve()
    given["exclude"] = tuple(Exclusion(start, pattern) for _, pattern in given.get("exclude", ()))
    layers = [*map(_read, files), given]
    values = {name: value for layer in layers for name, value in layer.items()}
    values["exclude"] = tuple(each for layer in layers for each in layer.get("exclude", ()))
    return Settings(**values)


def _read(file: Path) -> dict[str, Any]:
    try:
        values = _parse(tomllib.loads(file.read_text(encoding="utf-8-sig")), file.parent)
    except UnicodeError as error:
        raise WayfinderError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from error
    except (ValueError, RecursionError, WayfinderError) as error:
        raise WayfinderError(f"{file}: {error}") from error
    if "cluster" in values:
        raise WayfinderError(f"{file}: a project cannot name a cluster, since goals go there.", "Pass --cluster.")
    if values.get("lift_lemmas"):  # The editor and the Action put in a hole's proof alone.
        raise WayfinderError(f"{file}: `lift_lemmas` is for one run, and not a project.", "Pass --lift-lemmas.")
    return values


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
    if kind is Exclusion:
        return Exclusion(folder, _convert(name, str, value, folder))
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
    if name == "hints" and not re.fullmatch(r"(?:[\w'!?]+|«[^»\n]+»)(?:\.(?:[\w'!?]+|«[^»\n]+»))*", value):
        raise WayfinderError(f"A hint must be the name of a lemma or a definition, not {value!r}.")
    if "\0" in str(value):
        raise WayfinderError(f"`{name}` cannot hold a NUL character.")
    # `Path.expanduser` raises for an unknown user, where a shell would leave the name as it is.
    return folder / os.path.expanduser(value) if kind is Path else kind(value)  # noqa: PTH111

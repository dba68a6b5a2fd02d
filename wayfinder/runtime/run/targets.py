"""From the user's paths, or a goal, to the files to work on."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from wayfinder.cache import digest
from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_folder
from wayfinder.records import Problem
from wayfinder.runtime.project.files import lake_root, located
from wayfinder.runtime.project.git import repository_root
from wayfinder.runtime.project.lakefile import LAKEFILES
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.changed import Revision, open_revision
from wayfinder.runtime.syntax.scan import Scan
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import SETTINGS_FILE, Settings, load_settings

MAX_HOLES = 20_000  # in one file
MAX_GOAL = 1_000_000  # characters
GOAL_NAME = "<goal>"

Place = tuple[int, int | None]  # a line, and perhaps a column


@dataclass(frozen=True)
class Target:
    """A file that may have holes, and which of them are asked for."""

    name: str  # as the report calls it
    source: Source
    scan: Scan
    settings: Settings
    places: frozenset[Place] = frozenset()  # empty for the whole file
    earlier: str | None = None  # its text at the revision of `--changed`
    excluded: str | None = None  # why none of its holes is ours to fill
    file: LeanFile | None = None  # how to elaborate it, if that is not as its own folder would
    saved: bool = False  # the text is what is on disk
    apart: bool = False  # each proof must stand with every other hole open
    goal_folder: Path | None = None  # for a goal: the folder whose project it is proved in


def split_place(argument: str | Path) -> tuple[Path, Place | None]:
    """`FILE`, `FILE:LINE` or `FILE:LINE:COLUMN`."""
    match = re.fullmatch(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?:?", str(argument))
    if not match or os.path.lexists(argument):
        return Path(argument), None
    return Path(match[1]), (int(match[2]), int(match[3]) if match[3] else None)


def home_folder(arguments: Sequence[str | Path]) -> Path:
    """The folder whose settings hold for a run as a whole."""
    path = split_place(arguments[0])[0] if arguments else Path.cwd()
    return path if os.path.isdir(path) else path.parent  # noqa: PTH112 (`is_dir` raises on a name that is too long)


def find_targets(
    arguments: Sequence[str | Path], options: Mapping[str, Any], repair: bool = False
) -> tuple[list[Target], list[Problem]]:
    """Files that cannot be read are problems. Those that plainly have no holes are left out, except for a `repair`."""
    problems: list[Problem] = []
    files: dict[Path, tuple[list[Path], list[Place | None]]] = {}  # by real path: the names that it has, and the places
    for argument in arguments or [os.path.relpath(lake_root(Path.cwd()) or Path.cwd())]:
        given, place = split_place(argument)
        for path in lean_files(given, place, problems):
            names, places = files.setdefault(path.resolve(), ([], []))
            names.append(path)
            places.append(place)

    settings_of = cache(partial(load_settings, options=options))
    revision_of = cache(open_revision)
    targets = []
    for real, (names, places) in files.items():
        path = names[0]
        settings = settings_of(located(path).parent)
        # An exclusion holds under whichever name the file is reached.
        spellings = {real, *map(located, names), *(name.parent.resolve() / name.name for name in names)}
        spellings |= {Path.cwd().resolve() / name for name in names if ".." not in name.parts}
        excluded = next(filter(None, (_excluded(each, _settings_above(each, settings_of)) for each in spellings)), None)
        revision = None
        if settings.changed is not None:
            if not (repository := repository_root(real.parent)):
                raise WayfinderError(f"--changed needs a git repository, and {path} is not in one.")
            revision = revision_of(repository, settings.changed, settings.offline)
        try:
            chosen = frozenset() if None in places else frozenset(filter(None, places))
            if target := _target(path, settings, chosen, revision, repair):
                targets.append(replace(target, excluded=target.excluded or excluded, saved=True))
        except WayfinderError as error:
            if not excluded:
                problems.append(Problem(path.as_posix(), str(error)))
    return targets, problems


def text_target(name: str, source: Source, settings: Settings, places: Iterable[Place] = ()) -> Target:
    """For a text that need not be what is on disk."""
    scan = Scan(source.text)
    if len(scan.words) > MAX_HOLES:
        raise WayfinderError(f"It has {len(scan.words):,} holes, and the limit is {MAX_HOLES:,}.", "Split it.")
    excluded = "a comment excludes this file" if scan.skips_file else _excluded(source.path.resolve(), settings)
    return Target(name, source, scan, settings, frozenset(places), excluded=excluded)


def goal_target(goal: str, imports: Sequence[str], settings: Settings, folder: Path) -> Target:
    """A file that states the goal, and is elaborated as if it stood in `folder`."""
    goal = goal.replace("\r\n", "\n").replace("\t", " ").strip()
    if not 0 < len(goal) <= MAX_GOAL:
        raise WayfinderError(f"A goal must have from 1 to {MAX_GOAL:,} characters.")
    if Scan(goal).may_have_holes:
        raise WayfinderError("A goal cannot hold a `sorry` of its own.")
    for module in imports:
        if not re.fullmatch(r"(?:[\w'!?]+|«[^»\n]+»)(?:\.(?:[\w'!?]+|«[^»\n]+»))*", module):
            raise WayfinderError(f"{module!r} is not the name of a module.", "Write it as `Std.Data.HashMap` is.")
    header = "".join(f"import {module}\n" for module in imports)
    path = cache_folder("goals") / f"Statement{digest(header)}.lean"  # never written
    # Without the option, a misspelt name would become a variable. The brackets keep the goal to one term.
    text = f"{header}set_option relaxedAutoImplicit false\ntheorem wayfinder_goal {_signature(goal)} := by sorry\n"
    source = Source(path, text.encode(errors="replace"))
    return Target(GOAL_NAME, source, Scan(source.text), settings, goal_folder=folder)


def _signature(goal: str) -> str:
    """A goal may also be given as Lean prints it: a hypothesis on each line, and then `⊢` and the target."""
    context, turnstile, target = f"\n{goal}".partition("\n⊢")
    if not turnstile:
        return f": (\n{goal}\n)"
    lines = [line for line in re.split(r"\n(?=\S)", context) if line.strip() and not re.fullmatch(r"case \S+", line)]
    binders = [f"[{line.partition(':')[2]}]" if line.startswith("inst✝") else f"({line})" for line in lines]
    return f"{' '.join(binders)} : (\n{target}\n)"


def _target(
    path: Path, settings: Settings, places: frozenset[Place], revision: Revision | None, repair: bool
) -> Target | None:
    if revision and not revision.differs(path):
        return None
    source = Source.read(path.absolute())
    if repair and path.name in LAKEFILES:
        return None
    if not (places or repair) and b"sorry" not in source.data and b"admit" not in source.data:
        return None
    target = text_target(path.as_posix(), source, settings, places)
    if not target.scan.may_have_holes and not (places or repair):
        return None
    return replace(target, earlier=revision.text(path)) if revision else target


def lean_files(path: Path, place: Place | None, problems: list[Problem]) -> Iterator[Path]:
    """The Lean files that a path names. What is wrong with the path is added to `problems`."""

    def unreadable(error: OSError) -> None:
        problems.append(Problem(Path(error.filename).as_posix(), f"It cannot be read: {error.strerror}."))

    try:
        if not path.exists():
            problems.append(Problem(path.as_posix(), "There is no such file or folder."))
        elif path.is_dir() and not place:
            for folder, inner, names in os.walk(path, onerror=unreadable, followlinks=True):
                inner[:] = sorted(name for name in inner if _is_entered(Path(folder, name)))
                found = (Path(folder, name) for name in sorted(names) if name.endswith(".lean") and name[0] != ".")
                yield from filter(Path.is_file, found)
        elif path.suffix == ".lean" and path.is_file():
            yield path
        else:
            problems.append(Problem(path.as_posix(), "It is not a Lean file.\nName a `.lean` file or a folder."))
    except OSError as error:
        unreadable(error)


def _is_entered(folder: Path) -> bool:
    """Not a hidden folder, nor a link into Lake's own or back to a folder that the walk is in."""
    if folder.name.startswith(".") or not folder.is_symlink():
        return not folder.name.startswith(".")
    real = folder.resolve()
    return ".lake" not in real.parts and not any(above.resolve().is_relative_to(real) for above in folder.parents)


def _settings_above(path: Path, settings_of: Callable[[Path], Settings]) -> Settings:
    """The settings of the nearest folder above a file that is reached through no link."""
    return settings_of(next(folder for folder in path.parents if folder == folder.resolve()))


def _excluded(path: Path, settings: Settings) -> str | None:
    """A pattern is matched against the file and each folder above it, from the settings file's folder."""
    for root, pattern in settings.exclude:
        wanted = PurePosixPath(pattern.replace("\\", "/"))
        relative = PurePosixPath(
            path.as_posix() if wanted.is_absolute() else Path(os.path.relpath(path, root)).as_posix()
        )
        globs = {str(wanted), str(wanted).replace("**/", "")}
        for part in (relative, *relative.parents):
            if part == wanted or any(fnmatchcase(str(part), glob) for glob in globs):
                return f"`exclude` in {SETTINGS_FILE} has {pattern!r}"
    return None

"""Works through a list of holes in SorryDB's format, in checkouts that are on disk already."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.git import git, has_changed
from wayfinder.runtime.reports.findings import describe
from wayfinder.runtime.run.pool import run_jobs
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import text_target
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import Settings, load_settings

SPAN = ("start_line", "start_column", "end_line", "end_column")
FIELDS: dict[str, dict[str, type]] = {
    "repo": dict.fromkeys(("remote", "commit"), str),
    "location": {"path": str, **dict.fromkeys(SPAN, int)},
}


class Answer(NamedTuple):
    record: int  # its index in the list
    proof: str | None
    reason: str | None = None


@dataclass(frozen=True)
class ListedHoles:
    """The listed holes of one file."""

    path: Path
    locations: Mapping[int, Mapping[str, Any]]  # by their indices in the list
    options: Mapping[str, Any]


def read_list(path: Path) -> list[Any]:
    try:
        records = json.loads(path.read_bytes())["sorries"]
    except (ValueError, RecursionError, KeyError, TypeError) as error:
        cause = 'has no "sorries"' if isinstance(error, KeyError | TypeError) else f"is not JSON: {error}"
        raise WayfinderError(f"{path} {cause}.", 'SorryDB\'s lists have the form {"sorries": [...]}.') from error
    if not isinstance(records, list):
        raise WayfinderError(f'"sorries" in {path} is not a list.')
    return records


def answers(records: Sequence[Any], checkouts: Path, options: Mapping[str, Any]) -> Iterator[Answer]:
    """One for each record, as they become known."""
    files: dict[Path, dict[int, Mapping[str, Any]]] = defaultdict(dict)
    find = cache(partial(_file, checkouts))
    for index, record in enumerate(records):
        try:
            path = find(*_file_key(record))
        except WayfinderError as error:
            yield Answer(index, None, str(error))
        else:
            files[path][index] = record["location"]
    jobs = [ListedHoles(path, locations, options) for path, locations in files.items()]
    for job, found in run_jobs(_work, jobs, 1 if len(jobs) < 2 else options.get("jobs")):
        if isinstance(found, WayfinderError):
            found = [Answer(index, None, str(found)) for index in job.locations]
        yield from found


def _file_key(record: Any) -> tuple[str, str, str, str]:
    for part, fields in FIELDS.items():
        values = record.get(part) if isinstance(record, dict) else None
        for field, kind in fields.items():
            if not isinstance(values, dict) or not isinstance(values.get(field), kind):
                raise WayfinderError(f"The record has no proper {part}.{field}.")
    repo = record["repo"]
    return repo["remote"], repo["commit"], str(repo.get("lean_version")), record["location"]["path"]


def _file(checkouts: Path, remote: str, commit: str, lean_version: str, relative: str) -> Path:
    """A record's file, provided that it is as it was at the record's commit."""
    name = remote.rstrip("/").rpartition("/")[2].removesuffix(".git")
    places = [checkouts / name / part for part in (lean_version, commit, "")] + [checkouts]
    present = [place for place in places if (place / ".git").exists() and place.resolve().is_relative_to(checkouts)]
    if not present:
        raise WayfinderError(f"There is no checkout of {remote} in {checkouts / name}.")
    root = next((place for place in present if git(place, "rev-parse", "HEAD") == commit), None)
    if not root:
        raise WayfinderError(f"The checkout in {present[0]} is not at the commit {commit}.")
    path = (root / relative).resolve()
    if not path.is_relative_to(root.resolve()) or not path.is_file():
        raise WayfinderError(f"The checkout in {root} has no file {relative}.")
    if has_changed(path):
        raise WayfinderError(f"{path} has changed since the commit {commit}.")
    return path


def _work(job: ListedHoles) -> list[Answer]:
    """SorryDB checks each proof with every other hole still open, so each is searched for and verified that way."""
    name = next(iter(job.locations.values()))["path"]
    spans = {index: tuple(location[field] for field in SPAN) for index, location in job.locations.items()}
    settings, places = load_settings(job.path.parent, job.options), [(span[0], span[1]) for span in spans.values()]
    with closing(Runner(Settings(jobs=1))) as runner:
        report = runner.run([replace(text_target(name, Source.read(job.path), settings, places), apart=True)])
    holes = {(hole.line, hole.column, hole.end_line, hole.end_column): hole for hole in report.holes}
    found = []
    for index, span in spans.items():
        if not (hole := holes.get(span)):
            found.append(Answer(index, None, report.errors[0].message if report.errors else "No hole is there."))
        elif hole.status == "proved" or (hole.status == "conditional" and job.options.get("allow_conditional")):
            found.append(Answer(index, hole.proof))
        else:
            found.append(Answer(index, None, describe(hole)))
    return found

"""`mode: suggest`: posts the proofs as a review whose suggestions can be taken with one click."""

import itertools
import json
import os
import re
import urllib.request
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from wayfinder.errors import WayfinderError
from wayfinder.records import Result
from wayfinder.runtime.project.git import has_changed
from wayfinder.runtime.reports.patch import repository_path
from wayfinder.runtime.syntax.edits import spaces_dropped
from wayfinder.runtime.syntax.source import Source
from wayfinder.runtime.syntax.spans import Lines, Position

PAGE = 100  # the most that GitHub lists at once
MOST_COMMENTS = 30  # in one review, since more can meet GitHub's secondary rate limit; the next run posts more


def suggest(pull_request: dict[str, Any], proved: Sequence[Result], token: str) -> int:
    """Returns how many suggestions were new. GitHub refuses a whole review if one is on a line outside the diff."""
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/pulls/{pull_request['number']}"
    shown = {file["filename"]: lines_in(file.get("patch", "")) for file in _listed(f"{url}/files", token)}
    posted = {(each["path"], each.get("line"), each["body"]) for each in _listed(f"{url}/comments", token)}
    comments = [
        comment
        for comment in suggestions(proved)
        if shown.get(comment["path"], set()).issuperset(
            range(comment.get("start_line", comment["line"]), comment["line"] + 1)
        )
        and (comment["path"], comment["line"], comment["body"]) not in posted
    ][:MOST_COMMENTS]
    if comments:
        body = "Wayfinder found these proofs, and Lean checked them together."
        review = {"commit_id": pull_request["head"]["sha"], "event": "COMMENT", "body": body, "comments": comments}
        _call(f"{url}/reviews", token, review)
    return len(comments)


def suggestions(proved: Sequence[Result]) -> Iterator[dict[str, Any]]:
    """A suggestion replaces whole lines, so the holes of a line share one. It has only the lines that change."""
    files: dict[str, list[Result]] = defaultdict(list)
    for hole in proved:
        files[hole.file].append(hole)
    for file, holes in files.items():
        if has_changed(Path(file).resolve()):  # Its lines are not the pull request's.
            continue
        lines = Source.read(Path(file)).text.split("\n")
        for group in _sharing_lines(holes):
            first, last = group[0].line, group[-1].end_line
            old = lines[first - 1 : last]
            text = "\n".join(old)
            places = Lines(text)
            for hole in reversed(group):
                start = places.offset(Position(hole.line - first + 1, hole.column))
                end = places.offset(Position(hole.end_line - first + 1, hole.end_column))
                text = f"{text[: start - spaces_dropped(text[:start], hole.proof or '')]}{hole.proof}{text[end:]}"
            new = text.split("\n")
            while len(old) > 1 and new and old[0] == new[0]:
                old, new, first = old[1:], new[1:], first + 1
            while len(old) > 1 and new and old[-1] == new[-1]:
                old, new, last = old[:-1], new[:-1], last - 1
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            body = "\n".join([f"{fence}suggestion", *new, fence])
            several = {"start_line": first, "start_side": "RIGHT"} if first < last else {}
            yield {"path": repository_path(file), "line": last, "side": "RIGHT", "body": body, **several}


def _sharing_lines(holes: Sequence[Result]) -> list[list[Result]]:
    groups: list[list[Result]] = []
    for hole in sorted(holes, key=lambda hole: (hole.line, hole.column)):
        if groups and groups[-1][-1].end_line == hole.line:
            groups[-1].append(hole)
        else:
            groups.append([hole])
    return groups


def lines_in(patch: str) -> set[int]:
    """The lines of the new file that a diff shows."""
    hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", patch, re.M)
    return {line for first, count in hunks for line in range(int(first), int(first) + int(count or 1))}


def _listed(url: str, token: str) -> Iterator[dict[str, Any]]:
    for page in itertools.count(1):
        yield from (items := _call(f"{url}?per_page={PAGE}&page={page}", token))
        if len(items) < PAGE:
            return


def _call(url: str, token: str, body: dict[str, Any] | None = None) -> Any:
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)
    except HTTPError as error:
        answer, remedy = error.read().decode(errors="replace"), None
        if error.code == 429 or "rate limit" in answer.lower() or error.headers.get("retry-after"):
            remedy = "That is GitHub's rate limit. Run the job again later."
        elif error.code in (401, 403, 404):
            remedy = "Give the job `permissions: pull-requests: write`."
        raise WayfinderError(f"GitHub answered {error.code}: {answer}", remedy) from error
    except OSError as error:
        raise WayfinderError(f"GitHub could not be reached: {error}.") from error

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
        if comment["line"] in shown.get(comment["path"], ())
        and (comment["path"], comment["line"], comment["body"]) not in posted
    ][:MOST_COMMENTS]
    if comments:
        body = "Wayfinder found these proofs, and Lean checked them together."
        review = {"commit_id": pull_request["head"]["sha"], "event": "COMMENT", "body": body, "comments": comments}
        _call(f"{url}/reviews", token, review)
    return len(comments)


def suggestions(proved: Sequence[Result]) -> Iterator[dict[str, Any]]:
    """A suggestion replaces a whole line, so the holes of one line share one."""
    files: dict[str, list[Result]] = defaultdict(list)
    for hole in proved:
        files[hole.file].append(hole)
    for file, holes in files.items():
        if has_changed(Path(file).resolve()):  # Its lines are not the pull request's.
            continue
        lines = Source.read(Path(file)).text.split("\n")
        for number, group in itertools.groupby(sorted(holes, key=lambda hole: hole.line), lambda hole: hole.line):
            line = lines[number - 1]
            for hole in sorted(group, key=lambda hole: -hole.column):
                start = hole.column - spaces_dropped(line[: hole.column], hole.proof or "")
                line = f"{line[:start]}{hole.proof}{line[hole.end_column :]}"
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", line))])
            body = f"{fence}suggestion\n{line}\n{fence}"
            yield {"path": repository_path(file), "line": number, "side": "RIGHT", "body": body}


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

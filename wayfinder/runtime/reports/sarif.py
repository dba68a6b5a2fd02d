"""The report as SARIF 2.1.0, with the proofs as fixes."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from wayfinder import __version__
from wayfinder.records import Report, Result
from wayfinder.runtime.reports.findings import describe, without_controls
from wayfinder.runtime.reports.patch import repository_path
from wayfinder.runtime.syntax.edits import spaces_dropped
from wayfinder.runtime.syntax.source import Source

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
RULES = {
    "proved": ("note", "A hole has a verified proof."),
    "conditional": ("note", "A hole has a proof that rests on something unproved."),
    "open": ("note", "No proof was found for a hole."),
    "false": ("warning", "A hole's goal is false."),
}


def sarif(report: Report) -> dict[str, Any]:
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for rule, (level, text) in RULES.items()
    ]
    errors = [
        {"level": "error", "message": _message(error.message), "locations": [_location(error.file)]}
        for error in report.errors
    ]
    sources = {change.file: Source(change.path, change.before) for change in report.changes}
    lines = {file: source.text.split("\n") for file, source in sources.items()}
    endings = {file: "\r\n" if b"\r\n" in source.data else "\n" for file, source in sources.items()}
    run = {
        "tool": {"driver": {"name": "Wayfinder", "version": __version__, "rules": rules}},
        # The tool did run. Code scanning would reject the whole file, and its other results, if this were false.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": errors}],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(hole, lines.get(hole.file), endings.get(hole.file, "\n"))
            for hole in report.holes
            if hole.status != "skipped"
        ],
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(hole: Result, lines: list[str] | None, ending: str) -> dict[str, Any]:
    rule = "false" if hole.false else hole.status
    region = {
        "startLine": hole.line,
        "startColumn": hole.column + 1,
        "endLine": hole.end_line,
        "endColumn": hole.end_column + 1,
    }
    result = {
        "ruleId": rule,
        "level": RULES[rule][0],
        "message": _message("\n".join(filter(None, [describe(hole), hole.proof]))),
        "locations": [_location(hole.file, region=region)],
        "properties": {"declaration": hole.declaration, "goal": hole.goal},
    }
    # A tool may apply fixes unseen, and a conditional proof is not to be written unasked.
    if hole.status == "proved" and hole.proof:
        dropped = spaces_dropped(lines[hole.line - 1][: hole.column], hole.proof) if lines else 0
        deleted = {**region, "startColumn": hole.column + 1 - dropped}
        replacement = {"deletedRegion": deleted, "insertedContent": {"text": hole.proof.replace("\n", ending)}}
        change = {"artifactLocation": _artifact(hole.file), "replacements": [replacement]}
        result["fixes"] = [{"description": {"text": "Replace the hole with this proof."}, "artifactChanges": [change]}]
    return result


def _location(file: str, **more: Any) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": _artifact(file), **more}}


def _artifact(file: str) -> dict[str, str]:
    path = repository_path(file)
    return {"uri": Path(file).resolve().as_uri() if path.startswith("../") else quote(os.fsencode(path))}


def _message(text: str) -> dict[str, str]:
    """SARIF reads `{0}` as a placeholder, and `[text](target)` as a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", without_controls(text))
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", text) if "](" in text else text}

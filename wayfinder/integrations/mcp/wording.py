"""The text that an agent reads. Each hole starts with one word in capitals that says what became of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from textwrap import indent
from typing import Any

from wayfinder.integrations.advice import full_advice
from wayfinder.records import Report, Result
from wayfinder.runtime.reports.findings import describe
from wayfinder.runtime.run.outcome import OBSTACLE
from wayfinder.runtime.syntax.edits import spaces_dropped

NO_HOLES = "The file has no `sorry` to work on. This does not show that it compiles: `repair` finds broken proofs."
NO_BROKEN_PROOFS = "No broken proofs were found."


def search_verdict(hole: Result) -> str:
    if hole.status != "open":
        return hole.status.upper()
    if hole.false:
        return "FALSE"
    return "BROKEN" if hole.error or (hole.reason or "").startswith(OBSTACLE.format("")) else "STUCK"


def testing_verdict(hole: Result) -> str:
    if (verdict := search_verdict(hole)) != "STUCK":
        return verdict
    return "DOUBTFUL" if hole.tests is None else "NOT REFUTED" if hole.tests else "UNTESTED"


def report_text(report: Report, text: str, verdict: Callable[[Result], str]) -> str:
    """`text` is the file's, as it was read."""
    lines = text.split("\n")
    parts = [f"ERROR {problem.file}: {problem.message}" for problem in report.errors]
    parts += ["\n".join(_hole_lines(hole, verdict(hole), lines)) for hole in report.holes]
    parts = parts or [NO_BROKEN_PROOFS if report.repair else NO_HOLES]
    parts += [f"Note on {note.file}: {note.message}" for note in report.notes]
    if written := [change.file for change in report.changes if change.written]:
        parts.append(f"Wrote {', '.join(written)}. The line numbers above are from before that.")
    elif any(hole.proof for hole in report.holes):
        parts.append("No file was changed.")
    return "\n\n".join(parts)


def premises_text(hole: Mapping[str, Any], premises: Sequence[Mapping[str, Any]]) -> str:
    listed = [f"{each['name']} : {each['type']}" if each["type"] else each["name"] for each in premises]
    heading = f"The goal at {hole['file']}:{hole['line']}:{hole['column']}:\n{indent(hole['goal'], '  ')}"
    return "\n".join([heading, "Premises, the likeliest first:" if listed else "No premises were found.", *listed])


def _hole_lines(hole: Result, verdict: str, lines: Sequence[str]) -> Iterator[str]:
    words = describe(replace(hole, remark=None)).replace("--timeout", "`timeout`")
    yield f"{verdict} {hole.file}:{hole.line}:{hole.column}: {words}"
    if hole.proof is not None:
        before, after = lines[hole.line - 1][: hole.column], lines[hole.end_line - 1][hole.end_column :]
        before = before[: len(before) - spaces_dropped(before, hole.proof)]
        span = (
            f"Line {hole.line} becomes" if hole.line == hole.end_line else f"Lines {hole.line}-{hole.end_line} become"
        )
        yield f"{span}:\n```lean\n{before}{hole.proof}{after}\n```"
    elif hole.goal and hole.status == "open":
        yield f"The goal:\n{indent(hole.goal, '  ')}"
    yield from full_advice(hole)

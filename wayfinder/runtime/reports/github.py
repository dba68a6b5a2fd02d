"""GitHub's annotations and job summary."""

import html
import re

from wayfinder.records import Report, Result
from wayfinder.runtime.reports.findings import describe, is_notable, proof_of, totals, without_controls
from wayfinder.runtime.reports.patch import repository_path

SUMMARY_BYTES = 900_000  # GitHub drops a step's summary that is over 1 MiB.
ANNOTATIONS = 10  # of each kind that GitHub shows for one step; it drops the rest without a word
CELL_CHARACTERS = 2_000


def annotations(report: Report) -> list[str]:
    """Workflow commands: a notice for each proof, and a warning for each false goal."""
    return [
        *_annotations([hole for hole in report.holes if hole.false], "warning", "false goals"),
        *_annotations([hole for hole in report.holes if is_notable(hole) and not hole.false], "notice", "proofs"),
    ]


def _annotations(holes: list[Result], kind: str, what: str) -> list[str]:
    lines = []
    shown = holes if len(holes) <= ANNOTATIONS else holes[: ANNOTATIONS - 1]
    for hole in shown:
        columns = {"col": hole.column + 1, "endColumn": hole.end_column + 1}
        properties = {
            "file": repository_path(hole.file),
            "line": hole.line,
            # GitHub takes columns only within one line.
            **(columns if hole.line == hole.end_line else {"endLine": hole.end_line}),
            "title": "Wayfinder: this goal is false" if hole.false else "Wayfinder found a proof",
        }
        listed = ",".join(f"{name}={escaped(str(value), ':,')}" for name, value in properties.items())
        message = "\n".join(filter(None, [describe(hole), proof_of(hole)]))
        lines.append(f"::{kind} {listed}::{escaped(message)}")
    if left_out := len(holes) - len(shown):
        lines.append(f"::{kind} title=Wayfinder::{left_out} more {what} are in the full report.")
    return lines


def summary(report: Report) -> str:
    """Markdown. Holes that merely stay open are counted, not listed."""
    false = [(_place(hole), hole.goal, hole.reason) for hole in report.holes if hole.false]
    proved = [(_place(hole), hole.goal, proof_of(hole)) for hole in report.holes if hole.status == "proved"]
    conditional = [(_place(hole), proof_of(hole), "\n".join(hole.rests_on)) for hole in report.holes if hole.rests_on]
    broken = [
        (_place(hole), hole.error, hole.reason)
        for hole in report.holes
        if hole.error and hole.status == "open" and not hole.false
    ]
    tables = (
        ("Files that could not be worked on", ("File", "Error"), [(each.file, each.message) for each in report.errors]),
        ("Notes", ("File", "Note"), [(each.file, each.message) for each in report.notes]),
        ("False goals", ("Hole", "Goal", "Why"), false),
        ("Errors that remain", ("Place", "Error", "Why"), broken),
        ("Proved", ("Hole", "Goal", "Proof"), proved),
        ("Conditional", ("Hole", "Proof", "Rests on"), conditional),
    )
    parts, room = [f"## Wayfinder\n\n{totals(report)}\n"], SUMMARY_BYTES
    for title, headings, rows in tables:
        if not rows:
            continue
        parts.append(f"\n### {title}\n\n<table>\n<tr>{''.join(f'<th>{heading}</th>' for heading in headings)}</tr>\n")
        left_out = 0
        for row in rows:
            line = f"<tr>{''.join(f'<td><pre>{_text(cell)}</pre></td>' for cell in row)}</tr>\n"
            if (room := room - len(line.encode())) > 0:
                parts.append(line)
            else:
                left_out += 1
        parts.append("</table>\n" + (f"\nAnd {left_out} more.\n" if left_out else ""))
    return "".join(parts)


def _place(hole: Result) -> str:
    return f"{repository_path(hole.file)}:{hole.line}\n{hole.declaration or ''}".strip()


def _text(cell: str | None) -> str:
    """Inside an HTML block nothing is Markdown, as long as no blank line ends the block."""
    text = without_controls(cell or "")
    text = text[:CELL_CHARACTERS] + "…" * (len(text) > CELL_CHARACTERS)
    return html.escape(text).replace("\n", "&#10;")


def escaped(text: str, also: str = "") -> str:
    """For a workflow command's message. Its properties need `:` and `,` escaped `also`."""
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", without_controls(text))

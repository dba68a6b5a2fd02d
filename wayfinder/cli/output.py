"""What `wayfinder prove` and `wayfinder repair` print, and the report files that they write."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import click

from wayfinder.errors import WayfinderError
from wayfinder.records import Change, Problem, Report, Result
from wayfinder.runtime.reports import github
from wayfinder.runtime.reports.findings import briefly, describe, finding, one_line, printable, totals
from wayfinder.runtime.reports.patch import hunks, patch
from wayfinder.runtime.reports.sarif import sarif
from wayfinder.runtime.run.outcome import REPAIR
from wayfinder.runtime.run.targets import GOAL_NAME
from wayfinder.settings import Settings

COLOURS = {"proved": "green", "conditional": "yellow", "open": "yellow", "skipped": "bright_black"}
SKIPPED_SHOWN = 20  # A project with more keeps them on purpose, and they are only counted.
ANSWERS = {
    "y": ("yes", "write this proof"),
    "n": ("no", "leave this hole"),
    "a": ("all", "write this proof, and all later ones that are not conditional"),
    "q": ("quit", "leave this hole and all later ones; the proofs that you accepted are written"),
}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class Questions:
    """Shows each proof, and asks whether to write it."""

    def __init__(self) -> None:
        self._for_the_rest: str | None = None

    def ask(self, hole: Result) -> bool:
        if self._for_the_rest == "q" or (self._for_the_rest == "a" and not hole.rests_on):
            return self._for_the_rest == "a"
        click.echo(finding(hole, goal=True), err=True)
        if not hole.rests_on:
            click.echo("It rests on no open hole, and on no axiom beyond those allowed.", err=True)
        default = "n" if hole.rests_on else "y"
        while (answer := _prompt(default)) not in ANSWERS:
            click.echo("\n".join(f"{key}  {meaning}" for key, (_, meaning) in ANSWERS.items()), err=True)
        self._for_the_rest = answer if answer in "aq" else self._for_the_rest
        return answer in "ya"


def _prompt(default: str) -> str:
    typed = click.prompt("Write it? (y, n, a, q, or ? for help)", default=default, err=True).strip().lower()
    return next((key for key, (word, _) in ANSWERS.items() if typed == word), typed)


def require_writable(settings: Settings) -> None:
    """A report that cannot be saved should be known before the search, not after it."""
    for path in filter(None, (settings.sarif, settings.patch, settings.summary)):
        if path.is_dir() or path.suffix == ".lean":
            raise WayfinderError(f"A report cannot be written to {path}: that is a folder, or a Lean file.")
        path.parent.mkdir(parents=True, exist_ok=True)


def show(report: Report, settings: Settings, shown: Collection[Result] = ()) -> None:
    """The files come first, so that a reader who closes the pipe does not cost them."""
    if settings.sarif:
        settings.sarif.write_text(json.dumps(sarif(report), indent=1), encoding="utf-8")
    if settings.patch:
        settings.patch.write_bytes(patch(report))
    if settings.summary:
        with settings.summary.open("a", encoding="utf-8") as stream:  # A job's steps add to one summary.
            stream.write(github.summary(report))
    if settings.json:
        # A file's name may hold bytes that are not UTF-8. This writes them as JSON's own escapes.
        document = json.dumps(report.to_json(), ensure_ascii=False).encode(errors="backslashreplace")
        click.echo(document.replace(b"##", rb"#\u0023"))  # The same JSON, but no command to a CI runner.
    else:
        _show_text(report, settings, shown)
    for kind, problems in (("note", report.notes), ("error", report.errors)):
        _show_problems(kind, problems)
    if settings.annotations:
        for line in github.annotations(report):
            click.echo(line, err=settings.json)


def show_finding(hole: Result, settings: Settings) -> None:
    headline, _, proof = finding(hole).partition("\n")
    click.secho(headline, fg="red" if hole.false else COLOURS[hole.status], err=settings.json)
    if proof and (hole.rests_on or settings.write) and not settings.json:
        click.echo(proof)
    if not settings.json:
        click.echo("".join(f"    {one_line(line)}\n" for line in briefly(hole)), nl=False)


def _show_text(report: Report, settings: Settings, shown: Collection[Result]) -> None:
    if [hole.file for hole in report.holes] == [GOAL_NAME]:
        hole = replace(report.holes[0], declaration="The goal")
        if hole.status != "proved" or hole.remark:
            click.echo("\n".join(map(one_line, [describe(hole), *briefly(hole)])), err=True)
        if hole.proof:
            click.echo(printable(textwrap.dedent(hole.proof).strip("\n")))
        return
    for hole in report.holes:
        if hole not in shown and (hole.status != "skipped" or report.counts["skipped"] <= SKIPPED_SHOWN):
            show_finding(hole, settings)
    for change in report.changes:
        if not change.written:
            _show_diff(change)
    if report.holes or not report.errors:
        click.echo(f"{totals(report)}{_next_step(report, settings)}")


def _show_diff(change: Change) -> None:
    name = one_line(change.file)
    lines = ["", click.style(f"--- {name}\n+++ {name}", bold=True)]
    for raw in hunks(change, context=2):
        line = printable(raw.decode(errors="replace").rstrip("\r\n"))
        lines.append(click.style(line, fg=DIFF_COLOURS.get(line[0])))
    click.echo("\n".join([*lines, ""]))


def _next_step(report: Report, settings: Settings) -> str:
    if written := sum(change.written for change in report.changes):
        words = f" Wrote {written} file{'s' * (written > 1)}."
    else:
        words = " Nothing was changed: --write puts the proofs in." if report.changes and not settings.write else ""
    if not (report.holes or report.repair):
        words += f" {REPAIR}"
    if any(hole.stuck and not hole.sketched for hole in report.holes):
        words += " `wayfinder explain FILE:LINE` shows how far a search got, and --sketch writes that."
    if report.counts["conditional"] and not settings.allow_conditional:
        words += " --allow-conditional writes the conditional ones."
    return words


def _show_problems(kind: str, problems: Sequence[Problem]) -> None:
    """One cause, such as a missing Lean, is told once however many files it stops."""
    files = defaultdict(list)
    for problem in problems:
        files[problem.message].append(problem.file)
    for message, names in files.items():
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        text = printable(message).replace("\n", "\n  ")
        click.echo(f"{kind}: {one_line(', '.join(names[:3]))}{more}: {text}", err=True)

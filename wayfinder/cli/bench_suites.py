"""`wayfinder bench blank`, `run`, `report` and `open`."""

import json
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from wayfinder.bench import contest, contestants, results, scores, suite
from wayfinder.bench.plot import plot
from wayfinder.cli.table import show_table
from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.files import lake_root
from wayfinder.runtime.reports.findings import printable
from wayfinder.settings import load_settings

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
SUITES = click.argument("folders", metavar="SUITE...", nargs=-1, required=True, type=FOLDER)
JOBS = click.option(
    "--jobs", type=int, metavar="N", help="Files worked on at once.  [default: what the machine allows]"
)
OFFLINE = click.option("--offline", is_flag=True, default=None, help="Keep elan and Lake from fetching anything.")
JSON = click.option("--json", "as_json", is_flag=True, help="Print one JSON document in place of the table.")
PLOT = click.option(
    "--plot",
    "picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also plot holes closed against time, as .svg, .png or .pdf.",
)


def many(name: str, key: str, metavar: str, words: str) -> Any:
    return click.option(name, key, metavar=metavar, multiple=True, help=f"{words} Repeatable.")


@click.command()
@click.argument("folder", metavar="SUITE", type=click.Path(file_okay=False, path_type=Path))
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--root", type=FOLDER, help="The folder that module names start from.  [default: the Lake project, or .]")
@click.option("--per-file", type=click.IntRange(1), default=8, show_default=True, help="Most holes in one file.")
@click.option("--seed", default=0, show_default=True, help="Another seed blanks other proofs.")
@many("--add-import", "imports", "MODULE", "An import to add to each copy.")
@JOBS
@OFFLINE
def blank(
    folder: Path,
    paths: tuple[Path, ...],
    root: Path | None,
    per_file: int,
    seed: int,
    imports: tuple[str, ...],
    **options: Any,
) -> None:
    """Copy a built library's files or folders into SUITE, with some proofs blanked."""
    files = suite.all_lean_files(paths)
    library = (root or lake_root(paths[0].resolve()) or Path.cwd()).resolve()
    blanking = suite.Blanking(
        suite.Suite(folder.resolve(), library), load_settings(library, options), per_file, seed, imports
    )
    counts = []
    for name, count in suite.blank(blanking, files):
        if isinstance(count, WayfinderError):
            click.echo(printable(f"left out {name}: {count}"), err=True)
        elif count:
            counts.append(count)
    if not counts:
        (folder / suite.MANIFEST).unlink()
        raise WayfinderError("No proof was blanked.", "A file must compile, and have four theorems or more.")
    click.echo(f"{sum(counts)} holes in {len(counts)} files")


@click.command()
@SUITES
@many("--prover", "provers", "CONFIG", "`default`, or changes such as `without=model,timeout=2,name=quick`.")
@many("--rival", "rivals", "TACTIC", "A tactic to compare with; `all` is the usual ten.")
@many("--rival-import", "imports", "MODULE", "An import that only the rivals get, such as Aesop.")
@click.option("--timeout", type=float, metavar="S", help="Seconds for each contestant at each hole.  [default: 10]")
@many("--file", "files", "PATTERN", "Only these files of the suite.")
@many("--hole", "declarations", "PATTERN", "Only the holes of these declarations.")
@click.option("--open-for", metavar="NAME", help="Only the holes that this contestant left open.")
@click.option("--redo", is_flag=True, help="Run again what these contestants have already done.")
@JOBS
@click.option("--cluster", metavar="ADDRESS", help="Run the jobs on a Dask cluster.")
@OFFLINE
@JSON
@PLOT
def run(
    folders: tuple[Path, ...],
    provers: tuple[str, ...],
    rivals: tuple[str, ...],
    imports: tuple[str, ...],
    files: tuple[str, ...],
    declarations: tuple[str, ...],
    open_for: str | None,
    redo: bool,
    as_json: bool,
    picture: Path | None,
    **options: Any,
) -> None:
    """Run the prover and its rivals on a suite's holes, and report.

    With neither --prover nor --rival, the prover and the usual ten all run. Results are kept in the suite's folder,
    and what is there is not run again. No Lean file is changed.
    """
    if not provers and not rivals:
        provers, rivals = ("default",), ("all",)
    tactics = [tactic for rival in rivals for tactic in (contestants.RIVALS if rival == "all" else [rival])]
    jobs = []
    for folder in folders:
        settings = load_settings(folder, options)
        field = [contestants.prover(configuration, folder, options) for configuration in provers]
        field += [contestants.rival(tactic, settings, imports) for tactic in dict.fromkeys(tactics)]
        if len({contestant.name for contestant in field}) < len(field):
            raise click.UsageError("Two contestants have the same name.")
        places = frozenset(results.read(folder).left_open_by(open_for)) if open_for else None
        jobs += contest.plan(suite.Suite.open(folder), field, contest.Selection(files, declarations, places), redo)
    failed = False
    for done, (job, error) in enumerate(contest.compete(jobs, settings), 1):
        click.echo(printable(f"[{done}/{len(jobs)}] {job.name}{f': error: {error}' if error else ''}"), err=True)
        failed = failed or bool(error)
    _report(folders, (), as_json, picture)
    raise click.exceptions.Exit(2 if failed else 0)


@click.command()
@SUITES
@many("--only", "names", "NAME", "Only this contestant.")
@JSON
@PLOT
def report(folders: tuple[Path, ...], names: tuple[str, ...], as_json: bool, picture: Path | None) -> None:
    """Report on what has been run, for one suite or several together."""
    _report(folders, names, as_json, picture)


@click.command("open")
@SUITES
@click.option("--by", default=contestants.PROVER, show_default=True, metavar="NAME", help="Who left them open.")
@click.option("--goals/--no-goals", default=True, help="Show each hole's goal.")
def list_open(folders: tuple[Path, ...], by: str, goals: bool) -> None:
    """List the holes left open, each with its author's proof and who did close it."""
    for folder in folders:
        known = results.read(folder)
        left = known.left_open_by(by)
        for hole in (hole for hole in known.holes if hole.place in left):
            lines = [f"{folder / hole.file}:{hole.line}: {hole.declaration or 'example'}: {left[hole.place].reason}"]
            lines += [indent(hole.goal, "    ")] * goals
            lines += [f"  author: {hole.author}"] * bool(hole.author)
            for other in known.attempts:
                if other.closed and other.place == hole.place:
                    lines.append(
                        f"  {other.contestant} closed it in {other.seconds:.2f} s {other.proof or ''}".rstrip()
                    )
            click.echo(printable("\n".join([*lines, ""])))


def _report(folders: Sequence[Path], names: Sequence[str], as_json: bool, picture: Path | None) -> None:
    suites = [results.read(folder).of(names) for folder in folders]
    if as_json:
        click.echo(json.dumps(scores.document(suites), ensure_ascii=False))
    else:
        show_table(scores.table(suites))
    if picture:
        plot(scores.scores(suites), sum(len(each.holes) for each in suites), picture)

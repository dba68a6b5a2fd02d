"""`wayfinder prove`."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from wayfinder.cache import trim_now_and_then
from wayfinder.cli import output
from wayfinder.cli.live import Live
from wayfinder.cli.progress import ProgressBar
from wayfinder.records import Problem, Result
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import find_targets, goal_target, home_folder
from wayfinder.settings import CHOICES, load_settings

FILE = click.Path(path_type=Path)


def flag(name: str, words: str) -> Any:
    """Unset, it leaves the choice to `wayfinder.toml`."""
    return click.option(name, is_flag=True, default=None, help=words)


RUN_OPTIONS = (
    flag("--write/--no-write", "Put the proofs in the files. Without it they are shown as a diff."),
    flag("--interactive", "With --write: show each proof with what it rests on, and ask."),
    flag("--allow-conditional/--no-allow-conditional", "Also write proofs that rest on open holes or on your axioms."),
    flag("--offline/--online", "Keep elan and Lake from fetching anything."),
    click.option("--timeout", type=float, metavar="S", help="Seconds of search for one hole.  [default: 10]"),
    click.option("--budget", type=float, metavar="S", help="Seconds for the whole run, spent in rounds."),
    click.option("--jobs", type=int, metavar="N", help="Holes worked on at once.  [default: what the machine allows]"),
    click.option("--cluster", metavar="ADDRESS", help="Run the jobs on a Dask cluster. Your files are sent to it."),
    click.option("--memory", type=int, metavar="MB", help="Memory for one Lean process.  [default: 8192]"),
    click.option("--changed", metavar="REF", help="Only holes in declarations that differ from a git revision."),
    click.option("--no-cache/--cache", "no_cache", default=None, help="Ignore the results of earlier runs."),
    click.option("--backend", type=click.Choice(CHOICES["backend"]), help="How to reach Lean.  [default: worker]"),
    click.option(
        "--model", type=FILE, metavar="DIR", help="A bundle from `wayfinder export` in place of the shipped one."
    ),
    click.option(
        "--without", type=click.Choice(CHOICES["without"]), multiple=True, help="Switch a part off. Repeatable."
    ),
    flag("--json/--no-json", "Print the report as one JSON document."),
    click.option("--sarif", type=FILE, metavar="FILE", help="Also write the report as SARIF."),
    click.option("--patch", type=FILE, metavar="FILE", help="Also write the proofs as a patch for `git apply`."),
    click.option("--summary", type=FILE, metavar="FILE", help="Also add a Markdown summary to a file."),
    flag("--annotations/--no-annotations", "Also print GitHub annotations for proofs and false goals."),
    flag("--exit-zero/--no-exit-zero", "Exit 0 even if holes remain."),
)


def run_options(function: Any) -> Any:
    """Those that `prove` and `repair` share."""
    for option in reversed(RUN_OPTIONS):
        function = option(function)
    return function


@click.command("prove")
@click.argument("paths", nargs=-1)
@click.option("--goal", metavar="TEXT", help="Prove one proposition in place of files.")
@click.option("--import", "imports", metavar="MODULE", multiple=True, help="A module that the goal needs. Repeatable.")
@click.option(
    "--hint", "hints", metavar="NAME", multiple=True, help="A lemma or a definition to try first. Repeatable."
)
@flag("--sketch/--no-sketch", "Also put the best unfinished proof in place of each open hole.")
@flag("--lift-lemmas/--no-lift-lemmas", "Make each discovered lemma a private theorem above its declaration.")
@run_options
def command(
    paths: tuple[str, ...], goal: str | None, imports: tuple[str, ...], interactive: bool, **given: Any
) -> None:
    """Close the holes in Lean files.

    A path is a .lean file, FILE:LINE for one hole, or a folder. With none, the current project is meant.

    Exits 0 if every hole is proved or skipped, 1 if some remain, and 2 if a file could not be worked on.
    """
    work(paths, given, interactive, goal, imports)


def work(
    paths: tuple[str, ...],
    given: dict[str, Any],
    interactive: bool,
    goal: str | None = None,
    imports: tuple[str, ...] = (),
    repair: bool = False,
) -> None:
    """Runs, shows the report, and exits."""
    started = time.monotonic()
    options = {name: value for name, value in given.items() if value is not None and value != ()}
    settings = load_settings(home_folder(paths), options)
    if goal is not None and (paths or interactive or options.get("write") or "changed" in options):
        raise click.UsageError("--goal stands in place of files: it takes no paths, --write or --changed.")
    if imports and goal is None:
        raise click.UsageError("--import goes with --goal.")
    if interactive and not settings.write:
        raise click.UsageError("--interactive goes with --write.")
    if settings.lift_lemmas and settings.sarif:
        raise click.UsageError("A SARIF fix holds one proof, so it would lack the theorems of --lift-lemmas.")
    if settings.sketch and interactive:
        raise click.UsageError("--interactive asks about proofs, and does not go with --sketch.")
    output.require_writable(settings)

    problems: list[Problem] = []
    if goal is None:
        targets, problems = find_targets(paths, options, repair)
    else:
        settings = replace(settings, write=False)
        targets = [goal_target(goal, imports, settings, Path.cwd())]

    with (
        closing(Runner(settings)) as runner,
        ProgressBar("Repairing" if repair else "Proving") as bar,
        Live(settings, bar) as live,
    ):
        questions = output.Questions()

        def review(hole: Result) -> bool:
            live.stop()
            bar.stop()
            return questions.ask(hole)

        report = runner.run(
            targets,
            problems,
            write=settings.write,
            review=review if interactive else None,
            progress=bar.update,
            listener=None if goal else live.hear,
            started=started,
            repair=repair,
        )
    output.show(report, replace(settings, allow_conditional=True) if interactive else settings, live.shown)
    trim_now_and_then()
    raise click.exceptions.Exit(0 if settings.exit_zero and report.exit_status == 1 else report.exit_status)

"""`wayfinder hook`."""

from pathlib import Path

import click

from wayfinder.cli import prove
from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.git import git
from wayfinder.runtime.reports.findings import printable

QUICK = ("--offline", "--no-write", "--timeout", "2", "--budget", "20")


@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Try the holes that a commit brings, and never block it.

    This is `wayfinder prove --changed HEAD` with a few seconds to spend, and takes the same arguments.
    """
    try:
        git(Path.cwd(), "rev-parse", "--verify", "HEAD")
        changed = ["--changed", "HEAD"]
    except WayfinderError:  # In a first commit every hole is new.
        changed = []
    try:
        prove.command.main([*QUICK, *changed, *arguments], "wayfinder hook", standalone_mode=False)
    except WayfinderError as error:
        click.echo(printable(f"error: {error}"), err=True)

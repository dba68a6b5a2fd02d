"""`wayfinder repair`."""

from typing import Any

import click

from wayfinder.cli.prove import flag, run_options, work


@click.command("repair")
@click.argument("paths", nargs=-1)
@flag("--deprecated/--no-deprecated", "Also replace deprecated names in proofs that work.")
@run_options
def command(paths: tuple[str, ...], interactive: bool, **given: Any) -> None:
    """Mend the proofs that Lean rejects.

    A path is a .lean file, FILE:LINE for one declaration, or a folder. With none, the current project is meant.
    The options are those of `prove`, with each broken proof as a hole.

    Exits 0 if every broken proof is mended or skipped, 1 if an error remains, and 2 if a file could not be worked on.
    """
    work(paths, given, interactive, repair=True)

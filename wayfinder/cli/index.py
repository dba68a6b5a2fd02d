"""`wayfinder index`."""

import json
import time
from contextlib import closing
from pathlib import Path

import click

from wayfinder.cli.progress import ProgressBar
from wayfinder.errors import WayfinderError


@click.command("index")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--offline", is_flag=True, help="Touch no network.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(folder: Path, offline: bool, as_json: bool) -> None:
    """Add a project and its dependencies to the proof network.

    It reads the compiled modules, so build first. Only modules that have changed are read again, and a run that is
    interrupted goes on where it stopped. Outside a Lake project it reads the modules on LEAN_PATH.

    `prove` does the same for a few seconds with each file's imports, so this is needed only for a large library.
    """
    from wayfinder.runtime.premises.indexer import Folders, modules_in
    from wayfinder.runtime.premises.library import Library

    started, folders = time.monotonic(), Folders.of_project(folder.resolve(), offline)
    modules = folders.modules()
    sizes: list[int] = []
    with closing(Library(folders)) as library, ProgressBar("Indexing") as bar:

        def advance(declarations: int, total: int) -> None:
            sizes.append(declarations)
            bar.update(len(sizes), total)

        unreadable = library.index(modules, progress=advance)
        if library.unsaved:
            raise WayfinderError("The index could not be saved.", "Free some space, or move WAYFINDER_CACHE.")
    counts = {"modules": len(modules), "indexed": len(sizes), "declarations": sum(sizes), "unreadable": unreadable}
    seconds = time.monotonic() - started
    if as_json:
        click.echo(json.dumps({**counts, "seconds": round(seconds, 2)}))
    else:
        click.echo(f"Indexed {len(sizes)} of {len(modules)} modules in {seconds:.1f} s: {sum(sizes)} declarations.")
    if unreadable:
        click.echo(
            f"note: Lean could not import {len(unreadable)} compiled modules, such as {unreadable[0]}. "
            "They may be left from an earlier build: `lake build` renews those that are in use.",
            err=True,
        )
    elif not any(map(modules_in, folders.compiled)):
        click.echo(
            "note: only the toolchain's own modules are compiled here; `lake build` compiles a project's.", err=True
        )

"""`wayfinder practise`."""

from pathlib import Path
from typing import Any

import click

from wayfinder.bench.practice import Practice
from wayfinder.bench.suite import all_lean_files
from wayfinder.cli.progress import ProgressBar
from wayfinder.errors import WayfinderError
from wayfinder.model.holdout import is_held_out
from wayfinder.runtime.run.pool import run_jobs
from wayfinder.runtime.run.targets import home_folder
from wayfinder.settings import CHOICES, load_settings
from wayfinder.train.extract import module_name

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command("practise")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--root", type=FOLDER, default=".", help="The folder that module names start from.  [default: .]")
@click.option("--out", type=FOLDER, required=True, help="The folder for the records.")
@click.option("--per-file", type=click.IntRange(1), default=20, show_default=True, help="Proofs to blank in each file.")
@click.option("--seed", type=int, default=0, show_default=True, help="Another seed blanks other proofs.")
@click.option("--add-import", "imports", metavar="MODULE", multiple=True, help="Import this too. Repeatable.")
@click.option("--timeout", type=float, default=1.5, show_default=True, metavar="S", help="Seconds for one hole.")
@click.option("--jobs", type=int, metavar="N", help="Files worked on at once.  [default: what the machine allows]")
@click.option("--without", type=click.Choice(CHOICES["without"]), multiple=True, help="Switch a part off. Repeatable.")
def command(
    paths: tuple[Path, ...], root: Path, out: Path, per_file: int, seed: int, imports: tuple[str, ...], **given: Any
) -> None:
    """Prove a library's theorems again, and record what Lean answers to each move, as training data.

    No source is changed, and held-out modules are passed over. Run it again to resume.
    """
    settings = load_settings(
        home_folder(paths), {name: value for name, value in given.items() if value not in (None, ())}
    )
    files = all_lean_files(paths)
    if outside := [path for path in files if not path.is_relative_to(root)]:
        raise WayfinderError(f"{outside[0]} is not under {root}.", "--root is the folder that module names start from.")
    items = [(path, module) for path in files if not is_held_out(module := module_name(path, root))]
    if held_out := len(files) - len(items):
        click.echo(f"{held_out:,} of {len(files):,} modules are held out for evaluation, and passed over.", err=True)
    out.mkdir(parents=True, exist_ok=True)
    closed = tried = 0
    with ProgressBar("Practising") as bar:
        practice = Practice(out, settings, per_file, seed, imports)
        for count, ((path, _), result) in enumerate(run_jobs(practice, items, settings.jobs), 1):
            bar.update(count, len(items))
            if isinstance(result, WayfinderError):
                click.echo(f"warning: {path} is left out: {result.cause}", err=True)
            else:
                closed, tried = closed + result[0], tried + result[1]
    click.echo(f"Closed {closed:,} of {tried:,} holes. The records are in {out}")

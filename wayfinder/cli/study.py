"""`wayfinder study`."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

from wayfinder.bench.study.jobs import Batch, Study
from wayfinder.bench.study.library import modules
from wayfinder.cli.progress import ProgressBar
from wayfinder.errors import WayfinderError
from wayfinder.folders import write_atomically
from wayfinder.runtime.inference.guide import load_guide
from wayfinder.runtime.project.files import project_toolchain
from wayfinder.settings import CHOICES, load_settings
from wayfinder.train.problems import HARD, SUFFIX, problem_line, read_problems


@click.command("study")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The folder for the records."
)
@click.option(
    "--programs", type=click.IntRange(0, 10**6), default=100, show_default=True, help="How many random programs."
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Of the first program, and of the choice of theorems.",
)
@click.option("--core", is_flag=True, help="Also pose theorems of Init and Std, with their lemmas hidden.")
@click.option("--module", "named", metavar="MODULE", multiple=True, help="The same for this module alone. Repeatable.")
@click.option(
    "--minutes", type=click.FloatRange(0, min_open=True), metavar="M", help="Start nothing new after this long."
)
@click.option("--timeout", type=float, default=8.0, show_default=True, metavar="S", help="Seconds for one problem.")
@click.option("--jobs", type=int, metavar="N", help="Problems worked on at once.  [default: what the machine allows]")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run the jobs on.")
@click.option("--model", type=click.Path(path_type=Path), metavar="DIR", help="A bundle in place of the shipped one.")
@click.option(
    "--without",
    type=click.Choice([each for each in CHOICES["without"] if each != "lemmas"]),
    multiple=True,
    help="Switch a part off. Repeatable.",
)
def command(
    out: Path, programs: int, seed: int, core: bool, named: tuple[str, ...], minutes: float | None, **given: Any
) -> None:
    """Make problems, solve them, and record what becomes of each claim, as training data.

    Each program and each module gives one file. Run it again to resume. Exits 2 if one could not be done.
    """
    options = {name: value for name, value in given.items() if value is not None}
    settings = load_settings(Path.cwd(), options | {"backend": "worker", "hints": (), "tactics": ()})
    if settings.model:
        load_guide(settings.model)
    chosen = dict.fromkeys([*named, *(modules(project_toolchain(Path.cwd(), settings.offline)) if core else ())])
    out.mkdir(parents=True, exist_ok=True)
    for path in sorted(out.glob(f"*{SUFFIX}"))[:20]:  # A folder must not mix versions.
        next(read_problems(path), None)
    batches = [*(Batch(seed, module) for module in chosen), *map(Batch, range(seed, seed + programs))]
    waiting = [each for each in batches if not (out / each.file_name).exists()]
    study = Study(settings, time.time() + 60 * minutes) if minutes else Study(settings)
    counts: Counter[str] = Counter()
    cpu_seconds = 0.0
    with ProgressBar("Studying") as bar:
        for done, (batch, result) in enumerate(study.run(waiting), 1):
            bar.update(done, len(waiting))
            if isinstance(result, WayfinderError):
                counts["failed"] += 1
                click.echo(f"error: {batch.file_name} is left out: {result}", err=True)
            else:
                write_atomically(out / batch.file_name, "".join(map(problem_line, result.problems)).encode())
                cpu_seconds += result.cpu_seconds
                for each in result.problems:
                    counts.update({"all": 1, each.outcome: 1, "used": each.used, "hard": int(each.is_hard)})
    click.echo(
        f"{counts['all']:,} problems in {cpu_seconds / 60:.1f} CPU minutes: {counts['easy']:,} easy, "
        f"{counts['proved']:,} proved with {counts['used']:,} claims ({counts['hard']:,} after more than {HARD:g} s), "
        f"{counts['open']:,} open, {counts['false']:,} false.\n"
        f"The records are in {out} ({len(batches) - len(waiting):,} files were done before)"
    )
    if counts["failed"]:
        raise SystemExit(2)

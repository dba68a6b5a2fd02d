"""`wayfinder extract`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from wayfinder.cli.progress import ProgressBar
from wayfinder.errors import WayfinderError
from wayfinder.records import Problem
from wayfinder.runtime.project.files import lake_root, project_toolchain
from wayfinder.runtime.run.targets import home_folder, lean_files
from wayfinder.settings import load_settings
from wayfinder.train.extract import Extraction, extract, module_name


@click.command("extract")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder for the steps."
)
@click.option("--core", is_flag=True, help="Extract the toolchain's Init and Std.")
@click.option(
    "--timeout", "seconds", type=click.FloatRange(0, min_open=True), default=600, show_default=True,
    metavar="S", help="Seconds for one file. The steps up to then are kept.",
)  # fmt: skip
@click.option("--jobs", type=int, metavar="N", help="Files worked on at once.  [default: what the machine allows]")
@click.option("--memory", type=int, metavar="MB", help="Memory for one Lean process.  [default: 8192]")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run the jobs on.")
@click.option("--offline/--online", default=None, help="Keep elan and Lake from fetching anything.")
def command(paths: tuple[Path, ...], out: Path, core: bool, seconds: float, **given: Any) -> None:
    """Write the proof steps of Lean files, for `wayfinder train`.

    A path is a .lean file or a folder. With none, the current project is meant. Run it again to resume: it passes
    over the files that are done and unchanged.

    Exits 2 if a file could not be read to its end; the others are still done.
    """
    settings = load_settings(home_folder(paths), {name: value for name, value in given.items() if value is not None})
    if core:
        sources = project_toolchain(Path.cwd(), settings.offline).root / "src" / "lean"
        paths += (sources / "Init", sources / "Std")
    problems: list[Problem] = []
    files = dict(_files(paths or [lake_root(Path.cwd()) or Path.cwd()], problems))
    jobs = [Extraction(path, name, out.absolute(), settings, seconds) for path, name in files.items()]
    finished, notes = [], []
    with ProgressBar("Extracting") as bar:
        for count, (job, result) in enumerate(extract(jobs, settings), 1):
            bar.update(count, len(jobs))
            name = os.path.relpath(job.path)
            if isinstance(result, WayfinderError):
                problems.append(Problem(name, str(result)))
                continue
            finished.append(result)
            if result.cut_short:
                problems.append(Problem(name, f"{result.cut_short}. Its first {result.steps} steps are kept."))
            if result.errors:
                notes.append(f"{name}: commands with errors gave no steps ({len(result.errors)}): {result.errors[0]}")
    for note in notes:
        click.echo(f"warning: {note}", err=True)
    for problem in problems:
        click.echo(f"error: {problem.file}: {problem.message}", err=True)
    steps, earlier = sum(each.steps for each in finished), sum(each.earlier for each in finished)
    click.echo(f"{steps:,} steps from {len(finished):,} files in {out} ({earlier:,} files were done before)")
    if problems:
        raise SystemExit(2)


def _files(paths: Sequence[Path], problems: list[Problem]) -> Iterator[tuple[Path, str]]:
    """Each file, with a module name that no other has."""
    owners: dict[str, Path] = {}
    for given in paths:
        for path in lean_files(given, None, problems):
            name = module_name(Path(os.path.abspath(path)), Path(os.path.abspath(given)).parent)  # noqa: PTH100
            if owners.setdefault(name, path.resolve()) != path.resolve():
                raise WayfinderError(f"{path} and {owners[name]} have one name.", "Name a folder that holds both.")
            if path.name != "lakefile.lean":
                yield path.resolve(), name

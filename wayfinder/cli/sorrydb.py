"""`wayfinder sorrydb`."""

import json
from pathlib import Path
from typing import Any

import click

from wayfinder.cli.progress import ProgressBar
from wayfinder.folders import write_atomically
from wayfinder.integrations.sorrydb import answers, read_list
from wayfinder.runtime.reports.findings import one_line
from wayfinder.settings import CHOICES, load_settings


@click.command("sorrydb")
@click.argument("sorries", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--checkouts",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The folder that holds the repositories, or the only one.  [default: .]",
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the results here.  [default: stdout]"
)
@click.option("--timeout", type=float, metavar="S", help="Seconds of search for one hole.  [default: 10]")
@click.option("--jobs", type=int, metavar="N", help="Files worked on at once.  [default: what the machine allows]")
@click.option("--backend", type=click.Choice(CHOICES["backend"]), help="How to reach Lean.  [default: worker]")
@click.option("--offline", is_flag=True, default=None, help="Keep elan and Lake from fetching anything.")
@click.option("--no-cache", is_flag=True, default=None, help="Ignore the results of earlier runs.")
@click.option("--allow-conditional", is_flag=True, default=None, help="Also give proofs that rest on open holes.")
def command(sorries: Path, checkouts: Path, out: Path | None, **given: Any) -> None:
    """Answer a list of holes in SorryDB's format. No source file is changed.

    A hole with no proof gets null, and the reason goes to standard error.
    """
    options = {name: value for name, value in given.items() if value is not None}
    load_settings(checkouts, options)  # A wrong option is refused once, and not for each hole.
    records = read_list(sorries)
    if out:
        if out.resolve() == sorries.resolve():
            raise click.UsageError("--out names the list itself.")
        out.parent.mkdir(parents=True, exist_ok=True)
    results = [{"sorry": record, "proof": None} for record in records]
    with ProgressBar() as bar:
        for done, answer in enumerate(answers(records, checkouts, options), 1):
            record = records[answer.record]
            results[answer.record]["proof"] = answer.proof
            if answer.reason:
                name = record.get("id") if isinstance(record, dict) else None
                click.echo(one_line(f"{name or f'record {answer.record + 1}'}: {answer.reason}"), err=True)
            bar.update(done, len(records))
    text = json.dumps(results, indent=1)  # ASCII, since SorryDB reads it in the system's encoding.
    if out:
        write_atomically(out, f"{text}\n".encode())
    else:
        click.echo(text)
    click.echo(f"{sum(result['proof'] is not None for result in results)} of {len(results)} have a proof.", err=True)

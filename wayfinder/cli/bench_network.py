"""`wayfinder bench network`."""

import json
from pathlib import Path

import click


@click.command("network")
@click.option("--declarations", type=click.IntRange(1), default=400_000, show_default=True, help="The size to grow to.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(declarations: int, as_json: bool) -> None:
    """Measure the proof network's indexing, size, memory and queries.

    It indexes Init, Std and the current project (or what is on LEAN_PATH), leaving the cache as it is, and adds renamed
    copies of them up to the size asked for.
    """
    from wayfinder.bench.network import measure_network
    from wayfinder.runtime.premises.indexer import Folders

    folders = Folders.of_project(Path.cwd(), offline=True)
    figures = measure_network(folders, folders.modules(), declarations)
    if as_json:
        click.echo(json.dumps(figures))
        return
    for name, value in figures.items():
        click.echo(f"{name:45}{value:12,.1f}")

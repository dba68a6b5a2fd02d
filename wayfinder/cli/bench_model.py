"""`wayfinder bench model`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from wayfinder.errors import needs_extra
from wayfinder.runtime.native import kernel


@click.command("model")
@click.option(
    "--model", type=click.Path(exists=True, file_okay=False, path_type=Path), help="A bundle, not the shipped one."
)
@click.option(
    "--seconds", type=click.FloatRange(0, 600), default=1.0, show_default=True, help="Time spent on each size."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def command(model: Path | None, seconds: float, as_json: bool) -> None:
    """Time the model against the same network in ONNX Runtime's own int8."""
    from wayfinder.runtime.inference.session import open_bundle

    with needs_extra("export"):
        from wayfinder.bench.kernel import races

    results = races(open_bundle(model), seconds)
    if as_json:
        rows = [{**asdict(race), "speedup": race.speedup} for race in results]
        click.echo(json.dumps({"schema": 1, "kernel": kernel(), "races": rows}, indent=1))
        return
    click.echo(
        f"{'Least time on one thread':30} {kernel():>14} {'stock int8':>14} {'speed-up':>9} {'outputs differ':>15}"
    )
    for race in results:
        click.echo(
            f"{race.work:30} {race.seconds * 1e3:11.3f} ms {race.int8_seconds * 1e3:11.3f} ms"
            f" {race.speedup:9.2f} {race.int8_difference:15.1%}"
        )

"""`wayfinder bench runs`, `growth` and `commands`. They make their own inputs, in a scratch folder."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from wayfinder.bench.commands import LARGE, Timing, timings
from wayfinder.bench.runs import Growth, growth, scaled, warm_up, whole_runs
from wayfinder.cli.bench_suites import JSON, many
from wayfinder.cli.table import show_table

SCHEMA = 1
SCALE = click.option(
    "--scale",
    type=click.FloatRange(0, 100, min_open=True),
    default=1.0,
    show_default=True,
    help="Multiplies the sizes.",
)


@click.command("runs")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Each time is the best of these.")
@SCALE
@JSON
def runs_command(repeats: int, scale: float, as_json: bool) -> None:
    """Time whole runs: against plain `lean`, Python's share, two jobs against one, and memory."""
    _show(
        lambda scratch: whole_runs(scratch, repeats, scale),
        ["Work", "Figure", "From"],
        lambda figure: [figure.work, f"{figure.value:.3g} {figure.unit}", figure.detail],
        as_json,
    )


@click.command("growth")
@SCALE
@JSON
def growth_command(scale: float, as_json: bool) -> None:
    """Show how time and memory grow, up to 2,000 holes, 1,000 files and a goal of 100,000 characters."""

    def cells(row: Growth) -> list[str]:
        return [
            f"{row.size:,} {row.work}",
            f"{row.tenth.seconds:.1f} s → {row.usage.seconds:.1f} s",
            f"{row.tenth.python_mb:.0f} → {row.usage.python_mb:.0f} MB",
            f"{row.tenth.lean_mb:.0f} → {row.usage.lean_mb:.0f} MB",
        ]

    _show(lambda scratch: growth(scratch, scale), ["A tenth → the whole", "Time", "Python", "Lean"], cells, as_json)


@click.command("commands")
@many("--only", "only", "WORDS", "Only the calls that start so, such as `prove` or `Prover`.")
@SCALE
@JSON
def commands_command(only: tuple[str, ...], scale: float, as_json: bool) -> None:
    """Time every command and API call on a small input and a large one."""
    sizes = (1, scaled(LARGE, scale))

    def measured(scratch: Path) -> Iterable[Timing]:
        warm_up(scratch)
        return timings(scratch, sizes, only)

    def cells(row: Timing) -> list[str]:
        times = ["failed"] if row.error else [f"{seconds:.3f} s" for seconds in row.seconds]
        return [f"`{row.call}`", *[*times, ""][:2], row.unit]

    rows = _show(measured, ["Call", *map(str, sizes), "of what"], cells, as_json)
    for row in (failed := [row for row in rows if row.error]):
        click.echo(f"error: {row.call}: {row.error}", err=True)
    raise click.exceptions.Exit(2 if failed else 0)


def _show(
    measured: Callable[[Path], Iterable[Any]], header: Sequence[str], cells: Callable[[Any], list[str]], as_json: bool
) -> list[Any]:
    rows = []
    with tempfile.TemporaryDirectory(prefix="wayfinder-bench-") as scratch:
        for row in measured(Path(scratch)):
            rows.append(row)
            click.echo("  ".join(cells(row)), err=True)  # as progress, since the whole takes minutes
    if as_json:
        click.echo(json.dumps({"schema": SCHEMA, "rows": [*map(asdict, rows)]}, ensure_ascii=False))
    else:
        show_table([header, *map(cells, rows)])
    return rows

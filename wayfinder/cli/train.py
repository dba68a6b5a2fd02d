"""`wayfinder train`."""

import math
from pathlib import Path

import click

from wayfinder.cli.progress import ProgressBar
from wayfinder.errors import WayfinderError, needs_extra
from wayfinder.folders import SHIPPED_MODEL
from wayfinder.train.steps import read_steps


@click.command("train")
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The folder for the checkpoint.")
@click.option("--config", metavar="RECIPE", help="A recipe's name, or a YAML file.  [default: base; tune with --from]")
@click.option("--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Change one setting. Repeatable.")
@click.option("--from", "start", metavar="DIR", help="Start from a checkpoint, a bundle, or `shipped`.")
@click.option("--minutes", type=click.FloatRange(0), help="Save and stop after so long. Run it again to go on.")
def command(
    data: tuple[Path, ...],
    out: Path,
    config: str | None,
    overrides: tuple[str, ...],
    start: str | None,
    minutes: float | None,
) -> None:
    """Train a model on proof steps.

    DATA are files or folders that `wayfinder extract` wrote. The same command resumes a run that was stopped or
    killed. For several processes or machines, use `accelerate launch -m wayfinder train ...`.
    """
    with needs_extra("train"):
        from wayfinder.train.recipe import load_recipe

    recipe = load_recipe(config or ("tune" if start else "base"), overrides)
    steps = list(read_steps(data))  # Before torch loads, so that bad data is refused at once.
    with needs_extra("train"):
        from wayfinder.train.loop import train

    origin = SHIPPED_MODEL if start == "shipped" else Path(start) if start else None
    try:
        with ProgressBar("Training") as bar:
            limit = math.inf if minutes is None else minutes
            result = train(steps, recipe, out, origin, limit, lambda step: bar.update(step, recipe.steps))
    except OSError as error:
        raise WayfinderError(f"Cannot keep the run in {out}: {error}") from None
    if not result.is_main:
        return
    if result.step < recipe.steps:
        click.echo(f"Stopped at step {result.step} of {recipe.steps}. The same command goes on from there.")
        return
    click.echo(f"Trained for {result.step} steps. Curves: {out / 'trainer' / 'curves.svg'}")
    if result.after:
        click.echo(f"{'On the held-out modules':30}" + ("  before   after" if result.before else ""))
    for name, value in result.after.items():
        before = f"{result.before[name]:8.3f}" if name in result.before else ""
        click.echo(f"  {name:28}{before}{value:8.3f}")
    click.echo(f"Next: wayfinder export {out} --out BUNDLE")

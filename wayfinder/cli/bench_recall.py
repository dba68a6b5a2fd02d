"""`wayfinder bench recall`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from wayfinder.errors import WayfinderError
from wayfinder.model.holdout import is_held_out


@click.command("recall")
@click.argument("modules", nargs=-1)
@click.option("--per-module", type=click.IntRange(1), default=6, show_default=True, help="Goals from each module.")
@click.option("--seed", default=0, show_default=True, help="Which goals.")
@click.option("--rivals/--no-rivals", default=True, help="Also run Lean's Sine Qua Non and MePo, which are slow.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(modules: tuple[str, ...], per_module: int, seed: int, rivals: bool, as_json: bool) -> None:
    """Measure the recall of each premise selector on the theorems of compiled MODULES.

    The modules are the current project's, or on LEAN_PATH; by default, the held-out modules of Init and Std.
    """
    from wayfinder.bench.recall import CUTS, measure_recall
    from wayfinder.runtime.premises.indexer import Folders, core_modules

    folders = Folders.of_project(Path.cwd(), offline=True)
    for module in modules:
        if not (folders.files(module) or folders.is_builtin(module)) or not folders.source(module):
            raise WayfinderError(
                f"Found no compiled module {module} with its source.",
                "Build it and run this in its project, or set LEAN_PATH and LEAN_SRC_PATH.",
            )
    recall = measure_recall(folders, modules or [*filter(is_held_out, core_modules(folders))], per_module, seed, rivals)
    if as_json:
        click.echo(json.dumps(asdict(recall)))
        return
    click.echo(f"{f'{recall.goals} goals':40}" + "".join(f"{f'at {cut}':>8}" for cut in CUTS))
    for selector, shares in recall.selectors.items():
        click.echo(f"{selector:40}" + "".join(f"{shares[cut]:8.3f}" for cut in CUTS))

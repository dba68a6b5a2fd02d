"""`wayfinder export`."""

from pathlib import Path

import click

from wayfinder.errors import needs_extra
from wayfinder.folders import SHIPPED_MODEL
from wayfinder.runtime.native import STOCK, kernel


@click.command("export")
@click.argument("checkpoint", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The bundle's folder.")
@click.option(
    "--precision",
    type=click.Choice(["ternary", "fp32"]),
    default="ternary",
    show_default=True,
    help="Weights at 2 bits behind the custom ops, or the same network in stock MatMul ops.",
)
def command(checkpoint: Path | None, out: Path, precision: str) -> None:
    """Export a model to ONNX, for `prove --model`.

    CHECKPOINT is a folder that `wayfinder train` wrote, or a bundle; the default is the shipped model.
    """
    path = kernel()
    with needs_extra("export"):
        from wayfinder.export.bundle import export_bundle
        from wayfinder.train.restore import load_any, restore

    exported = export_bundle(load_any(checkpoint) if checkpoint else restore(SHIPPED_MODEL), out, precision)
    click.echo(f"Exported to {out} ({precision})")
    click.echo(f"  size        {exported.size / 1e6:.2f} MB")
    click.echo(f"  difference  {exported.difference:.1e} from torch, relative, in the worst output")
    click.echo(
        f"  speed       {exported.seconds * 1e3:.2f} ms for {exported.tokens} tokens on one thread"
        f" (kernel: {path if precision == 'ternary' else STOCK})"
    )

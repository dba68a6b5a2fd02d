"""The entry point. Each command is a module of this package, loaded only when it is asked for."""

from importlib import import_module

import click

from wayfinder.errors import WayfinderError

COMMANDS = ("prove", "explain", "doctor", "index", "extract", "train", "export", "bench")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"wayfinder.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except WayfinderError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=Commands)
def main() -> None:
    """Close the `sorry` holes in Lean 4 projects."""

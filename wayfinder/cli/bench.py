"""`wayfinder bench`: a group, whose commands are loaded only when they are asked for."""

from importlib import import_module

import click

# Each command's module in this package, and its name there.
COMMANDS = {
    "blank": ("bench_suites", "blank"),
    "run": ("bench_suites", "run"),
    "report": ("bench_suites", "report"),
    "open": ("bench_suites", "list_open"),
    "runs": ("bench_timings", "runs_command"),
    "growth": ("bench_timings", "growth_command"),
    "commands": ("bench_timings", "commands_command"),
    "model": ("bench_model", "command"),
    "recall": ("bench_recall", "command"),
    "network": ("bench_network", "command"),
}


class Benchmarks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name]
        return getattr(import_module(f"wayfinder.cli.{module}"), name)


@click.group("bench", cls=Benchmarks)
def command() -> None:
    """Measure holes closed against Lean's own tactics, and speed."""

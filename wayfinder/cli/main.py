"""The entry point. Each command is a module of this package, loaded only when it is asked for."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from importlib import import_module

import click

from wayfinder import __version__
from wayfinder.errors import WayfinderError
from wayfinder.runtime.reports.findings import printable

COMMANDS = (
    "prove",
    "repair",
    "explain",
    "doctor",
    "cache",
    "index",
    "extract",
    "practise",
    "study",
    "train",
    "export",
    "bench",
    "sorrydb",
    "hook",
    "editor",
    "mcp",
)
COLLECT_EVERY = 50_000  # new objects; importing and searching make many, and few cycles
INTERRUPTED = 130  # what shells report for Ctrl-C


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"wayfinder.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        gc.set_threshold(COLLECT_EVERY)
        atexit.register(gc.freeze)  # Python would look for cycles among all that it is about to drop.
        try:
            return super().invoke(ctx)
        except WayfinderError as error:
            click.echo(printable(f"error: {error}"), err=True)
        except MemoryError:
            click.echo("error: There is not enough memory.\nLower --jobs.", err=True)
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when the reader has gone
                raise
            place = f"{error.filename}: " if error.filename else ""
            click.echo(printable(f"error: {place}{error.strerror or error}."), err=True)
        except click.Abort:  # at a question
            click.echo("\nStopped. No file was changed.", err=True)
            ctx.exit(INTERRUPTED)
        except KeyboardInterrupt:
            from wayfinder.runtime.run.executors import kill_children

            signal.signal(signal.SIGINT, lambda *_: None)  # A second Ctrl-C must not cut the cleaning short.
            kill_children(os.getpid())
            click.echo("\nInterrupted. No file was left half written.", err=True)
            ctx.exit(INTERRUPTED)
        ctx.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="wayfinder")
def main() -> None:
    """Close the `sorry` holes in Lean 4 projects."""
    for number in (signal.SIGINT, signal.SIGTERM):  # A cancelled CI job cleans up as Ctrl-C does.
        signal.signal(number, signal.default_int_handler)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed. A pipe to Lean must not be given its number.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115, PTH123
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Lean's symbols are in no other encoding.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

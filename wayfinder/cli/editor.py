"""`wayfinder editor`."""

import json
import sys

import click

from wayfinder.integrations.editor import serve


@click.command("editor")
def command() -> None:
    """Serve the `wayfinder` tactic, which starts this by itself."""
    serve(sys.stdin.buffer, lambda answer: click.echo(json.dumps(answer, ensure_ascii=False)))

"""`wayfinder mcp`."""

from pathlib import Path

import click

from wayfinder.errors import needs_extra
from wayfinder.settings import MAXIMA


@click.command("mcp")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="Relative paths start here, and no file outside it is written.  [default: the current folder]",
)
@click.option("--documents", type=click.IntRange(1), default=4, metavar="N", help="Files that stay open.  [default: 4]")
@click.option(
    "--keep-memory",
    type=click.IntRange(1),
    default=4096,
    metavar="MB",
    help="Above this much memory, open files are closed, all but the last one used.  [default: 4096]",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, MAXIMA["jobs"]),
    metavar="N",
    help="Jobs for one call.  [default: what the machine allows]",
)
@click.option("--offline/--online", default=None, help="Keep elan and Lake from fetching anything.")
def command(project: Path, documents: int, keep_memory: int, jobs: int | None, offline: bool | None) -> None:
    """Serve coding agents by the Model Context Protocol, on standard input and output."""
    with needs_extra("mcp"):
        from wayfinder.integrations.mcp.server import serve
    from wayfinder.integrations.mcp.workspace import Workspace

    serve(Workspace(project, {"jobs": jobs, "offline": offline}, documents, keep_memory))

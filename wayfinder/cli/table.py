"""Tables in Markdown, which read well in a terminal and can be pasted into a page."""

from collections.abc import Sequence

import click


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. The first column is set to the left, and the others to the right."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    widths = [max(2, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    for first, *others in cells:
        click.echo(f"| {' | '.join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])} |")

"""`wayfinder cache`."""

import json
from collections import Counter

import click

from wayfinder import cache
from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_parts, cache_root


@click.command("cache")
@click.argument("action", type=click.Choice(["show", "clear", "trim"]), default="show")
@click.argument("parts", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the sizes, in bytes, as JSON.")
def command(action: str, parts: tuple[str, ...], as_json: bool) -> None:
    """Show, clear or trim the cache.

    `clear` removes the named parts, or all of them. `trim` removes the least recently used entries until the cache is
    within its limit, as `prove` does from time to time. Whatever is removed is made again when it is needed.

    WAYFINDER_CACHE moves the cache, and WAYFINDER_CACHE_LIMIT sets its limit in megabytes.
    """
    names = [part.name for part in cache_parts()]
    if parts and action != "clear":
        raise click.UsageError("Only `clear` takes the names of parts.")
    if unknown := sorted(set(parts) - set(names)):
        raise WayfinderError(f"The cache has no part {unknown[0]!r}.", f"It has: {', '.join(names) or 'nothing'}.")
    if action == "trim":
        cache.trim(cache.limit(), spare=0)
    if action == "clear":
        for entry in cache.entries():
            if not parts or entry.path.parent.name in parts:
                cache.remove(entry)

    sizes: Counter[str] = Counter()
    for entry in cache.entries():
        sizes[entry.path.parent.name] += entry.size
    if as_json:
        click.echo(
            json.dumps({"folder": str(cache_root()), "size": sizes.total(), "limit": cache.limit(), "parts": sizes})
        )
        return
    click.echo(f"{cache_root()}: {sizes.total() / 2**20:.1f} MB of at most {cache.limit() >> 20} MB")
    for name, size in sizes.most_common():
        click.echo(f"{size / 2**20:9.1f} MB  {name}")

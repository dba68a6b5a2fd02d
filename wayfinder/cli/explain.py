"""`wayfinder explain`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.reports.findings import advice_lines, dedented, printable
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.targets import split_place
from wayfinder.runtime.run.work import UNFIT
from wayfinder.runtime.search.assembly import needed, steps
from wayfinder.runtime.search.discovery import Discovery
from wayfinder.runtime.search.loop import TriedMove
from wayfinder.runtime.search.tree import Node
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import CHOICES, load_settings

SHOWN = 8  # anchors and families


@click.command("explain")
@click.argument("place", metavar="FILE:LINE")
@click.option("--timeout", type=float, metavar="S", help="Seconds of search.  [default: 10]")
@click.option("--attempts", type=click.IntRange(0), default=40, show_default=True, help="How many attempts to list.")
@click.option("--offline/--online", default=None, help="Keep elan and Lake from fetching anything.")
@click.option("--backend", type=click.Choice(CHOICES["backend"]), help="How to reach Lean.  [default: worker]")
@click.option("--model", type=click.Path(path_type=Path), metavar="DIR", help="A bundle in place of the shipped one.")
@click.option("--without", type=click.Choice(CHOICES["without"]), multiple=True, help="Switch a part off. Repeatable.")
def command(place: str, attempts: int, **given: Any) -> None:
    """Show how the prover sees one hole, and what it tries there. No file is changed."""
    path, wanted = split_place(place)
    if not wanted:
        raise click.UsageError("Name the hole as FILE:LINE.")
    text = _text_of(path)
    settings = load_settings(path.parent, {name: value for name, value in given.items() if value not in (None, ())})
    file = lean_file(path.absolute(), settings)
    with closing(Document(file, settings, text)) as document:
        elaboration = document.load().elaboration
        holes = [hole for hole in elaboration.holes if wanted in (hole.start, (hole.start.line, None))]
        if not holes:
            raise WayfinderError(f"There is no hole at {place}.")
        searcher = document.searcher
        searcher.quiet = False
        for hole in holes:
            _section(f"{path}:{hole.start.line}:{hole.start.column}", hole.goal.split("\n"))
            if hole.unfit:
                first, last = hole.command
                errors = [error.text for error in elaboration.errors if first <= error.start <= last]
                _section("Not searched", [UNFIT[hole.unfit], *"\n".join(errors[:1]).splitlines()])
                continue
            finding = document.search(hole, settings.timeout)
            for search in searcher.searches:
                search.rank_premises()
                _section("The model", list(_reading(search.root)))
                _section("Premises", list(_premises(search.root)))
                _section(f"Tried, on {len(search.nodes)} goals", list(_attempts(search.attempts, attempts)))
            for search in searcher.calculations:
                _section("Tried as mathematics", list(_attempts(search.attempts, attempts)))
            for discovery in searcher.discoveries:
                if claims := list(_claims(discovery)):
                    _section("Claims", claims)
            if sketch := finding.advice.sketch:
                _section("As far as it got", dedented(sketch, hole.start.column).split("\n"))
                _section("Goals left", "\n\n".join(finding.advice.goals).split("\n"))
            if not finding.proof and (
                remarks := [*advice_lines(finding.advice.claims, finding.advice.tests), *filter(None, [finding.remark])]
            ):
                _section("Advice", remarks)
            title = "Found, and still to be verified by `wayfinder prove`," if finding.proof else "Left open"
            _section(
                f"{title} after {finding.seconds:.2f} s",
                dedented(finding.proof or finding.reason or "", hole.start.column).split("\n"),
            )


def _text_of(path: Path) -> str:
    try:
        return Source.read(path).text
    except WayfinderError as error:
        raise WayfinderError(f"{path}: {error.cause}", error.remedy) from None


def _section(title: str, lines: list[str]) -> None:
    click.secho(title, bold=True)
    click.echo(printable("".join(f"  {line}\n" for line in lines or ["nothing"])))


def _reading(node: Node) -> Iterator[str]:
    if not (reading := node.reading):
        yield "switched off"
        return
    yield "domain gate: " + ("passed" if reading.in_domain else "not passed, so the fixed order is used")
    signs = {bank: max(zip(chances, ("-1", "0", "+1"), strict=True)) for bank, chances in reading.directions.items()}
    yield "directions: " + ", ".join(f"{bank} {sign} ({chance:.0%})" for bank, (chance, sign) in signs.items())
    for title, chances in (("families", reading.families), ("anchors", reading.anchors)):
        likeliest = sorted(chances.items(), key=lambda pair: -pair[1])[:SHOWN]
        yield f"{title}: " + ", ".join(f"{name} ({chance:.0%})" for name, chance in likeliest)
    yield f"steps to go: {1 + reading.progress:.1f}; critic: {reading.critic:.2f}"


def _premises(node: Node) -> Iterator[str]:
    for premise in (node.premises or [])[:16]:
        yield f"{premise.score:4.0%}  {premise.name}  ({'; '.join(premise.reasons) or 'by its anchors'})"


def _claims(discovery: Discovery) -> Iterator[str]:
    used = needed(discovery.base, discovery.book.proved) if discovery.base.proof else []
    for lemma in discovery.book.lemmas.values():
        if lemma.is_proved:
            fate = ("proved at another hole" if lemma.borrowed else "proved") + (", and used" if lemma in used else "")
        else:
            fate = "refuted by a test" if lemma.refuted else "of no help" if lemma.helps is False else "not proved"
        if text := lemma.text or (lemma.refuted and discovery.book.printed(lemma.claim)):
            yield f"{fate}: {' '.join(text.split())}"
    taken = {step.move for step in steps(discovery.base)} if discovery.base.proof else set()
    taken |= {step.move for lemma in used if lemma.goal for step in steps(lemma.goal)}
    for text, moves in discovery.conjectures.invariants_tried:
        yield f"invariant, {'not used' if taken.isdisjoint(moves) else 'proved, and used'}: {' '.join(text.split())}"


def _attempts(attempts: list[TriedMove], most: int) -> Iterator[str]:
    numbers: dict[Node, int] = {}
    tried = [attempt for attempt in attempts if attempt.move.tactic]
    for attempt in tried[:most]:
        goal = numbers.setdefault(attempt.node, len(numbers) + 1)
        if not attempt.edge:
            result = (attempt.outcome.error or "it leads nowhere new").partition("\n")[0]
        elif left := [str(numbers.setdefault(child, len(numbers) + 1)) for child in attempt.edge.children]:
            result = f"leaves goal {', '.join(left)}"
        else:
            result = "closes it"
        tactic = " ".join(attempt.move.text.replace("\n", "; ").split())
        yield f"goal {goal:<3} {attempt.outcome.seconds * 1000:5.0f} ms  {tactic}  → {result}"
    if len(tried) > most:
        yield f"and {len(tried) - most} more (--attempts lists more)"
    for node, number in [*numbers.items()][1:]:
        first, shown = next(iter(numbers)).state.goals[0], node.state.goals[0]
        new = [line for line in shown.text.split("\n") if line not in first.text.split("\n")[:-1]]
        yield from (f"{f'goal {number}' * (not at):<8} {line}" for at, line in enumerate(new))

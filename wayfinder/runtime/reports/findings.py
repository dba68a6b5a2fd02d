"""Results in words, and in the `file:line:column:` form that editors read."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from wayfinder.records import Report, Result
from wayfinder.runtime.syntax.spans import indentation

WIDEST = 200  # characters of a goal in the terminal

# GitHub's runner reads `::name` at the start of a line, and `##[name]` anywhere. A space after this disarms each.
WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:[\w-]+(?: |::|$))|#(?=#(?:vso)?\[)", re.M)


def without_controls(text: str) -> str:
    """Without the control characters that a terminal would obey, or the bytes of a name that are not UTF-8."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", "\ufffd", text)


def printable(text: str) -> str:
    """For a terminal or a log: without anything that a CI runner would obey either."""
    return WORKFLOW_COMMAND.sub(r"\g<0> ", without_controls(text))


def one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", printable(text))


def subject(hole: Result) -> str:
    """One hole of several does not speak for its declaration."""
    if hole.declaration and hole.siblings:
        return f"this {'proof' if hole.error else 'hole'} in {hole.declaration}"
    return hole.declaration or ("this" if hole.error else "this hole")


def describe(hole: Result) -> str:
    """What was found, in a sentence without the proof."""
    name = subject(hole)
    words = {
        "proved": f"{name} is proved",
        "conditional": f"{name} has a proof that rests on {', '.join(hole.rests_on)}",
        "open": f"{name} is open: {hole.reason}",
        "skipped": f"{name} is skipped: {hole.reason}",
    }[hole.status]
    if hole.error:
        words = f"{f'{name} is mended' if hole.status == 'proved' else words} ({hole.error})"
    return f"{words} ({hole.remark})" if hole.remark else words


def dedented(proof: str, column: int) -> str:
    """The text that replaces a hole at that column, moved to the margin."""
    first, _, rest = proof.partition("\n")
    if first and any(indentation(line) < column for line in rest.split("\n") if line.strip()):
        return f"{first}\n{textwrap.indent(textwrap.dedent(rest), '  ')}"
    return textwrap.dedent(" " * column * bool(first) + proof).strip("\n")


def proof_of(hole: Result) -> str | None:
    return hole.proof and dedented(hole.proof, hole.column)


def briefly(hole: Result) -> Iterator[str]:
    """What the search learned of a hole that stays open."""
    if hole.stuck:
        goals = hole.stuck.goals
        target = textwrap.shorten(goals[0].rpartition("⊢")[2], WIDEST, placeholder=" …")
        yield (
            f"{'Its sketch leaves' if hole.sketched else 'It got as far as'} ⊢ {target}"
            + f" (and {len(goals) - 1} more)" * (len(goals) > 1)
        )
    yield from advice_lines(hole.claims[:1], hole.tests)


def advice_lines(claims: Sequence[str], tests: int | None) -> Iterator[str]:
    if tests is not None:
        yield (
            f"The goal passed {tests:,} test{'s' * (tests > 1)}."
            if tests
            else "The goal could not be tested, so it may be false."
        )
    yield from (f"This lemma passed the tests and would help, but was not proved: {claim}" for claim in claims)


def is_notable(hole: Result) -> bool:
    """Projects keep holes open on purpose, so only these are brought to anyone's attention in CI."""
    return hole.status == "proved" or hole.false


def finding(hole: Result, goal: bool = False) -> str:
    """One line that an editor can jump from, with the proof, and perhaps the goal, indented below it."""
    severity = "warning" if hole.status in ("open", "conditional") else "info"
    lines = [one_line(f"{hole.file}:{hole.line}:{hole.column}: {severity}: {describe(hole)}")]
    for detail in (hole.goal if goal else None, proof_of(hole)):
        if detail:
            lines.append(textwrap.indent(printable(detail), "    "))
    return "\n".join(lines)


def totals(report: Report) -> str:
    false = sum(hole.false for hole in report.holes)
    tally = report.counts | {"open": report.counts["open"] - false, "false": false}
    counts = ", ".join(f"{count} {status}" for status, count in tally.items() if count)
    return f"{counts or ('No broken proofs' if report.repair else 'No holes')} in {report.seconds:.1f} s."

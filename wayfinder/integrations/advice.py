"""All that a failed search can tell, in words, for the editor and for agents."""

from collections.abc import Iterator
from textwrap import indent

from wayfinder.records import Result
from wayfinder.runtime.reports.findings import advice_lines, dedented


def full_advice(hole: Result) -> Iterator[str]:
    if hole.remark:
        yield f"Note: {hole.remark}."
    if stuck := hole.stuck:
        yield f"The best unfinished proof:\n{indent(dedented(stuck.proof, hole.column), '  ')}"
        for number, goal in enumerate(stuck.goals, 1):
            yield f"Goal {number} of {len(stuck.goals)} that it leaves:\n{indent(goal, '  ')}"
    yield from advice_lines(hole.claims, hole.tests)

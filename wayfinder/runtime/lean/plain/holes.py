"""Finds the holes and their goals, by putting a few printing tactics in place of each word that may be one."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.lean.plain.goals import has_metavariable, split_goals, without_case
from wayfinder.runtime.lean.plain.rewrite import PlainMessage, Rewrite, Splice, by_line
from wayfinder.runtime.syntax.outline import Command, Outline
from wayfinder.runtime.syntax.spans import Lines

Kind = Literal["tactic", "term"]
Span = tuple[int, int]

# Each line's answer is found by its number.
PROBE = """
 trace_state
 focus
  trace_state
  set_option pp.fieldNotation false in trace_state
  {explicit}
  try (refine @id (_ : Prop) ?_; trace "proposition")
  sorry)"""
ALL_GOALS, GOALS, CONSTANTS, EXPLICIT, PROPOSITION = LINES = 1, 3, 4, 5, 6
EXPLICIT_OPTIONS = ("explicit", "proofs", "deepTerms", "funBinderTypes", "letVarTypes")


@dataclass(frozen=True)
class ProbedHole:
    hole: Hole
    goals: tuple[str, ...] = ()  # one for each time that Lean reached it
    constants: str = ""  # its goals again, with each constant under a name that can be written there
    explicit: tuple[str, ...] = ()  # and in a form that is meant to be read back


def find_holes(outline: Outline, elaborate: Callable[[str], list[PlainMessage]], explicit: bool) -> list[ProbedHole]:
    """A probe of the wrong kind is a syntax error and stays silent. Then the other kind is tried, and then neither."""
    lines = Lines(outline.text)
    kinds = {span: _guess_kind(outline, span) for span in outline.holes}
    found = {span: ProbedHole(unexamined(outline, lines, span)) for span in outline.holes}
    options = "".join(f"set_option pp.{option} true in " for option in EXPLICIT_OPTIONS)
    probe = PROBE.format(explicit=f"try ({options}trace_state)" if explicit else "skip")
    waiting, flipped = list(outline.holes), set()
    while waiting:
        probes = {span: Splice(*span, opening(kinds[span]) + probe) for span in waiting}
        last = outline.command_at(waiting[-1][0])
        assert last
        copy = Rewrite(outline.text[: last.block[1]], [*probes.values(), *blanks(outline, last.block[0], waiting)])
        answers = by_line(elaborate(copy.text))
        # An error hides the probes after it, so only the first silent one of a command is suspected.
        suspects: dict[Command | None, Span] = {}
        for span, splice in probes.items():
            line = copy.first_line(splice)
            if line + GOALS in answers:
                said = {place: answers.get(line + place, "") for place in LINES}
                found[span] = _examined(replace(found[span].hole, kind=kinds[span]), said)
                waiting.remove(span)
            else:
                suspects.setdefault(outline.command_at(span[0]), span)
        for span in suspects.values():
            if span in flipped:
                waiting.remove(span)
            flipped.add(span)
            kinds[span] = "term" if kinds[span] == "tactic" else "tactic"
    return list(found.values())


def opening(kind: Kind) -> str:
    """What starts a sequence of tactics in a hole of this kind. Inside the bracket, any column will do."""
    return "(" if kind == "tactic" else "(by"


def blanks(outline: Outline, end: int, keep: Iterable[Span] = ()) -> list[Splice]:
    """Drops the proofs before `end`: they take most of Lean's time, and no goal after them can tell."""
    kept = {outline.command_at(start) for start, _ in keep}
    return [
        Splice(command.body, command.end, ":= sorry")
        for command in outline.commands
        if command.block == (command.start, command.end)
        and command.end <= end
        and command not in kept
        and outline.has_disposable_proof(command)
    ]


def unexamined(outline: Outline, lines: Lines, span: Span) -> Hole:
    """A hole as far as the text tells."""
    command = outline.command_at(span[0])
    assert command
    return Hole(
        start=lines.position(span[0]),
        end=lines.position(span[1]),
        text=outline.text[span[0] : span[1]],
        kind=_guess_kind(outline, span),
        declaration=command.name,
        command=(lines.position(command.start), lines.position(command.end)),
        goal="",
        unfit="statement" if span[0] < command.body else None,
    )


def _examined(hole: Hole, said: dict[int, str]) -> ProbedHole:
    goals = split_goals(said[GOALS])
    unfit = hole.unfit
    if not unfit and len(said[PROPOSITION].split()) != len(goals):
        unfit = "data"
    elif not unfit and any(re.search(r"(?<![\w.'])sorry\b", goal) for goal in goals):
        unfit = "other hole"
    elif not unfit and any(map(has_metavariable, goals)):
        unfit = "metavariable"
    alone = len(split_goals(said[ALL_GOALS])) == len(goals)
    hole = replace(hole, goal="\n\n".join(map(without_case, goals)), unfit=unfit, alone=alone)
    return ProbedHole(hole, tuple(goals), said[CONSTANTS], tuple(split_goals(said[EXPLICIT])))


def _guess_kind(outline: Outline, span: Span) -> Kind:
    command = outline.command_at(span[0])
    assert command
    before = outline.code[command.start : span[0]]
    if outline.text.startswith("admit", span[0]) or re.search(
        r"(by|_goals|·|<;>|\btry|\brepeat|\bfirst \|)\s*$", before
    ):
        return "tactic"
    after_term = re.search(r"(:=|[,⟨(]|\bfrom|\bexact|\busing)\s*$|\w +$", before)
    return "term" if after_term or not re.search(r"by\b", before) else "tactic"

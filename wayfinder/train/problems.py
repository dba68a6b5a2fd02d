"""The records of `wayfinder study`, as JSON Lines: one problem a line. Reading them needs neither Lean nor torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wayfinder.errors import WayfinderError
from wayfinder.model.theory import PlainGoal, Theory, Tree, frozen_fields

VERSION = 1
SUFFIX = ".problems.jsonl"
HARD = 2.0  # seconds, after which a problem that is still open counts as hard

Fate = Literal["untried", "refuted", "useless", "unproved", "proved", "used"]


class Candidate(NamedTuple):
    """A claim or an invariant, at one goal."""

    term: Tree  # a claim holds for all values of its variables; an invariant's free variables are the goal's
    cost: float  # in the fixed order
    fate: Fate
    helped: bool  # the proof of this very goal uses it
    seconds: float  # of Lean's, on trying it here and on its proof
    closes: bool = False  # it is meant to close the goal at once
    lemma: int | None = None  # its place among the problem's lemmas
    loop: Tree | None = None  # for an invariant


class GoalRecord(NamedTuple):
    goal: PlainGoal | None  # None if the search never read it as terms
    text: str
    parent: int | None  # the goal whose step left it
    lemma: int | None  # the lemma that it is part of the proof of; None for the problem's own proof
    depth: int | None  # of its proof, in steps; None if it has none
    in_proof: bool  # it is part of the final proof
    seconds: float  # of Lean's, on this goal and those below it
    candidates: tuple[Candidate, ...]


class LemmaRecord(NamedTuple):
    """A claim that Lean has read. With the goals of its proof, it is a further problem."""

    term: Tree
    text: str
    fate: Fate
    needs: tuple[int, ...]  # the lemmas that its proof uses


class Problem(NamedTuple):
    name: str
    source: str  # a Lean file, whose one hole is the problem
    limit: float  # seconds
    seconds: float
    outcome: Literal["easy", "proved", "open", "false"]  # it is easy if its proof has no claim
    proof: str | None
    theory: Theory
    goals: tuple[GoalRecord, ...]  # its own comes first
    lemmas: tuple[LemmaRecord, ...]

    @property
    def used(self) -> int:
        """How many claims and invariants its proof has."""
        loops = (each for goal in self.goals for each in goal.candidates if each.loop)
        return sum(each.fate == "used" for each in self.lemmas) + sum(each.fate == "used" for each in loops)

    @property
    def is_hard(self) -> bool:
        return self.outcome == "proved" and self.seconds > HARD


def problem_line(problem: Problem) -> str:
    goals = [
        each._asdict()
        | {"goal": each.goal and each.goal._asdict(), "candidates": [one._asdict() for one in each.candidates]}
        for each in problem.goals
    ]
    parts = {"theory": problem.theory.json(), "goals": goals, "lemmas": [each._asdict() for each in problem.lemmas]}
    return (
        json.dumps({"version": VERSION} | problem._asdict() | parts, ensure_ascii=False, separators=(",", ":")) + "\n"
    )


def read_problems(path: Path) -> Iterator[Problem]:
    """Those of one file, or of all the files in a folder."""
    for file in sorted(path.glob(f"*{SUFFIX}")) if path.is_dir() else [path]:
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    yield _problem(json.loads(line), f"{file}:{number}")
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    raise WayfinderError(
                        f"{file}:{number} is not the record of a problem: {error!r}.",
                        "Delete the file, and `wayfinder study` makes it again.",
                    ) from None


def _problem(fields: dict[str, Any], place: str) -> Problem:
    if (version := fields.pop("version")) != VERSION:
        raise WayfinderError(
            f"{place} has version {version!r}, and this Wayfinder reads version {VERSION}.",
            "Run `wayfinder study` again with a new folder, or use the Wayfinder that wrote it.",
        )
    lemmas = tuple(LemmaRecord(**frozen_fields(each)) for each in fields["lemmas"])
    goals = tuple(map(_goal, fields["goals"]))
    return Problem(**fields)._replace(theory=Theory.of(fields["theory"]), goals=goals, lemmas=lemmas)


def _goal(fields: dict[str, Any]) -> GoalRecord:
    goal = fields["goal"] and PlainGoal(**frozen_fields(fields["goal"]))
    candidates = tuple(Candidate(**frozen_fields(each)) for each in fields["candidates"])
    return GoalRecord(**fields)._replace(goal=goal, candidates=candidates)

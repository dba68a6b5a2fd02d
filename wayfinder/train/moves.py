"""Trains the move ranker on what `wayfinder practise` recorded: `python -m wayfinder.train.moves FOLDER...`."""

import json
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from wayfinder.errors import WayfinderError
from wayfinder.model.holdout import is_held_out
from wayfinder.runtime.inference.dense import Stage, save_stages
from wayfinder.runtime.inference.guide import Guide, Reading, load_guide
from wayfinder.runtime.search import signals
from wayfinder.runtime.search.learned import LONGEST, SHIPPED_MOVES, matrix
from wayfinder.runtime.search.signals import Signals
from wayfinder.train.dense import fit_dense

FORMAT = 1
SUFFIX = ".attempts.json"
FAIR_TRY = 0.2  # seconds of search on a goal, after which its staying open counts as a failure
OPENED = 0.2  # the share: the search takes the best of it first, and can leave the rest
RARE = 25  # a signal that is in fewer examples is dropped
Record = dict[str, Any]


@dataclass
class MoveExamples:
    rows: list[Signals] = field(default_factory=list)
    labels: list[float] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    def add(self, row: Signals, label: float, weight: float = 1.0) -> None:
        self.rows.append(row)
        self.labels.append(label)
        self.weights.append(weight)

    def fit(self, hidden: Sequence[int], steps: int, decay: float) -> Stage:
        counts = Counter(name for row in self.rows for name, value in row.items() if value)
        names = sorted(name for name, count in counts.items() if count >= RARE)
        inputs = matrix({name: column for column, name in enumerate(names)}, self.rows)
        labels, weights = (np.array(values, np.float32) for values in (self.labels, self.weights))
        return Stage(names, fit_dense(inputs, labels, weights, hidden, steps, decay=decay))


def read_searches(folders: Iterable[Path]) -> Iterator[Record]:
    for path in sorted(path for folder in folders for path in folder.glob(f"*{SUFFIX}")):
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise WayfinderError(f"{path} is not of format {FORMAT}.", "Run `wayfinder practise` again.")
        if not is_held_out(stored["module"]):
            yield from stored["searches"]


def read_goals(search: Record, guide: Guide) -> None:
    """Adds the navigator's signals now, so that the same records serve a model that is trained later."""
    readings: list[Reading] = []
    for goal in search["goals"]:
        readings.append(guide.read(goal["text"], [readings[at] for at in goal["closed"] if at < len(readings)]))
        goal["signals"] |= signals.of_reading(readings[-1])
    for attempt in search["attempts"]:
        attempt["signals"] |= signals.of_advice(readings[attempt["goal"]], attempt["tactic"])


def goal_examples(searches: Iterable[Record]) -> MoveExamples:
    examples = MoveExamples()
    for goal in (goal for search in searches for goal in search["goals"][1:] if goal["effort"]):
        examples.add(
            goal["signals"], goal["proved"], 1.0 if goal["proved"] else 1 - math.exp(-goal["effort"] / FAIR_TRY)
        )
    return examples


def wins_of(search: Record) -> list[bool]:
    """For each attempt, whether it starts a proof of its goal, or is a stage that found a move which does."""
    goals, attempts = search["goals"], search["attempts"]
    wins = [each["left"] is not None and all(goals[at]["proved"] for at in each["left"]) for each in attempts]
    return [won or any(wins[at] for at in each["found"]) for each, won in zip(attempts, wins, strict=True)]


def move_examples(searches: Iterable[Record]) -> tuple[MoveExamples, MoveExamples]:
    """For the chance, and for the cost. A move is also charged a share of the time that went into what it opened."""
    chance, cost = MoveExamples(), MoveExamples()
    for search in searches:
        goals, attempts = search["goals"], search["attempts"]
        for attempt, won in zip(attempts, wins_of(search), strict=True):
            row = goals[attempt["goal"]]["signals"] | attempt["signals"]
            chance.add(row, won)
            opened = [goals[at]["effort"] for at in attempt["left"] or () if at > attempt["goal"]]
            opened += [attempts[at]["seconds"] for at in attempt["found"]]
            cost.add(row, min(1.0, (attempt["seconds"] + OPENED * sum(opened)) / LONGEST))
    return chance, cost


def train_moves(searches: Sequence[Record], guide: Guide) -> dict[str, Stage]:
    for search in searches:
        read_goals(search, guide)
    chance, cost = move_examples(searches)
    return {
        "chance": chance.fit((32,), 4000, decay=1.5),
        "cost": cost.fit((24,), 3000, decay=0.5),
        "prospect": goal_examples(searches).fit((24,), 1500, decay=2.0),
    }


if __name__ == "__main__":
    save_stages(SHIPPED_MOVES, train_moves(list(read_searches(map(Path, sys.argv[1:]))), load_guide(None)))

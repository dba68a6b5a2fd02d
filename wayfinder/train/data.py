"""Steps as the model takes them: token ids, targets, and batches that depend on the seed alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from wayfinder.model.banks import BANKS, COARSE_ANCHORS, POSITIONS, SIGNS, family_of, tactic_name
from wayfinder.model.goalshape import shape
from wayfinder.model.goaltext import premise_text
from wayfinder.model.layout import Layout
from wayfinder.train.steps import Step

UNKNOWN = -100  # a class that cross-entropy passes over
RUN = 4  # consecutive steps that stay together, so that a batch holds some of each step's history
RUNS_OF_A_MODULE = 4  # in one batch, so that the negatives for retrieval come from the same file
PREMISES_OF_A_STEP = 2
COMMON_SHARE = 0.004  # a premise that tactics use unasked in more steps than this needs no retrieving
HALF_WAY_EFFORT = 6.0  # in steps


@dataclass(frozen=True)
class Batch:
    goals: list[str]
    premises: list[str]
    shape: Tensor
    history: Tensor  # [goals, goals]: row i averages the goals that were closed before goal i
    positives: Tensor  # [goals, premises]: whether the step used the premise
    claims: Tensor  # for a `have`, the row of the goal that it claims
    targets: dict[str, Tensor]  # by the names of `Outputs`; UNKNOWN or NaN where a step does not say


class Examples:
    """Steps, with the targets for one layout. The steps of a proof stand together, in order."""

    def __init__(self, steps: Sequence[Step], layout: Layout) -> None:
        self.steps = steps
        statements = {name: text for step in steps for name, text in step.statements.items()}
        self.premise_texts = {name: premise_text(name, text) for name, text in statements.items()}
        uses = Counter(name for step in steps for name in step.premises if name not in step.cited)
        common = {name for name, count in uses.items() if count > max(20, COMMON_SHARE * len(steps))}
        self.wanted = [
            [name for name in step.premises if step.is_right and name in statements and name not in common]
            for step in steps
        ]
        self.parents = _parent_rows(steps)
        self.children: list[list[int]] = [[] for _ in steps]
        effort = [1 + len(step.cited) / 2 for step in steps]  # a name to be found is half a step's work
        for row, parent in reversed(list(enumerate(self.parents))):
            if parent is not None:
                self.children[parent].insert(0, row)
                effort[parent] += effort[row]
        self.shape = torch.tensor([shape(step.goal) for step in steps])
        rows = [_targets(*each, layout) for each in zip(steps, map(len, self.children), effort, strict=True)]
        self.targets = {name: torch.from_numpy(np.array([row[name] for row in rows])) for name in rows[0]}

    def epoch(self, random: np.random.Generator) -> list[int]:
        """Every row once, in an order whose slices make good batches."""
        groups = []
        for _, module in groupby(range(len(self.steps)), lambda row: self.steps[row].module):
            rows, offset = list(module), int(random.integers(RUN))
            runs = [rows[max(start, 0) : start + RUN] for start in range(-offset, len(rows), RUN)]
            shuffled = [row for run in random.permutation(len(runs)) for row in runs[run]]
            size = RUN * RUNS_OF_A_MODULE
            groups += [shuffled[start : start + size] for start in range(0, len(rows), size)]
        return [row for group in random.permutation(len(groups)) for row in groups[group]]

    def closed_before(self, row: int) -> list[int]:
        """The earlier steps of the row's proof, but for its ancestors, which are still open."""
        ancestors, step = {row}, self.steps[row]
        while (parent := self.parents[min(ancestors)]) is not None:
            ancestors.add(parent)
        earlier = range(max(row - step.index, 0), row)
        return [other for other in earlier if other not in ancestors and self.steps[other].theorem == step.theorem]

    def batch(self, rows: Sequence[int], random: np.random.Generator) -> Batch:
        place = {row: number for number, row in enumerate(rows)}
        drawn = (str(name) for row in rows for name in random.permutation(self.wanted[row])[:PREMISES_OF_A_STEP])
        premises = list(dict.fromkeys(drawn))
        history = torch.zeros(len(rows), len(rows))
        claims = torch.full((len(rows),), UNKNOWN)
        for number, row in enumerate(rows):
            if closed := [place[other] for other in self.closed_before(row) if other in place]:
                history[number, closed] = 1 / len(closed)
            if family_of(self.steps[row].tactic) == "subgoal" and len(self.children[row]) == 2:
                claims[number] = place.get(self.children[row][0], UNKNOWN)
        return Batch(
            goals=[self.steps[row].goal for row in rows],
            premises=[self.premise_texts[name] for name in premises],
            shape=self.shape[rows],
            history=history,
            positives=torch.tensor([[name in self.wanted[row] for name in premises] for row in rows], dtype=torch.bool),
            claims=claims,
            targets={name: values[rows] for name, values in self.targets.items()},
        )


def frequent_anchors(steps: Sequence[Step], least: int) -> list[str]:
    """The navigator's anchors."""
    counts = Counter(anchor for step in steps if step.is_right for anchor in step.anchors)
    return sorted(anchor for anchor, count in counts.items() if count >= least and anchor not in COARSE_ANCHORS)


def goals_by_module(steps: Sequence[Step]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = defaultdict(list)
    for step in steps:
        texts[step.module] += [step.goal, *(premise_text(*each) for each in step.statements.items())]
    return texts


def _parent_rows(steps: Sequence[Step]) -> list[int | None]:
    latest: dict[tuple[str, str, int | None], int] = {}
    parents = []
    for row, step in enumerate(steps):
        parents.append(latest.get((step.module, step.theorem, step.parent)))
        latest[step.module, step.theorem, step.index] = row
    return parents


def _targets(step: Step, children: int, effort: float, layout: Layout) -> dict[str, np.ndarray]:
    """A step that failed, or led nowhere, teaches only that its tactic does not close the goal."""
    right, family, unsaid = step.is_right, family_of(step.tactic), np.nan
    anchors = dict.fromkeys(layout.anchors, 0.0)
    if step.source == "prover" or not right:  # One attempt says nothing about the tactics that were not tried.
        anchors |= dict.fromkeys(layout.step_anchors, unsaid) | {f"{tactic_name(step.tactic)}-solvable": 0.0}
    anchors |= {anchor: 1.0 for anchor in step.anchors if right or anchor in COARSE_ANCHORS}
    decompose = -1 if step.outcome == "closed" else int(family == "subgoal")
    effort = max(effort, 1 + step.remaining)
    directions, positions = (step.directions, step.positions) if right else ({}, {})
    classes = {
        "directions": [SIGNS.index(directions[bank]) if bank in directions else UNKNOWN for bank in layout.banks],
        "positions": [POSITIONS.index(positions[bank]) if bank in positions else UNKNOWN for bank in BANKS],
        "families": layout.families.index(family) if right and family in layout.families else UNKNOWN,
        "decompose": SIGNS.index(decompose) if right else UNKNOWN,
    }
    numbers = {
        "anchors": [anchors[anchor] for anchor in layout.anchors],
        "subgoals": min(children, 4) if right and step.source == "author" else unsaid,
        "progress": np.log1p(step.remaining) if right else unsaid,
        "critic": effort / (effort + HALF_WAY_EFFORT) if right else unsaid,
    }
    return {
        **{name: np.array(value, np.int64) for name, value in classes.items()},
        **{name: np.array(value, np.float32) for name, value in numbers.items()},
    }

"""The model's order: the navigator reads each goal, and a ranker trained on Lean's answers weighs its moves."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from wayfinder.folders import SHIPPED
from wayfinder.model.banks import tactic_name
from wayfinder.runtime.inference.dense import Stage, load_stages
from wayfinder.runtime.inference.guide import Reading, load_guide
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.search import signals
from wayfinder.runtime.search.order import FixedOrder
from wayfinder.runtime.search.signals import Signals
from wayfinder.runtime.search.tree import Edge, Node

SHIPPED_MOVES = SHIPPED / "moves.npz"
# That a move starts a proof of its goal; its cost, as a share of LONGEST; that a goal will be proved.
STAGES = ("chance", "cost", "prospect")
LONGEST = 0.25  # seconds
LEAST = 0.001  # seconds that any move costs
TRUST = 0.7  # the ranker's say against the fixed order's: it has seen only Lean's own library
DISCOUNT = 0.9  # for each step down, since the ranker has seen few deep goals


class LearnedOrder:
    def __init__(self, bundle: Path | None) -> None:
        self._guide = load_guide(bundle)
        self._stages = _stages()
        self._fixed = FixedOrder()

    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        reading = self._read(node)
        goal = signals.of_goal(node) | signals.of_reading(reading)
        usual = [worth * math.exp(goal["path"]) for worth in self._fixed.worths(node, moves)]
        if not moves or not self._is_familiar(node):
            return usual
        names = [tactic_name(move.tactic) for move in moves]
        advice = {name: signals.of_advice(reading, name) for name in set(names)}
        rows = [signals.of_move(node, move) | advice[name] for move, name in zip(moves, names, strict=True)]
        chance, cost = (predict(self._stages[name], rows, goal) for name in ("chance", "cost"))
        worths = chance / (cost * LONGEST + LEAST)
        # The tactics of other libraries were not there to learn from.
        known = self._stages["chance"].columns
        worths = worths**TRUST * np.array(usual) ** (1 - TRUST)
        chosen = [
            float(worths[at]) if f"kind {move.kind.name}" in known else usual[at] for at, move in enumerate(moves)
        ]
        return [worth * self._as_cut(reading, move) for worth, move in zip(chosen, moves, strict=True)]

    def weigh(self, edge: Edge) -> None:
        self._fixed.weigh(edge)
        edge.promise = DISCOUNT  # `worths` has already counted the way down
        if len(edge.children) > 1 and all(map(self._is_familiar, edge.children)):
            rows = [signals.of_goal(child) | signals.of_reading(self._read(child)) for child in edge.children]
            for child, prospect in zip(edge.children, predict(self._stages["prospect"], rows), strict=True):
                child.prospect = float(prospect)

    def _is_familiar(self, node: Node) -> bool:
        """Lean's own library, which the ranker learned from, has few proofs about programs."""
        kinds = (above.origin.move.kind for above in node.lineage() if above.origin)
        return self._read(node).in_domain and not any(kind.follows_recursion for kind in kinds)

    def _as_cut(self, reading: Reading, move: Move) -> float:
        """The decomposer says how much a `have` is wanted, and what it should claim."""
        if not (cut := re.fullmatch(r"have[^:]* : (.*) := \?_", move.tactic)):
            return 1.0
        likeness = float(self._guide.read(f"⊢ {cut[1]}").embedding @ reading.subgoal)
        return (0.5 + 8 * reading.decompose[2]) * (1 + likeness)

    def _read(self, node: Node) -> Reading:
        if not node.reading:
            closed = [other.reading for other in node.closed if other.reading]
            node.reading = self._guide.read(node.state.goals[0].text, closed)
        return node.reading


def predict(stage: Stage, rows: Sequence[Signals], shared: Signals | None = None) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(stage.of_rows(matrix(stage.columns, rows, shared)) / 2)


def matrix(columns: dict[str, int], rows: Sequence[Signals], shared: Signals | None = None) -> np.ndarray:
    """A row for each of `rows`, with `shared` in all of them. Signals that have no column are dropped."""
    spare = len(columns)
    values = np.zeros((len(rows), spare + 1), np.float32)
    if shared:
        values[:, [columns.get(name, spare) for name in shared]] = list(shared.values())
    places = [columns.get(name, spare) for row in rows for name in row]
    numbers = [value for row in rows for value in row.values()]
    values[np.repeat(np.arange(len(rows)), list(map(len, rows))), places] = numbers
    return values[:, :spare]


@cache
def _stages() -> dict[str, Stage]:
    return load_stages(SHIPPED_MOVES, STAGES)

"""The fixed order of moves: what each kind tends to bring, and to cost."""

import json
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from wayfinder.folders import SHIPPED
from wayfinder.model.banks import tactic_name
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.search.tree import Edge, Node

KINDS_FILE = SHIPPED / "kinds.json"  # `python -m wayfinder.train.kinds` fits it


class Prospects(NamedTuple):
    """The defaults are for a new kind of move, until practice has measured it."""

    chance: float = 0.05  # that a move of this kind starts a proof of its goal
    milliseconds: float = 15
    promise: float = 0.3  # that the goals it leaves can be proved, if the goal itself can


@cache
def kinds() -> dict[str, Prospects]:
    return {name: Prospects(**fields) for name, fields in json.loads(KINDS_FILE.read_bytes()).items()}


def prospects(kind: Kind) -> Prospects:
    return kinds().get(kind.name) or Prospects()


SLOW = 6  # times the cost of a tactic that has run out of time on this goal or one above it


class FixedOrder:
    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        return [self._worth(node, move) for move in moves]

    def weigh(self, edge: Edge) -> None:
        edge.promise = fixed_promise(edge)
        # A long goal is the likeliest to stay open. The cases of the right induction stand or fall together.
        least = 0.9 if edge.move.kind.follows_recursion else 0.6
        for child in edge.children:
            child.prospect = least + (1 - least) * 0.75 * 100 / (100 + len(child.state.goals[0].text))

    def _worth(self, node: Node, move: Move) -> float:
        kind = prospects(move.kind)
        chance = kind.chance * move.evidence**0.6 / (1 + 0.35 * move.rank)
        return 1000 * chance / (kind.milliseconds * (SLOW if tactic_name(move.tactic) in node.slow else 1))


def fixed_promise(edge: Edge) -> float:
    before = sum(len(goal.target) for goal in edge.parent.state.goals)
    after = max(sum(len(goal.target) for goal in child.state.goals) for child in edge.children)
    growth = min(1.0, ((before + 20) / (after + 20)) ** 0.5)
    coupled = any(len(child.state.goals) > 1 for child in edge.children)
    repeats = sum(node.origin.move.kind == edge.move.kind for node in edge.parent.lineage() if node.origin)
    strength = (edge.move.evidence + 0.01) ** 0.4 / (1 + 0.15 * edge.move.rank)
    again = 1.0 if edge.move.kind.continues else 0.6**repeats
    return prospects(edge.move.kind).promise * strength * growth * again * (0.4 if coupled else 1.0)

"""The search for mathematics: the same tree and loop as the general one, with moves that were worked out on numbers."""

import time
from collections.abc import Sequence

from wayfinder.runtime.lean.backend import State
from wayfinder.runtime.moves.maths.problem import TIDYING, Problem
from wayfinder.runtime.moves.maths.sources import FIRST, HARD, SOURCES
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.situation import Surroundings
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.loop import Plan, Search
from wayfinder.runtime.search.tree import Edge, Node

LONGEST = 1.2  # seconds for the solver in one stage
UNTIDY = 0.04


class Calculation:
    """A move's evidence is its chance, so no model orders these."""

    def __init__(self, surroundings: Surroundings, clock: Clock) -> None:
        self._surroundings, self._clock = surroundings, clock
        self._problems: dict[Node, Problem | None] = {}

    def search(self, state: State) -> Search:
        return Search(state, self._surroundings, lambda: self, self._clock, Plan((), FIRST, self._expand, deepest=24))

    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        return [move.evidence for move in moves]

    def weigh(self, edge: Edge) -> None:
        edge.promise = 0.99 * edge.move.evidence ** (0.3 if edge.move.evidence > 0.5 else 1)  # A likely line goes on.
        if edge.move.kind == TIDYING:  # It has lost nothing, so the goal as it was is hardly worth more time.
            edge.parent.agenda = [(worth * UNTIDY, at, move) for worth, at, move in edge.parent.agenda]
        for child in edge.children:
            child.prospect = 0.99 - 0.02 * len(child.state.goals[0].target) / (50 + len(child.state.goals[0].target))

    def _expand(self, node: Node, stage: Move, surroundings: Surroundings) -> list[Move]:
        if node not in self._problems:
            vocabulary = surroundings.tester().vocabulary
            vocabulary.enter(surroundings.root, if_new=True)
            goal = vocabulary.sequent(node.state, True) if len(node.state.goals) == 1 else None
            path = [above.origin.move.kind for above in node.lineage() if above.origin]
            self._problems[node] = Problem(node.state, goal, vocabulary, surroundings.available, path) if goal else None
        if not (problem := self._problems[node]):
            return []
        problem.deadline = time.monotonic() + min(self._clock.left, LONGEST if stage == HARD else LONGEST / 3)
        return [move for source in SOURCES[stage] for move in source(problem)]

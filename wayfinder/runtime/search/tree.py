"""The and-or tree of a search. Equal goals share a node, so it is a graph; it never has a cycle."""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wayfinder.runtime.lean.backend import Outcome, State
from wayfinder.runtime.lemmas.refutation import Counterexample
from wayfinder.runtime.moves.move import Move

if TYPE_CHECKING:
    from wayfinder.runtime.inference.guide import Reading
    from wayfinder.runtime.premises.selector import Premise

_ARRIVALS = itertools.count()  # breaks ties between moves of equal worth in a repeatable way


@dataclass(eq=False)
class Node:
    """A goal. Any one of its edges proves it."""

    state: State
    origin: "Edge | None" = None  # the first edge that led here
    parents: list["Edge"] = field(default_factory=list)
    edges: list["Edge"] = field(default_factory=list)
    agenda: list[tuple[float, int, Move]] = field(default_factory=list)  # a heap
    offered: set[str] = field(default_factory=set)
    proof: "Edge | None" = None
    counterexample: Counterexample | None = None
    worth: float = 0.0  # that of the best move on it or below it: chance of a proof for each second spent
    premises: "list[Premise] | None" = None
    reading: "Reading | None" = None
    slow: frozenset[str] = frozenset()  # tactics that had run out of time above it when it was made
    timed_out: set[str] = field(default_factory=set)  # and those that have since, here
    closed: tuple["Node", ...] = ()  # the goals of its proof that had been proved when it was made
    prospect: float = 0.7  # that it can be proved

    @property
    def depth(self) -> int:
        """From the first goal of its own search."""
        return self.origin.parent.depth + 1 if self.origin else 0

    def offer(self, move: Move, worth: float) -> None:
        heapq.heappush(self.agenda, (-worth, next(_ARRIVALS), move))

    def lineage(self) -> Iterator["Node"]:
        """This node and those that it came from, up to the root."""
        yield self
        if self.origin:
            yield from self.origin.parent.lineage()

    def reaches(self, other: "Node") -> bool:
        seen, pending = {self}, [self]
        while pending:
            below = {child for edge in pending.pop().edges for child in edge.children} - seen
            seen |= below
            pending += below
        return other in seen


@dataclass(eq=False)
class Edge:
    """A move that worked. All of its children must be proved."""

    parent: Node
    move: Move
    outcome: Outcome
    children: tuple[Node, ...] = ()
    promise: float = 1.0  # how much a move below it is worth to the parent

    @property
    def pending(self) -> Node | None:
        """The child to work on: the least likely, since the others are of no use unless it is proved."""
        return min(
            (child for child in self.children if not child.proof), key=lambda child: child.prospect, default=None
        )

    @property
    def worth(self) -> float:
        if not (child := self.pending) or any(other.counterexample is not None for other in self.children):
            return 0.0
        waiting = (other.prospect for other in self.children if not other.proof and other is not child)
        return self.promise * math.prod(waiting) * child.worth


def select(root: Node) -> tuple[Node, Move] | None:
    """Takes the move of most worth to the root off its agenda."""
    node = root
    while node.worth > 0:
        best = max(node.edges, key=lambda edge: edge.worth, default=None)
        if node.agenda and (best is None or -node.agenda[0][0] >= best.worth):
            return node, heapq.heappop(node.agenda)[2]
        assert best and best.pending
        node = best.pending
    return None


def upcoming(root: Node) -> Iterator[tuple[Node, Move]]:
    """The moves that `select` would give, if none of them changed the tree."""
    order, seen = itertools.count(), set()
    waiting: list[tuple[float, int, float, Node, Move | None]] = [(-root.worth, next(order), 1.0, root, None)]
    while waiting and waiting[0][0] < 0:
        _, _, share, node, move = heapq.heappop(waiting)
        if move:
            yield node, move
        elif node not in seen:
            seen.add(node)
            for worth, _, each in heapq.nsmallest(8, node.agenda):
                heapq.heappush(waiting, (share * worth, next(order), share, node, each))
            for edge in (edge for edge in node.edges if edge.worth):
                assert edge.pending
                heapq.heappush(
                    waiting,
                    (-share * edge.worth, next(order), share * edge.worth / edge.pending.worth, edge.pending, None),
                )


def update(node: Node) -> None:
    """Brings a node, and all above it, up to date with its agenda and edges."""
    node.proof = node.proof or next((edge for edge in node.edges if not edge.pending), None)
    own = -node.agenda[0][0] if node.agenda else 0.0
    settled = node.proof or node.counterexample is not None
    before, node.worth = node.worth, 0.0 if settled else max([own, *(edge.worth for edge in node.edges)])
    if settled or node.worth != before:
        for parent in dict.fromkeys(edge.parent for edge in node.parents):
            update(parent)

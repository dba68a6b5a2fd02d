"""Finds the moves of one stage for a node of the tree."""

from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.situation import Situation, Surroundings
from wayfinder.runtime.moves.sources import PREMISES, SOURCES
from wayfinder.runtime.search.tree import Node

LATEST_INDUCTION = 2  # moves from the start of the search


def expand(node: Node, stage: Move, surroundings: Surroundings) -> list[Move]:
    path = [above.origin.move for above in node.lineage() if above.origin]
    if stage == PREMISES:
        # Embedding a shortlist costs a third of the ranking, and pays at most on the search's first goal.
        embedding = node.reading.embedding if node.reading and not path else None
        used = [name for move in path for name in move.premises]
        node.premises = surroundings.premises().rank(node.state, embedding=embedding, used=used)
    goal = node.state.goals[0]
    here = Situation(
        goal=goal,
        names=Names(goal),
        surroundings=surroundings,
        made_by=path[0] if path else None,
        alone=len(node.state.goals) == 1,
        may_induct=len(path) <= LATEST_INDUCTION and not any(move.kind.inducts for move in path),
        premises=next((above.premises for above in node.lineage() if above.premises), []),
    )
    moves = (move for source in SOURCES[stage] for move in source(here))
    return [move if move.kind.borrowed else here.names.named(move) for move in moves]

"""The fixed order of moves: what each kind tends to bring, and to cost."""

from collections.abc import Sequence
from typing import NamedTuple

from wayfinder.banks import tactic_name
from wayfinder.runtime.search.move import Move
from wayfinder.runtime.search.tree import Edge, Node


class Kind(NamedTuple):
    chance: float  # that a move of this kind starts a proof of its goal
    milliseconds: float
    promise: float = 0.3  # that the goals it leaves can be proved, if the goal itself can


KINDS = {
    # Stages, which only find more moves.
    "+basics": Kind(0.5, 8),
    "+premises": Kind(0.5, 25),
    "+analogy": Kind(0.4, 15),
    "+refute": Kind(0.04, 20),
    "rfl": Kind(0.04, 3),
    "omega": Kind(0.04, 3),
    "simp": Kind(0.3, 6, 0.6),
    "simp_all": Kind(0.3, 10, 0.5),
    "simp [*]": Kind(0.1, 8, 0.5),
    "grind": Kind(0.2, 20),
    "trivial": Kind(0.015, 5),
    "solve_by_elim": Kind(0.02, 15),
    "decide": Kind(0.02, 5),
    "infer_instance": Kind(0.02, 2),
    "ac_rfl": Kind(0.01, 3),
    "bv_omega": Kind(0.05, 30),
    "bv_decide": Kind(0.3, 200),
    "aesop": Kind(0.08, 100),
    "tauto": Kind(0.02, 40),
    "ring": Kind(0.1, 10),
    "abel": Kind(0.02, 10),
    "linarith": Kind(0.1, 25),
    "nlinarith": Kind(0.05, 100),
    "positivity": Kind(0.2, 8),
    "fun_prop": Kind(0.5, 20),
    "norm_num": Kind(0.04, 12),
    "field_simp": Kind(0.08, 25, 0.5),
    "ring_nf": Kind(0.02, 15),
    "gcongr": Kind(0.05, 12),
    "push_neg": Kind(0.02, 5),
    "norm_cast": Kind(0.02, 8),
    "push_cast": Kind(0.02, 8),
    "project": Kind(0.3, 30, 0.5),
    "simp defs": Kind(0.12, 16, 0.4),
    "simp_all defs": Kind(0.08, 20, 0.3),
    "grind defs": Kind(0.15, 30),
    "simp deep": Kind(0.08, 15, 0.3),
    "simp_all deep": Kind(0.05, 25, 0.2),
    "grind deep": Kind(0.15, 50),
    "grind predicates": Kind(0.25, 40),
    "grind premises defs": Kind(0.25, 60),
    "grind inherited defs": Kind(0.2, 60),
    "grind directed": Kind(0.15, 50),
    "aesop premises": Kind(0.08, 100),
    "intro": Kind(0.6, 3, 0.9),
    "intro not": Kind(0.1, 3, 0.5),
    "intro hidden": Kind(0.05, 3, 0.7),
    "constructor": Kind(0.15, 6, 0.5),
    "constructor hidden": Kind(0.05, 5, 0.5),
    "choose side": Kind(0.1, 4, 0.3),
    "open witness": Kind(0.05, 4, 0.2),
    "witness": Kind(0.08, 5, 0.3),
    "ext": Kind(0.06, 6, 0.3),
    "ext once": Kind(0.02, 6, 0.15),
    "congr": Kind(0.03, 8, 0.2),
    "split": Kind(0.2, 10, 0.6),
    "fun_induction": Kind(0.08, 20, 0.4),
    "fun_cases": Kind(0.02, 20, 0.2),
    "unfold": Kind(0.05, 6, 0.3),
    "by_cases": Kind(0.03, 8, 0.2),
    "have": Kind(0.02, 6, 0.2),
    "by_contra": Kind(0.005, 4, 0.1),
    "exfalso": Kind(0.003, 3, 0.05),
    "destruct all": Kind(0.08, 10, 0.4),
    "apply unfolding": Kind(0.02, 4, 0.3),
    "solve_by_elim premises": Kind(0.03, 40),
    "destruct": Kind(0.05, 6, 0.4),
    "cases": Kind(0.06, 8, 0.25),
    "cases all": Kind(0.08, 15, 0.4),
    "induction": Kind(0.1, 8, 0.35),
    "induction general": Kind(0.08, 10, 0.35),
    "induction quotient": Kind(0.02, 4, 0.3),
    "obtain": Kind(0.2, 5, 0.6),
    "cases fact": Kind(0.04, 8, 0.3),
    "induction fact": Kind(0.04, 10, 0.3),
    "subst": Kind(0.2, 4, 0.7),
    "rw fact": Kind(0.03, 3, 0.3),
    "rw fact back": Kind(0.02, 3, 0.2),
    "apply fact": Kind(0.04, 3, 0.4),
    "split fact": Kind(0.08, 10, 0.4),
    "unfold fact": Kind(0.03, 6, 0.25),
    "simp premises": Kind(0.25, 25, 0.35),
    "simp_all premises": Kind(0.1, 25, 0.2),
    "grind premises": Kind(0.35, 50),
    "simp inherited": Kind(0.15, 15, 0.3),
    "simp_all inherited": Kind(0.08, 25, 0.2),
    "grind inherited": Kind(0.35, 50),
    "simp one": Kind(0.12, 10, 0.35),
    "exact": Kind(0.9, 2),
    "apply": Kind(0.15, 5, 0.4),
    "apply symm": Kind(0.08, 5, 0.3),
    "apply side": Kind(0.06, 5, 0.25),
    "rw": Kind(0.15, 6, 0.4),
    "rw back": Kind(0.08, 6, 0.25),
    "simp back": Kind(0.03, 15, 0.15),
    "rw at": Kind(0.05, 6, 0.25),
    "forward": Kind(0.06, 6, 0.25),
    "simpa": Kind(0.02, 10),
    "analogy whole": Kind(0.4, 15),
    "analogy first": Kind(0.4, 8, 0.7),
    "analogy next": Kind(0.6, 8, 0.8),
    "analogy step": Kind(0.12, 8, 0.4),
    "analogy loose": Kind(0.12, 12, 0.4),
    "analogy simp": Kind(0.2, 15, 0.4),
    "analogy grind": Kind(0.3, 50),
}
SLOW = 6  # times the cost of a tactic that has run out of time on this goal or one above it


class FixedOrder:
    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        return [self._worth(node, move) for move in moves]

    def weigh(self, edge: Edge) -> None:
        edge.promise = fixed_promise(edge)
        for child in edge.children:  # A long goal is the likeliest to stay open.
            child.prospect = 0.6 + 0.3 * 100 / (100 + len(child.state.goals[0].text))

    def _worth(self, node: Node, move: Move) -> float:
        kind = KINDS[move.kind]
        chance = kind.chance * move.evidence**0.6 / (1 + 0.35 * move.rank)
        return 1000 * chance / (kind.milliseconds * (SLOW if tactic_name(move.tactic) in node.slow else 1))


def fixed_promise(edge: Edge) -> float:
    before = sum(len(goal.target) for goal in edge.parent.state.goals)
    after = max(sum(len(goal.target) for goal in child.state.goals) for child in edge.children)
    growth = min(1.0, ((before + 20) / (after + 20)) ** 0.5)
    coupled = any(len(child.state.goals) > 1 for child in edge.children)
    repeats = sum(node.origin.move.kind == edge.move.kind for node in edge.parent.lineage() if node.origin)
    strength = (edge.move.evidence + 0.01) ** 0.4 / (1 + 0.15 * edge.move.rank)
    again = 1.0 if edge.move.kind == "analogy next" else 0.6**repeats
    return KINDS[edge.move.kind].promise * strength * growth * again * (0.4 if coupled else 1.0)

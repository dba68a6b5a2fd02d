"""The fixed order of moves: what each kind tends to bring, and to cost."""

from collections.abc import Sequence
from typing import NamedTuple

from wayfinder.model.banks import tactic_name
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.search.tree import Edge, Node


class Kind(NamedTuple):
    chance: float  # that a move of this kind starts a proof of its goal
    milliseconds: float
    promise: float = 0.3  # that the goals it leaves can be proved, if the goal itself can


KINDS = {
    # Stages, which only find more moves.
    "+basics": Kind(0.16, 5),
    "+premises": Kind(0.25, 32),
    "+analogy": Kind(0.31, 18),
    "+refute": Kind(0.02, 20),
    "rfl": Kind(0.031, 3),
    "omega": Kind(0.04, 2),
    "simp": Kind(0.087, 8, 0.6),
    "simp_all": Kind(0.13, 10, 0.5),
    "simp [*]": Kind(0.024, 6, 0.5),
    "grind": Kind(0.15, 18),
    "trivial": Kind(0.006, 4),
    "solve_by_elim": Kind(0.0098, 8),
    "decide": Kind(0.0065, 2),
    "infer_instance": Kind(0.0079, 1),
    "ac_rfl": Kind(0.0052, 2),
    "bv_omega": Kind(0.028, 30),
    "bv_decide": Kind(0.17, 200),
    "aesop": Kind(0.08, 60),
    "tauto": Kind(0.011, 40),
    "ring": Kind(0.055, 10),
    "abel": Kind(0.011, 10),
    "linarith": Kind(0.055, 25),
    "nlinarith": Kind(0.028, 100),
    "positivity": Kind(0.11, 8),
    "fun_prop": Kind(0.28, 20),
    "norm_num": Kind(0.022, 12),
    "field_simp": Kind(0.044, 25, 0.5),
    "ring_nf": Kind(0.011, 15),
    "gcongr": Kind(0.028, 12),
    "push Not": Kind(0.011, 5),
    "push_neg": Kind(0.011, 5),
    "norm_cast": Kind(0.011, 11),
    "push_cast": Kind(0.011, 7),
    "project": Kind(0.17, 30, 0.5),
    "simp defs": Kind(0.08, 20, 0.4),
    "simp_all defs": Kind(0.04, 38, 0.3),
    "grind defs": Kind(0.13, 28),
    "simp deep": Kind(0.057, 40, 0.3),
    "simp_all deep": Kind(0.024, 36, 0.2),
    "grind deep": Kind(0.08, 30),
    "simp_all monad": Kind(0.25, 15, 0.8),
    "grind predicates": Kind(0.11, 29),
    "grind premises defs": Kind(0.14, 60),
    "grind inherited defs": Kind(0.14, 60),
    "grind directed": Kind(0.035, 20),
    "aesop premises": Kind(0.06, 80),
    "intro": Kind(0.25, 8, 0.9),
    "intro not": Kind(0.043, 6, 0.5),
    "intro hidden": Kind(0.02, 6, 0.7),
    "constructor": Kind(0.05, 12, 0.5),
    "constructor hidden": Kind(0.016, 4, 0.5),
    "choose side": Kind(0.042, 5, 0.3),
    "open witness": Kind(0.026, 4, 0.2),
    "witness": Kind(0.035, 4, 0.3),
    "ext": Kind(0.04, 7, 0.3),
    "ext once": Kind(0.012, 6, 0.15),
    "congr": Kind(0.016, 8, 0.2),
    "split": Kind(0.1, 14, 0.6),
    "fun_induction": Kind(0.07, 24, 0.4),
    "recursion": Kind(0.2, 12, 0.8),
    "recursion simp": Kind(0.45, 50, 0.9),
    "recursion grind": Kind(0.4, 80),
    "fun_cases": Kind(0.014, 18, 0.2),
    "unfold": Kind(0.025, 11, 0.3),
    "by_cases": Kind(0.016, 8, 0.2),
    "have": Kind(0.011, 6, 0.2),
    "by_contra": Kind(0.0028, 4, 0.1),
    "exfalso": Kind(0.0016, 3, 0.05),
    "destruct all": Kind(0.046, 13, 0.4),
    "apply unfolding": Kind(0.015, 2, 0.3),
    "solve_by_elim premises": Kind(0.016, 37),
    "destruct": Kind(0.024, 14, 0.4),
    "cases": Kind(0.03, 10, 0.25),
    "cases result": Kind(0.08, 10, 0.5),
    "cases all": Kind(0.044, 15, 0.4),
    "induction": Kind(0.05, 11, 0.35),
    "induction general": Kind(0.06, 12, 0.35),
    "induction quotient": Kind(0.01, 2, 0.3),
    "obtain": Kind(0.09, 8, 0.6),
    "cases fact": Kind(0.025, 12, 0.3),
    "induction fact": Kind(0.021, 15, 0.3),
    "subst": Kind(0.12, 8, 0.7),
    "rw fact": Kind(0.013, 1, 0.3),
    "rw fact back": Kind(0.0097, 2, 0.2),
    "apply fact": Kind(0.022, 2, 0.4),
    "split fact": Kind(0.044, 12, 0.4),
    "unfold fact": Kind(0.018, 11, 0.25),
    "simp premises": Kind(0.12, 35, 0.35),
    "simp_all premises": Kind(0.06, 40, 0.2),
    "grind premises": Kind(0.16, 50),
    "simp inherited": Kind(0.13, 22, 0.3),
    "simp_all inherited": Kind(0.056, 35, 0.2),
    "grind inherited": Kind(0.15, 46),
    "all grind": Kind(0.3, 80),
    "all simp": Kind(0.15, 40, 0.3),
    "simp one": Kind(0.067, 20, 0.35),
    "exact": Kind(0.95, 2),
    "apply": Kind(0.06, 7, 0.4),
    "apply symm": Kind(0.039, 5, 0.3),
    "apply side": Kind(0.038, 10, 0.25),
    "rw": Kind(0.087, 12, 0.4),
    "rw back": Kind(0.053, 8, 0.25),
    "simp back": Kind(0.016, 14, 0.15),
    "rw at": Kind(0.026, 8, 0.25),
    "forward": Kind(0.02, 5, 0.25),
    "simpa": Kind(0.01, 9),
    "analogy whole": Kind(0.22, 9),
    "analogy first": Kind(0.23, 9, 0.7),
    "analogy next": Kind(0.52, 11, 0.8),
    "analogy step": Kind(0.024, 4, 0.4),
    "analogy loose": Kind(0.04, 11, 0.4),
    "analogy simp": Kind(0.068, 30, 0.4),
    "analogy grind": Kind(0.07, 35),
}
SLOW = 6  # times the cost of a tactic that has run out of time on this goal or one above it


class FixedOrder:
    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        return [self._worth(node, move) for move in moves]

    def weigh(self, edge: Edge) -> None:
        edge.promise = fixed_promise(edge)
        # A long goal is the likeliest to stay open. The cases of the right induction stand or fall together.
        least = 0.9 if edge.move.kind.startswith("recursion") else 0.6
        for child in edge.children:
            child.prospect = least + (1 - least) * 0.75 * 100 / (100 + len(child.state.goals[0].text))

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

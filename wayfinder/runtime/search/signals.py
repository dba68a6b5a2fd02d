"""What the move ranker is told of a goal and a move. No signal holds a name, so they carry over to any library."""

import math
import re
from typing import TYPE_CHECKING

from wayfinder.model.banks import FAMILIES, SIGNS, family_of, tactic_name
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.search.order import fixed_promise
from wayfinder.runtime.search.tree import Node

if TYPE_CHECKING:
    from wayfinder.runtime.inference.guide import Reading

Signals = dict[str, float]  # one that is left out is zero

_HEADS = {"Eq", "Iff", "∀", "Exists", "And", "Or", "Not", "Ne", "False", "LE.le", "LT.lt"}
_MARKS = {"conditional": re.compile(r"\b(if|bif|match)\b"), "lambda": re.compile(r"\bfun\b"), "∃": re.compile("∃")}
_READ = ("one-liner", "cites-lemma", "cites-local", "unfolds", "ends:omega", "ends:simp", "ends:simp_all", "ends:rfl")


def of_goal(node: Node) -> Signals:
    goal, lineage = node.state.goals[0], list(node.lineage())
    edges = [above.origin for above in lineage if above.origin]
    facts = goal.facts
    signals = {
        f"head {goal.head if goal.head in _HEADS else 'other'}": 1.0,
        **{name: 1.0 for name, mark in _MARKS.items() if mark.search(goal.target)},
        **{f"after {family_of(edge.move.tactic)}": 1.0 for edge in edges},
        "depth": math.log1p(node.depth),
        "target": math.log(len(goal.target)),
        "text": math.log(len(goal.text)),
        "growth since root": math.log(len(goal.target) / len(lineage[-1].state.goals[0].target)),
        "facts": math.log1p(len(facts)),
        "has ih": any("ih" in fact.name for fact in facts),
        "definitions": math.log1p(len(goal.definitions)),
        "coupled": len(node.state.goals) > 1,
        "path": sum(math.log(fixed_promise(edge)) for edge in edges),
        "by analogy": bool(edges) and all(edge.move.kind.borrowed for edge in edges),
    }
    if edge := node.origin:
        before = edge.parent.state.goals[0]
        words, earlier = (set(re.findall(r"[^\W\d]\w{2,}", each.target)) for each in (goal, before))
        signals |= {
            f"from {edge.move.kind.name}": 1.0,
            "from evidence": math.log(edge.move.evidence + 0.01),
            "from rank": math.log1p(edge.move.rank),
            "growth": math.log(len(goal.target) / len(before.target)),
            "growth of text": math.log(len(goal.text) / len(before.text)),
            "words lost": math.log1p(len(earlier - words)),
            "words gained": math.log1p(len(words - earlier)),
            "siblings": math.log(len(edge.children)),
            "first of siblings": len(edge.children) > 1 and edge.children[0] is node,
            "sides alike": _sides_alike(goal.target),
            "sides more alike": _sides_alike(goal.target) - _sides_alike(before.target),
            "like a fact": max((_overlap(goal.target, fact.type) for fact in facts[-4:]), default=0.0),
        }
    return signals


def of_move(node: Node, move: Move) -> Signals:
    return {
        f"kind {move.kind.name}": 1.0,
        f"family {family_of(move.tactic)}": 1.0,
        "rank": math.log1p(move.rank),
        "evidence": math.log(move.evidence + 0.01),
        "premises": math.log1p(len(move.premises)),
        "length": math.log1p(len(move.tactic)),
        "finishing": move.finishing,
        "has sequel": bool(move.then),
        "slow": tactic_name(move.tactic) in node.slow,
        "offered above": node.origin is not None and move.text in node.origin.parent.offered,
        "repeats": node.origin is not None and node.origin.move.kind == move.kind,
    }


def of_reading(reading: "Reading") -> Signals:
    return {
        **{f"read {anchor}": _log(reading.anchors.get(anchor, 0.0)) for anchor in _READ},
        **{f"read decompose {sign}": _log(chance) for sign, chance in zip(SIGNS, reading.decompose, strict=True)},
        **{f"read {bank}": position.sign * position.depth for bank, position in reading.positions.items()},
        "read progress": math.log1p(reading.progress),
        "read critic": reading.critic,
        "read subgoals": reading.subgoals,
    }


def of_advice(reading: "Reading", tactic: str) -> Signals:
    """What the navigator says of one tactic, given by its name."""
    if not (family := family_of(tactic)):
        return {"no advice": 1.0}
    directions = FAMILIES[family].directions
    return {
        "advised family": _log(reading.families.get(family, 0.0)),
        "advised direction": sum(_log(triple[directions[bank] + 1]) for bank, triple in reading.directions.items()),
        "advised next": _log(reading.anchors.get(f"next:{tactic}", 0.0)),
        "advised closer": _log(reading.anchors.get(f"{tactic}-solvable", 0.0)),
        "advised ending": _log(reading.anchors.get(f"ends:{tactic}", 0.0)),
    }


def _log(chance: float) -> float:
    return math.log(chance + 0.003)


def _sides_alike(target: str) -> float:
    left, *right = re.split(" [=↔≤<] ", target, maxsplit=1)
    return _overlap(left, right[0]) if right else 0.0


def _overlap(first: str, second: str) -> float:
    ours, theirs = (set(re.findall(r"\w+|[^\w\s().]", text)) for text in (first, second))
    return len(ours & theirs) / (len(ours | theirs) or 1)

"""Inductions that follow the recursion of the project's own functions and predicates, as a program's proofs do."""

from collections import Counter
from collections.abc import Iterator

from wayfinder.runtime.lean.backend import Goal
from wayfinder.runtime.moves.closers import programs
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.situation import Situation
from wayfinder.runtime.moves.structure import induction_on

MOST = 3  # inductions on one goal
RECURSION = Kind("recursion", inducts=True, follows_recursion=True)
WITH_SIMP = RECURSION._replace(name="recursion simp", for_all_cases=True)
WITH_GRIND = RECURSION._replace(name="recursion grind", for_all_cases=True)


def following(here: Situation) -> Iterator[Move]:
    """Each induction alone, and with one tactic that unfolds the definitions in all its cases."""
    goal = here.goal
    unfolded = next(iter(programs(goal)), goal.own[:5])
    for rank, tactic in enumerate(inductions(goal, here.names) if here.may_induct else ()):
        yield Move(RECURSION, tactic, rank=rank)
        yield Move(WITH_SIMP, f"{tactic} <;> simp_all", unfolded, rank=rank)
        if "grind" in here.available:
            yield Move(WITH_GRIND, f"{tactic} <;> grind", goal.own[:5] + goal.predicates, finishing=True, rank=rank)


def inductions(goal: Goal, names: Names) -> list[str]:
    """On a derivation, on the variable that most calls take apart, and by a function's own principle."""
    predicates = {name.rpartition(".")[2] for name in goal.predicates}
    facts = [fact for fact in names.facts if fact.recursive and (fact.head or "").rpartition(".")[2] in predicates]
    variables = [names.by_printed.get(name) for name, _ in Counter(goal.recursed).most_common(2)]
    return [
        *(f"induction {fact.name}" for fact in facts[:2]),
        *(induction_on(local, goal, names) for name in variables for local in names.locals if local.name == name),
        *(f"fun_induction {function}" for function in reversed(goal.calls) if function in goal.own),
    ][:MOST]

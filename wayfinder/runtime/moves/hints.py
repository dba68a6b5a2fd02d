"""Moves with the lemmas and definitions that the user named."""

from collections.abc import Iterator, Sequence

from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.recursion import inductions
from wayfinder.runtime.moves.situation import Situation

WITH_HINTS, WITH_HINT = Kind("hints"), Kind("hint", may_falsify=True)
AT_EVERY_LEAF = Kind("hints in all cases", inducts=True, for_all_cases=True)


def at_once(hints: Sequence[str], has_facts: bool) -> Iterator[Move]:
    """These come before any other move."""
    if hints:
        yield Move(WITH_HINTS, "simp", (*["*"] * has_facts, *hints), finishing=True)
        yield Move(WITH_HINTS, "grind", tuple(hints), finishing=True)
        yield from (Move(WITH_HINT, f"apply {hint} <;> assumption", finishing=True) for hint in hints[:4])


def hinted(here: Situation) -> Iterator[Move]:
    if not (hints := here.surroundings.hints):
        return
    goal = here.goal
    with_own = tuple(dict.fromkeys((*hints, *goal.own[:4])))
    yield from at_once(hints, bool(goal.facts))
    yield Move(WITH_HINTS, "simp_all", with_own)
    yield Move(WITH_HINTS, "grind", with_own, finishing=True, rank=1)
    for rank, hint in enumerate(hints[:4]):
        for tactic in (f"rw [{hint}]", f"apply {hint}", f"unfold {hint}", f"rw [← {hint}]"):
            yield Move(WITH_HINT, tactic, rank=rank)
    for rank, tactic in enumerate(inductions(goal, here.names) if here.may_induct else ()):
        for closer in ("simp_all", "grind"):
            yield Move(AT_EVERY_LEAF, f"{tactic} <;> {closer}", with_own, finishing=closer == "grind", rank=rank)

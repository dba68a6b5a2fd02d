"""The stages in which the moves for mathematics are found. The slow ones wait for their turn."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from wayfinder.runtime.lemmas.numbers.evaluate import WHOLE, domain
from wayfinder.runtime.moves.closers import ORDER
from wayfinder.runtime.moves.maths import (
    deriving,
    finite,
    inequalities,
    instances,
    preparing,
    residues,
    sequences,
    witnesses,
)
from wayfinder.runtime.moves.maths.instances import rules
from wayfinder.runtime.moves.maths.problem import CLAIM, STEP, TIDYING, Problem, ending
from wayfinder.runtime.moves.move import Kind, Move

FIRST, PLANS, BOUNDS, HARD = (
    Move(Kind(f"+maths {name}"), "", evidence=evidence)
    for name, evidence in (("first", 1.0), ("plans", 0.89), ("bounds", 0.58), ("hard", 0.18))
)


def _first(problem: Problem) -> Iterator[Move]:
    """While there is tidying to do, all else waits."""
    tidying = [
        replace(move, kind=TIDYING, evidence=0.95**rank) for rank, move in enumerate(preparing.tidying(problem))
    ][:3]
    yield from tidying
    if not (problem.names.naming_all() or problem.shown.head == "∀"):
        yield PLANS
        yield from finite.computing(problem)
    is_whole = all(domain(part) in (*WHOLE, None) for part in problem.target.subterms())
    if not tidying and is_whole and any(domain(part) in WHOLE for part in problem.parts):
        yield ending("omega", 0.9, 0)


def _closers(problem: Problem) -> Iterator[Move]:
    yield from (BOUNDS, HARD, ending("grind", 0.4 if CLAIM in problem.path[:2] and rules(problem) else 0.62, 0))
    yield from inequalities.with_facts(problem)
    if "norm_num" in problem.available:
        closed = not problem.target.variables
        yield Move(STEP, "norm_num", evidence=0.9 if closed else 0.35, finishing=problem.shown.head == "Exists")
        if problem.facts:
            yield Move(STEP, "norm_num at *", evidence=0.2)
    else:
        yield ending("simp_all", 0.4, 0)
    if "Complex.I" in problem.symbols:
        yield ending("have := Complex.I_sq\ngrind", 0.7, 0)
    if "positivity" in problem.available and problem.shown.head in (*ORDER, "Ne"):
        yield ending("positivity", 0.55, 0)
    if problem.has_mathlib and problem.denied:
        yield ending("nlinarith", 0.12, 0)


SOURCES: dict[Move, list[Callable[[Problem], Iterable[Move]]]] = {
    FIRST: [_first],
    PLANS: [
        _closers,
        inequalities.quickly,
        preparing.splitting,
        finite.enumerating,
        finite.listing,
        finite.bounding_exponents,
        deriving.cancelling,
        deriving.narrowing,
        deriving.widening,
        residues.by_parity,
        residues.by_residues,
        instances.instantiating,
        sequences.inducting,
        sequences.extrapolating,
        witnesses.witnessing,
        witnesses.dividing,
    ],
    BOUNDS: [finite.bounding, witnesses.solving],
    HARD: [inequalities.thoroughly],
}

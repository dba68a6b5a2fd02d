"""Moves that use ranked premises: a few at a time for the closers, and one at a time for `exact`, `apply` and `rw`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.recursion import RECURSION, inductions
from wayfinder.runtime.moves.situation import Situation
from wayfinder.runtime.moves.structure import INDUCTIONS, structural

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premise

SIMP_SIZES = (2, 5, 12)
GRIND_SIZES = (3, 8, 20)
MOST = 8  # of each kind of move with one premise
ALL_GRIND, ALL_SIMP = (Kind(name, inducts=True, for_all_cases=True) for name in ("all grind", "all simp"))


def inherited(here: Situation) -> Iterator[Move]:
    """The premises of a goal above this one cost nothing to find."""
    return (move for move in with_sets(here, fresh=False) if move.rank < 2)


def with_sets(here: Situation, fresh: bool = True) -> Iterator[Move]:
    """The closers with the first few premises, in several sizes."""
    premises, goal, names, available = here.premises, here.goal, here.names, here.available
    kind = "premises" if fresh else "inherited"
    facts = ("*",) if names.facts else ()
    unknown_to_simp = [premise for premise in premises if not premise.is_simp]
    for rank, chosen in enumerate(_prefixes(unknown_to_simp, SIMP_SIZES)):
        listed, evidence = _listed(chosen)
        yield Move(Kind(f"simp {kind}"), "simp", facts + listed, rank=rank, evidence=evidence)
        if facts:
            yield Move(Kind(f"simp_all {kind}"), "simp_all", listed, rank=rank, evidence=evidence)
    if "grind" in available:
        for rank, chosen in enumerate(_prefixes(premises, GRIND_SIZES)):
            listed, evidence = _listed(chosen)
            yield Move(Kind(f"grind {kind}"), "grind", listed, finishing=True, rank=rank, evidence=evidence)
    lemmas = [premise for premise in premises if not premise.is_definition][:6]
    listed, evidence = _listed(lemmas)
    if lemmas and "grind" in available and (unfolded := (goal.own[:4] or goal.definitions[:1]) + goal.predicates):
        yield Move(Kind(f"grind {kind} defs"), "grind", unfolded + listed, finishing=True, evidence=evidence)
    if lemmas and fresh:
        yield Move(Kind("solve_by_elim premises"), "solve_by_elim", listed, finishing=True, evidence=evidence)
        if "grind" in available:
            directed = tuple(map(_directed, lemmas))
            yield Move(Kind("grind directed"), "grind", directed, finishing=True, evidence=evidence)
        if "aesop" in available:
            rules = ", ".join(premise.name for premise in unknown_to_simp[:4])
            yield Move(Kind("aesop premises"), f"aesop (add simp [{rules}])", finishing=True, evidence=evidence)
        for tactic in sorted({"linarith", "nlinarith"} & {*available}) if goal.head in ("LE.le", "LT.lt") else ():
            if hints := [f"{p.name} {names.written(fact)}" for p in lemmas for fact in p.forward[-1:]]:
                yield Move(Kind(tactic), tactic, tuple(hints), finishing=True, rank=1, evidence=evidence)


def at_every_leaf(here: Situation) -> Iterator[Move]:
    """An induction and one closer for all its cases, which the tree would reach only after many smaller steps."""
    if not here.may_induct:
        return
    goal, available, kinds = here.goal, here.available, [RECURSION, *INDUCTIONS]
    splits = [Move(RECURSION, tactic) for tactic in inductions(goal, here.names)]
    splits += [move for move in structural(here) if move.kind.inducts]
    splits.sort(key=lambda move: (move.rank, -move.evidence, kinds.index(move.kind)))
    lemmas = [premise for premise in here.premises if not premise.is_definition]
    unfolded = tuple(dict.fromkeys((goal.own[:4] or goal.definitions[:2]) + goal.calls[:2]))
    for rank, split in enumerate(splits[:6]):
        evidence = split.evidence * (1.0 if goal.own else 0.4)
        if "grind" in available:
            listed = unfolded + goal.predicates + _listed(lemmas[:4])[0]
            yield Move(ALL_GRIND, f"{split.tactic} <;> grind", listed, finishing=True, rank=rank, evidence=evidence)
        listed = unfolded + _listed([premise for premise in lemmas if not premise.is_simp][:2])[0]
        yield Move(ALL_SIMP, f"{split.tactic} <;> simp_all", listed, rank=rank, evidence=evidence)


def _directed(premise: "Premise") -> str:
    """Tells `grind` to match the premise on the part that was seen to fit, where it might choose another."""
    if "rw" in premise.fits:
        return f"= {premise.name}"
    if "rw_back" in premise.fits:
        return f"=_ {premise.name}"
    if premise.forward:
        return f"→ {premise.name}"
    return f"← {premise.name}" if "apply" in premise.fits else f"!{premise.name}"


def one_at_a_time(here: Situation) -> Iterator[Move]:
    counts: dict[Kind, int] = {}
    for premise in here.premises:
        for move in _uses(premise, here.names):
            counts[move.kind] = rank = counts.get(move.kind, -1) + 1
            if rank < MOST:
                yield replace(move, rank=rank, evidence=premise.score)


def _uses(premise: "Premise", names: Names) -> Iterator[Move]:
    name, fits = premise.name, premise.fits
    facts = ("*",) if names.facts else ()
    if not premise.is_simp:
        yield Move(Kind("simp one"), "simp", (*facts, name))
    if premise.is_definition:
        return
    applied = {"apply": name, "mp": f"{name}.mp", "mpr": f"{name}.mpr", "symm": f"Eq.symm ({name} ..)"}
    if "exact" in fits:
        for term in (applied[fit] for fit in applied if fit in fits):
            yield Move(Kind("exact"), f"apply {term} <;> assumption", finishing=True)
    if "apply" in fits:
        yield Move(Kind("apply", may_falsify=True), f"apply {name}")
    elif not fits:  # `apply` unfolds more than the selector's unification does
        yield Move(Kind("apply unfolding", evaluates=True, may_falsify=True), f"apply {name}")
    if "symm" in fits:
        yield Move(Kind("apply symm", may_falsify=True), f"symm\napply {name}")
    for side in sorted(fits & {"mp", "mpr"}):
        yield Move(Kind("apply side", may_falsify=True), f"apply ({name} ..).{side}")
    if "rw" in fits:
        yield Move(Kind("rw"), "rw", (name,))
    if "rw_back" in fits:
        yield Move(Kind("rw back"), "rw", (f"← {name}",))
        yield Move(Kind("simp back"), "simp", (*facts, f"← {name}"))
    for fact in premise.rewrites[-2:]:
        yield Move(Kind("rw at"), "rw", (name,), f" at {names.written(fact)}")
    for fact in premise.forward[-2:]:
        yield Move(Kind("forward"), f"have {names.fresh('h')[0]} := {name} {names.written(fact)}")
    yield Move(Kind("simpa"), f"simpa using {name}", finishing=True)


def _prefixes(premises: Sequence["Premise"], sizes: Sequence[int]) -> list[Sequence["Premise"]]:
    return [premises[:size] for size in sorted({min(size, len(premises)) for size in sizes}) if size]


def _listed(premises: Sequence["Premise"]) -> tuple[tuple[str, ...], float]:
    """Their names, and about the chance that one of them is of use."""
    missed = 1.0
    for premise in premises:
        missed *= 1 - min(premise.score, 1.0)
    return tuple(premise.name for premise in premises), 1 - missed

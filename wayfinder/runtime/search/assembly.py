"""Writes out what lemma discovery found: the lemmas that the proof uses, each as a `have`, and then the proof."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from wayfinder.runtime.lean.backend import Assumption, Outcome, State
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.search.claims import Inference, Lemma, Obligation, Pool, Shared
from wayfinder.runtime.search.discovery import Discovery
from wayfinder.runtime.search.options import RESTATING
from wayfinder.runtime.search.polish import polish
from wayfinder.runtime.search.proof import OPEN, SLOT, Proof
from wayfinder.runtime.search.shorten import shorten

LEMMA = Kind("claim lemma")
Run = Callable[[Sequence[Assumption], State, str], Outcome | None]  # the outcome if it works, and there is time to ask


def texts(discovery: Discovery, run: Run, polishing: Run, pool: Pool) -> Iterator[str]:
    """The best form first. The last keeps from each step the lemmas that it was found without."""
    lemmas = needed(discovery.base, discovery.book.proved)
    goals = [*(lemma.goal for lemma in lemmas if lemma.goal), discovery.base]
    for at, goal in enumerate(goals):
        _trim(goal, partial(run, [lemma.assumption for lemma in lemmas[:at]]))
    short = {}
    for at, goal in reversed([*enumerate(goals)]):
        short[goal] = shorten(goal, partial(_closing, partial(run, [lemma.assumption for lemma in lemmas[:at]])))
    polished = {
        goal: polish(short[goal], goal.state, partial(polishing, [lemma.assumption for lemma in lemmas[:at]]))
        for at, goal in enumerate(goals)
    }
    for lemma, goal in zip(lemmas, goals, strict=False):
        pool[lemma.claim] = Shared(lemma.name, polished[goal].text, tuple(each.claim for each in needed(goal, lemmas)))
    strict = {goal: _strict(goal, lemmas[:at]) for at, goal in enumerate(goals)}
    forms = [(polished, False), (polished, True), (short, False), (short, True), (strict, True)]
    yield from dict.fromkeys(_whole(discovery, lemmas, proofs, restated).text for proofs, restated in forms)


def tidied(goal: Obligation, run: Callable[[State, str], Outcome | None]) -> Proof:
    _trim(goal, run)
    return shorten(goal, partial(_closing, run))


def with_lemmas(discovery: Discovery, used: Sequence[Lemma], proof: Proof) -> Proof:
    """An unfinished proof with the lemmas that it uses. One that is not proved is left open."""
    proved = discovery.book.proved
    inner = {each for lemma in used if lemma.goal and lemma.is_proved for each in needed(lemma.goal, proved)}
    lemmas = [*(each for each in proved if each in {*used, *inner}), *(each for each in used if not each.is_proved)]
    proofs = {each.goal: _strict(each.goal, ()) if each.is_proved else Proof(OPEN) for each in lemmas if each.goal}
    return _whole(discovery, lemmas, proofs | {discovery.base: proof}, restated=False)


def needed(goal: Obligation, proved: Sequence[Lemma]) -> list[Lemma]:
    """In the order in which they were proved."""
    found: set[Lemma] = set()
    waiting = [goal]
    while waiting:
        new = {lemma for step in steps(waiting.pop()) for lemma in step.used} - found
        waiting += [lemma.goal for lemma in new if lemma.goal]
        found |= new
    return [lemma for lemma in proved if lemma in found]


def steps(goal: Obligation) -> Iterator[Inference]:
    """Those of its proof."""
    assert goal.proof
    yield goal.proof
    for child in goal.proof.children:
        yield from steps(child)


def _whole(discovery: Discovery, lemmas: Sequence[Lemma], proofs: Mapping[Obligation, Proof], restated: bool) -> Proof:
    """`have` leaves a mark on the target that hides an induction hypothesis from `grind`. `show` takes it off."""
    opening, goal = [], discovery.root
    while goal is not discovery.base and goal.forced:
        opening.append(goal.forced.move)
        goal = goal.forced.children[0]
    proof = proofs[goal]
    if restated and lemmas:
        proof = Proof(Move(RESTATING, f"show {goal.state.goals[0].target}"), (proof,))
    for lemma in reversed(lemmas):
        assert lemma.goal
        proof = Proof(Move(LEMMA, f"have {lemma.name} : {lemma.text} := {SLOT}"), (proof, proofs[lemma.goal]))
    for move in reversed(opening):
        proof = Proof(move, (proof,))
    return proof


def _closing(run: Callable[[State, str], Outcome | None], state: State, text: str) -> Outcome | None:
    outcome = run(state, text)
    return outcome if outcome and not outcome.states else None


def _trim(goal: Obligation, run: Callable[[State, str], Outcome | None]) -> None:
    """Takes out of each step's list the lemmas that will not be written, and what makes no difference to its goals."""
    step = goal.proof
    assert step
    move = step.written

    def same(premises: Iterable[str]) -> Move | None:
        other = replace(move, premises=tuple(dict.fromkeys(premises)))
        outcome = run(goal.state, other.text) if other != move else None
        return other if outcome and _goals(outcome) == _goals(step.outcome) else None

    if step.children and move.premises:
        move = same(re.sub(r"\.eq_\d+$", "", each) for each in move.premises) or move
        move = same(()) or move
        for premise in move.premises:
            move = same(each for each in move.premises if each != premise) or move
    goal.proof = step._replace(move=move)
    for child in step.children:
        _trim(child, run)


def _goals(outcome: Outcome) -> list[str]:
    return [goal.text for state in outcome.states for goal in state.goals]


def _strict(goal: Obligation, present: Sequence[Lemma]) -> Proof:
    step = goal.proof
    assert step
    extra = [lemma.name for lemma in present if lemma not in step.assumed]
    move = step.written
    move = replace(move, naming=f"clear {' '.join(extra)}") if extra and move.finishing else move
    return Proof(move, tuple(_strict(each, present) for each in step.children))

"""Rewrites a proof as a maintainer would have it. It runs the proof step by step, and keeps a new form of a step only
if that leaves the same goals."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from wayfinder.runtime.lean.backend import Goal, Outcome, State
from wayfinder.runtime.moves.move import Move, parse_move
from wayfinder.runtime.search.proof import OPEN, SLOT, Proof
from wayfinder.runtime.syntax.lexer import NAME

Run = Callable[[State, str], Outcome | None]  # the outcome if it works, and there is time to ask

_RENAMING = re.compile(r"rename_i ([^\n]+)(?:\n|$)")
_WITH_CASES = re.compile(r"(?:^|\n)(?:fun_)?(?:induction|cases) (?:(?! with\b| <;> |;)[^\n])+$")
_FLEXIBLE = re.compile(r"((?:.* <;> )?(?:simp|simp_all))((?: [+-]\w+)*)")


def polish(proof: Proof, state: State, run: Run) -> Proof:
    if not proof.then or not _may_gain(proof):
        return proof
    outcome = run(state, proof.move.text)
    if not outcome or len(outcome.states) != len(proof.then):
        return proof
    for whole in _in_one_step(proof, state.goals[0]):
        if (closing := run(state, whole.text)) and not closing.states:
            return whole
    then = tuple(polish(after, below, run) for after, below in zip(proof.then, outcome.states, strict=True))
    proof = replace(proof, then=then)
    for move in _same_step(proof.move, state, run):
        if (other := run(state, move.text)) and _goals(other) == _goals(outcome):
            proof = replace(proof, move=move)
            break
    return _with_named_cases(proof, state, outcome, run) or proof


def _may_gain(proof: Proof) -> bool:
    own = _FLEXIBLE.fullmatch(proof.move.tactic) or proof.move.tactic.startswith("fun_cases ")
    return bool(proof.then) and (bool(own) or "rename_i" in proof.text or any(map(_may_gain, proof.then)))


def _goals(outcome: Outcome) -> list[str]:
    return [goal.text for state in outcome.states for goal in state.goals]


def _in_one_step(proof: Proof, goal: Goal) -> Iterator[Proof]:
    """Closers in place of a `simp` and the one step after it."""
    move, (after, *others) = proof.move, proof.then
    if not _FLEXIBLE.fullmatch(move.tactic) or others or after.then or after.move == OPEN or after.move.naming:
        return
    facts = {fact.name for fact in goal.facts}
    cited = [name for name in after.move.premises if name in facts]
    lemmas = tuple(dict.fromkeys(name for name in (*move.premises, *after.move.premises) if name not in {*facts, "*"}))
    if prefix := move.tactic.rpartition(" <;> ")[0]:
        yield Proof(replace(move, tactic=f"{prefix} <;> grind", premises=lemmas, location=""))
        return
    if move.location and len(cited) == 1:
        yield Proof(replace(move, tactic="simpa", premises=lemmas, location=f" using {cited[0]}"))
    if after.move.tactic in ("simp", "simp_all", "assumption", "simp only"):
        yield Proof(replace(move, tactic="simp_all", premises=lemmas, location=""))


def _same_step(move: Move, state: State, run: Run) -> Iterator[Move]:
    if called := re.fullmatch(rf"fun_cases ({NAME.pattern})[^\n;]*", move.tactic):
        yield replace(move, tactic=f"unfold {called[1]}")
    # What a bare `simp` leaves changes with the library, and the next step would break with it.
    if flexible := _FLEXIBLE.fullmatch(move.tactic):
        asked = run(state, replace(move, tactic=f"{flexible[1]}?{flexible[2]}").text)
        said = (
            [parse_move(move.kind, " ".join(each[each.find("simp") :].split())) for each in asked.said] if asked else []
        )
        if said and not any("✝" in name for each in said for name in each.premises):
            lemmas = tuple(
                dict.fromkeys(name for each in said for name in each.premises)
            )  # There is a list for each case.
            yield replace(move, tactic=f"{flexible[1]}{flexible[2]} only", premises=lemmas)


def _with_named_cases(proof: Proof, state: State, outcome: Outcome, run: Run) -> Proof | None:
    """`induction xs with | cons x xs ih` in place of a `rename_i` in each case."""
    renamings = [_RENAMING.match(after.move.text) for after in proof.then]
    if not (any(renamings) and _WITH_CASES.search(proof.move.tactic)) or proof.move.premises:
        return None
    before, arms, wanted = _inaccessible(state.goals[0]) - len(_named_by(proof.move)), [], []
    for below, renaming in zip(outcome.states, renamings, strict=True):
        goal, names = below.goals[0], renaming[1].split() if renaming else []
        renamed = run(below, renaming[0]) if renaming else None
        new = _inaccessible(goal) - before
        if not goal.case or len(names) > new:
            return None
        wanted.append(_goals(renamed)[0] if renamed else goal.text)
        arms.append((goal.case.rpartition(".")[2], [*["_"] * (new - len(names)), *names] if names else []))
    for padded in (False, True):  # A case's fields may start with some that the goal no longer shows.
        cases = (" ".join([case, *["_"] * (padded and bool(names)), *names]) for case, names in arms)
        move = replace(
            proof.move, tactic=proof.move.tactic + " with" + "".join(f"\n| {each} => {SLOT}" for each in cases)
        )
        if (other := run(state, move.text)) and _goals(other) == wanted:
            return Proof(move, tuple(_without_renaming(after) for after in proof.then))
    return None


def _inaccessible(goal: Goal) -> int:
    return sum("✝" in local.name for local in goal.locals)


def _named_by(move: Move) -> Sequence[str]:
    return [name for name in move.naming.split()[1:] if name != "_"]


def _without_renaming(proof: Proof) -> Proof:
    move = proof.move
    if _RENAMING.match(move.naming):
        return replace(proof, move=replace(move, naming=""))
    if not (renaming := _RENAMING.match(move.tactic)):
        return proof
    rest = move.tactic[renaming.end() :]
    return replace(proof, move=replace(move, tactic=rest)) if rest else proof.then[0]

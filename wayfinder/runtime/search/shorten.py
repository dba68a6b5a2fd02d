"""Takes the needless steps and premises out of a proof. Lean runs each shorter form before it is kept."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from wayfinder.runtime.lean.backend import Outcome, State
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.search.claims import Obligation
from wayfinder.runtime.search.proof import Proof
from wayfinder.runtime.search.tree import Node
from wayfinder.runtime.syntax.lexer import NAME, outside_brackets, split_outside_brackets

Closes = Callable[[State, str], Outcome | None]  # the outcome if the text closes the state, and if there is time to ask
_SIMPS = ("simp", "simp only", "simp_all")
_LIST = re.compile(r"\b(?:simp\w*|dsimp|grind)(?: only| [+-]\w+)* \[")


def shorten(node: Node | Obligation, closes: Closes) -> Proof:
    """From the leaves up, since a subgoal stays the same only while the steps above it do."""
    assert node.proof
    proof = Proof(node.proof.move, tuple(shorten(child, closes) for child in node.proof.children))
    for form in _with_fewer_steps(proof):
        if closes(node.state, form.text):
            proof = form
            break
    if proof.move.premises and not (proof.then and isinstance(node, Obligation)):  # Discovery has thinned those.
        proof = _with_fewer_premises(proof, node.state, closes)
    else:
        proof = _with_shorter_lists(proof, node.state, closes)
    return next((form for form in _plainer(proof) if closes(node.state, form.text)), proof)


def _with_fewer_steps(proof: Proof) -> Iterator[Proof]:
    if 1 < proof.text.count("\n") < 12 and not proof.move.kind.planned:
        yield from (Proof(Move(Kind(closer), closer)) for closer in ("simp_all", "grind"))
    if proof.move.kind.inducts or proof.move.kind.borrowed:  # An induction may have been needless.
        yield from {after.text: after for after in proof.then}.values() if len(proof.then) > 1 else ()
        if closer := proof.move.tactic.partition(" <;> ")[2]:
            yield replace(proof, move=replace(proof.move, tactic=closer))
    if proof.move.kind.planned and proof.text.count("\n") > 3:
        return
    if len(proof.then) == 1:
        yield (after := proof.then[0])
        if proof.move.tactic in _SIMPS and after.move.tactic in _SIMPS and not proof.move.location:
            premises = tuple(dict.fromkeys(proof.move.premises + after.move.premises))
            yield Proof(replace(after.move, premises=premises), after.then)
    elif len(leaves := [*dict.fromkeys(after.text for after in proof.then)]) > 1:
        # One tactic for every case reads better than a bullet for each.
        last = next(after for after in proof.then if after.text == max(leaves, key=len))
        if not last.then and not last.move.naming and "\n" not in last.text:
            yield replace(proof, then=(last,) * len(proof.then))


def _with_fewer_premises(proof: Proof, state: State, closes: Closes) -> Proof:
    def keeping(premises: Sequence[str]) -> Proof:
        return replace(proof, move=replace(proof.move, premises=tuple(premises)))

    kept = list(proof.move.premises)
    if len(kept) > 2 and (outcome := closes(state, proof.text)) and outcome.used:
        used = [premise for premise in kept if _is_used(premise, outcome.used)]
        if len(used) < len(kept) and closes(state, keeping(used).text):
            kept = used
    size = max(1, len(kept) // 2)
    while kept:  # drops runs of premises from the end, halving their length
        for start in reversed(range(0, len(kept), size)):
            if closes(state, keeping(fewer := kept[:start] + kept[start + size :]).text):
                kept = fewer
        if size == 1:
            break
        size //= 2
    return keeping(kept)


def _with_shorter_lists(proof: Proof, state: State, closes: Closes) -> Proof:
    """For a borrowed proof that was run whole, and has its lists of lemmas inside its text."""
    for opening in reversed(list(_LIST.finditer(proof.move.tactic))):
        before, rest = proof.move.tactic[: opening.end() - 1], proof.move.tactic[opening.end() :]
        end = next(
            (at for at in range(len(rest)) if rest[at] == "]" and outside_brackets(rest[: at + 1], ",") is None), 0
        )
        kept = split_outside_brackets(rest[:end], ",") or []
        for index in reversed(range(len(kept))):
            fewer = kept[:index] + kept[index + 1 :]
            text = (f"{before}[{', '.join(fewer)}]" if fewer else before.rstrip()) + rest[end + 1 :]
            if closes(state, (form := replace(proof, move=replace(proof.move, tactic=text))).text):
                proof, kept = form, fewer
    return proof


def _is_used(premise: str, used: Sequence[str]) -> bool:
    name = NAME.search(premise)
    return not name or any(f".{name[0].removeprefix('_root_.')}." in f".{other}." for other in used)


def _plainer(proof: Proof) -> Iterator[Proof]:
    move = proof.move
    tactics = []
    if (applied := move.tactic.removesuffix(" <;> assumption")) != move.tactic:
        tactics = [applied.replace("apply", "exact", 1), applied]
    elif " generalizing " in move.tactic and move.kind.inducts:
        tactics = [re.sub(r" generalizing( (?!with\b)[\w']+)+", "", move.tactic)]
    elif move.tactic.endswith("\nsubst_vars"):
        tactics = [move.tactic.removesuffix("\nsubst_vars")]
    elif move.tactic == "decide +kernel":
        tactics = ["decide"]
    elif move.tactic.startswith("simpa using "):
        tactics = [move.tactic.replace("simpa using", "exact", 1)]
    elif move.tactic in ("simp", "simp only") and not move.location and len(proof.then) == 1:
        # A bare `simp` in the middle of a proof breaks easily, and Mathlib's linter says so.
        if (last := re.fullmatch(r"(?:exact|apply) ([^\n<]+)", proof.then[0].text)) and not proof.then[0].then:
            yield Proof(replace(move, tactic=move.tactic.replace("simp", "simpa"), location=f" using {last[1]}"))
    elif move.tactic == "rw" and len(proof.then) == 1:
        after = proof.then[0]
        if (after.move.tactic, after.move.location) == ("rw", move.location):
            yield Proof(replace(move, premises=move.premises + after.move.premises), after.then)
    yield from (replace(proof, move=replace(move, tactic=tactic)) for tactic in tactics)
    if move.naming:
        yield replace(proof, move=replace(move, naming=""))

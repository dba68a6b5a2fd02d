"""From a broken proof to the text that replaces it."""

from collections.abc import Sequence
from dataclasses import dataclass

from wayfinder.runtime.repair.draft import Said
from wayfinder.runtime.repair.loops import with_new_states
from wayfinder.runtime.repair.memory import Mend
from wayfinder.runtime.repair.mender import mend_block, mend_inner, mend_term
from wayfinder.runtime.repair.names import deprecated_name, spellings, successor
from wayfinder.runtime.repair.script import Script
from wayfinder.runtime.repair.survey import Broken, blank, blanked
from wayfinder.runtime.repair.workshop import Tools, Workshop
from wayfinder.runtime.search.finding import Finding, Refusals
from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.blocks import Block
from wayfinder.runtime.syntax.lexer import NAME, Lexed
from wayfinder.runtime.syntax.outline import TERMINATION_PROOFS, Outline
from wayfinder.runtime.syntax.spans import Lines

SPELLINGS = 3  # of a new name, that Lean is given to read


@dataclass(frozen=True)
class Mended(Finding):
    """Its proof is the old text itself if that works once the declarations above it do."""

    mends: tuple[Mend, ...] = ()


def mend(
    tools: Tools,
    text: str,
    proofs: Sequence[Broken],
    proof: Broken,
    seconds: float,
    refusals: Refusals,
    mends: Sequence[Mend],
) -> Mended:
    """`proofs` are all the broken ones of the text, and `mends` are those that worked elsewhere."""
    shop = Workshop(tools, proof, _around(text, proofs, proof), seconds, mends)
    command = shop.before + proof.text + shop.after
    lines = Lines(text)
    shift = len(shop.before) - lines.offset(proof.start)
    errors = [Said(lines.offset(error.start) + shift, error.text) for error in proof.errors]
    if tools.settings.deprecated and proof.deprecations:
        warnings = [Said(lines.offset(each.start) + shift, each.text) for each in proof.deprecations]
        command = _without_deprecated(shop, command, warnings)
        if not proof.errors and _proof_in(shop, command) == proof.text:
            return Mended(None, shop.spent, "Lean names nothing that can take its place", exhausted=True)
        errors = shop.errors(command)
    elif proof.doubtful:
        errors = shop.errors(command)

    command, errors = with_new_states(shop, command, errors)
    drafts = {command}
    while errors or _proof_in(shop, command) in refusals.proofs:
        mended = _mended(shop, command, errors) if shop.clock.left > 0 else None
        if mended is None or mended in drafts:
            return _by_guessed_measure(shop, refusals) or _failure(shop, tools)
        drafts.add(command := mended)
        errors = shop.errors(command)
    return Mended(_proof_in(shop, command), shop.spent, mends=tuple(shop.mends[len(mends) :]))


def _around(text: str, proofs: Sequence[Broken], proof: Broken) -> tuple[str, str, str]:
    edited = blanked(text, proofs)
    lines, place = Lines(edited.text), edited.replaced[proof]
    start, end = lines.offset(place.start), lines.offset(place.end)
    command = Outline(edited.text).command_at(start)
    assert command
    first = edited.text.rfind("\n", 0, command.block[0]) + 1
    return edited.text[:first], edited.text[first:start], edited.text[end : max(end, command.block[1])]


def _proof_in(shop: Workshop, command: str) -> str:
    return command[len(shop.before) : len(command) - len(shop.after)]


def _mended(shop: Workshop, command: str, errors: Sequence[Said]) -> str | None:
    """The command with the known errors mended. Lean may then find more."""
    code, start, end = Lexed(command).code, len(shop.before), len(command) - len(shop.after)
    if shop.proof.kind == "tactic":
        return mend_block(shop, Script.of(command, Block(start, start, end)), errors, 0.0, whole=True)
    if (by := blocks.BY.match(code, start)) and by.end() < end:
        block = Block(start, blocks.next_code(code, by.end(), end), end)
        return mend_block(shop, Script.of(command, block), errors, 0.0, whole=True)
    command, left = mend_inner(shop, command, blocks.by_blocks(code, start, end), errors, 0.0)
    if errors and not left:
        return command
    return mend_term(shop, command, (start, len(command) - len(shop.after)), 0.0, whole=True)


def _without_deprecated(shop: Workshop, command: str, warnings: Sequence[Said]) -> str:
    """With the new names. Of the ways to write one, it takes the first that adds no error, or else the first."""
    start, end = len(shop.before), len(command) - len(shop.after)
    hole = shop.drafts.hole(command, start, end, start, blank(shop.proof))
    state = next(iter(shop.backend.states(hole)), None) if hole else None
    names = [*NAME.finditer(Lexed(command).code, start, end)]
    options: dict[tuple[int, int], list[str]] = {}
    for offset, text in warnings:
        old, new = deprecated_name(text), successor(shop.backend, state, text)
        for name in (name for name in names if name.end() > offset) if old and new else ():
            if written := spellings(name[0], old or "", new or ""):
                options[name.span()] = written[:SPELLINGS]
                break

    def put(text: str, place: tuple[int, int], name: str) -> str:
        return text[: place[0]] + name + text[place[1] :]

    best, places = command, sorted(options, reverse=True)
    for place in places:
        best = put(best, place, options[place][0])
    if not (errors := len(shop.errors(best))) or errors <= (usual := len(shop.errors(command))):
        return best
    for place in places:
        drafts = [put(command, place, name) for name in options[place]]
        command = next((each for each in drafts if len(shop.errors(each)) <= usual), drafts[0])
        usual = len(shop.errors(command))
    return command


def _by_guessed_measure(shop: Workshop, refusals: Refusals) -> Mended | None:
    if shop.proof.kind != "tactic" or not Outline(shop.before).has_guessed_measure(len(shop.before)):
        return None
    for proof in (f"all_goals {tactic}" for tactic in TERMINATION_PROOFS):
        if shop.clock.cancelled.is_set():
            break
        if proof not in refusals.proofs and not shop.errors(shop.before + proof + shop.after):
            return Mended(proof, shop.spent)
    return None


def _failure(shop: Workshop, tools: Tools) -> Mended:
    if tools.cancelled.is_set():
        return Mended(None, shop.spent, "the search was cancelled", cancelled=True)
    if (whole := shop.refutation) and not Outline(shop.before).has_guessed_measure(len(shop.before)):
        return Mended(None, shop.spent, whole.reason, false=True, exhausted=True)
    if shop.clock.left > 0.2 * shop.limit and not shop.replay.timed_out:
        return Mended(None, shop.spent, "every change was tried and none mends it")
    return Mended(None, shop.spent, f"no repair in {shop.limit:g} s (--timeout raises the limit)")

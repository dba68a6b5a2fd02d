"""Blanks proofs in a library's text, and finds them again."""

import random
from collections.abc import Sequence

from wayfinder.runtime.syntax.outline import Outline

MOST_BLANKED = 0.25  # of a file's proofs: users have finished neighbours to learn from, and so should the prover


def blanked(text: str, count: int, chance: random.Random) -> str:
    """The text with `by sorry` for up to `count` of the proofs that nothing below them looks into."""
    outline = Outline(text)
    unfinished = {outline.command_at(start) for start, _ in outline.holes}
    theorems = [each for each in outline.commands if outline.has_disposable_proof(each) and each not in unfinished]
    chosen = chance.sample(theorems, min(count, int(len(theorems) * MOST_BLANKED)))
    for theorem in sorted(chosen, key=lambda theorem: -theorem.start):
        text = f"{text[: theorem.body]}:= by sorry{text[theorem.end :]}"
    return text


def with_imports(text: str, modules: Sequence[str]) -> str:
    """The text with more imports, each of which moves all that follows the header down by one line."""
    outline = Outline(text)
    lines = [f"public import {module}" if outline.is_module else f"import {module}" for module in modules]
    if not outline.header_end:
        return "\n".join([*lines, text])
    return "\n".join([text[: outline.header_end], *lines]) + text[outline.header_end :]


def authors_proofs(text: str, original: str) -> dict[int, str]:
    """For each line of `text` that has a hole, the body that its declaration has in `original`."""
    outline = Outline(text)
    bodies = {each.name: original[each.body : each.end] for each in Outline(original).commands if each.name}
    return {
        text.count("\n", 0, start) + 1: bodies[command.name].removeprefix(":=").lstrip(" ")
        for start, _ in outline.holes
        if (command := outline.command_at(start)) and command.name in bodies
    }

"""Reads the structure of a printed goal or statement, with no help from Lean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

_OPERATORS = ":= => -> ++ :: [] &&& && ||| || ^^^ ~~~ <<< >>> >>= <$> <|> <+: <:+: <:+ <+ == != ⁻¹"
WORD = re.compile(rf"[^\W\d][\w'!?✝]*|\d+|{'|'.join(map(re.escape, _OPERATORS.split()))}|\S")
OPENING, CLOSING = frozenset("([{⟨⦃⌊⌈"), frozenset(")]}⟩⦄⌋⌉")
BINDERS = frozenset({"∀", "∃", "fun", "if", "match", "let", "have"})  # each reaches to the end of its term
RELATIONS = frozenset("=≠≤<≥>∈∉⊆⊂∣~≈≡≍")
SORTS = frozenset({"Type", "Sort"})

Words = tuple[str, ...]


@dataclass(frozen=True)
class Hypothesis:
    names: Words
    type: Words

    @property
    def is_proof(self) -> bool:
        """A guess, from its name and its connectives."""
        return any(name.startswith(("h", "ih", "this")) and not name.startswith("head") for name in self.names) or any(
            word in RELATIONS or word in "¬∧∨↔∃" for word in self.type
        )


@dataclass(frozen=True)
class GoalText:
    hypotheses: tuple[Hypothesis, ...]  # variables that are types are left out
    target: Words
    locals: frozenset[str]
    name: Words = ()  # of a premise


def premise_text(name: str, statement: str) -> str:
    """A premise as the encoder reads it."""
    return f"{name} : {statement}"


@lru_cache(maxsize=64)
def parse(text: str) -> GoalText:
    """Reads a goal (the first, of several), a `premise_text`, or a bare statement."""
    context, turnstile, target = text.partition("⊢")
    name: Words = ()
    if turnstile:
        lines = (line.partition(" :") for line in re.split(r"\n(?=\S)", context))
        found = [Hypothesis(tuple(names.split()), words(kind)) for names, colon, kind in lines if colon]
        conclusion = words(target.partition("\n\n")[0])
    else:
        if named := re.match(r"([^\s(]+) : ", text):
            name, text = words(named[1]), text[named.end() :]
        found, conclusion = _open_binders(words(text))
    kept = tuple(each for each in found if each.type and each.type[0] not in SORTS)
    return GoalText(kept, conclusion, frozenset(local for each in found for local in each.names), name)


def words(text: str) -> Words:
    return tuple(WORD.findall(text))


def outermost(term: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The words of a term that are in no brackets, with their places."""
    depth = 0
    for place, word in enumerate(term):
        if word in OPENING:
            depth += 1
        elif word in CLOSING:
            depth -= 1
        elif depth == 0:
            yield place, word


def connective(term: Words) -> tuple[str, int]:
    """The loosest connective or relation of a proposition and its place; ("", 0) for an atom."""
    if term and term[0] in BINDERS:
        return term[0], 0
    first: dict[str, int] = {}
    for place, word in outermost(term):
        if word in BINDERS:
            break
        first.setdefault(word, place)
    loosest = next((word for word in ("↔", "→", "∨", "∧", "¬", *sorted(RELATIONS)) if word in first), "")
    return loosest, first.get(loosest, 0)


def _open_binders(statement: Words) -> tuple[list[Hypothesis], Words]:
    """Turns the bracketed binders of a leading `∀` into hypotheses."""
    outer = outermost(statement)
    if next(outer, None) != (0, "∀") or (comma := next(outer, (0, "")))[1] != ",":
        return [], statement
    found, depth, start = [], 0, 1
    for place in range(1, comma[0]):
        depth += (statement[place] in OPENING) - (statement[place] in CLOSING)
        if depth == 0:
            binder, start = statement[start + 1 : place], place + 1
            colon = binder.index(":") if ":" in binder else -1
            found.append(Hypothesis(binder[: max(colon, 0)], binder[colon + 1 :]))
    return found, statement[comma[0] + 1 :]

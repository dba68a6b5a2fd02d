"""Takes the discovered lemmas out of a written proof, to stand as theorems of their own."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from wayfinder.runtime.syntax.lexer import NAME

_LEMMA = re.compile(r"^( +)have (\S+) :\s+(∀.*?) := by((?: [^\n]*)?\n(?:\1 [^\n]*\n)*)", re.M | re.S)
_TYPES = re.compile(r"^([^:\n✝]+) : ((?:Type|Sort)\b.*)$", re.M)
_INSTANCES = re.compile(r"^inst✝\S* : (.*)$", re.M)


class Lifted(NamedTuple):
    name: str
    statement: str  # with the binders that it needs
    proof: str  # tactics from column 0

    def theorem(self, recalled: Sequence[str]) -> str:
        body = textwrap.indent("\n".join([*recalling(recalled), self.proof]), "  ")
        return f"private theorem {self.name} {self.statement} := by\n{body}\n\n"


def recalling(names: Sequence[str]) -> list[str]:
    """`grind` and `simp_all` use a hypothesis unasked, but not a theorem."""
    return [f"have := @{name}" for name in names]


def lemmas_in(proof: str, goal: str) -> list[Lifted]:
    """`goal` is the hole's, whose type variables a lemma may speak of."""
    found = []
    for lemma in _outermost(proof):
        words = set(NAME.findall(lemma[3]))
        types = {name: sort for names, sort in _TYPES.findall(goal) for name in names.split() if name in words}
        instances = [each for each in _INSTANCES.findall(goal) if types.keys() & set(NAME.findall(each))]
        binders = [*(f"{{{name} : {sort}}}" for name, sort in types.items()), *(f"[{each}]" for each in instances)]
        statement = " ".join([*binders, ":", lemma[3].replace(f"\n{lemma[1]}", "\n")])
        found.append(Lifted(lemma[2], statement, textwrap.dedent(lemma[4]).strip()))
    return found


def without_lemmas(proof: str, recalled: Sequence[str]) -> str:
    lemmas = _outermost(proof)
    kept = "".join(f"{lemmas[0][1]}{line}\n" for line in recalling(recalled))
    return proof[: lemmas[0].start()] + kept + proof[lemmas[-1].end() :]


def _outermost(proof: str) -> list[re.Match[str]]:
    """The run of lemmas at the proof's own indentation. Only a proof that starts on a line of its own has them."""
    margin = re.match(r"\n( +)", proof)
    found: list[re.Match[str]] = []
    for lemma in _LEMMA.finditer(proof):
        is_next = not found or lemma.start() == found[-1].end()
        if margin and lemma[1] == margin[1] and is_next and ":= ?_" not in lemma[3] and "sorry" not in lemma[0]:
            found.append(lemma)
    return found

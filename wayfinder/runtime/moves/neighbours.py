"""The theorems of a file that are most like a given one."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.moves.theorems import Theorem, theorems_in


@dataclass(frozen=True)
class Analogue:
    theorem: Theorem
    likeness: float  # from 0 to 1
    full_name: str = ""  # if it is in another module


class Neighbours:
    """The theorems of the file being proved."""

    def __init__(self, text: str) -> None:
        self._theorems = theorems_in(text)
        counts = Counter(word for theorem in self._theorems for word in _bag(theorem.name, theorem.words))
        self._rarity = {word: math.log(1 + len(self._theorems) / count) for word, count in counts.items()}

    def own(self, hole: Hole) -> Theorem:
        """The theorem that the hole is in, or its goal in place of one."""
        inside = next((theorem for theorem in self._theorems if hole.start.line in theorem.lines), None)
        return inside or Theorem("", range(hole.start.line, hole.start.line + 1), hole.goal, "", "")

    def finished(self, constants: Collection[str]) -> float:
        """A count of the finished proofs, in which one about none of these constants is a quarter."""
        words = {name.rpartition(".")[2] for name in constants}
        return sum(0.25 if words.isdisjoint(each.words) else 1.0 for each in self._theorems if each.is_fit)

    def about(self, constants: Collection[str], hole: Hole) -> list[str]:
        """The names of the theorems above the hole that speak of any of these constants."""
        words = {name.rpartition(".")[2] for name in constants}
        above = (each for each in self._theorems if each.name and each.lines.stop <= hole.command[0].line)
        return [each.name for each in above if not words.isdisjoint(each.words)]

    def like(self, own: Theorem, most: int) -> list[Analogue]:
        found = []
        for theorem in self._theorems:
            if theorem.is_fit:
                nearness = 1 / (1 + abs(theorem.lines.start - own.lines.start) / 8)
                found.append(Analogue(theorem, self.likeness(own, theorem) + 0.25 * nearness))
        return sorted(found, key=lambda analogue: -analogue.likeness)[:most]

    def likeness(self, own: Theorem, other: Theorem) -> float:
        """By the words of their names and statements, the rare ones most; at most 0.75, which nearness adds to."""
        ours, theirs = _bag(own.name, own.words), _bag(other.name, other.words)
        shared, either = (
            math.fsum(self._rarity.get(word, 2.0) for word in bag) for bag in (ours & theirs, ours | theirs)
        )
        return 0.75 * shared / (either or 1)


@lru_cache(maxsize=4096)
def _bag(name: str, words: tuple[str, ...]) -> frozenset[str]:
    return frozenset([*(f"_{part}" for part in name_parts(name)), *(word for word in words if not is_variable(word))])


def name_parts(name: str) -> list[str]:
    return [part for part in re.split(r"[._]", name) if part]


def is_variable(word: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d][s'\d₀-₉]*|h\w{1,2}'?", word))

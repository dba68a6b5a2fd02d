"""Names that a written proof may use for a goal's locals, and for new ones."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace

from wayfinder.runtime.lean.backend import Goal
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.syntax.lexer import NAME


class Names:
    """`locals` are the goal's, with a new name for each inaccessible one; `named` adds the `rename_i` that gives it."""

    def __init__(self, goal: Goal, avoided: Iterable[str] = ()) -> None:
        self._taken = {*NAME.findall(re.sub(r"\S+✝\S*", "", " ".join(local.name for local in goal.locals)))}
        self._taken.update(avoided)
        self._renamed: list[str] = []
        named = []
        for local in goal.locals:
            if "✝" in local.name:
                stem = local.name.partition("✝")[0]
                if stem == "a" and not local.is_proof:  # what Lean calls a constructor's field that has no name
                    stem = (
                        "n"
                        if local.head == "Nat"
                        else "x"
                        if not local.recursive
                        else "xs"
                        if " " in local.type
                        else "t"
                    )
                stem = "ih" if re.search(r"ih\d*$", stem) else "h" if local.is_proof else stem
                self._renamed.append(name := self.fresh(stem if NAME.fullmatch(stem) else "x")[0])
                self._taken.add(name)
                local = replace(local, name=name)
            named.append(local)
        self.locals = tuple(local for local in named if not local.is_instance)
        self.facts = tuple(local for local in self.locals if local.is_proof)
        self.by_printed = {old.name: new.name for old, new in zip(goal.locals, named, strict=True)}

    def fresh(self, *stems: str) -> list[str]:
        """An unused name for each stem."""
        found: list[str] = []
        for stem in stems:
            numbered = (f"{stem}{_subscript(number)}" for number in itertools.count(1))
            found.append(next(name for name in itertools.chain([stem], numbered) if name not in {*self._taken, *found}))
        return found

    def written(self, term: str) -> str:
        """A term as Lean printed it, with the new names in it."""
        return re.sub(r"[\w']+✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*", lambda found: self.by_printed.get(found[0], found[0]), term)

    def naming_all(self) -> str:
        """The tactic that names every inaccessible local; empty if there is none, or only instances."""
        wanted = [
            *itertools.dropwhile(
                "_".__eq__, (name if name in {each.name for each in self.locals} else "_" for name in self._renamed)
            )
        ]
        return f"rename_i {' '.join(wanted)}" if wanted else ""

    def named(self, move: Move) -> Move:
        if not self._renamed:
            return move
        used = {name.partition(".")[0] for name in NAME.findall(move.text)}
        wanted = [*itertools.dropwhile("_".__eq__, (name if name in used else "_" for name in self._renamed))]
        return replace(move, naming=f"rename_i {' '.join(wanted)}") if wanted else move


def nameless(goal: Goal) -> str:
    """The same text for goals that differ only in what their locals are called."""
    numbers = {local.name: f"#{number}" for number, local in enumerate(goal.locals)}
    text = "\n".join([*(f"{local.type} {local.value}" for local in goal.locals), goal.target])
    return re.sub(r"[\w']+(✝[⁰¹²³⁴⁵⁶⁷⁸⁹]*)?", lambda found: numbers.get(found[0], found[0]), text)


def _subscript(number: int) -> str:
    return str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))

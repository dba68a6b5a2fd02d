"""What Lean's library needs to be told, for goals about its arrays, lists, strings and numbers."""

from collections.abc import Iterator

from wayfinder.runtime.lean.backend import Goal
from wayfinder.runtime.lemmas.terms import Sequent
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names

IDIOM = Kind("claim idiom")
OF_PROGRAMS = ("Array.", "GetElem", "String.", "ForIn", "List.foldl")  # what the names of their functions start with
FOR_SIMP = {"List.isPerm": "List.isPerm_iff"}
FOR_GRIND = {"Id.run": "Id.run_pure", "List.Perm": "List.perm_iff_count"}


def for_simp(goal: Goal) -> list[str]:
    return _listed(FOR_SIMP, goal)


def for_grind(goal: Goal) -> list[str]:
    return _listed(FOR_GRIND, goal)


def preparing(sequent: Sequent, names: Names) -> Iterator[Move]:
    """A loop over an array is one over its list."""
    for part in sequent.subterms():
        if part.symbol.name in ("ForIn.forIn", "Array.foldl", "Array.foldr"):
            for each in part.arguments[:1] if part.symbol.name == "ForIn.forIn" else part.arguments[2:3]:
                if each in sequent.variables and each.sort and each.sort.kind == "array":
                    yield Move(IDIOM, f"obtain ⟨{each.name}⟩ := {each.name}")


def steps(goal: Goal, sequent: Sequent, names: Names) -> Iterator[tuple[float, Move]]:
    yield from ()


def _listed(table: dict[str, str], goal: Goal) -> list[str]:
    present = {*goal.symbols, *(symbol for fact in goal.facts for symbol in fact.symbols)}
    wanted = (lemmas for symbols, lemmas in table.items() if present.issuperset(symbols.split()))
    return [*dict.fromkeys(lemma for lemmas in wanted for lemma in lemmas.split(", "))]

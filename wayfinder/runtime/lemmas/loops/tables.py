"""Candidates for an invariant that say what a hash set or a hash map holds."""

from collections.abc import Iterator

from wayfinder.runtime.lemmas.loops.material import Material
from wayfinder.runtime.lemmas.terms import Term

# Each speaks of a table `t`, and of the list `l` of what the loop has seen, or of the first `i` elements of `a`.
_OF_SEEN = {
    "Std.HashSet": ["∀ x, x ∈ t ↔ x ∈ l"],
    "Std.HashMap": ["∀ x, Std.HashMap.getD t x 0 = List.count x l", "∀ x, x ∈ t ↔ x ∈ l"],
}
_OF_FIRST = {
    "Std.HashSet": ["∀ x, x ∈ t → ∃ j, j < i ∧ a[j]! = x", "∀ j, j < i → a[j]! ∈ t"],
    "Std.HashMap": ["∀ x, x ∈ t → t[x]! < i ∧ a[t[x]!]! = x", "∀ j, j < i → a[j]! ∈ t"],
}


def true_of_tables(material: Material) -> Iterator[Term | None]:
    """None stands where the work can pause."""
    for table in material.parts:
        kind = table.sort.key.partition("#")[0] if table.sort else ""
        seen = material.loop.place[:1] if material.loop.over == "list" else ()
        recipes: list[tuple] = [
            (f"fun t l => {each}", table, items) for each in _OF_SEEN.get(kind, ()) for items in seen
        ]
        for each in _OF_FIRST.get(kind, ()) if not seen else ():
            pairs = ((items, index) for items in material.collections[:2] for index in material.indices[:1])
            recipes += [(f"fun t a (i : Nat) => {each}", table, *pair) for pair in pairs]
        for recipe in recipes:
            yield from (each if material.runs.holds(each) else None for each in material.built(recipe))

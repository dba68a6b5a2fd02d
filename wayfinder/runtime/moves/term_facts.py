"""Tells `grind` facts about the goal's own terms, where it has no lemma or cannot find a lemma's instance."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from wayfinder.runtime.lemmas.loops.material import is_element
from wayfinder.runtime.lemmas.terms import Sequent, Term
from wayfinder.runtime.moves.move import Kind, Move

FACTS = Kind("claim facts")
MOST = 3  # terms of one sort
LOOKUP = "GetElem?.getElem?"
REMAINDERS = {
    "nat": ("Nat.mod_lt", "Nat.mod_eq_of_lt", "Nat.mod_eq_sub_mod"),
    "int": ("Int.emod_lt_of_pos", "Int.emod_nonneg", "Int.emod_eq_of_lt"),
}
# Two ways of counting in a list that never count the same element.
APART = {
    "List.count": "{a} ≠ {b} → List.count {a} {l} + List.count {b} {l} ≤ {l}.length",
    "List.countP": "(∀ e, {a} e → ¬{b} e) → List.countP {a} {l} + List.countP {b} {l} ≤ {l}.length",
    "List.filter": "(∀ e, {a} e → ¬{b} e) → (List.filter {a} {l}).length + (List.filter {b} {l}).length ≤ {l}.length",
}
# By the function, of its first argument.
OF_CALLS = {
    "Char.ofNat": """\
have := (show ∀ n < 55296, (Char.ofNat n).toNat = n by
  simp +contextual [Char.ofNat, Nat.isValidChar, Char.ofNatAux, Char.toNat]) {0}""",
    "List.eraseDups": """\
have : {0}.eraseDups.Nodup := by
  generalize {0} = items
  induction size : items.length using Nat.strongRecOn generalizing items with | _ n shorter
  cases items <;> simp [List.eraseDups_cons]
  exact shorter _ (by grind [List.length_filter_le]) _ rfl""",
}

Text = Callable[[Term], str]  # of a term, fit to be an argument


def with_facts(goal: Sequent, text: Text, premises: tuple[str, ...]) -> Iterator[Move]:
    parts = [part for part in dict.fromkeys(goal.subterms()) if part.arguments and part.is_free]
    lines = [*_of_remainders(parts, text), *_of_counts(parts, text), *_of_elements(goal, parts, text)]
    for name, fact in OF_CALLS.items():
        calls = [part for part in parts if part.symbol.name == name and part.variables]
        lines += [fact.format(text(part.arguments[0])) for part in calls[:MOST]]
    if lines:
        yield Move(FACTS, "\n".join([*lines, "grind"]), premises, finishing=True)


def sorting(goal: Sequent, text: Text, fresh: Callable[..., list[str]]) -> Iterator[Move]:
    """Puts any sorted list with the same elements in place of the library's sort."""
    for part in [each for each in goal.target.subterms() if each.symbol.name == "List.mergeSort" and each.is_free][:1]:
        (items, order), (result, same, members, ordered) = map(text, part.arguments), fresh("sorted", "h", "h", "h")
        lines = [
            f"have {same} := List.mergeSort_perm {items} {order}",
            f"have {members} := fun e => {same}.mem_iff (a := e)",
            f"have {ordered} := List.pairwise_mergeSort (le := {order}) (by grind) (by grind) {items}",
            f"generalize List.mergeSort {items} _ = {result} at *",
        ]
        yield Move(FACTS, "\n".join(lines))


def _of_remainders(parts: Sequence[Term], text: Text) -> Iterator[str]:
    """`grind` knows them only for a divisor that is a numeral."""
    for part in [each for each in parts if each.symbol.name == "HMod.hMod" and each.arguments[1].variables][:MOST]:
        arguments = " ".join(map(text, part.arguments))
        yield from (f"have := @{lemma} {arguments}" for lemma in REMAINDERS.get(part.kind, ()))


def _of_elements(goal: Sequent, parts: Sequence[Term], text: Text) -> Iterator[str]:
    """A hypothesis about every `a[i]?` does not match `a[i]` or `a[i]!`."""
    general = (part for fact in goal.facts.values() for part in fact.subterms() if not part.is_free)
    wholes = {part.arguments[0] for part in general if part.symbol.name == LOOKUP}
    plain = [each for each in parts if is_element(each) and each.symbol.name != LOOKUP and each.arguments[0] in wholes]
    for arguments in [*dict.fromkeys(each.arguments[:2] for each in plain)][:MOST]:
        yield f"have := getElem?_pos {' '.join(map(text, arguments))}"


def _of_counts(parts: Sequence[Term], text: Text) -> Iterator[str]:
    if not any(part.symbol.name in ("LT.lt", "LE.le") for part in parts):
        return
    for one, other in combinations([each for each in parts if each.symbol.name in APART][:MOST], 2):
        if one.symbol is other.symbol and one.arguments[1] == other.arguments[1]:
            (a, items), b = map(text, one.arguments), text(other.arguments[0])
            fact = APART[one.symbol.name].format(a=a, b=b, l="items")
            yield f"have := (show ∀ items, {fact} by\n  intro items; induction items <;> grind) {items}"

"""Closes a goal about elements by putting its own indices into its quantified hypotheses.

Left to itself, `grind` takes each index that an instance brings up as a reason for another instance. A hypothesis that
relates `a[i]` to `a[n - i]` then keeps it busy for seconds.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations, product

from wayfinder.runtime.lemmas.loops.material import is_element
from wayfinder.runtime.lemmas.terms import IMPLIES, Binder, Sequent, Term
from wayfinder.runtime.moves.move import Kind, Move

INSTANCES = Kind("claim instances")
MOST = 14


def at_indices(goal: Sequent, text: Callable[[Term], str], premises: tuple[str, ...]) -> Iterator[Move]:
    """At the indices of the target, and then at those of the other hypotheses too."""
    general = {name: count for name, fact in goal.facts.items() if (count := _indices_bound(fact))}
    ordered = [name for name, fact in goal.facts.items() if fact.symbol.name == "List.Pairwise"]
    plain = [fact for name, fact in goal.facts.items() if name not in general]
    quantifies = any(isinstance(part.head, Binder) and part.head.kind == "all" for part in goal.target.subterms())
    if not (general or ordered) or quantifies:
        return
    for indices in dict.fromkeys((_indices([goal.target]), _indices([goal.target, *plain]))):
        written = [*map(text, indices)]
        lines = [f"{name} {' '.join(row)}" for name, count in general.items() for row in product(written, repeat=count)]
        pairs = [*permutations(written, 2)]
        lines += [f"List.pairwise_iff_getElem.1 {name} {a} {b}" for name in ordered for a, b in pairs]
        if 0 < len(lines) <= MOST:
            cleared = " ".join([*general, *(ordered if pairs else ())])
            naming = "\n".join([*(f"have := {line}" for line in lines), f"clear {cleared}"])
            yield Move(INSTANCES, f"{naming}\ngrind", premises, finishing=True)


def sets_grind_off(goal: Sequent) -> bool:
    """Whether an instance of a hypothesis would bring up a new index."""
    for fact in filter(_indices_bound, goal.facts.values()):
        bound = {part.arguments[1] for part in fact.subterms() if is_element(part) and not part.arguments[1].is_free}
        if len(bound) > 1 and not all(each.is_variable for each in bound):
            return True
    return False


def _indices_bound(fact: Term) -> int:
    """How many natural numbers it starts by quantifying over, if it speaks of elements."""
    count, body = 0, fact
    while isinstance(body.head, Binder) and body.head.kind == "all" and body.head.variable.sort.kind == "nat":
        count, body = count + 1, body.arguments[0]
    while body.head is IMPLIES:
        body = body.arguments[1]
    return count if count <= 2 and any(map(is_element, fact.subterms())) and not isinstance(body.head, Binder) else 0


def _indices(terms: Sequence[Term]) -> tuple[Term, ...]:
    """The simplest first."""
    found = (part.arguments[1] for term in terms for part in term.subterms() if is_element(part))
    indices = [each for each in dict.fromkeys(found) if each.is_free and each.kind == "nat"]
    return tuple(sorted(indices, key=lambda each: each.size)[:4])

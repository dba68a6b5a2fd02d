"""Claims about a function that runs over the indices of a list, at any index in place of the first or the last."""

from collections.abc import Iterator

from wayfinder.runtime.lemmas.terms import Claim, Sequent, Term, fresh
from wayfinder.runtime.lemmas.testing import Tester


def at_any_index(goal: Sequent, tester: Tester) -> Iterator[Claim]:
    """The rest of the goal then speaks of the part of the list before that index, or from it on."""
    applied = tester.vocabulary.applied
    for call in dict.fromkeys(goal.target.subterms()):
        if not (call.symbol.is_nearby and call.symbol.is_recursive and call.is_free):
            continue
        lists = [each for each in call.variables if each.sort and each.sort.kind == "list"]
        for at, bound in enumerate(call.arguments):
            if bound.sort and bound.sort.kind == "nat" and not bound.is_variable:
                index = fresh(bound.sort, goal.target)
                general = Term(call.head, (*call.arguments[:at], index, *call.arguments[at + 1 :]))
                for items in lists:
                    part = applied(
                        f"fun l i => List.{'drop' if bound.symbol.number == 0 else 'take'} i l", items, index
                    )
                    within = applied("fun l i => i ≤ List.length l", items, index)
                    if part and within:
                        conclusion = goal.target.replaced({call: general, items: part})
                        yield from [*filter(tester.holds, (Claim((), conclusion), Claim((within,), conclusion)))][:1]

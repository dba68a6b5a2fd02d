"""Steps that could make a goal false, offered where tests show that they do not."""

from collections import Counter
from collections.abc import Callable, Iterator

from wayfinder.runtime.lemmas.terms import OR, Claim, Sequent, Term, fresh
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.names import Names

TESTED = Kind("claim tested step")


def for_any_input(goal: Sequent, tester: Tester, text: Callable[[Term], str], names: Names) -> Iterator[Move]:
    """Forgets how a list was computed, if the goal speaks of the inputs only through that list."""
    claim = Claim((*goal.facts.values(),), goal.target)
    counts = Counter(part for part in claim.term.subterms() if part.kind in ("list", "array") and part.arguments)
    repeated = [part for part, count in counts.items() if count > 1 and part.variables and part.is_free]
    for part in sorted(repeated, key=lambda each: -each.size) if goal.is_whole else ():
        assert part.sort
        general = claim.replaced({part: fresh(part.sort, claim.term)})
        if not part.is_built and {*part.variables}.isdisjoint(general.term.variables) and tester.holds(general):
            yield Move(TESTED, f"generalize {text(part)} = {names.fresh('items')[0]} at *")
            return


def true_side(goal: Sequent, tester: Tester) -> Iterator[Move]:
    """The side of a disjunction that the hypotheses give alone."""
    for side, tactic in zip(goal.target.arguments, ("left", "right"), strict=True) if goal.target.head is OR else ():
        if tester.holds(Claim((*goal.facts.values(),), side)):
            yield Move(TESTED, tactic)
            return

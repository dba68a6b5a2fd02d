"""What a counterexample shows of a hole."""

from collections.abc import Collection

from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.lemmas.refutation import Counterexample
from wayfinder.runtime.search.finding import Finding


def refuted(hole: Hole, found: Counterexample, axioms: Collection[str], seconds: float) -> Finding:
    """The goal counts as false only if the refutation needs no more than the allowed `axioms`."""
    reason = f"the goal is false for {', '.join(found.values)}" if found.values else "the goal is false"
    if withheld := ", ".join(hole.withheld):
        reason = f"without the section's {withheld}, whose use would change the declaration's type, {reason}"
    if doubts := [name for name in found.rests_on if name not in axioms]:
        reason = f"by {', '.join(doubts)}, which is not proved, {reason}"
    return Finding(None, seconds, reason, false=not (withheld or doubts), exhausted=True)

"""The list of the sources of moves. To add one, write a function of a `Situation` in a new file, and list it here."""

from collections.abc import Callable, Iterable

from wayfinder.runtime.moves import analogy, closers, hints, premises, recursion, structure
from wayfinder.runtime.moves.move import Kind, Move
from wayfinder.runtime.moves.situation import Situation

Source = Callable[[Situation], Iterable[Move]]

# A stage is a move that runs no tactic and finds more moves. So the expensive sources wait for their turn.
BASICS, PREMISES, ANALOGY, REFUTE = (Move(Kind(f"+{name}"), "") for name in ("basics", "premises", "analogy", "refute"))


def later_stages(here: Situation) -> Iterable[Move]:
    yield PREMISES
    if "analogy" not in here.surroundings.settings.without:
        yield ANALOGY
    if not here.made_by or here.made_by.kind.may_falsify:
        yield REFUTE


SOURCES: dict[Move, list[Source]] = {
    BASICS: [
        hints.hinted,
        closers.closers,
        recursion.following,
        structure.structural,
        premises.inherited,
        later_stages,
    ],
    PREMISES: [premises.with_sets, premises.one_at_a_time, premises.at_every_leaf],
    ANALOGY: [analogy.borrowed],
}

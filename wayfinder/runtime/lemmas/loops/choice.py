"""Chooses an invariant among candidates that are all true.

It takes just enough of them to rule out each made-up state from which one step would break the invariant or miss the
postcondition.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from wayfinder.runtime.lemmas.loops.material import is_element
from wayfinder.runtime.lemmas.loops.runs import Runs, State
from wayfinder.runtime.lemmas.terms import Term

ROUNDS, MADE_UP = 5, 220  # and the states that each round adds
SAMPLE = 24  # faulty states, by which a candidate is judged
LARGEST = 9  # conjuncts
MOST_BANNED, MOST_EXCUSED = 12, 48


class Choice:
    """`misses` says whether a step from a state fails what the goal wants of it."""

    def __init__(self, runs: Runs, true: Sequence[Term], misses: Callable[[State], bool]) -> None:
        self._runs, self._misses, self._step = runs, cache(misses), cache(runs.step)
        self._holds = cache(lambda term, state: runs.value(term, state) is not False)
        self._weights = {each: _weight(each) for each in sorted(true, key=lambda each: each.size)}
        self._states = dict.fromkeys(runs.reached)
        self._banned = 0  # candidates that the others do not keep true
        self._excused: set[State] = set()  # faulty states that no candidate rules out
        self.chosen: list[Term] = []

    @property
    def suffices(self) -> bool:
        return not self._excused and not self._faults(self.chosen)

    def make(self) -> Iterator[None]:
        """It yields where the work can pause."""
        for number in range(ROUNDS):
            near, before = (
                self._runs.chance.choices(self._inside(self.chosen) or self._runs.reached, k=MADE_UP),
                list(self.chosen),
            )
            self._states |= dict.fromkeys(map(self._runs.made_up, near))
            while self._is_hopeful() and (faults := self._faults(self.chosen)):
                self._mend(self._runs.chance.sample(faults, min(SAMPLE, len(faults))))
                yield
            for each in sorted(self.chosen, key=lambda each: -each.size):
                if not self._faults(fewer := [other for other in self.chosen if other != each]):
                    self.chosen = fewer
                yield
            if number and self.chosen == before:
                break

    def further(self) -> list[Term]:
        """The smallest candidates that do not seem to follow from those before them."""
        found: list[Term] = []
        inside = self._inside(self.chosen)[-150:]
        for each in self._weights:
            kept = [state for state in inside if self._holds(each, state)]
            if len(kept) < len(inside) and len(self.chosen) + len(found) < LARGEST:
                found, inside = [*found, each], kept
        return found

    def _is_hopeful(self) -> bool:
        return self._banned < MOST_BANNED and len(self._excused) < MOST_EXCUSED and len(self.chosen) < 2 * LARGEST

    def _inside(self, chosen: Sequence[Term]) -> list[State]:
        return [state for state in self._states if all(self._holds(each, state) for each in chosen)]

    def _broken(self, chosen: Sequence[Term], state: State) -> list[Term]:
        after = self._step(state)
        return [each for each in chosen if isinstance(after, State) and not self._holds(each, after)]

    def _faults(self, chosen: Sequence[Term]) -> list[State]:
        inside = (state for state in self._inside(chosen) if state not in self._excused)
        return [state for state in inside if self._misses(state) or self._broken(chosen, state)]

    def _mend(self, faults: Sequence[State]) -> None:
        gains = {
            each: sum(not self._holds(each, state) for state in faults) / weight
            for each, weight in self._weights.items()
        }
        if any(gains.values()):
            self.chosen.append(max(gains, key=gains.__getitem__))
            return
        self._excused.update(filter(self._misses, faults))
        if weak := [
            each for state in faults if state not in self._excused for each in self._broken(self.chosen, state)
        ]:
            self.chosen.remove(worst := max(weak, key=weak.count))
            del self._weights[worst]
            self._banned += 1


def _weight(term: Term) -> float:
    """How hard it is to use: `grind` is slow with `take`, and finds few instances where an index is a sum."""
    sums = (is_element(part) and part.arguments[1].symbol.name == "HAdd.hAdd" for part in term.subterms())
    return 8 + term.size + 12 * (sum(sums) + sum(part.symbol.name == "List.take" for part in term.subterms()))

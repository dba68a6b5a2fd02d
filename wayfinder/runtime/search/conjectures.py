"""The claims that lemma discovery considers at a stuck goal, each with its cost."""

from collections.abc import Callable, Iterator, Sequence

from wayfinder.runtime.lemmas.generalise import generalisations
from wayfinder.runtime.lemmas.laws import Laws
from wayfinder.runtime.lemmas.rewriting import Rewriter
from wayfinder.runtime.lemmas.terms import Sequent, Symbol
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.search.book import Book, flipped
from wayfinder.runtime.search.claims import Conjecture, Obligation
from wayfinder.runtime.search.options import Option, Options

LEAST = 0.6  # the cost of a lemma
TERMS = 1200  # that are explored at the first level


class Conjectures:
    def __init__(self, tester: Tester, book: Book, options: Options, pause: Callable[[], None]) -> None:
        self._tester, self._book, self._options, self._pause = tester, book, options, pause

    def open(self, reach: Sequence[Symbol]) -> None:
        self._laws = Laws(self._tester, reach)

    def lemmas(self, goal: Obligation, effort: float) -> list[tuple[float, int, Conjecture]]:
        """The cheapest first. Exploring for laws is slow, so it waits for more effort, and then goes further."""
        if effort < LEAST or not (sequent := self._options.sequent(goal)):
            return []
        level = 0 if effort < 1.1 + goal.may_induct else 1 if effort < 3.5 else 4 if effort < 6 else 12
        if 0 not in goal.conjectures:
            self._pause()
            goal.conjectures[0] = [*self._direct(goal, sequent)]
        if level not in goal.conjectures:
            goal.conjectures[level] = self._explored(sequent, level)
        chosen = [each for at in dict.fromkeys((0, level)) for each in goal.conjectures[at]]
        return sorted((each.cost, at, each) for at, each in enumerate(chosen))

    def invariants(self, goal: Obligation, effort: float) -> Iterator[Option]:
        yield from ()

    def _direct(self, goal: Obligation, sequent: Sequent) -> Iterator[Conjecture]:
        found = generalisations(sequent, goal.hypotheses, self._tester, Rewriter(self._book.equations))
        found = [each for each in found if not goal.may_induct or sequent.claim not in (each, flipped(each).canonical)]
        for rank, claim in enumerate(found[:6]):
            yield Conjecture(LEAST + 0.5 * rank + claim.term.size / 70, claim, closes=True)
        yield from (Conjecture(0.5 + claim.term.size / 70, claim) for claim in self._laws.of_relations(sequent))
        yield from (Conjecture(LEAST, claim) for claim in self._laws.rearranging(sequent, self._book.rules))

    def _explored(self, goal: Sequent, level: int) -> list[Conjecture]:
        laws = self._laws.helping(goal, self._book.rules, TERMS * level, self._pause)
        laws += [(1.2, claim) for claim in self._laws.of_operations(goal)]
        laws.sort(key=lambda pair: pair[0])
        return [Conjecture(LEAST + cost * 0.7 + 0.15 * rank, claim) for rank, (cost, claim) in enumerate(laws[:24])]

"""The claims that lemma discovery considers at a stuck goal, each with its cost."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from wayfinder.runtime.lemmas.generalise import generalisations
from wayfinder.runtime.lemmas.laws import Laws
from wayfinder.runtime.lemmas.loops.invariants import invariants
from wayfinder.runtime.lemmas.loops.reading import calls, is_general
from wayfinder.runtime.lemmas.partial import at_any_index
from wayfinder.runtime.lemmas.rewriting import Rewriter
from wayfinder.runtime.lemmas.terms import Sequent, Symbol, Term, conjunction, variable
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.values import Sort
from wayfinder.runtime.moves import loop_rules
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.search.book import Book, flipped
from wayfinder.runtime.search.claims import Conjecture, Obligation
from wayfinder.runtime.search.options import Option, Options
from wayfinder.runtime.syntax.lexer import NAME

LEAST = 0.6  # the cost of a lemma
RULE = 1.0  # seconds for the move that brings in an invariant
TERMS = 1200  # that are explored at the first level


class Conjectures:
    def __init__(self, tester: Tester, book: Book, options: Options, pause: Callable[[], None]) -> None:
        self._tester, self._book, self._options, self._pause = tester, book, options, pause
        self.invariants_tried: list[tuple[str, list[Move]]] = []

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
        """Finding one takes a while, so each is sought only when the effort allows its use."""
        if effort < (0 if self._options.of_program else 2) or not (sequent := self._options.sequent(goal)):
            return
        for rank, call in enumerate(calls(sequent, goal.hypotheses, self._tester.vocabulary)[:3]):
            # A fold in the step of another loop is mostly part of that loop's specification.
            cost = (
                rank
                + 2 * is_general(call)
                + (call.symbol.name == "List.foldl" and "List.take" in goal.state.goals[0].symbols)
            )
            found, more = goal.invariants.setdefault(call, ([], self._for_loop(goal, sequent, call)))
            for at in count():
                while at == len(found) and cost + at // 2 <= effort and self._advance(more, found):
                    self._pause()
                if at == len(found):
                    break
                if cost + found[at][0] <= effort:
                    yield Option(found[at][1], cost + found[at][0], seconds=RULE)

    def _advance(self, more: Iterator[tuple[float, Move] | None], found: list[tuple[float, Move]]) -> bool:
        for each in more:
            found += [each] if each else []
            return True
        return False

    def _for_loop(self, goal: Obligation, sequent: Sequent, call: Term) -> Iterator[tuple[float, Move] | None]:
        """None stands where the work can pause."""
        vocabulary, taken = (
            self._tester.vocabulary,
            {*self._book.taken, *(each.name for each in goal.state.goals[0].locals)},
        )

        def fresh(stem: str, sort: Sort) -> Term:
            taken.add(name := Names(goal.state.goals[0], taken).fresh(stem if NAME.fullmatch(stem) else "x")[0])
            return variable(name, sort)

        def texts(term: Term, variables: list[Term], kind: str) -> list[str]:
            return [*vocabulary.texts(term, variables, taken, goal.state, kind)]

        rank = 0
        for invariant in invariants(sequent, goal.hypotheses, call, self._tester, fresh):
            if not invariant:
                yield None
                continue
            if not (invariant.suffices or self._options.of_program):
                return
            moves = [
                *loop_rules.moves(invariant, vocabulary, texts, Names(goal.state.goals[0], taken - {"result"}).fresh)
            ]
            shown = texts(conjunction(invariant.conjuncts), invariant.loop.variables, "fun")
            self.invariants_tried += [(text, moves) for text in shown[:1]]
            for move in moves:
                yield rank + 2.5 * (not invariant.suffices), move
            rank += 1

    def _direct(self, goal: Obligation, sequent: Sequent) -> Iterator[Conjecture]:
        found = generalisations(sequent, goal.hypotheses, self._tester, Rewriter(self._book.equations))
        found = [each for each in found if not goal.may_induct or sequent.claim not in (each, flipped(each).canonical)]
        for rank, claim in enumerate(found[:6]):
            yield Conjecture(LEAST + 0.5 * rank + claim.term.size / 70, claim, closes=True)
        yield from (Conjecture(0.3, claim, closes=True) for claim in at_any_index(sequent, self._tester))
        yield from (Conjecture(0.5 + claim.term.size / 70, claim) for claim in self._laws.of_relations(sequent))
        yield from (
            Conjecture(0.3, claim) for claim in (*self._laws.of_members(sequent), *self._laws.of_sequences(sequent))
        )
        yield from (Conjecture(LEAST, claim) for claim in self._laws.rearranging(sequent, self._book.rules))

    def _explored(self, goal: Sequent, level: int) -> list[Conjecture]:
        laws = self._laws.helping(goal, self._book.rules, TERMS * level, self._pause)
        laws += [(1.2, claim) for claim in self._laws.of_operations(goal)]
        laws.sort(key=lambda pair: pair[0])
        return [Conjecture(LEAST + cost * 0.7 + 0.15 * rank, claim) for rank, (cost, claim) in enumerate(laws[:24])]

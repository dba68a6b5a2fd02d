"""Proves a goal by induction, and discovers the lemmas and invariants that the induction needs.

It is a narrow search: simplify, split, induct, and where that gets stuck, find a claim and prove it the same way. Every
choice has a cost, and each round allows more effort. Steps are kept, so a round repeats no work of the last.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from heapq import merge
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Attempt, Backend, Outcome, State
from wayfinder.runtime.lemmas.rewriting import match
from wayfinder.runtime.lemmas.terms import Claim, Symbol, embeds
from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.moves.idioms import is_linear
from wayfinder.runtime.moves.loop_rules import BRANCHING, GOING_ON, INVARIANT, STEPPING
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.search.book import Book, definitions, flipped, functions
from wayfinder.runtime.search.claims import Conjecture, Inference, Lemma, Obligation, Pool
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.conjectures import Conjectures
from wayfinder.runtime.search.options import (
    CLOSING,
    NAMING,
    RESTATING,
    SIMPLIFYING,
    SPLITTING,
    TIDYING,
    UNFOLDING,
    Option,
    Options,
)

UNROLLING = 1.0  # the extra cost of a lemma below a case split, which mostly leads to a worse form of the same lemma
FREE = 0.7  # the cost of the case splits that are allowed beyond the effort
MOST_GOALS, DEEPEST, MOST_EFFORT = 24, 32, 16
DELEGATING = 1.0  # the effort from which the general search is asked about a goal of the library's alone


class Help(NamedTuple):
    """What the general search does for it."""

    usable: Callable[[Outcome], bool]  # may refuse what a step rests on
    search: Callable[[State, float], str | None]  # a proof, given that many more seconds
    finished: Callable[[Sequence[str]], float]  # how many finished proofs of the file speak of these constants
    hints: Callable[[Sequence[str]], tuple[str, ...]]  # the user's, and the file's few lemmas about these constants


class Paused(Exception):
    """The time slice is over."""


class Discovery:
    def __init__(self, backend: Backend, state: State, clock: Clock, tester: Tester, pool: Pool, help_: Help) -> None:
        self._backend, self._clock, self._tester, self._pool = backend, clock, tester, pool
        self._help = help_
        self.root = Obligation(state, True, ())
        self.base = self.root  # the goal at which the lemmas are stated
        self.book = Book(backend, tester)
        self.options = Options(tester, self.book)
        self.conjectures = Conjectures(tester, self.book, self.options, self._pause)
        self.share: float | None = None  # its time for each second of the general search; None until the goal is read
        self._effort = self._until = self._credit = 0.0
        self._open: list[Claim] = []  # the claims whose proofs are being sought, the hole's own first

    def run(self, turn: float, most: float) -> bool:
        """Goes on where the last call stopped, for its share of a turn."""
        started = self._clock.spent
        with suppress(Paused):
            try:
                if self.share is None:
                    self.share = self._start()
                self._credit += turn * self.share
                self._until = self._clock.left - min(self._credit - (self._clock.spent - started), most)
                while self.share and not self._solve(self.root, self._effort):
                    self._effort += 1
                    self.share *= self._effort < MOST_EFFORT
            except RecursionError:  # The goal's terms are too deep for it.
                self.share = 0.0
        self._credit -= self._clock.spent - started  # One step can take longer than a turn.
        return bool(self.share and self.root.proof)

    def glance(self, goal: Obligation) -> None:
        """Gives a goal that never had its turn the steps that cost nothing, while the clock allows."""
        self._until = 0.0
        with suppress(Paused, RecursionError):
            self._solve(goal, 0)

    def _start(self) -> float:
        vocabulary = self._tester.vocabulary
        while (
            (option := self.options.opening(self.base))
            and (step := self._run(self.base, option))
            and len(step.children) == 1
        ):
            self.base.forced, self.base = step, step.children[0]
        state = self.base.state
        vocabulary.enter(state)
        if not (goal := self.options.sequent(self.base)):
            return 0.0
        self._derive(state.goals[0].own)
        reach = vocabulary.reach(goal.symbols())
        recursive = [each for each in reach if each.is_recursive or (each.is_predicate and each.own)]
        nearby = any(each.is_nearby and (each.is_definition or each.is_predicate) for each in reach)
        powers = any(part.symbol.name == "HPow.hPow" and part.arguments[1].variables for part in goal.subterms())
        if not (recursive or nearby or powers):
            return 0.0
        self.base.definitions = definitions(reach)
        self._derive(each.written or "" for each in self.base.definitions)
        self._open = [goal.claim]
        self.book.open(state, reach)
        self.options.open(state, reach)
        self.conjectures.open(reach)
        self._borrow({*reach})
        # Where the file has lemmas already, the general search does better with those.
        finished = self._help.finished(names := [each.name for each in reach if each.is_nearby])
        self.options.hints = self._help.hints(names)
        share = 8.0 if nearby else 1.0 if powers or any(each.own for each in recursive) else 0.3
        return max(
            share / (1 + finished) ** 1.3,
            2.0 * any(each.is_nearby and self.options.hides_loop(each) for each in reach) * (finished < 8),
        )

    def _derive(self, names: Iterable[str]) -> None:
        """Lean derives a definition's equations once for a state, and every later state inherits them."""
        self._backend.run(
            self.base.state, f"fail; simp only [{', '.join(names)}]", min(2.0, self._clock.left), quiet=True
        )

    def _borrow(self, reach: set[Symbol]) -> None:
        """Takes over the lemmas about these symbols that the proofs of other holes use. Lean checks each again here."""
        for claim, shared in self._pool.items():
            needs = tuple(self.book.lemmas.get(each) for each in shared.needs)
            present = claim.term.symbols() <= self._tester.vocabulary.present and functions(claim.term) <= reach
            free = shared.name not in {*self.book.taken, *(each.name for each in self.book.lemmas.values())}
            if present and free and all(needs) and self.book.state(lemma := self.book.lemma(claim), shared.name):
                assert lemma.goal
                option = Option(
                    Move(CLOSING, shared.proof, finishing=True),
                    lemmas=tuple(each for each in needs if each and each.is_proved),
                    seconds=1.0,
                )
                lemma.goal.proof = self._run(lemma.goal, option)
                lemma.borrowed = lemma.is_proved
                self.book.add(lemma)

    def _pause(self) -> None:
        if self._clock.left <= max(self._until, 0):
            raise Paused

    def _solve(self, goal: Obligation, effort: float) -> bool:
        while not goal.proof and (goal.failed[0] < effort or goal.failed[1] < len(self.book.proved)):
            known = len(self.book.proved)
            if not self._try_all(goal, effort):
                goal.failed = effort, known
        return bool(goal.proof)

    def _try_all(self, goal: Obligation, effort: float) -> bool:
        """Free steps first, then invariants, then the steps that are guesses, and lemmas last."""
        guesses, known = [], len(self.book.proved)
        for option in () if goal.forced else self.options.of(goal):
            if option.cost > 0 and not option.forced:
                guesses.append(option)
            elif step := self._run(goal, option):
                if option.forced:
                    goal.forced = step
                    break
                if self._finish(goal, step, effort):
                    return True
        if goal.forced:
            return self._finish(goal, goal.forced, effort)
        if goal.script:
            return False
        stated = set()
        for option in self.conjectures.invariants(goal, effort):
            if option.cost not in stated and (step := self._run(goal, option)):
                stated.add(option.cost)  # The next with this cost is the same invariant in other words.
                if self._finish(goal, step, effort - option.cost):
                    return True
        allowed = sorted((each for each in guesses if each.cost <= effort + FREE), key=lambda option: option.cost)
        for at, option in enumerate(allowed):
            self._expect(goal, allowed[at + 1 :])
            if (step := self._run(goal, option)) and self._finish(goal, step, min(0, effort - option.cost)):
                return True
        if self._ask_search(goal, effort):
            return True
        # Lemmas and guesses take turns by their cost. A guess comes again, now with the effort for lemmas below it.
        unrolling = UNROLLING * (not goal.may_induct)
        again = sorted((option.cost + unrolling, at, option) for at, option in enumerate(guesses))
        for cost, _, choice in merge(again, self.conjectures.lemmas(goal, effort), key=lambda each: each[0]):
            if cost > effort or len(self.book.proved) > known:  # With a new lemma, the goal is tried from the start.
                break
            if isinstance(choice, Conjecture) and self._try_lemma(goal, choice, effort - cost):
                return True
            if (
                isinstance(choice, Option)
                and (step := self._run(goal, choice))
                and self._finish(goal, step, effort - cost)
            ):
                return True
        return False

    def _ask_search(self, goal: Obligation, effort: float) -> bool:
        """Only the general search knows the library's lemmas."""
        sequent = self.options.sequent(goal)
        own = not sequent or any(each.is_nearby and each.is_recursive for each in sequent.target.symbols())
        own &= not (
            sequent
            and self.options.of_program
            and not is_linear(sequent)
            and "HSub.hSub" in goal.state.goals[0].symbols
        )
        if own or goal is self.base or effort < DELEGATING + goal.delegated or goal.state.goals[0].head == "And":
            return False
        self._pause()
        goal.delegated += 1
        if text := self._help.search(goal.state, 0.2 * goal.delegated):
            goal.proof = self._run(goal, Option(Move(CLOSING, text, finishing=True), seconds=2.0), patient=True)
        return bool(goal.proof)

    def _finish(self, goal: Obligation, step: Inference, effort: float) -> bool:
        # The hardest goal comes first, since the others are of no use without it.
        if all(self._solve(each, effort) for each in sorted(step.children, key=lambda each: -each.failed[0])):
            goal.proof = step
        return bool(goal.proof)

    def _attempt(self, goal: Obligation, option: Option) -> Attempt:
        move, assuming = option.move, [lemma.assumption for lemma in option.lemmas]
        return Attempt(goal.state, move.text, min(option.seconds, self._clock.left), move.finishing, True, assuming)

    def _expect(self, goal: Obligation, options: Sequence[Option]) -> None:
        if self._clock.lanes > 1 and (untried := [each for each in options if _key(each) not in goal.tried]):
            self._backend.expect([self._attempt(goal, each) for each in untried], self._clock.lanes)

    def _run(self, goal: Obligation, option: Option, patient: bool = False) -> Inference | None:
        move = option.move
        if (key := _key(option)) not in goal.tried:
            if not patient:
                self._pause()
            outcome = self._backend.run(*self._attempt(goal, option))
            goal.is_slow |= outcome.timed_out and move.tactic == "grind"
            if outcome.warned and not outcome.error and move.tactic == "grind":  # It knows one of the lemmas already.
                fewer = (option._replace(move=move.without(each), key=(option.key, each)) for each in move.premises)
                goal.tried[key] = next(filter(None, (self._run(goal, each) for each in fewer)), None)
                return goal.tried[key]
            texts = [each.text for state in outcome.states for each in state.goals]
            worked = not (outcome.error or outcome.warned) and self._help.usable(outcome)
            moved = move.kind == RESTATING or goal.state.goals[0].text not in texts
            small = len(texts) == len(outcome.states) <= MOST_GOALS and (goal.depth < DEEPEST or not texts)
            children = tuple(_below(goal, option, at, state) for at, state in enumerate(outcome.states))
            goal.tried[key] = Inference(move, option.lemmas, outcome, children) if worked and moved and small else None
        return goal.tried[key]

    def _try_lemma(self, goal: Obligation, conjecture: Conjecture, effort: float) -> bool:
        """Proves a claim that may help. Unless it is one that closes the goal, the goal is then tried again."""
        lemma = self.book.lemma(conjecture.claim)
        effort -= self.repetition(lemma.claim)
        if effort < 0 or (not conjecture.closes and (lemma.is_proved or self.book.is_known(lemma.claim))):
            return False
        self._pause()
        if not self.book.state(lemma):
            return False
        step = None
        if conjecture.closes:
            self._expect(goal, options := self.options.closing(goal, lemma))
            step = next(filter(None, (self._run(goal, option) for option in options)), None)
            lemma.helps = lemma.helps or bool(step)
        if (step or not conjecture.closes) and self._prove(lemma, effort):
            goal.proof = step
        return bool(goal.proof)

    def repetition(self, claim: Claim) -> float:
        """The extra cost of a claim that is like one whose proof it would be part of."""
        forms = (claim, flipped(claim))
        if any(match(above.term, form.term) is not None for above in self._open for form in forms):
            return math.inf
        return 1.5 * sum(any(embeds(above.conclusion, form.conclusion) for form in forms) for above in self._open)

    def _prove(self, lemma: Lemma, effort: float) -> bool:
        assert lemma.goal
        self._open.append(lemma.claim)
        try:
            # Small efforts come first, since a larger one may take a long way round.
            any(self._solve(lemma.goal, each) for each in (*range(int(effort) + 1), effort))
        finally:
            self._open.pop()
        self.book.add(lemma)
        return lemma.is_proved


def _key(option: Option) -> object:
    """An option is tried on a goal once for each key."""
    move = option.move
    listed = move.premises if move.kind != SIMPLIFYING and not option.lemmas else None
    return move.tactic, listed, move.location, move.finishing, option.seconds, option.key


def _below(goal: Obligation, option: Option, at: int, state: State) -> Obligation:
    move, before, after = option.move, goal.state.goals[0], state.goals[0]
    kind, hypotheses = move.kind, goal.hypotheses
    if kind.inducts:
        hypotheses = frozenset(each.name for each in after.facts if "ih" in each.name and each not in before.locals)
    elif kind == GOING_ON:
        hypotheses = frozenset()
    elif kind == NAMING:
        renamed = {old.name: new.name for old, new in zip(before.locals, after.locals, strict=True)}
        hypotheses = frozenset(renamed.get(name, name) for name in hypotheses)
    simplified = frozenset(option.lemmas) if kind == SIMPLIFYING else goal.simplified_with if kind == NAMING else None
    return Obligation(
        state,
        goal.whole,
        goal.definitions,
        may_induct=goal.may_induct and not kind.inducts and (option.forced or kind == SPLITTING),
        hypotheses=hypotheses,
        simplified_with=simplified,
        splits=goal.splits + (kind not in (NAMING, TIDYING, UNFOLDING, SIMPLIFYING, RESTATING, GOING_ON)),
        depth=goal.depth + 1,
        script=goal.script if kind == NAMING else move.then[at : at + 1],
        is_raw=kind != SIMPLIFYING and kind != SPLITTING and (goal.is_raw or kind.inducts or kind == INVARIANT),
        is_slow=goal.is_slow and kind != INVARIANT,
        in_loop=kind == STEPPING or (goal.in_loop and kind in (NAMING, BRANCHING)),
    )

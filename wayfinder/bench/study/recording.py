"""Reads from a finished search what became of each goal, claim and invariant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from wayfinder.model.theory import Theory
from wayfinder.runtime.lean.backend import Assumption, Backend, Outcome, State
from wayfinder.runtime.lemmas.plain import Numbers, Plain
from wayfinder.runtime.search.assembly import needed, steps
from wayfinder.runtime.search.claims import Conjecture, Lemma, Obligation
from wayfinder.runtime.search.discovery import Discovery
from wayfinder.train.problems import Candidate, Fate, GoalRecord, LemmaRecord


class Watched:
    """A backend that notes what the search does not keep: the time of failed steps, and the terms behind texts."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.forget()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def forget(self) -> None:
        self.runs: defaultdict[State, list[tuple[str, set[str], float]]] = defaultdict(list)
        self.printed: dict[tuple[State, str], Any] = {}

    def run(
        self,
        state: State,
        tactic: str,
        seconds: float,
        finishing: bool = False,
        quiet: bool = False,
        assuming: Sequence[Assumption] = (),
    ) -> Outcome:
        outcome = self._backend.run(state, tactic, seconds, finishing, quiet, assuming)
        self.runs[state].append((tactic, {each.name for each in assuming}, outcome.seconds))
        return outcome

    def ask(self, state: State, question: str, *limit: float, **arguments: Any) -> Any | None:
        reply = self._backend.ask(state, question, *limit, **arguments)
        if reply and arguments.get("about") == "statement":
            self.printed[state, reply["answer"]] = arguments["claim"]
        return reply


class Recording:
    def __init__(self, discovery: Discovery, watched: Watched, is_closed: bool) -> None:
        self._discovery, self._watched, self._book = discovery, watched, discovery.book
        self._vocabulary = discovery._tester.vocabulary
        self._vocabulary.enter(discovery.base.state)
        self._plain = Plain(self._vocabulary)
        stated = [each for each in self._book.lemmas.values() if each.goal]
        self._places = {lemma: at for at, lemma in enumerate(stated)}
        is_ours = is_closed and bool(discovery.root.proof)  # The general search may have closed it first.
        self._used = needed(discovery.base, self._book.proved) if is_ours else []
        roots = [discovery.base, *(each.goal for each in self._used if each.goal)] if is_ours else []
        self._final = {*roots, *(child for root in roots for step in steps(root) for child in step.children)}

    def parts(self) -> tuple[Theory, tuple[GoalRecord, ...], tuple[LemmaRecord, ...]]:
        goals: list[GoalRecord] = []
        for lemma, root in [(None, self._discovery.base), *((at, each.goal) for each, at in self._places.items())]:
            if root and (root.tried or lemma is None):
                self._discovery.options.sequent(root)
                self._walk(root, None, lemma, goals)
        lemmas = tuple(
            LemmaRecord(
                self._plain.claim(each.claim),
                each.text or "",
                self._fate(each),
                tuple(self._places[other] for other in self._needs(each.goal)),
            )
            for each in self._places
        )
        return self._plain.theory(), (*goals,), lemmas

    def _walk(self, goal: Obligation, parent: int | None, lemma: int | None, goals: list[GoalRecord]) -> None:
        numbers: Numbers = {}
        plain = self._plain.goal(goal.sequent, goal.hypotheses, numbers) if goal.sequent else None
        conjectures: dict[Lemma, Conjecture] = {}
        for each in sorted((one for level in goal.conjectures.values() for one in level), key=lambda one: one.cost):
            conjectures.setdefault(self._book.lemma(each.claim), each)
        needs = self._needs(goal) if conjectures else []
        candidates = [self._claim(goal, *pair, needs) for pair in conjectures.items()]
        candidates += self._invariants(goal, numbers)
        text, seconds, place = goal.state.goals[0].text, round(self._seconds(goal), 4), len(goals)
        goals.append(GoalRecord(plain, text, parent, lemma, _depth(goal), goal in self._final, seconds, (*candidates,)))
        for child in _children(goal):
            if child.tried:
                self._walk(child, place, lemma, goals)

    def _claim(self, goal: Obligation, lemma: Lemma, conjecture: Conjecture, needs: Sequence[Lemma]) -> Candidate:
        here = [seconds for _, names, seconds in self._watched.runs[goal.state] if lemma.name in names]
        fate = self._fate(lemma)
        if conjecture.closes and lemma not in needs and fate != "refuted":
            closed = any(step and lemma in step.assumed and not step.children for step in goal.tried.values())
            fate = fate if closed else "useless" if here else "untried" if fate == "useless" else fate
        seconds = sum(here) + (self._seconds(lemma.goal) if lemma.goal else 0.0)
        term, cost, place = self._plain.claim(lemma.claim), round(conjecture.cost, 3), self._places.get(lemma)
        return Candidate(term, cost, fate, lemma in needs, round(seconds, 4), conjecture.closes, place)

    def _invariants(self, goal: Obligation, numbers: Numbers) -> Iterator[Candidate]:
        for call, (found, _) in goal.invariants.items():
            for text, moves in self._discovery.conjectures.invariants_tried:
                costs = [cost for cost, move in found if any(move is each for each in moves)]
                if not (costs and (json := self._watched.printed.get((goal.state, text)))):
                    continue
                texts = {each.text for each in moves}
                here = [seconds for tactic, _, seconds in self._watched.runs[goal.state] if tactic in texts]
                taken = [step for step in goal.tried.values() if step and step.move in moves]
                helped = bool(goal.proof and any(goal.proof.children is step.children for step in taken))
                fate: Fate = "unproved" if here else "untried"
                if helped:
                    fate = "used" if goal in self._final else "proved"
                seconds = sum(here) + sum(self._seconds(child) for step in taken for child in step.children)
                term, loop = (self._plain.term(each, numbers) for each in (self._vocabulary._term(json), call))
                yield Candidate(term, min(costs), fate, helped, round(seconds, 4), loop=loop)

    def _fate(self, lemma: Lemma) -> Fate:
        if lemma.is_proved:
            return "used" if lemma in self._used else "proved"
        if lemma.goal and lemma.goal.tried:
            return "unproved"
        return "refuted" if lemma.refuted else "useless" if lemma.helps is False else "untried"

    def _needs(self, goal: Obligation | None) -> list[Lemma]:
        """The lemmas that the goal's proof cites itself."""
        cited = (lemma for step in steps(goal) for lemma in step.used) if goal and goal.proof else ()
        return [*dict.fromkeys(cited)]

    def _seconds(self, goal: Obligation) -> float:
        return sum(seconds for *_, seconds in self._watched.runs[goal.state]) + sum(map(self._seconds, _children(goal)))


def _children(goal: Obligation) -> list[Obligation]:
    return [*dict.fromkeys(child for step in goal.tried.values() if step for child in step.children)]


def _depth(goal: Obligation) -> int | None:
    return 1 + max((_depth(each) or 0 for each in goal.proof.children), default=0) if goal.proof else None

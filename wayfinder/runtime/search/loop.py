"""Best-first search for the proof of one goal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Protocol

from wayfinder.model.banks import tactic_name
from wayfinder.runtime.lean.backend import Attempt, Outcome, State
from wayfinder.runtime.lemmas.refutation import Refuter
from wayfinder.runtime.moves.closers import SIMP, glance
from wayfinder.runtime.moves.hints import at_once
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.names import nameless
from wayfinder.runtime.moves.situation import Surroundings
from wayfinder.runtime.moves.sources import ANALOGY, BASICS, PREMISES, REFUTE
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.expand import expand
from wayfinder.runtime.search.order import prospects
from wayfinder.runtime.search.proof import Proof
from wayfinder.runtime.search.tree import Edge, Node, select, upcoming, update

SLICE = 0.25  # seconds
LONGER = 5  # times the slice at each further try
SECOND_TRY = 0.5  # times the chance of a move that has run out of time
MAX_DEPTH = 14
MAX_GOALS = 12  # that one move may leave
TESTS = 100  # in a first look for a counterexample
ECHO = 0.08  # times the worth of searching a goal that is already being searched under other names
LOOPING = 0.15  # times the worth of a `simp` that has the lemmas of one that ran out of time
AHEAD = 4  # moves for each core that Lean is told of before their turn
FIRST = 1e9  # the worth of what is tried before anything is loaded


class Policy(Protocol):
    def worths(self, node: Node, moves: Sequence[Move]) -> list[float]:
        """For each move, its chance of starting a proof for each second that it costs."""

    def weigh(self, edge: Edge) -> None:
        """Sets the edge's promise, and its children's prospects."""


class Plan(NamedTuple):
    """Where a search gets its moves."""

    glance: Sequence[Move]  # tried on the first goal before anything is loaded
    first: Move  # the stage that every goal starts with
    expand: Callable[[Node, Move, Surroundings], list[Move]]
    deepest: int = MAX_DEPTH


@dataclass(frozen=True)
class TriedMove:
    node: Node
    move: Move
    outcome: Outcome
    edge: Edge | None = None
    found: tuple[str, ...] = ()  # for a stage: the moves that it added


class Search:
    """It may start from any state, such as a claim's: depth, and the right to an induction, count from there.

    `prepare` loads what a search past the first glance needs.
    """

    def __init__(
        self,
        state: State,
        surroundings: Surroundings,
        prepare: Callable[[], Policy],
        clock: Clock,
        plan: Plan | None = None,
    ) -> None:
        goal = state.goals[0]
        self._plan = plan = plan or Plan(
            [*at_once(surroundings.hints, bool(goal.facts)), *glance(goal)], BASICS, expand
        )
        self._backend, self._surroundings, self._prepare, self._clock = (
            surroundings.backend,
            surroundings,
            prepare,
            clock,
        )
        self.quiet = True  # False has Lean print its errors, which is slow
        self.usable: Callable[[Outcome], bool] = lambda _: True  # may refuse what a move rests on
        self._policy: Policy | None = None
        self._fresh: list[Edge] = []  # made before there was a policy to weigh them
        self.refuters: dict[Node, Refuter] = {}
        self._effects: dict[tuple[str, ...], Edge] = {}  # the first edge between goals like these, names aside
        self._looping: set[frozenset[str]] = set()
        self.attempts: list[TriedMove] = []
        self.root = Node(state)
        self.nodes = {_key(state): self.root}
        for move in plan.glance:
            self.root.offered.add(move.text)
            self.root.offer(move, FIRST)
        self.root.offer(plan.first, FIRST)
        update(self.root)

    def run(self, until: float = 0.0) -> None:
        """Goes on until the root is proved or refuted, there is nothing left to try, or `until` seconds are left."""
        while self._clock.left > until and (choice := select(self.root)):
            node, move = choice
            if self._clock.lanes > 1 and self._policy:
                self._expect()
            if move == REFUTE:
                self.refute(node)
            elif move.tactic:
                self._try(node, move)
            else:
                self._expand(node, move)
            update(node)

    def refute(self, node: Node, tests: int = TESTS, seconds: float = SLICE / 4) -> None:
        """A further call goes on with larger values."""
        if len(node.state.goals) == 1 and not node.counterexample:
            if node not in self.refuters:
                vocabulary = self._surroundings.tester().vocabulary
                vocabulary.enter(self.root.state, if_new=True)
                self.refuters[node] = Refuter(
                    vocabulary, node.state, self._general_proofs if node is self.root else tuple
                )
            node.counterexample = self.refuters[node].run(tests, min(seconds, self._clock.left))
            update(node)

    def _general_proofs(self) -> list[str]:
        """Of the root's hypotheses that speak of no local, such as an earlier `have`, whose proofs the goal lacks."""
        found = []
        for fact in [each for each in self.root.state.goals[0].facts if each.head == "∀" and not each.uses][:3]:
            outcome = self._backend.run(
                self.root.state, f"exfalso; clear {fact.name}; have : {fact.type} := ?_", SLICE, quiet=True
            )
            if len(outcome.states) == 2:
                search = Search(outcome.states[1], self._surroundings, self._prepare, self._clock)
                search.run(max(0.0, self._clock.left - 4 * SLICE))
                found += [Proof.of(search.root).text] if search.root.proof else []
        return found

    def rank_premises(self) -> None:
        """Has the root read and its premises ranked, which a quick proof does without."""
        for stage in (BASICS, PREMISES):
            self._expand(self.root, stage)

    def withdraw(self, unfit: Callable[[Edge], bool]) -> None:
        """Takes these edges out of the tree, with every proof that goes through one."""
        for node in self.nodes.values():
            node.edges, node.proof = [edge for edge in node.edges if not unfit(edge)], None
        for node in self.nodes.values():
            node.worth = -1.0  # so that the update reaches the parents
            update(node)

    def _expand(self, node: Node, stage: Move) -> None:
        if not self._policy:
            with self._clock.stopped():
                self._policy = self._prepare()
            for edge in self._fresh:
                self._weigh(edge)
        started = self._clock.spent
        found = self._offer(node, self._plan.expand(node, stage, self._surroundings))
        self.attempts.append(TriedMove(node, stage, Outcome(self._clock.spent - started), found=found))

    def _offer(self, node: Node, moves: Iterable[Move], share: float = 1.0) -> tuple[str, ...]:
        assert self._policy
        chosen = []
        for move in moves:
            if (label := move.text or move.kind.name) not in node.offered:
                node.offered.add(label)
                chosen.append(move)
        for move, worth in zip(chosen, self._policy.worths(node, chosen), strict=True):
            loops = move.tactic.startswith("simp") and any(each.issubset(move.premises) for each in self._looping)
            node.offer(move, share * worth * (LOOPING if loops else 1))
        return tuple(move.text for move in chosen if move.tactic)

    def _attempt(self, node: Node, move: Move) -> Attempt:
        # With several goals at once, closing the first is all that a finishing move is asked for.
        finishing = move.finishing and len(node.state.goals) == 1
        return Attempt(node.state, move.text, min(self._slice(move), self._clock.left), finishing, self.quiet)

    def _expect(self) -> None:
        moves = (self._attempt(node, move) for node, move in upcoming(self.root) if move.tactic)
        self._backend.expect(islice(moves, AHEAD * self._clock.lanes), self._clock.lanes)

    def _try(self, node: Node, move: Move) -> None:
        attempt = self._attempt(node, move)
        outcome, seconds = self._backend.run(*attempt), attempt.seconds
        edge = (
            self._grow(node, move, outcome) if not (outcome.error or outcome.warned) and self.usable(outcome) else None
        )
        self.attempts.append(TriedMove(node, move, outcome, edge))
        if outcome.timed_out:
            node.timed_out.add(tactic_name(move.tactic))
            if move.tactic.startswith("simp") and (lemmas := frozenset(move.premises) - {"*"}):
                self._looping.add(lemmas)
            if outcome.seconds < seconds + 1:  # else Lean died or had to be killed
                again = replace(move, patience=move.patience + 1)
                node.offer(again, prospects(move.kind).chance * SECOND_TRY / (seconds * LONGER) / (1 + move.rank))
        elif self._policy and len(move.premises) > 1 and (blamed := move.premise_at(outcome.error_at or -1)):
            self._offer(node, [move.without(blamed)])

    def _slice(self, move: Move) -> float:
        """Successes are quick and failures slow, so a first try is short: longer where even plain `simp` is slow."""
        plain = next((each.outcome.seconds for each in self.attempts[:4] if each.move.kind == SIMP), SLICE)
        if move.kind.evaluates:
            first = SLICE / 6
        elif move.kind.for_all_cases:
            first = 2 * SLICE
        elif tactic_name(move.tactic).startswith("simp") and not move.finishing:
            first = SLICE / 3 + 2 * plain
        else:
            first = SLICE
        return first * LONGER**move.patience

    def _grow(self, node: Node, move: Move, outcome: Outcome) -> Edge | None:
        keys = [_key(state) for state in outcome.states]
        if len(keys) > MAX_GOALS or (keys and node.depth >= self._plan.deepest):
            return None
        if any(key in self.nodes and self.nodes[key].reaches(node) for key in keys):
            return None
        edge = Edge(node, move, outcome)
        closed = node.closed + tuple(other for other in (node.origin.children if node.origin else ()) if other.proof)
        for key, state in zip(keys, outcome.states, strict=True):
            child = self.nodes.setdefault(key, Node(state, edge, slow=node.slow | node.timed_out, closed=closed))
            child.parents.append(edge)
        edge.children = tuple(self.nodes[key] for key in keys)
        node.edges.append(edge)
        if self._policy:
            self._weigh(edge)
        else:
            self._fresh.append(edge)
        return edge

    def _weigh(self, edge: Edge) -> None:
        assert self._policy
        if edge.children:
            self._policy.weigh(edge)
        # A borrowed step often repeats one of our own with other names, which only the steps borrowed after it need.
        effect = tuple(nameless(goal) for node in (edge.parent, *edge.children) for goal in node.state.goals)
        echo = self._effects.setdefault(effect, edge) is not edge and edge.move.kind.borrowed
        then = edge.move.then
        for index, child in enumerate(edge.children):
            following = then[index : index + 1] if len(then) == len(edge.children) else then
            self._offer(child, [*following, ANALOGY] if echo else following)
            self._offer(child, [self._plan.first], ECHO if echo else 1.0)
            update(child)


def _key(state: State) -> tuple[str, ...]:
    return tuple(goal.text for goal in state.goals)

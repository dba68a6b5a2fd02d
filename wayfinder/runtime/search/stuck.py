"""Says how far a failed search got: the best unfinished proof, and the claims that would finish it."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Backend, Hole, State
from wayfinder.runtime.moves.loop_rules import INVARIANT
from wayfinder.runtime.search.assembly import Run, needed, tidied, with_lemmas
from wayfinder.runtime.search.claims import Inference, Lemma, Obligation
from wayfinder.runtime.search.discovery import Discovery
from wayfinder.runtime.search.options import SIMPLIFYING, UNFOLDING
from wayfinder.runtime.search.proof import OPEN, Proof
from wayfinder.runtime.search.tree import Node
from wayfinder.runtime.syntax.edits import EditedText

MOST_GOALS, MOST_CLAIMS = 6, 3

IsFalse = Callable[[State], bool]  # whether a test fails on the goal
Sketch = tuple[Proof, Sequence[Lemma]]  # with the lemmas that it uses, proved or not


def sketches(discovery: Discovery, roots: Sequence[Node], is_false: IsFalse, run: Run) -> Iterator[Proof]:
    """The most telling first. One that only restates the goal is left out."""
    found = [(proof.closed, proof) for root in roots if (proof := _of_node(root, cache(is_false), 6))]
    if discovery.base.tried and (sketch := Sketcher(discovery, cache(is_false), run).of(discovery.base)):
        proof, lemmas = sketch
        whole = with_lemmas(discovery, lemmas, proof)
        # What is left of an induction shows the missing lemma, even where no case has closed.
        found.append((1 + proof.closed if proof.closed or proof.inducts else 0, whole))
    ranked = sorted(found, key=lambda pair: -pair[0])
    return (proof for worth, proof in ranked if worth and 0 < proof.open_goals <= MOST_GOALS)


def helpful_claims(discovery: Discovery) -> list[str]:
    """Each passed the tests and closed a stuck goal when it was assumed, but was not proved."""
    found = (lemma for lemma in discovery.book.lemmas.values() if lemma.helps and not lemma.is_proved)
    return sorted((" ".join((lemma.text or "").split()) for lemma in found), key=len)[:MOST_CLAIMS]


def goals_left(backend: Backend, lines: Sequence[str], hole: Hole, sketch: str) -> list[str]:
    """Those of its `sorry`s, as Lean finds them in the hole's place. There are none if it draws an error there."""
    edited = EditedText("\n".join(lines[: hole.command[1].line]), {hole: sketch})
    try:
        after = backend.check(edited)
    except WayfinderError:
        return []
    if any(error.start >= hole.command[0] for error in after.errors):
        return []
    return [each.goal for each in after.holes if edited.locate(each.start)[1]]


def _of_node(node: Node, is_false: IsFalse, depth: int) -> Proof | None:
    """The one that closes the largest share of its goals. None if the goal seems false."""
    if node.proof:
        return Proof.of(node)
    edges = [edge for edge in node.edges if depth and (edge.move.kind.planned or not edge.move.kind.may_falsify)]
    best = Proof(OPEN)
    for edge in sorted(edges, key=lambda edge: -_closed(edge.children, depth))[:3]:
        if _closed(edge.children, depth) > best.closed and all(len(each.state.goals) == 1 for each in edge.children):
            then = [_of_node(child, is_false, depth - 1) for child in edge.children]
            if None not in then:
                best = max(best, Proof(edge.move, (*filter(None, then),)), key=lambda proof: proof.closed)
    return None if best.move == OPEN and node.origin and (node.counterexample or is_false(node.state)) else best


def _closed(nodes: Sequence[Node], depth: int) -> float:
    """An upper bound on what `_of_node` can close, which needs no test."""

    def share(node: Node) -> float:
        below = (_closed(edge.children, depth - 1) for edge in node.edges if depth > 1 and edge.children)
        return 1.0 if node.proof else max(below, default=0.0)

    return sum(map(share, nodes)) / len(nodes)


def _simplifies(proof: Proof) -> bool:
    """Steps that only name or take apart hypotheses are not worth showing on their own."""
    return proof.move.kind in (SIMPLIFYING, UNFOLDING) or any(map(_simplifies, proof.then))


class Sketcher:
    def __init__(self, discovery: Discovery, is_false: IsFalse, run: Run) -> None:
        self._discovery, self._is_false, self._run = discovery, is_false, run

    def of(self, goal: Obligation, guesses: int = 2) -> Sketch | None:
        """None if the goal seems false."""
        if not (goal.proof or goal.tried):
            self._discovery.glance(goal)
        if goal.proof:
            used = needed(goal, self._discovery.book.proved)
            return tidied(goal, partial(self._run, [lemma.assumption for lemma in used])), used
        steps = [step for step in goal.tried.values() if step]
        # A lemma that closes the goal takes its place as what is left to prove.
        if closing := [step for step in steps if not step.children and step.used]:
            return self._through(min(closing, key=lambda step: sum(each.claim.term.size for each in step.used)), 0)
        if goal.forced:
            chosen = [goal.forced]
        else:
            telling = [step for step in steps if step.move.kind.inducts or step.move.kind == INVARIANT]
            chosen = [*telling[:2], *(step for step in steps if any(each.proof for each in step.children))][:guesses]
        found = [sketch for step in chosen if (sketch := self._through(step, guesses - (not goal.forced)))]
        useful = [sketch for sketch in found if sketch[0].closed or sketch[0].inducts or _simplifies(sketch[0])]
        if useful:
            return max(useful, key=lambda sketch: sketch[0].closed - 0.05 * math.log1p(sketch[0].open_goals))
        return None if self._is_false(goal.state) else (Proof(OPEN), ())

    def _through(self, step: Inference, guesses: int) -> Sketch | None:
        below = []
        for child in step.children:
            if not (sketch := self.of(child, guesses)):
                return None
            below.append(sketch)
        lemmas = [*step.used, *(lemma for _, inner in below for lemma in inner)]
        return Proof(step.written, tuple(proof for proof, _ in below)), [*dict.fromkeys(lemmas)]

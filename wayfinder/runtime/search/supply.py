"""Finds the moves for a goal, in stages: the dear ones are looked for only when their turn comes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, State
from wayfinder.runtime.moves import closers, recursion
from wayfinder.runtime.moves import premises as lemmas
from wayfinder.runtime.moves.analogy import MODELS, Analogies, Analogue, Neighbours
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.structure import structural
from wayfinder.runtime.moves.theorems import theorems_of
from wayfinder.runtime.project.files import find_module
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.search.tree import Node
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premises

BASICS, PREMISES, ANALOGY, REFUTE = (Move(f"+{stage}", "") for stage in ("basics", "premises", "analogy", "refute"))
_SPLITS = (
    "recursion",
    "recursion simp",
    "induction general",
    "fun_induction",
    "induction fact",
    "induction",
    "fun_cases",
    "all simp",
)
_MAY_FALSIFY = ("apply", "choose side", "witness", "have", "congr", "exfalso", "constructor hidden", "gcongr")


class Library:
    """What all the holes of a file draw on. Each part is loaded when it is first needed."""

    def __init__(
        self, file: LeanFile, text: str, backend: Backend, elaboration: Elaboration, settings: Settings
    ) -> None:
        self.file, self.backend, self.settings = file, backend, settings
        self._text, self._elaboration = text, elaboration

    @cached_property
    def premises(self) -> "Premises":
        from wayfinder.runtime.premises.selector import Premises

        premises = Premises(self.file, self._text, self.backend, self._elaboration, self.settings)
        premises.prepare()
        return premises

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self._text)


class Supply:
    """The moves for the goals of one hole."""

    def __init__(self, library: Library, root: State) -> None:
        self._library = library
        self._root = root
        self._hole: Hole = root.hole

    def moves(self, node: Node, stage: Move) -> list[Move]:
        names = Names(node.state.goals[0])
        found: Iterable[Move]
        if stage == BASICS:
            found = self._basics(node, names)
        elif stage == PREMISES:
            found = self._with_premises(node, names)
        else:
            found = self._by_analogy(node, names)
        return [move if move.kind.startswith("analogy") else names.named(move) for move in found]

    def _basics(self, node: Node, names: Names) -> Iterator[Move]:
        goal = node.state.goals[0]
        # What has left a goal has also tried its own plainer forms on it.
        made_by = node.origin.move.tactic if node.origin and len(node.state.goals) == 1 else ""
        futile = {"simp": ("simp",), "simp_all": ("simp", "simp [*]", "simp_all")}.get(made_by, ())
        found = closers.closers(goal, self._available, self._project_tactics)
        yield from (move for move in found if move.kind not in futile)
        if _may_split(node):
            yield from recursion.following(goal, names, self._available)
        yield from structural(goal, names, self._available)
        if inherited := next((above.premises for above in node.lineage() if above.premises), None):
            yield from (
                move for move in lemmas.with_sets(inherited, goal, names, self._available, "inherited") if move.rank < 2
            )
        yield PREMISES
        if "analogy" not in self._library.settings.without:
            yield ANALOGY
        if not node.origin or node.origin.move.kind.startswith(_MAY_FALSIFY):
            yield REFUTE

    def _with_premises(self, node: Node, names: Names) -> Iterator[Move]:
        used = [name for above in node.lineage() if above.origin for name in above.origin.move.premises]
        # Embedding a shortlist costs a third of the ranking, and pays at most on the hole's own goal.
        embedding = node.reading.embedding if node.reading and not node.origin else None
        node.premises = self._library.premises.rank(node.state, embedding=embedding, used=used)
        goal = node.state.goals[0]
        yield from lemmas.with_sets(node.premises, goal, names, self._available, "premises")
        yield from lemmas.one_at_a_time(node.premises, names)
        if _may_split(node):
            splits = [Move("recursion", tactic) for tactic in recursion.inductions(goal, names)]
            splits += [move for move in structural(goal, names, self._available) if move.kind in _SPLITS]
            splits.sort(key=lambda move: (move.rank, -move.evidence, _SPLITS.index(move.kind)))
            yield from lemmas.at_every_leaf(splits[:6], node.premises, goal, self._available)

    def _by_analogy(self, node: Node, names: Names) -> Iterator[Move]:
        if not node.origin:
            yield from self._analogies.whole
        elif node.origin.move.kind in ("intro", "ext"):
            yield from (replace(move, evidence=move.evidence / 2) for move in self._analogies.whole)
        yield from self._analogies.steps
        yield from self._analogies.lemmas(bool(names.facts))

    @cached_property
    def _available(self) -> frozenset[str]:
        found = self._library.backend.available(self._hole, closers.SAMPLES)
        return found if "native" in self._library.settings.axioms else found - {"bv_decide"}

    @cached_property
    def _project_tactics(self) -> list[str]:
        return [*self._library.settings.tactics, *(self._library.backend.ask(self._root, "registered", 1.0) or ())]

    @cached_property
    def _analogies(self) -> Analogies:
        library = self._library
        own = library.neighbours.own(self._hole)
        analogues = library.neighbours.like(own)
        for similar in library.premises.similar(self._root, MODELS):
            if similar.module != library.file.module and (
                path := find_module(similar.module, library.file.source_path, ".lean")
            ):
                short = similar.full_name.rpartition(".")[2]
                named = [theorem for theorem in theorems_of(path) if theorem.name.rpartition(".")[2] == short]
                if theorem := min(named, key=lambda theorem: abs(theorem.lines.start - similar.line), default=None):
                    analogues.append(Analogue(theorem, library.neighbours.likeness(own, theorem), similar.full_name))
        return Analogies(own, analogues, lambda names: set(library.premises.known(self._root, names)))


def _may_split(node: Node) -> bool:
    """An induction mostly comes early in a proof, and once."""
    return node.depth <= 2 and not any(above.origin and above.origin.move.kind in _SPLITS for above in node.lineage())

"""All that a source of moves may know of a goal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from wayfinder.runtime.lean.backend import Backend, Goal, State
from wayfinder.runtime.moves.move import Move
from wayfinder.runtime.moves.names import Names
from wayfinder.runtime.moves.neighbours import Neighbours
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.lemmas.testing import Tester
    from wayfinder.runtime.premises.selector import Premise, Premises


@dataclass(eq=False)
class Surroundings:
    """What the goals of one hole draw on. Each part is loaded when it is first needed."""

    file: LeanFile
    backend: Backend
    settings: Settings
    root: State
    samples: tuple[str, ...]  # tactics that a file may lack
    premises: "Callable[[], Premises]"
    neighbours: Callable[[], Neighbours]
    tester: "Callable[[], Tester]"
    hints: tuple[str, ...] = ()  # the names that the user gave, as far as Lean knows them

    @cached_property
    def available(self) -> frozenset[str]:
        """Those of `samples` that may be used here."""
        found = self.backend.available(self.root.hole, self.samples)
        return found if "native" in self.settings.axioms else found - {"bv_decide"}

    @cached_property
    def project_tactics(self) -> list[str]:
        return [*self.settings.tactics, *(self.backend.ask(self.root, "registered", 1.0) or ())]


@dataclass(frozen=True)
class Situation:
    goal: Goal
    names: Names
    surroundings: Surroundings
    made_by: Move | None  # the move that left this goal; None for the first goal of a search
    alone: bool  # it shares a metavariable with no other goal
    may_induct: bool
    premises: "list[Premise]"  # ranked for this goal or, before they are, for the nearest goal above it

    @property
    def available(self) -> frozenset[str]:
        return self.surroundings.available

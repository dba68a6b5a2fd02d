"""All that the mending of one proof works with: Lean, the clock, the search, and what has been tried."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from wayfinder.runtime.lean.backend import Backend, Hole, gist
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.repair.changes import Changes
from wayfinder.runtime.repair.draft import Drafts, Said
from wayfinder.runtime.repair.memory import Mend
from wayfinder.runtime.repair.replay import Replay, Stop
from wayfinder.runtime.repair.script import Script
from wayfinder.runtime.repair.survey import Broken, blank
from wayfinder.runtime.search.clock import Clock
from wayfinder.runtime.search.finding import Finding
from wayfinder.runtime.syntax.lexer import NAME, Lexed
from wayfinder.settings import Settings

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premises


@dataclass(frozen=True)
class Tools:
    """Those of the proof's document."""

    file: LeanFile
    backend: Backend
    settings: Settings
    premises: "Callable[[], Premises]"
    cancelled: Event


class Guide(NamedTuple):
    """What the author's text tells a search."""

    lemmas: Sequence[str]
    tactics: Sequence[str]


class Workshop:
    """The clock stops while Lean reads a draft, as it does while a hole's file is loaded."""

    def __init__(
        self, tools: Tools, proof: Broken, around: tuple[str, str, str], seconds: float, mends: Sequence[Mend]
    ) -> None:
        """`around` is the text above the proof's command, and that command before and after the proof."""
        self._tools, self.proof, self.backend, self.limit = tools, proof, tools.backend, seconds
        above, self.before, self.after = around
        self.drafts = Drafts(tools.backend, above)
        self._usual = Counter(gist(text) for _, text in self.drafts.errors(self.before + blank(proof) + self.after))
        self.clock = Clock(tools.backend, seconds, tools.cancelled)
        words = {name.rpartition(".")[2] for name in NAME.findall(Lexed(proof.text).code)}
        lenient = bool(words & {"sorry", "admit", (proof.declaration or "").rpartition(".")[2]})
        self.replay = Replay(tools.backend, self.clock, proof.text, lenient or "mutual" in self.before.split())
        self.mends = list(mends)
        self.given_up: set[Script] = set()
        self.searched: dict[str | None, float] = {}  # the seconds that each goal was searched for in vain
        self.refutation: Finding | None = None  # of the whole proof's goal

    @property
    def spent(self) -> float:
        return self.limit - self.clock.limit + self.clock.spent

    def errors(self, command: str) -> list[Said]:
        """Those that the command does not have with a `sorry` for the proof."""
        usual, found = self._usual.copy(), []
        with self.clock.stopped():
            errors = self.drafts.errors(command)
        for error in errors:
            usual[gist(error.text)] -= not (inside := len(self.before) <= error.offset < len(command) - len(self.after))
            found += [error] if inside or usual[gist(error.text)] < 0 else []
        return found

    def is_measure(self, script: Script) -> bool:
        """Whether it is all that follows `decreasing_by`, and so starts with several goals."""
        return self.proof.kind == "tactic" and len(script.before) == len(self.before)

    def hole(self, script: Script, index: int, first_goal: bool = False) -> Hole | None:
        """A hole in place of a script's steps from this one on."""
        if index == len(script.steps):
            script = script.inserted(index, "sorry")
            start = script.block.end - len("sorry")
        else:
            start = script.steps[index][0]
        filler = "all_goals sorry" if self.is_measure(script) and not first_goal else "sorry"
        with self.clock.stopped():
            return self.drafts.hole(script.command, start, script.block.end, len(self.before), filler)

    def changes(self, stop: Stop, mends: Sequence[Mend]) -> Changes:
        return Changes(stop, self.backend, lambda: self._premises, [*self.mends, *mends], self.proof)

    def search(self, hole: Hole, seconds: float, guide: Guide, goal: str | None, whole: bool) -> str | None:
        """The text for a hole of the last draft. The search keeps its own clock, which knows what is loading."""
        from wayfinder.runtime.search.searcher import Searcher

        tools = self._tools
        settings = replace(
            tools.settings,
            tactics=(*tools.settings.tactics, *guide.tactics),
            hints=(*tools.settings.hints, *guide.lemmas),
        )
        with self.clock.stopped():
            searcher = Searcher(tools.file, self.drafts.text, self.backend, settings, tools.premises, tools.cancelled)
            finding = searcher.prove(hole, seconds, closed=self.drafts.holes_inside())
        self.clock.limit -= finding.seconds
        if not finding.proof and goal:
            self.searched[goal] = math.inf if finding.exhausted else seconds
        if whole and finding.false:
            self.refutation = finding
        return finding.proof

    @cached_property
    def _premises(self) -> "Premises":
        with self.clock.stopped():
            (premises := self._tools.premises()).prepare()
        return premises

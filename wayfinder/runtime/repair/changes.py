"""The changes to try where a script stops, level by level: each level changes more than the one before."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from wayfinder.runtime.lean.backend import Backend
from wayfinder.runtime.repair.memory import Mend, recall
from wayfinder.runtime.repair.names import deprecated_name, namesakes, spellings, successor
from wayfinder.runtime.repair.replay import Stop
from wayfinder.runtime.repair.rewrites import Step
from wayfinder.runtime.repair.script import Script
from wayfinder.runtime.repair.survey import Broken
from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.lexer import NAME
from wayfinder.runtime.syntax.spans import hang

if TYPE_CHECKING:
    from wayfinder.runtime.premises.selector import Premise, Premises

QUICK_CLOSERS = ("rfl", "assumption", "simp", "omega", "simp_all", "trivial", "decide", "infer_instance")
SLOW_CLOSERS = ("grind", "aesop", "norm_num", "ring", "linarith", "with_unfolding_all rfl", "decide +kernel", "cbv")
PREPARATIONS = ("dsimp only", "simp", "symm", "intro _", "norm_cast", "simp_all", "ext")
RENAMES = 10  # names tried for one that is unknown
LIKELIEST = 1  # of those, that are kept even if the step then fails in another way
LEMMAS = 8  # premises tried in a list
_QUOTED = re.compile(r"[`']([^`\s]+?)[`'](?![\w'])")


class Level(Enum):
    INNER = auto()  # the blocks inside the failing step
    WORD = auto()  # a name, an argument, or a variant of the tactic
    TACTIC = auto()  # other lemmas, another tactic, or the tactic before
    TERM = auto()  # the term that the error is in, as a proof of its own
    BRANCH = auto()  # one tactic for the rest of the branch
    SEARCH = auto()  # a search for the rest of the branch


# To make the step do its work again; that too, but at least to name something that exists; to get past the step
# somehow; to keep the goals that it fails on; or to close a goal.
Aim = Literal["mend", "rename", "bypass", "narrow", "close"]


class Change(NamedTuple):
    script: Script
    first: int  # the first step that differs
    slow: bool = False  # its tactic does a search of its own, or runs on many goals
    aim: Aim = "mend"
    added: tuple[str, ...] = ()  # lemmas that it was given all at once, and may not all need


class Changes:
    def __init__(
        self, stop: Stop, backend: Backend, premises: "Callable[[], Premises]", mends: Sequence[Mend], proof: Broken
    ) -> None:
        self._stop, self._backend, self._premises, self._mends = stop, backend, premises, mends
        self._script, self._index, self._proof = stop.script, stop.index, proof
        self._state = stop.state or stop.cursors[-1].anchor
        text = "" if stop.left_over else stop.script.step(stop.index)
        # What is in a bullet has had its own turn.
        self._step = Step("" if text.startswith(("·", ".")) else text, stop.at)

    def of(self, level: Level) -> Iterator[Change]:
        """For the levels that change the text alone."""
        if level == Level.WORD:
            return self._finishing() if self._stop.left_over else self._words()
        if level == Level.TACTIC:
            return self._earlier() if self._stop.left_over else self._tactics()
        return self._closers()

    @cached_property
    def cited(self) -> list[str]:
        """The lemmas and definitions that the author cites from the failing step on, or else anywhere."""
        first = self._script.steps[min(self._index, len(self._script.steps) - 1)][0]
        for text in (self._script.command[first : self._script.block.end], self._proof.text):
            if self._state and (names := [name[0] for name in Step(f" {text}").names if not self._is_local(name[0])]):
                known = self._premises().known(self._state, names)
                own = (self._state.hole.declaration or "").rpartition(".")[2]
                if found := [name for name in dict.fromkeys(names) if name in known and name not in (own, "rfl")]:
                    return found[:12]
        return []

    def tactics(self) -> list[str]:
        """For a search to try at each goal: the author's last steps, and lemmas where `rw` may no longer match."""
        later = [self._script.step(index) for index in range(self._index, len(self._script.steps))]
        steps = [step for step in later[-4:] if "\n" not in step and not blocks.BRANCH.match(step)]
        return [*steps, *(f"erw [{name}]" for name in self.cited[:4])]

    def _instead(
        self, texts: Iterable[str], index: int | None = None, slow: bool = False, aim: Aim = "mend"
    ) -> Iterator[Change]:
        index = self._index if index is None else index
        return (Change(self._script.replaced(index, index + 1, text), index, slow, aim) for text in texts)

    def _words(self) -> Iterator[Change]:
        step = self._step
        remembered = recall(self._mends, self._stop.error or "", step.text)
        yield from self._instead(text for text in remembered if text or len(self._script.steps) > 1)
        yield from self._instead(self._successors())
        for texts in (step.for_other_cases(self._cases), self._renames(self._unknown, RENAMES)):
            yield from self._instead(islice(texts, LIKELIEST * bool(self._unknown)), aim="rename")
            yield from self._instead(texts)
        if not self._unknown:
            yield from self._instead(step.variants(), slow=step.gave_up)
            yield from self._instead(step.with_optional_parts(), slow=True, aim="narrow")
        if len(self._script.steps) > 1:
            yield from self._instead([""], aim="bypass")
        if not step.gave_up:
            yield from self._instead(step.with_shorter_lists(), aim="mend" if self._unknown else "bypass")
        if not self._unknown:
            yield from self._instead(() if step.gave_up else step.with_other_arguments())
            yield from self._instead(step.with_other_binders())
            yield from self._earlier_variants()

    def _tactics(self) -> Iterator[Change]:
        step = self._step
        if not self._unknown:
            yield from self._instead(step.without_later_parts(), slow=True, aim="bypass")
            yield from self._instead(step.with_looser_terms(("rfl", "simp", "omega", "simp_all", "grind")))
        if self._index + 1 == len(self._script.steps):
            yield from self._closing(QUICK_CLOSERS)
        yield from self._instead(step.without_lists(), slow=True)
        yield from self._with_lemmas(step, self._index)
        suspects = self._unknown or [
            name[0] for name in step.names[:1] if not (step.gave_up or self._is_local(name[0]))
        ]
        for name in suspects[:1]:
            yield from self._instead(step.renamed(name, each.name) for each in self._ranked[:LEMMAS] if each.fits)
        if not self._unknown:
            yield from self._instead(self._renames(suspects, RENAMES // 2))
        unfolding = [f"unfold {name}" for name in self._state.goals[0].definitions[:4]] if self._state else []
        for tactic in (*PREPARATIONS, *unfolding):
            yield Change(self._script.inserted(self._index, tactic), self._index)
        yield from self._earlier()

    def _finishing(self) -> Iterator[Change]:
        yield from self._closing(QUICK_CLOSERS[:2])
        yield from self._earlier_variants()
        yield from self._closing(QUICK_CLOSERS)
        yield from self._closing(SLOW_CLOSERS[:1], slow=True)

    @cached_property
    def _previous(self) -> Step:
        """The step before the failing one, which may now do more or less than it did."""
        text = self._script.step(self._index - 1) if self._index else ""
        return Step("" if blocks.BRANCH.match(text) else text)

    def _earlier_variants(self) -> Iterator[Change]:
        return self._instead(self._previous.variants(), self._index - 1)

    def _earlier(self) -> Iterator[Change]:
        if self._previous.text and not self._stop.left_over:
            yield from self._instead([""], self._index - 1)
        yield from self._with_lemmas(self._previous, self._index - 1)
        yield from self._instead(self._previous.with_shorter_lists(), self._index - 1)

    def _with_lemmas(self, step: Step, index: int) -> Iterator[Change]:
        """A `simp` that fails is quick, and is given them one by one. A `grind` is not, and is given many at once."""
        lemmas = [lemma for lemma in self._lemmas() if lemma not in step.text] if step.takes_lemmas else []
        if "grind" not in step.code:
            yield from self._instead(step.with_lemmas([*lemmas, "*"]), index)
            return
        for some in (lemmas[:3], lemmas[:7], [each.name for each in self._ranked[:LEMMAS]]):
            for change in self._instead(step.with_lemmas([", ".join(some)] if some else []), index, slow=True):
                yield change._replace(added=tuple(some))
        yield from self._instead(step.with_lemmas(lemmas), index)

    def _closers(self) -> Iterator[Change]:
        yield from self._closing(QUICK_CLOSERS)
        yield from self._closing(SLOW_CLOSERS[:1], slow=True)
        if listed := ", ".join(self.cited):
            yield from self._closing([f"{tactic} [{listed}]" for tactic in ("simp", "simp_all", "grind")], slow=True)
        if (term := self._step.term) and "?_" not in term and "\n" not in term and not self._unknown:
            yield from self._closing([f"have := {term}; {tactic}" for tactic in ("grind", "simp_all")], slow=True)
        yield from self._closing(SLOW_CLOSERS[1:], slow=True)

    def _closing(self, tactics: Sequence[str], slow: bool = False) -> Iterator[Change]:
        several = len(self._stop.goals) > 1
        for tactic in tactics:
            if several and self._stop.left_over:
                yield Change(self._script.inserted(self._index, f"all_goals {tactic}"), self._index, slow, "close")
            yield Change(closed_with(self._stop, tactic), self._index, slow, "close")

    @cached_property
    def _unknown(self) -> list[str]:
        """The names in the step that the error speaks of, and that mean nothing at its goal."""
        if not self._state:
            return []
        quoted = {name.rpartition(".")[2] for name in _QUOTED.findall((self._stop.error or "").partition("\n")[0])}
        names = [name[0] for name in self._step.names if quoted & {*name[0].split(".")}]
        known = self._premises().known(self._state, names) if names else ()
        return [name for name in dict.fromkeys(names) if name not in known][:2]

    def _successors(self) -> Iterator[str]:
        """A deprecated name may be kept with another statement than the one that takes its place."""
        for warning in self._proof.deprecations:
            old = deprecated_name(warning.text) or ""
            used = [name[0] for name in self._step.names if old.rpartition(".")[2] in name[0].split(".")]
            if used and (new := successor(self._backend, self._state, warning.text)):
                yield from (self._step.renamed(used[0], other) for other in spellings(used[0], old, new)[:3])

    def _renames(self, names: Sequence[str], limit: int) -> Iterator[str]:
        error = self._stop.error or ""
        quoted = [name for name in _QUOTED.findall(error) if NAME.fullmatch(name)]
        for name in names if self._state else ():
            assert self._state
            parts = name.split(".")
            full = next((each for each in quoted if each.rpartition(".")[2] in parts), name)
            if not self._is_local(name):  # What follows a lemma's name, such as `.mp`, is no part of it.
                full = re.sub(r"((?:^|\.)[a-z][^.]*)\..*", r"\1", full) if full.endswith(name) else full
            at = parts.index(full.rpartition(".")[2])
            fields = "".join(f".{part}" for part in parts[at + 1 :])
            if name in self._unknown:  # Lean lists the alternatives that there are.
                for other in quoted[:6]:
                    if other.rpartition(".")[2] not in parts:
                        yield self._step.renamed(name, other + fields)
            suited = [premise.full_name for premise in self._ranked]
            for other in namesakes(self._backend, self._state, full, suited)[:limit]:
                if at:
                    yield self._step.renamed(name, ".".join([*parts[:at], other.rpartition(".")[2]]) + fields)
                if not at or not self._is_local(name):
                    yield self._step.renamed(name, other + fields)

    def _lemmas(self) -> Iterator[str]:
        """What a `simp` or a `grind` may now need to be told."""
        if self._state:
            goal = self._state.goals[0]
            ranked = [each.name for each in self._ranked[:LEMMAS]]
            yield from dict.fromkeys([*ranked[:3], *goal.definitions[:4], *ranked[3:]])

    @property
    def _cases(self) -> list[str]:
        return [goal.case for goal in self._stop.goals if goal.case]

    @cached_property
    def _ranked(self) -> "list[Premise]":
        return self._premises().rank(self._state, 32) if self._state else []

    def _is_local(self, name: str) -> bool:
        locals_ = self._state.goals[0].locals if self._state else ()
        return any(name.partition(".")[0] == local.name for local in locals_)


def closed_with(stop: Stop, tactics: str) -> Script:
    """The script with these tactics, laid out from column 0, for the goal that it stops at.

    They stand for the steps that the author gave that goal. The bullets of the goals behind it stay.
    """
    script, index = stop.script, stop.index
    waiting = max(len(stop.goals) - 1, 0)
    is_bullet = not stop.left_over and blocks.BRANCH.match(script.step(index))
    if is_bullet or (waiting and ("\n" in tactics or stop.left_over)):
        tactics = f"· {hang(tactics, 2)}"
    if stop.left_over:
        return script.inserted(index, tactics)
    end = len(script.steps)
    if waiting:
        bullets = [each for each in range(index + 1, end) if blocks.BRANCH.match(script.step(each))]
        end = bullets[-waiting] if len(bullets) >= waiting and not is_bullet else index + 1
    script = script.on_own_line(index) if "\n" in tactics else script
    return script.replaced(index, end, hang(tactics, script.column(index)))

"""What search and verification know of Lean: one interface, whichever program stands behind it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.spans import Position, Span

Unfit = Literal["statement", "data", "unknown type", "other hole", "metavariable", "unreached"]


@dataclass(frozen=True)
class Hole(Span):
    """One `sorry` or `admit` in the source. One span is one hole, however many goals reach it."""

    kind: Literal["tactic", "term"]
    declaration: str | None  # as the user would write it; None in an `example`
    command: tuple[Position, Position]  # the span of the command that holds it
    goal: str  # all its goals, as Lean prints them
    unfit: Unfit | None = None  # why no proof can be put there
    alone: bool = False  # no other goal is known to wait behind it
    withheld: tuple[str, ...] = ()  # section variables that its states lack: a use would change the declaration's type


@dataclass(frozen=True)
class Local:
    name: str  # ends in ✝, perhaps with a superscript, when it is inaccessible
    type: str
    is_proof: bool
    head: str | None = None  # the inductive type or other constant at the head of its type, if known
    constructors: int | None = None  # how many that type has, if it is known to be inductive
    recursive: bool = False
    is_instance: bool = False
    value: str | None = None
    is_type: bool = False
    symbols: tuple[str, ...] = ()  # the constants in its type, with "match" for any matcher
    uses: tuple[str, ...] = ()  # the locals in its type
    rewrites: bool = False  # it concludes in `=` or `↔`
    defines: bool = False  # it is an equation with a variable as one side
    premise: str | None = None  # `p`, if it is a proof of `p → q`


@dataclass(frozen=True)
class Goal:
    """A goal as text. The other fields are extras, and empty where a backend cannot give them."""

    text: str  # without its `case` line
    locals: tuple[Local, ...]
    target: str
    head: str | None = None  # the constant at the head of the target, or "∀"
    definitions: tuple[str, ...] = ()  # what could be unfolded, as written at the hole, the most recently defined first
    own: tuple[str, ...] = ()  # those of them that are not Lean's own
    known_to_simp: tuple[str, ...] = ()  # those of them that `simp` unfolds unasked
    calls: tuple[str, ...] = ()  # those of them that are recursive
    recursed: tuple[str, ...] = ()  # the locals that the project's own recurse on, once for each call
    hidden: tuple[str, ...] = ()  # what stands behind them and behind the project's instances
    predicates: tuple[str, ...] = ()  # the project's inductive predicates in the goal
    monad: tuple[str, ...] = ()  # what unfolds the `do` blocks of the goal and of the project's definitions in it
    binders: tuple[str, ...] = ()  # names for the variables and hypotheses that the target starts with
    symbols: tuple[str, ...] = ()  # the constants in the target, with "match" for any matcher
    uses: tuple[str, ...] = ()  # the locals in the target, once for each place
    conditions: tuple[str, ...] = ()  # of the target's `if`s
    switches: tuple[str, ...] = ()  # of its `bif`s
    actions: tuple[str, ...] = ()  # the first actions of the monadic programs in the goal
    annotated: bool = (
        False  # the target bears the mark that `have` leaves, which hides an induction hypothesis from `grind`
    )
    case: str | None = None

    @property
    def facts(self) -> list[Local]:
        return [local for local in self.locals if local.is_proof and not local.is_instance]


class Assumption(NamedTuple):
    """A lemma that one tactic may use as a hypothesis."""

    name: str
    statement: str


class Attempt(NamedTuple):
    """The arguments of `Backend.run`."""

    state: "State"
    tactic: str
    seconds: float
    finishing: bool = False
    quiet: bool = False
    assuming: Sequence[Assumption] = ()


class PathStep(NamedTuple):
    tactic: str
    branch: int | None  # which of the goals that it left is followed; None for all, when they share a metavariable
    assuming: tuple[Assumption, ...] = ()


@dataclass(frozen=True)
class State:
    """A place in the search: a hole, one of its goals, and the tactics since. That is enough to replay it."""

    hole: Hole
    root: int  # which of the hole's goals
    path: tuple[PathStep, ...]
    goals: tuple[Goal, ...] = field(compare=False)  # several only when they share a metavariable

    def after(
        self, tactic: str, goals: Sequence[Goal], coupled: bool, assuming: Sequence[Assumption] = ()
    ) -> tuple["State", ...]:
        """The states that remain to be closed when `tactic` leaves `goals`."""
        if coupled:
            return (State(self.hole, self.root, (*self.path, PathStep(tactic, None, (*assuming,))), tuple(goals)),)
        return tuple(
            State(self.hole, self.root, (*self.path, PathStep(tactic, branch, (*assuming,))), (goal,))
            for branch, goal in enumerate(goals)
        )


@dataclass(frozen=True)
class Reliance:
    """What a proof rests on besides Lean's three standard axioms."""

    holes: frozenset[Position] = frozenset()  # holes of this file that are still open, by their starts
    # Axioms, declarations that failed, and imported declarations that hold a `sorry`, by name.
    # The axioms of `native_decide` and `bv_decide` are all called "native".
    names: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Outcome:
    """What a tactic did. With no error and no states it closed the goal, and passed the first stage of checking."""

    seconds: float
    states: tuple[State, ...] = ()
    error: str | None = None
    error_at: int | None = None  # extra: the character of the tactic that the error points at
    timed_out: bool = False  # also when Lean died, or had to be killed
    reliance: Reliance = field(default_factory=Reliance)  # extra: what the term that it built rests on
    warned: bool = False  # the tactic drew a warning of its own
    used: tuple[str, ...] = ()  # extra: the theorems in the term that it built
    said: tuple[str, ...] = ()  # extra: what it printed, such as the suggestion of `simp?`
    generates: bool = False  # extra: it adds constants of the kind in `Elaboration.generated`
    improper: bool = False  # the tactic ran, and its error is only that it cites its own theorem or a `sorry`


@dataclass(frozen=True)
class Message:
    start: Position
    text: str


@dataclass(frozen=True)
class Elaboration:
    """What Lean made of a text."""

    holes: tuple[Hole, ...]  # in source order
    errors: tuple[Message, ...]
    warnings: tuple[Message, ...]
    # For each declaration that the user wrote, a fingerprint of its type and of its value apart from proofs.
    declarations: Mapping[str, str]
    imports: tuple[str, ...] = ()  # extra: every module that it imports, directly or not
    reliance: Mapping[Position, Reliance] = field(default_factory=dict)  # for each edit that was reached, by its start
    # Extra: the constants that Lean made on demand, and that two modules cannot both hold.
    generated: frozenset[str] | None = None


def gist(message: str) -> str:
    """An edit renumbers metavariables and lines, and changes the goals that a message goes on to list."""
    return re.sub(r"\d+", "", message.partition("\n")[0])


def same_meaning(old: str, new: str | None) -> bool:
    """Compares two fingerprints. A printed one has `⋯` for a proof, but shows a proof that is a single name."""
    if old == new or new is None:
        return old == new
    ours, theirs = old.split(), new.split()
    return len(ours) == len(theirs) and all(a == b or "⋯" in (a, b) for a, b in zip(ours, theirs, strict=True))


class Backend(Protocol):
    """One Lean file. A backend replaces its own process when that dies, and loses one attempt."""

    reloading: float  # seconds spent so far on loading the file again after a death, which no hole is charged for

    def load(self, text: str) -> Elaboration:
        """Elaborates `text` (line ends are LF), whose holes the other calls then speak of.

        A later text is elaborated from the first command that differs, where the backend can do that.
        """

    def states(self, hole: Hole) -> tuple[State, ...]:
        """The hole's goals, one state each; none if an error keeps Lean from reaching it."""

    def run(
        self,
        state: State,
        tactic: str,
        seconds: float,
        finishing: bool = False,
        quiet: bool = False,
        assuming: Sequence[Assumption] = (),
    ) -> Outcome:
        """Runs a tactic, or a sequence laid out from column 0. With `finishing`, leaving goals is an error.

        With `quiet`, the error need not be Lean's own message, which can be slow to print. `assuming` is an extra,
        for a backend that answers questions about terms.
        """

    def expect(self, attempts: Iterable[Attempt], lanes: int) -> None:
        """Says what may be run next, the likeliest first. A backend that can runs up to `lanes` tactics at once.

        With one lane, it stops what it has started so.
        """

    def available(self, hole: Hole, tactics: Sequence[str]) -> frozenset[str]:
        """Those of these sample tactics that parse at the hole."""

    def ask(self, state: State, question: str, seconds: float = ..., **arguments: Any) -> Any | None:
        """An extra that only the worker has (see `source/Questions.lean`); None from any other, or if it failed."""

    def check(self, edited: EditedText) -> Elaboration:
        """Elaborates an edited text, and says what the proof in each edit rests on. The loaded text stays."""

    def cancel(self) -> None:
        """Stops the tactic that is running, where the backend can. Another thread calls it."""

    def close(self) -> None: ...

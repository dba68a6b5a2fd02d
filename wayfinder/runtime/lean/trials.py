"""Tries tactics at one hole in the language server's document, and reads off what they did."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from wayfinder.runtime.lean.backend import State
from wayfinder.runtime.lean.lsp import DELAY, GRACE, LanguageServer
from wayfinder.runtime.lean.plain.goals import read_goal, split_goals
from wayfinder.runtime.lean.plain.rewrite import PlainMessage, by_line
from wayfinder.runtime.lean.scripts import WITNESS, HoleContext, TrialText
from wayfinder.runtime.lean.worker import LOAD_LIMIT
from wayfinder.runtime.syntax.lexer import NAME


@dataclass(frozen=True)
class Tried:
    left: Sequence[str] = ()
    error: str | None = None
    error_at: int | None = None
    warned: bool = False


class Trials:
    def __init__(self, document: LanguageServer, contexts: Sequence[HoleContext], goals: Sequence[str]) -> None:
        """Takes the first stage in which a tactic that does nothing is seen to leave one goal, or else the last."""
        self._document = document
        self._cases = [read_goal(goal, {}).case for goal in goals]
        idle = State(contexts[0].hole, 0, (), ())

        def shown(context: HoleContext, tactic: str) -> list[str] | None:
            script = context.witnessed(idle, tactic, False)
            document.edit(script.text)
            return self._left(script, LOAD_LIMIT)

        working = next((context for context in contexts if len(goals) == len(shown(context, "skip") or ()) == 1), None)
        self._witnessed = working is not None
        self.context = working or contexts[-1]
        shown(self.context, "skip")
        started = time.monotonic()
        shown(self.context, "skip; skip")
        self._overhead = time.monotonic() - started  # of an attempt whose tactic takes no time

    def run(self, state: State, tactic: str, seconds: float, finishing: bool) -> Tried:
        seconds += self._overhead
        if not self._witnessed or len(state.goals) > 1:
            return self._traced(state, tactic, seconds + DELAY, finishing)
        script = self.context.witnessed(state, tactic, finishing)
        self._document.edit(script.text)
        with self._document.limit(seconds, self.context.witnessed(state, "skip", finishing).text):
            left = self._left(script, seconds + GRACE)
        if left is None:
            return Tried(error="it failed")
        return Tried(left) if left else _judged(script, tactic, self._document.messages(LOAD_LIMIT))

    def _left(self, script: TrialText, seconds: float) -> list[str] | None:
        first, *left = self._document.goals(script.last_line, seconds) or [""]
        return [split_goals(goal)[0] for goal in left] if first.startswith(f"case {WITNESS}") else None

    def _traced(self, state: State, tactic: str, seconds: float, finishing: bool) -> Tried:
        """The slower way, for a hole with several goals, or goals that share a metavariable."""
        case = self._cases[state.root]
        if len(self._cases) == 1 or self._cases.count(case) > 1 or not NAME.fullmatch(case or ""):
            case = None
        copies = 1 if case else len(self._cases)  # Goals that no name tells apart must all be closed by one tactic.
        script = self.context.traced(state, tactic, finishing or copies > 1, case)
        self._document.edit(script.text)
        with self._document.limit(seconds, self.context.traced(state, "skip", True, case).text):
            said = self._document.messages(seconds + GRACE)
        answers = by_line(said)
        tried = _judged(script, tactic, said, split_goals(answers.get(script.tactic.stop, "")))
        succeeded = answers.get(script.last_line.line, "").split() == ["ok"] * copies
        return tried if succeeded or tried.error else Tried(error="it failed")


def _judged(script: TrialText, tactic: str, said: list[PlainMessage], left: Sequence[str] = ()) -> Tried:
    for each in said:
        if each.severity == "error" and each.at.line in script.lines:
            return Tried(error=each.text, error_at=script.offset(each.at, tactic))
    return Tried(left, warned=any(each.severity == "warning" and each.at.line in script.tactic for each in said))

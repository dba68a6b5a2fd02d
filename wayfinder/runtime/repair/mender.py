"""Mends the blocks of one proof: first the innermost that fails, and then those around it."""

import heapq
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Hole, State
from wayfinder.runtime.repair.changes import Change, Changes, Level, closed_with
from wayfinder.runtime.repair.draft import Said
from wayfinder.runtime.repair.memory import Mend, alike, mend_between
from wayfinder.runtime.repair.replay import Cursor, Stop
from wayfinder.runtime.repair.script import Script
from wayfinder.runtime.repair.workshop import Guide, Workshop
from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.blocks import Block, Range
from wayfinder.runtime.syntax.lexer import Lexed
from wayfinder.runtime.syntax.proofs import terms_around
from wayfinder.runtime.syntax.spans import hang

# Shares of the time that a block has left.
INNER_SHARE = 0.85  # for a block inside it that Lean reports an error in
DETOUR_SHARE = 0.65  # for a block or a term inside it that fails after a change
CHANGES_SHARE = 0.4  # for small changes, before the first search
SEARCH_SHARE = 0.65  # for a search where it stops; the last search, from its first goal, has all the rest
STEP_SHARE = 0.5  # for one of the author's steps after a change
QUICK, SLOW = 0.04, 0.15  # shares of the whole limit, for a changed step
SEARCHES = 2  # that may fail before the block is searched as a whole
HINTS = 8  # of the lemmas that the author cites, that a search is given
TERMS = 2  # around an error, from the innermost, that are mended as proofs of their own
AS_TACTIC = "by exact "

# A task's place in the queue is its script's cost, and this for its level.
DELAYS = {Level.INNER: -0.1, Level.WORD: 0.0, Level.TACTIC: 1.0, Level.TERM: 1.5, Level.BRANCH: 2.0, Level.SEARCH: 3.0}
# What a change adds to the cost. To close a goal is sure progress, and to get past a step is not.
COSTS = {Level.WORD: 0.2, Level.TACTIC: 1.1}
SURE = -1.0
BYPASS = 0.6  # at least, if the step still fails, or it or a lemma is left out: that may well lead nowhere
PASSED = 0.5  # what each of the author's steps that then works takes off, for three at most


class Attempt(NamedTuple):
    """A script that got further than the one that it was made from."""

    stop: Stop
    changes: Changes
    cost: float
    mends: tuple[Mend, ...]


@dataclass(order=True)
class Task:
    priority: float
    order: int
    attempt: Attempt = field(compare=False)
    level: Level = field(compare=False)
    waiting: Iterator[Change] | None = field(compare=False, default=None)


def mend_block(shop: Workshop, script: Script, errors: Sequence[Said], until: float, whole: bool = False) -> str | None:
    """The command with this block mended, or at least the errors that are known in it. It leaves `until` seconds.

    A `whole` proof is replaced even if its steps work one by one, since Lean has refused them together.
    """
    command, left = mend_inner(shop, script.command, script.inner, errors, until)
    if errors and not left:
        return command
    if not (
        mended := _Block(shop, script.within(command), until, whole).mend(errors if command == script.command else None)
    ):
        return None
    return mended.command if mended.text == script.text else mended.tidied()


def mend_term(shop: Workshop, command: str, place: Range, until: float, whole: bool = False) -> str | None:
    """A term is mended as the tactic `exact`, and is a term again if it still has that form."""
    before, term, after = command[: place[0]], command[slice(*place)], command[place[1] :]
    line = before.rpartition("\n")[2]
    shift = len(AS_TACTIC) + (len(line) if line.strip() else 0)
    script = Script(f"{before}by ", f"exact {hang(term, shift)}", after, len(before))
    if not whole and (not (hole := shop.hole(script, 0)) or hole.unfit):
        return None
    if not (mended := _Block(shop, script, until, whole).mend(())):
        return None
    if len(mended.steps) == 1 and mended.text.startswith("exact "):
        return before + mended.text.removeprefix("exact ").replace("\n" + " " * shift, "\n") + after
    return mended.tidied()


def mend_inner(
    shop: Workshop, command: str, inner: Sequence[Block], errors: Sequence[Said], until: float
) -> tuple[str, list[Said]]:
    """Mends the blocks that hold errors, up to the first that it cannot. Gives the errors that are then left."""
    left, shift = list(errors), 0
    for block in inner:
        if not (ours := [error for error in errors if block.holds(error.offset)]):
            continue
        script = Script.of(command, Block(*(offset + shift for offset in block)))
        if script in shop.given_up:
            break
        reserve = until + (1 - INNER_SHARE) * (shop.clock.left - until)
        mended = mend_block(shop, script, [Said(offset + shift, text) for offset, text in ours], reserve)
        if mended in (None, command):
            shop.given_up.add(script)
            break
        assert mended
        command, shift = mended, shift + len(mended) - len(command)
        left = [error for error in left if error not in ours]
    return command, left


class _Block:
    """A best-first search among changes to one block's steps."""

    def __init__(self, shop: Workshop, script: Script, until: float, whole: bool) -> None:
        self._shop, self._script, self._until, self._whole = shop, script, until, whole
        self._tasks: list[Task] = []
        self._order = count()
        self._tried: set[str] = {script.text}
        self._reached: set[object] = set()
        self._others: tuple[State, ...] = ()  # further goals that the block is run on, as after `<;>`

    @property
    def _left(self) -> float:
        return self._shop.clock.left - self._until

    def mend(self, errors: Sequence[Said] | None) -> Script | None:
        """`errors` are those that Lean gave for this very script, if it has read it."""
        if self._left <= 0 or not (hole := self._enter()) or not (roots := self._shop.backend.states(hole)):
            return None
        starts = [roots] if self._shop.is_measure(self._script) else [(root,) for root in roots]
        stops = [self._shop.replay.load(self._script, (Cursor.at(states),)) for states in starts]
        stop = next((each for each in stops if each.error), stops[0])
        self._others = tuple(states[0] for states in starts if states != stop.cursors[0].states)
        if stop.error and stop.at is None and not stop.left_over:  # Lean logged the error, and did not throw it.
            first, last = stop.script.steps[stop.index]
            stop = replace(stop, at=next((at - first for at, _ in errors or () if first <= at < last), None))
        if not stop.error and not (self._whole and errors is not None and stop.script == self._script):
            return stop.script if self._closes_others(stop.script) else None
        if stop.error and (mended := self._change(stop)):
            return mended
        start = Stop(self._script, stop.cursors[:1], stop.error)
        while (states := start.cursors[-1].states) and (further := self._search(start, 1 / len(states))):
            if not (start := further).error:
                return start.script
        return None

    def _enter(self) -> Hole | None:
        """Has Lean's state at the block's first goal, where the states of all its stops are counted from."""
        return self._shop.hole(self._script, 0)

    def _replay(self, script: Script, cursors: tuple[Cursor, ...], first: float | None = None) -> Stop:
        later = max(0.0, STEP_SHARE * self._left)
        return self._shop.replay.run(script, cursors, later if first is None else min(first, later), later, self._until)

    def _closes_others(self, script: Script) -> bool:
        if self._others and not self._enter():
            return False
        return not any(self._replay(script, (Cursor.at((state,)),)).error for state in self._others)

    def _change(self, first: Stop) -> Script | None:
        self._add(first, 0.0, ())
        deadline, searches = (1 - CHANGES_SHARE) * self._left, 0
        while self._tasks and self._left > 0 and searches < SEARCHES:
            if self._left < deadline and (due := [task for task in self._tasks if task.level == Level.SEARCH]):
                self._tasks.remove(task := min(due))
                heapq.heapify(self._tasks)
            else:
                task = heapq.heappop(self._tasks)
            attempt = task.attempt
            if not self._enter():
                return None
            cost = attempt.cost + SURE
            if task.level == Level.INNER:
                found = self._descend(attempt.stop)
            elif task.level == Level.TERM:
                found = self._mend_term(attempt.stop)
            elif task.level == Level.SEARCH:
                found = self._search(attempt.stop, SEARCH_SHARE) if attempt.stop.index else None
                searches += not found
            else:
                found, cost = self._next(task, deadline)
            if task.level == Level.SEARCH or (found and cost <= attempt.cost + SURE):
                deadline = (1 - CHANGES_SHARE) * self._left
            if not found:
                continue
            mends = attempt.mends + _learned(attempt.stop, found, task.level)
            if found.error:
                self._add(found, cost, mends)
            elif self._closes_others(found.script):
                self._shop.mends += [mend for mend in mends if mend not in self._shop.mends]
                return found.script
        return None

    def _add(self, stop: Stop, cost: float, mends: tuple[Mend, ...]) -> None:
        if (key := (stop.remaining, stop.error, tuple(goal.text for goal in stop.goals))) in self._reached:
            return
        self._reached.add(key)
        attempt = Attempt(stop, self._shop.changes(stop, mends), cost, mends)
        for level in Level:
            if not (stop.left_over and level in (Level.INNER, Level.TERM)):
                heapq.heappush(self._tasks, Task(cost + DELAYS[level], next(self._order), attempt, level))

    def _next(self, task: Task, deadline: float) -> tuple[Stop | None, float]:
        """Tries a task's changes up to the first that gets further. The others wait for another turn.

        Gives the cost of the script too.
        """
        stop, limit = task.attempt.stop, self._shop.limit
        task.waiting = task.waiting or task.attempt.changes.of(task.level)
        for change in task.waiting:
            if change.script.text in self._tried:
                continue
            self._tried.add(change.script.text)
            # A step that is much like the author's takes about as long, unless that ran out of time.
            usual = stop.seconds if change.first == stop.index else stop.cursors[-1].seconds
            seconds = limit * (SLOW if change.slow else QUICK) + (0.0 if stop.timed_out else 1.5 * usual)
            if change.aim == "narrow":  # It goes on to the goals that the old one never met.
                seconds = limit
            tried = self._replay(change.script, stop.cursors[: change.first + 1], seconds)
            found = self._pruned(tried, change, seconds) if _is_further(tried, stop, change) else None
            if found or self._left <= max(deadline, 0):
                task.priority += 0.1
                heapq.heappush(self._tasks, task)
                return found, task.attempt.cost + (_cost(task, change, found) if found else 0.0)
        return None, 0.0

    def _pruned(self, found: Stop, change: Change, seconds: float) -> Stop:
        """Without those of the added lemmas that it gets as far without."""
        for lemma in reversed(change.added) if len(change.added) > 1 else ():
            step = found.script.step(change.first)
            shorter = re.sub(rf", {re.escape(lemma)}(?=[,\]])|(?<=\[){re.escape(lemma)}, ", "", step, count=1)
            if shorter != step and self._left > 2 * seconds:
                script = found.script.replaced(change.first, change.first + 1, shorter)
                tried = self._replay(script, found.cursors[: change.first + 1], seconds)
                found = tried if (tried.error, tried.index) == (found.error, found.index) else found
        return found

    def _descend(self, stop: Stop) -> Stop | None:
        script = stop.script
        inner = blocks.inner_blocks(script.code, *script.steps[stop.index])
        if not inner or any(Script.of(script.command, block) in self._shop.given_up for block in inner):
            return None
        command, _ = mend_inner(self._shop, script.command, inner, self._shop.errors(script.command), self._detour)
        return self._resumed(stop, command)

    def _mend_term(self, stop: Stop) -> Stop | None:
        """The part of the failing step that the error is in, where that is a proof of its own."""
        script, (start, end) = stop.script, stop.script.steps[stop.index]
        if stop.at is None or any(block.holds(start + stop.at) for block in script.inner):
            return None
        for first, last in sorted(terms_around(script.code, start, end, start + stop.at), reverse=True)[:TERMS]:
            if self._left > 0 and (command := mend_term(self._shop, script.command, (first, last), self._detour)):
                return self._resumed(stop, command)
        return None

    @property
    def _detour(self) -> float:
        return self._until + (1 - DETOUR_SHARE) * self._left

    def _resumed(self, stop: Stop, command: str) -> Stop | None:
        """Goes on from a step that has been mended inside."""
        if command == stop.script.command or not self._enter():
            return None
        return self._shop.replay.load(stop.script.within(command), stop.cursors)

    def _search(self, stop: Stop, share: float) -> Stop | None:
        """Searches for a proof of the goal that a script stops at."""
        shop = self._shop
        goal = stop.state.goals[0].text if stop.state else None
        whole = self._whole and not stop.index
        seconds = max(share * self._left, QUICK * shop.limit if whole else 0.0)  # A false theorem must be told of.
        if seconds <= 0 or (shop.searched.get(goal, 0.0) >= 0.7 * seconds and not whole) or not self._enter():
            return None
        changes = shop.changes(stop, ())
        guide = Guide(changes.cited[:HINTS], changes.tactics())
        if not (hole := shop.hole(stop.script.on_own_line(stop.index), stop.index, first_goal=True)):
            return None
        if not (proof := shop.search(hole, seconds, guide, goal, whole)):
            return None
        script = closed_with(stop, _from_margin(proof, hole))
        if len(stop.goals) == 1:
            return Stop(script, stop.cursors)  # That was the last goal, and Lean will read the whole proof anyway.
        found = self._replay(script, stop.cursors) if self._enter() else None
        return found if found and (not found.error or found.index > stop.index) else None


def _from_margin(proof: str, hole: Hole) -> str:
    """A proof that was laid out for a hole, as tactics from column 0."""
    if Lexed(proof).brackets == [(0, len(proof) - 1)] and proof[0] == "(":
        proof = f" {proof[1:-1]}"
    return re.sub(r" +\n", "\n", textwrap.dedent(" " * hole.start.column + proof).strip())


def _cost(task: Task, change: Change, found: Stop) -> float:
    if change.aim in ("narrow", "close"):
        return SURE
    cost = COSTS[task.level] - PASSED * min(3, max(0, found.index - task.attempt.stop.index - 1))
    return max(cost, BYPASS) if change.aim == "bypass" or found.index == change.first else cost


def _is_further(tried: Stop, stop: Stop, change: Change) -> bool:
    if not tried.error:
        return True
    if change.aim == "close" and not stop.left_over:
        after = tried.cursors[change.first + 1].states if tried.index > change.first else None
        return after is not None and sum(len(state.goals) for state in after) < len(stop.goals)
    if stop.left_over:
        return tried.left_over and len(tried.goals) < len(stop.goals)
    if tried.index > change.first:
        return tried.remaining < stop.remaining and (tried.left_over or tried.remaining <= _after(stop))
    if change.aim == "rename" and tried.error.split()[:2] != (stop.error or "").split()[:2]:
        return True
    # Of two errors in one step, the first is mended.
    same_step = len(tried.script.steps) == len(stop.script.steps) and tried.index == stop.index
    return (
        same_step
        and bool(tried.at and stop.at)
        and tried.remaining < alike(tried.script.text[::-1], stop.script.text[::-1]) < stop.remaining + 1
    )


def _after(stop: Stop) -> int:
    """The characters of a script after its failing step."""
    return stop.script.block.end - stop.script.steps[stop.index][1]


def _learned(stop: Stop, found: Stop, level: Level) -> tuple[Mend, ...]:
    """What a change to the failing step alone did to it."""
    old, new = stop.script, found.script
    if level not in (Level.WORD, Level.TACTIC) or stop.left_over or len(old.steps) != len(new.steps):
        return ()
    if old.step(stop.index) == new.step(stop.index):
        return ()
    return (mend_between(stop.error or "", old.step(stop.index), new.step(stop.index)),)

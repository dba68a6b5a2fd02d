"""Mends the blocks of one proof: first the innermost that fails, and then those around it."""

import heapq
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from wayfinder.runtime.lean.backend import Hole, State
from wayfinder.runtime.repair.changes import Change, Changes, Level, closed_with
from wayfinder.runtime.repair.draft import Said
from wayfinder.runtime.repair.memory import Mend, alike, mend_between
from wayfinder.runtime.repair.replay import Cursor, Stop
from wayfinder.runtime.repair.script import Script
from wayfinder.runtime.repair.workshop import Workshop
from wayfinder.runtime.syntax import blocks
from wayfinder.runtime.syntax.blocks import Block
from wayfinder.runtime.syntax.lexer import Lexed

# Shares of the time that a block has left.
INNER_SHARE = 0.85  # for a block inside it
CHANGES_SHARE = 0.4  # for small changes, before the first search
SEARCH_SHARE = 0.65  # for a search where it stops; the last search, from its first goal, has all the rest
STEP_SHARE = 0.5  # for one of the author's steps
QUICK, SLOW = 0.04, 0.15  # shares of the whole limit, for a changed step
SEARCHES = 2  # that may fail before the block is searched as a whole
# What a change adds to the cost of a script. To close a goal is sure progress, and to get past a step is not.
COSTS = {Level.WORD: 0.4, Level.TACTIC: 1.1, Level.BRANCH: -1.0, Level.SEARCH: -1.0}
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
    level: Level | None = field(compare=False)  # None is to mend the blocks inside the failing step
    waiting: Iterator[Change] | None = field(compare=False, default=None)


def mend_block(
    shop: Workshop, script: Script, errors: Sequence[Said], until: float, whole: bool = False, tidy: bool = True
) -> str | None:
    """The command with this block mended, or at least the errors that are known in it. It leaves `until` seconds.

    A `whole` proof is replaced even if its steps work one by one, since Lean has refused them together.
    """
    command, left = mend_inner(shop, script.command, script.inner, errors, until)
    if errors and not left:
        return command
    mended = _Block(shop, script.within(command), until, whole).mend(errors if command == script.command else None)
    if not mended:
        return None
    return mended.tidied() if tidy and mended.text != script.text else mended.command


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
        stops = [self._replay(self._script, (Cursor.at(states),)) for states in starts]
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
        return self._shop.replay.run(script, cursors, later if first is None else min(first, later), later)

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
            if task.level is None:
                found = self._descend(attempt.stop)
            elif task.level == Level.SEARCH:
                found = self._search(attempt.stop, SEARCH_SHARE) if attempt.stop.index else None
                searches += not found
                deadline = (1 - CHANGES_SHARE) * self._left
            else:
                found = self._next(task, lambda: self._left > deadline)  # noqa: B023
            if not found:
                continue
            mends = attempt.mends + _learned(attempt.stop, found, task.level)
            if not found.error and self._closes_others(found.script):
                self._shop.mends += [mend for mend in mends if mend not in self._shop.mends]
                return found.script
            if found.error:
                passed = min(3, max(0, found.index - attempt.stop.index - 1))
                self._add(
                    found,
                    attempt.cost + COSTS[Level.SEARCH if task.level is None else task.level] - PASSED * passed,
                    mends,
                )
        return None

    def _add(self, stop: Stop, cost: float, mends: tuple[Mend, ...]) -> None:
        goals = tuple(goal.text for state in stop.cursors[-1].states or () for goal in state.goals)
        if (key := (stop.remaining, stop.error, goals)) in self._reached:
            return
        self._reached.add(key)
        attempt = Attempt(stop, self._shop.changes(stop, mends), cost, mends)
        if not stop.left_over and blocks.inner_blocks(stop.script.code, *stop.script.steps[stop.index]):
            heapq.heappush(self._tasks, Task(cost - 0.1, next(self._order), attempt, None))
        for level in Level:
            heapq.heappush(self._tasks, Task(cost + level, next(self._order), attempt, level))

    def _next(self, task: Task, in_time: Callable[[], bool]) -> Stop | None:
        """Tries a task's changes up to the first that gets further. The others wait for another turn."""
        assert task.level is not None
        stop, limit = task.attempt.stop, self._shop.limit
        task.waiting = task.waiting or task.attempt.changes.of(task.level)
        found = None
        for change in task.waiting:
            if change.script.text in self._tried:
                continue
            self._tried.add(change.script.text)
            # A step that is much like the author's takes about as long, unless that ran out of time.
            usual = stop.seconds if change.first == stop.index else stop.cursors[-1].seconds
            seconds = limit * (SLOW if change.slow else QUICK) + (0.0 if stop.timed_out else 1.5 * usual)
            tried = self._replay(change.script, stop.cursors[: change.first + 1], seconds)
            found = self._pruned(tried, change, seconds) if _is_further(tried, stop, change) else None
            if found or not in_time() or self._left <= 0:
                task.priority += 0.1
                heapq.heappush(self._tasks, task)
                break
        return found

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
        if any(Script.of(script.command, block) in self._shop.given_up for block in inner):
            return None
        command, _ = mend_inner(self._shop, script.command, inner, self._shop.errors(script.command), self._until)
        if command == script.command or not self._enter():
            return None
        return self._replay(script.within(command), stop.cursors)

    def _search(self, stop: Stop, share: float) -> Stop | None:
        """Searches for a proof of the goal that a script stops at."""
        shop = self._shop
        goal = stop.state.goals[0].text if stop.state else None
        whole = self._whole and not stop.index
        seconds = max(share * self._left, QUICK * shop.limit if whole else 0.0)  # A false theorem must be told of.
        if seconds <= 0 or (shop.searched.get(goal, 0.0) >= 0.7 * seconds and not whole) or not self._enter():
            return None
        hints = shop.changes(stop, ()).hints()
        if not (hole := shop.hole(stop.script.on_own_line(stop.index), stop.index, first_goal=True)):
            return None
        if not (proof := shop.search(hole, seconds, hints, goal, whole)):
            return None
        script = closed_with(stop, _from_margin(proof, hole))
        if [len(state.goals) for state in stop.cursors[-1].states or ()] == [1]:
            return Stop(script, stop.cursors)  # That was the last goal, and Lean will read the whole proof anyway.
        found = self._replay(script, stop.cursors) if self._enter() else None
        return found if found and (not found.error or found.index > stop.index) else None


def _from_margin(proof: str, hole: Hole) -> str:
    """A proof that was laid out for a hole, as tactics from column 0."""
    if Lexed(proof).brackets == [(0, len(proof) - 1)] and proof[0] == "(":
        proof = f" {proof[1:-1]}"
    return re.sub(r" +\n", "\n", textwrap.dedent(" " * hole.start.column + proof).strip())


def _is_further(tried: Stop, stop: Stop, change: Change) -> bool:
    if not tried.error:
        return True
    if stop.left_over:
        return tried.left_over and len(tried.cursors[-1].states or ()) < len(stop.cursors[-1].states or ())
    if tried.index > change.first:
        return tried.remaining < stop.remaining and (tried.left_over or tried.remaining <= _after(stop))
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


def _learned(stop: Stop, found: Stop, level: Level | None) -> tuple[Mend, ...]:
    """What a change to the failing step alone did to it."""
    old, new = stop.script, found.script
    if level not in (Level.WORD, Level.TACTIC) or stop.left_over or len(old.steps) != len(new.steps):
        return ()
    if old.step(stop.index) == new.step(stop.index):
        return ()
    return (mend_between(stop.error or "", old.step(stop.index), new.step(stop.index)),)

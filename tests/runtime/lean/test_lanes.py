"""Tactics that the worker starts before their turn."""

from contextlib import closing

from wayfinder.runtime.lean.backend import Attempt
from wayfinder.runtime.lean.worker import Worker
from wayfinder.runtime.project.files import lean_file
from wayfinder.settings import Settings

TEXT = "theorem a (n : Nat) : n + 0 = n ∧ True := by sorry\ntheorem b (p : Prop) (h : p) : p := by sorry\n"


def test_each_request_gets_its_own_reply_whatever_the_order(toolchain, write):
    with closing(Worker(lean_file(write("A.lean", TEXT), Settings()), Settings())) as worker:
        first, second = worker.load(TEXT).holes
        (state,) = worker.states(first)
        tactics = ["sleep 300; constructor", "simp", "fail", "repeat skip"]
        worker.expect([Attempt(state, tactic, 60) for tactic in tactics], 4)
        assert worker.run(state, "fail", 60).error
        assert len(worker.run(state, tactics[0], 60).states) == 2
        closed = worker.run(state, "simp", 60)
        assert not (closed.error or closed.states)
        # What is still running belongs to the first hole, and must not reach the second.
        (other,) = worker.states(second)
        assert not worker.run(other, "exact h", 60).error

"""The order and the sharing of work, and the cache, seen in what is asked of a real Lean."""

import subprocess
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from wayfinder.cache import recall, remember
from wayfinder.runtime.run import results, scheduler, session
from wayfinder.runtime.run.document import Document
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import find_targets
from wayfinder.runtime.search.finding import Finding
from wayfinder.settings import load_settings

EASY = "theorem easy{} (n : Nat) : n + 0 = n := by sorry\n"
HARD = "theorem hard{} : ∀ p : Prop, p := by sorry\n"
FAILURE = Finding(None, 0.0, "no proof")


@pytest.fixture
def run(toolchain, tmp_path, monkeypatch):
    """Logs each job. A hard hole fails at once, and `script` may answer in the search's place."""
    log, script = [], []
    real = session.Session.run

    def logged(self, task, job, *arguments):
        log.append((arguments[0].declaration, arguments[1]) if job is Document.search else job.__name__)
        if job is Document.search and script:
            return script.pop(0)(self, *arguments)
        if job is Document.search and arguments[0].declaration.startswith("hard"):
            return FAILURE
        return real(self, task, job, *arguments)

    def run(*answers, **options):
        log.clear()
        script[:] = answers
        options = {"jobs": 1, **options}
        with closing(Runner(load_settings(tmp_path, options))) as runner:
            report = runner.run(*find_targets([tmp_path], options))
        assert not report.errors
        return report.holes, list(log)

    monkeypatch.setattr(session.Session, "run", logged)
    return run


def test_a_repeat_only_verifies_unless_it_has_more_time(run, write):
    write("A.lean", EASY.format("") + HARD.format(""))
    write("B.lean", HARD.format("B"))
    holes, log = run()
    assert log == ["load", ("easy", 10), ("hard", 10), "verify", "load", ("hardB", 10)]
    again, log = run()
    assert log == ["verify"] and [(h.status, h.proof, h.reason) for h in again] == [
        (h.status, h.proof, h.reason) for h in holes
    ]
    assert sorted(run(timeout=20)[1], key=str) == [("hard", 20), ("hardB", 20), "load", "load", "verify"]


def test_the_cache_follows_what_a_result_depends_on(run, write, tmp_path, monkeypatch):
    def build(text):
        source = write("lib/Lib.txt", text)
        subprocess.run(["lean", "-o", source.with_suffix(".olean"), source], cwd=source.parent, check=True)

    monkeypatch.setenv("LEAN_PATH", str(tmp_path / "lib"))
    build("def a := 1")
    text = "import Lib\n" + HARD.format(1) + HARD.format(2)
    write("A.lean", text)
    everything = run()[1]
    write("A.lean", text.replace("hard2", "hard3"))
    assert run()[1] == ["load", ("hard3", 10)]
    write("A.lean", text)
    assert run(no_cache=True)[1] == run(tactics=["simp"])[1] == everything
    build("def a := 2")
    assert run()[1] == everything


def test_a_failure_is_forgotten_when_a_proof_is_added_below_it(run, write):
    write("A.lean", HARD.format(""))
    run()
    write("A.lean", HARD.format("") + "theorem model : 1 = 1 := by decide\n")
    assert run()[1] == ["load", ("hard", 10)]


def test_a_failure_with_half_an_index_is_not_remembered(run, write):
    write("A.lean", HARD.format(""))
    run(lambda *_: replace(FAILURE, unindexed=True))
    assert run()[1] == ["load", ("hard", 10)]


def test_a_cached_proof_is_not_trusted(run, write, monkeypatch):
    write("A.lean", EASY.format(""))
    saved = []
    monkeypatch.setattr(results, "remember", lambda *entry: saved.append(entry[:2]) or remember(*entry))
    run()
    entry = recall(*saved[0])
    next(iter(entry["statuses"].values()))["proof"] = "exact easy n"
    remember(*saved[0], entry)
    (hole,), log = run()
    assert log == ["verify", ("easy", 10), "verify"] and hole.status == "proved" and "easy" not in hole.proof


def test_a_hole_whose_proofs_are_all_refused_stays_open(run, write):
    write("A.lean", HARD.format(""))
    (hole,), log = run(*[lambda _, hole, seconds, refusals, *more: Finding(f"exact {len(refusals.proofs)}", 1.0)] * 9)
    assert hole.status == "open" and "fails in the file" in hole.reason
    assert [job[1] for job in log if job[0] == "hard"] == [10, 9, 8, 7]


def test_every_hole_gets_a_quick_try_before_any_gets_a_long_one(run, write):
    for name in "AB":
        write(f"{name}.lean", HARD.format(f"{name}1") + HARD.format(f"{name}2"))
    slices = [job[1] for job in run(budget=600, timeout=200)[1] if isinstance(job, tuple)]
    assert slices == sorted(slices) and slices[:5] == [0.5] * 4 + [2.5] and slices[-4:] == [200] * 4


def test_a_budget_stops_even_a_file_that_never_loads(run, write):
    write("A.lean", "#eval IO.sleep 900000\n" + EASY.format(""))
    (hole,), _ = run(budget=1)
    assert (hole.line, hole.status) == (2, "open") and "--budget" in hole.reason


@pytest.mark.parametrize("slow_load", [0, 999])
def test_a_slow_file_is_shared_between_jobs(run, write, monkeypatch, slow_load):
    monkeypatch.setattr(scheduler, "SLOW_LOAD", slow_load)
    write("A.lean", HARD.format(1) + HARD.format(2) + EASY.format(""))
    both, sessions = threading.Barrier(2), set()

    def meet(session, *_):
        sessions.add(session)
        both.wait(120)
        return FAILURE

    holes, log = run(meet, meet, jobs=2)
    assert len(sessions) == 2 and log.count("verify") == 1
    assert [hole.status for hole in holes] == ["open", "open", "proved"]

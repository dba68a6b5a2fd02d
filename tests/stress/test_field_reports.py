"""Faults that users have reported against other Lean tools. The other kinds are tested elsewhere:

A theorem proved from itself, holes in statements, goals with metavariables, what counts as a hole: `tests/cases`.
A tactic that no timeout stops: `tests/runtime/lean`. The model crashing the editor: `tests/integrations`.
A Lean that differs from the project's, a set-up that fails: `tests/runtime/project/test_toolchain.py`.
Wide letters and CRLF before a hole: `test_edits.py`.
"""

import json
import platform
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from wayfinder import Prover
from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean import programs
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.settings import Settings

# The state after `ballast` holds a megabyte that no printed goal shows.
HOLES = """import Lean.Elab.Tactic.Basic
elab "ballast" : tactic => do
  let text := "".pushn 'x' (1000000 + (← IO.rand 0 9))
  discard <| Lean.Meta.mkFreshExprMVar (some (Lean.mkStrLit text))
def depth : Nat → Nat
  | 0 => 0
  | n + 1 => depth n + 1
def flag : Option Nat → Nat
  | none => 0
  | some _ => 1
theorem earlier (n : Nat) : flag (some n) = 1 := rfl
set_option maxRecDepth 5000 in
example (o : Option Nat) : flag o ≤ 1 ∧ (List.range 300).length = 300 := by sorry
example (n : Nat) : depth n = n := by sorry
"""


@pytest.fixture(scope="module")
def loaded(toolchain, tmp_path_factory):
    settings = Settings(memory=700)
    with closing(open_backend(lean_file(tmp_path_factory.mktemp("field") / "A.lean", settings), settings)) as backend:
        yield backend, backend.load(HOLES).holes


def closes(backend, hole, tactic):
    return backend.run(backend.states(hole)[0], tactic, 120, finishing=True).error is None


def test_earlier_lemmas_matchers_and_options_are_there_at_the_hole(loaded):
    backend, (first, second) = loaded
    assert closes(backend, first, "have := earlier\nrefine ⟨?_, by decide⟩\nunfold flag\nsplit <;> omega")
    deep = "have : (List.range 300).length = 300 := by decide"
    assert [bool(backend.run(backend.states(hole)[0], deep, 120).error) for hole in (first, second)] == [False, True]


def test_a_stack_overflow_loses_one_attempt_and_no_state(loaded):
    backend, (_, hole) = loaded
    _, step = backend.run(backend.states(hole)[0], "induction n", 120).states
    before = backend.reloading
    assert backend.run(step, "have : depth 1000000000 = 0 := by native_decide", 120).error
    assert backend.run(step, "simp [depth, *]", 120, finishing=True).error is None
    assert backend.reloading > before


def test_states_are_freed(loaded):
    backend, holes = loaded

    def megabytes_after(rounds):
        for hole in holes * rounds:
            assert backend.run(backend.states(hole)[0], "ballast", 120).states
        # Mapped modules are left out: whether they count as its own depends on what other Leans are running.
        sizes = [child.memory_info() for child in psutil.Process().children()]
        return sum(size.rss - getattr(size, "shared", 0) for size in sizes) / 2**20

    before = megabytes_after(5)
    assert megabytes_after(100) < before + 50


def test_the_final_check_has_limits_and_says_which_ran_out(loaded):
    backend, (_, hole) = loaded
    greedy = "#eval show IO _ from do let big ← IO.mkRef (Array.replicate 120000000 0); IO.sleep 900000; big.set #[]\n"
    with pytest.raises(WayfinderError, match="memory limit of 700 MB"):
        backend.check(EditedText(HOLES + greedy, {}))
    assert closes(backend, hole, "induction n <;> simp [depth, *]")


def test_a_tactic_that_hides_a_sorry_proves_nothing(toolchain, write):
    text = 'macro "trust" : tactic => `(tactic| exact sorryAx _ false)\nopaque p : Prop\nexample : p := by sorry\n'
    path = write("A.lean", text)
    with Prover(offline=True, no_cache=True, jobs=1, timeout=2, tactics=["trust", "stop skip"]) as prover:
        assert [hole.status for hole in prover.prove(path, write=True).holes] == ["open"]
    assert path.read_text(encoding="utf-8") == text


def test_a_program_of_another_toolchain_or_machine_is_not_used(toolchain, tmp_path, monkeypatch):
    def folder(of):
        return programs._cached(of, "Worker", "program", lambda made: (made / "Worker").write_bytes(b"built"))

    monkeypatch.setenv("WAYFINDER_CACHE", str(tmp_path))
    folders = [folder(toolchain), folder(toolchain), folder(replace(toolchain, githash="another"))]
    monkeypatch.setattr(platform, "machine", lambda: "another")
    assert folders[0] == folders[1] and len({*folders, folder(toolchain)}) == 3


def test_lakes_artifact_cache_and_a_foreign_code_page_and_no_new_dependency(wayfinder, write, tmp_path):
    lakefile = write("p/lakefile.toml", config := 'name = "p"\n[[lean_lib]]\nname = "P"\n')
    write("p/P/Base.lean", "def «größe» (𝓝 : Nat) := 𝓝 + 0\n")
    path = write("p/P.lean", "import P.Base\ntheorem t (𝓝 : Nat) : «größe» 𝓝 ≥ 𝓝 := by sorry\n")
    lake = {"LAKE_ARTIFACT_CACHE": "true", "LAKE_CACHE_DIR": str(tmp_path / "artifacts")}
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = wayfinder("prove", "--offline", "--write", "--json", "--timeout=120", cwd=path.parent, env=lake | ascii_only)
    [hole] = json.loads(done.stdout)["holes"]
    assert (hole["status"], "𝓝" in hole["goal"]) == ("proved", True)
    assert path.read_text(encoding="utf-8").partition("≥ 𝓝 := by")[2].split() == hole["proof"].split()
    assert any((tmp_path / "artifacts").rglob("*.olean"))
    assert lakefile.read_text() == config and not (path.parent / ".lake" / "packages").exists()

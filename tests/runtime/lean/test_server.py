import json

import pytest

from wayfinder.runtime.lean import choose, programs
from wayfinder.runtime.lean.lsp import LanguageServer
from wayfinder.runtime.lean.server import Server
from wayfinder.runtime.project.files import lean_file
from wayfinder.settings import Settings

TEXT = """\
def double (n : Nat) := n + n -- sorry
theorem tactic (𝓝 : Nat) : double 𝓝 = 2 * 𝓝 ∧ 𝓝 ≤ 𝓝 := by sorry
theorem term (n : Nat) : n ≤ n + 1 ∧ True := by
  refine ⟨?_, trivial⟩
  exact id <|
    sorry
theorem twice (n : Nat) : n * 1 = n ∧ n < n := by
  constructor <;> admit
def data : Nat := sorry
theorem stated (xs : List Nat) : xs[0]'sorry = xs[0]! := by simp_all
theorem shared (a b : Nat) : a ≤ b := by
  apply Nat.le_trans
  all_goals sorry
theorem never : 1 = 1 := by first | rfl | sorry
theorem huge : (1 <<< 20000000000) % 3 = 1 := sorry
"""
PATIENCE = 120


@pytest.fixture(scope="module")
def loaded(toolchain, tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "Jürgen's $file.lean"
    path.write_text(TEXT, encoding="utf-8")
    backend = Server(lean_file(path, Settings()), Settings())
    elaboration = backend.load(TEXT)
    yield backend, {hole.declaration: hole for hole in elaboration.holes}, elaboration
    backend.close()


def test_holes_are_found_with_their_kinds_and_reasons(loaded):
    _, holes, elaboration = loaded
    assert [(name, hole.kind, bool(hole.unfit)) for name, hole in holes.items()] == [
        ("tactic", "tactic", False),
        ("term", "term", False),
        ("twice", "tactic", False),
        ("data", "term", True),
        ("stated", "term", True),
        ("shared", "tactic", True),
        ("never", "tactic", True),
        ("huge", "term", False),
    ]
    assert holes["tactic"].start == (2, 58)
    assert holes["term"].goal == "n : Nat\n⊢ n ≤ n + 1"
    assert "Init.Core" in elaboration.imports


def test_tactics_are_followed_down_each_branch(loaded):
    backend, holes, _ = loaded
    (root,) = backend.states(holes["tactic"])
    assert root.goals[0].own == ("double",)
    assert backend.run(root, "constructor", PATIENCE, finishing=True).error
    left, right = backend.run(root, "constructor", PATIENCE).states
    assert backend.run(left, "exact Nat.le_refl _", PATIENCE).error
    for state, tactic in ((right, "exact Nat.le_refl _"), (left, "unfold double\nomega")):
        outcome = backend.run(state, tactic, PATIENCE)
        assert (outcome.error, outcome.states) == (None, ())
    (coupled,) = backend.run(right, "apply Nat.le_trans", PATIENCE).states
    assert len(coupled.goals) == 3


@pytest.mark.parametrize("tactic", ["sorry", "exact term n |>.1", "· skip", "simp [no_such_lemma]", "no_such (tactic"])
def test_what_only_looks_like_a_success_is_an_error(loaded, tactic):
    backend, holes, _ = loaded
    assert backend.run(backend.states(holes["term"])[0], tactic, PATIENCE).error


def test_only_a_closed_goal_waits_for_the_server_s_report(loaded, monkeypatch):
    backend, holes, _ = loaded
    (root,) = backend.states(holes["tactic"])
    monkeypatch.setattr(LanguageServer, "messages", lambda *_: pytest.fail("it waited"))
    assert backend.run(root, "omega", PATIENCE, finishing=True).error
    assert [state.goals[0].case for state in backend.run(root, "constructor", PATIENCE).states] == ["left", "right"]


def test_a_tactic_that_cites_an_open_hole_says_so(loaded):
    backend, holes, _ = loaded
    outcome = backend.run(backend.states(holes["twice"])[0], "have := term n", PATIENCE)
    assert outcome.reliance.holes == {holes["term"].start}


def test_an_error_points_into_the_tactic(loaded):
    backend, holes, _ = loaded
    tactic = "skip\nhave 𝔥 := n; simp [no_such_lemma]"
    assert tactic[backend.run(backend.states(holes["term"])[0], tactic, PATIENCE, True).error_at :] == "no_such_lemma]"


def test_each_goal_of_one_hole_is_tried_apart(loaded):
    backend, holes, _ = loaded
    assert [bool(backend.run(root, "omega", PATIENCE).error) for root in backend.states(holes["twice"])] == [
        False,
        True,
    ]


def test_tactics_are_offered_only_if_lean_has_them(loaded):
    backend, holes, _ = loaded
    assert backend.available(holes["term"], ["ring", "omega", "aesop", "simp [h]"]) == {"omega", "simp [h]"}


@pytest.mark.parametrize(("tactic", "seconds"), [("repeat (have := True.intro)", 0.1), ("simp", PATIENCE)])
def test_a_tactic_that_hangs_or_kills_lean_costs_one_attempt(loaded, tactic, seconds):
    backend, holes, _ = loaded
    (root,) = backend.states(holes["huge"])
    assert backend.run(root, tactic, seconds).timed_out
    assert len(backend.run(root, "apply Eq.symm", PATIENCE).states) == 1


def test_the_server_takes_over_when_the_worker_does_not_compile(toolchain, write, tmp_path, monkeypatch, capsys):
    sources = write("sources/Worker.lean", "def main := Lean.removedInThisRelease").parent
    monkeypatch.setattr(programs, "SOURCES", sources)
    monkeypatch.setattr(choose, "SOURCES", sources)
    monkeypatch.setenv("WAYFINDER_CACHE", str(tmp_path / "cache"))
    file = lean_file(write("A.lean", ""), Settings())
    assert isinstance(choose.open_backend(file, Settings()), Server)
    with pytest.raises(programs.BuildError, match="removedInThisRelease"):
        choose.open_backend(file, Settings(backend="worker"))

    monkeypatch.setattr(programs, "_run", lambda *_: pytest.fail("the build was tried again"))
    assert isinstance(choose.open_backend(file, Settings()), Server)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if not line.startswith("Compiling"))
    assert "does not compile" in line


def test_a_lake_project_is_proved_with_its_options_and_imports(wayfinder, write):
    lakefile = 'name = "p"\n[leanOptions]\nautoImplicit = false\n[[lean_lib]]\nname = "P"\n'
    root = write("lakefile.toml", lakefile).parent
    write("P/Basic.lean", "def triple (n : Nat) := n + n + n\n")
    main = write(
        "P.lean", "import P.Basic\ntheorem t (n : Nat) : triple n = 3 * n := sorry\nexample : x = x := sorry\n"
    )
    done = wayfinder("prove", "--backend", "server", "--json", "--write", "--timeout", PATIENCE, main, cwd=root)
    assert [hole["status"] == "proved" for hole in json.loads(done.stdout)["holes"]] == [True, False]
    assert main.read_text(encoding="utf-8").count("sorry") == 1

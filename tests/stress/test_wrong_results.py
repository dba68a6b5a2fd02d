"""Kinds of wrong result that default settings must never give."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from wayfinder import Prover
from wayfinder.runtime.premises.imports import readable_imports
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.settings import Settings

EASY = "theorem a (n : Nat) : n * 1 = n := by sorry\n"
LAKEFILE = 'name = "p"\n[[lean_lib]]\nname = "P"\n'
ALIGNED = """\
def total (xs : Array Nat) (h : 1 < xs.size) : Nat := Id.run do
  let mut sum := 0
  if xs[1]'sorry = 9 then sum := sum + 1
                          sum := sum + 10
  return sum
#eval! total #[1, 2] (by decide)
"""
BACKENDS = pytest.mark.parametrize("backend", ["worker", "server"])
pytestmark = pytest.mark.usefixtures("toolchain")


def holes(folder, write=False, **options):
    with Prover(folder, **{"offline": True, "jobs": 1, "timeout": 60, **options}) as prover:
        report = prover.prove(write=write)
    assert not report.errors
    return report.holes


@BACKENDS
def test_what_follows_a_hole_keeps_its_column(write, tmp_path, backend):
    path = write("A.lean", ALIGNED)
    assert [hole.status for hole in holes(tmp_path, write=True, backend=backend)] == ["proved"]
    assert subprocess.run(["lean", path], capture_output=True, text=True).stdout == "0\n"


@BACKENDS
def test_the_final_check_refuses_an_edit_that_changes_a_value(write, backend):
    settings = Settings(backend=backend)
    with closing(Document(lean_file(write("A.lean", ALIGNED), settings), settings, ALIGNED)) as document:
        elaboration = document.load().elaboration
        (hole,) = elaboration.holes
        assert document.verify(elaboration, {hole: "(by omega)"}, False).refused.keys() == {hole}


@BACKENDS
def test_termination_proofs_are_written_whatever_measure_the_hole_led_to(write, tmp_path, backend):
    loop = "def {0} (a n : Nat) : Nat := if n < 2 then a else {0} (a + n) (n / 2)\n{1}decreasing_by sorry\n"
    write("A.lean", loop.format("guessed", "") + loop.format("given", "termination_by n\n"))
    assert [hole.status for hole in holes(tmp_path, backend=backend)] == ["proved", "proved"]


def test_a_termination_proof_that_cites_an_axiom_is_conditional(write, tmp_path):
    text = "opaque g : Nat → Nat\n@[simp] axiom less (n) : g (n + 1) < n + 1\n"
    write(
        "A.lean",
        text + "def f : Nat → Nat | 0 => 0 | n + 1 => f (g (n + 1))\ntermination_by n => n\ndecreasing_by sorry\n",
    )
    assert [(hole.status, hole.rests_on) for hole in holes(tmp_path, timeout=3)] == [("conditional", ("less",))]


@pytest.mark.parametrize(
    "text",
    [
        "def Big (n : Nat) := ∃ k, n + 1 = k + 1\ninstance : Decidable (Big n) := isFalse sorry\n"
        "opaque o : Nat\nexample : Big o := sorry",
        "def Big (n : Nat) := ∃ k, k = k + n\naxiom no : ¬Big n\ninstance : Decidable (Big n) := isFalse no\n"
        "example : ∀ n, n = 0 → Big n := sorry",
        "def g (a b : Nat) : Nat := if b = 0 then a else g (a + 1) (Nat.gcd b b - 1)\ndecreasing_by sorry",
    ],
    ids=["hole", "axiom", "measure"],
)
def test_a_true_goal_is_not_called_false(write, tmp_path, text):
    write("A.lean", text)
    assert not holes(tmp_path, timeout=1)[-1].false


def test_an_included_file_is_read_again(write, tmp_path):
    write("A.lean", 'def name := include_str "name.txt"\nexample : name = "new" := by sorry\n')
    with Prover(tmp_path, offline=True, jobs=1, timeout=5) as prover:
        for content, status in (("old", "open"), ("new", "proved"), ("old", "open")):
            write("name.txt", content)
            assert [hole.status for hole in prover.prove().holes] == [status]


@BACKENDS
def test_a_hole_behind_a_typo_is_open_with_the_error(write, tmp_path, backend):
    write("A.lean", "theorem t (xs : List Nat) : xs.revrse = xs := by sorry\ndef data : Nat := sorry\n")
    typo, data = holes(tmp_path, backend=backend)
    assert (typo.status, data.status) == ("open", "skipped") and "revrse" in typo.reason


def test_an_unsafe_constant_is_no_premise(write, tmp_path):
    write("A.lean", "opaque P : Prop\nunsafe def trick : P := lcProof\nunsafe def far : PLift P := ⟨by sorry⟩\n")
    assert [hole.status for hole in holes(tmp_path, timeout=1)] == ["open"]


def test_linked_modules_are_proved_with_their_librarys_options(write, tmp_path):
    write("elsewhere/Dir/D.lean", "import P.Base\nexample : one = 1 := by sorry\nexample (x : α) : x = x := by sorry\n")
    write("p/lakefile.toml", LAKEFILE + "leanOptions = {autoImplicit = false}\n")
    write("p/P/Base.lean", "def one := 1\n")
    (tmp_path / "p/P/Dir").symlink_to("../../elsewhere/Dir")
    (tmp_path / "p/P/Loop").symlink_to("..")
    assert [hole.status for hole in holes(tmp_path / "p")] == ["proved", "open"]


def test_exclusions_add_up_and_hold_through_links(write, tmp_path):
    write("p/wayfinder.toml", 'exclude = ["Course", "Linked"]\naxioms = ["native"]')
    write("p/Course/wayfinder.toml", 'exclude = ["Other.lean"]\ntimeout = 1')
    write("p/Course/A.lean", EASY)
    write("elsewhere/B.lean", EASY)
    (tmp_path / "p/Linked").symlink_to("../elsewhere")
    (tmp_path / "p/Alias.lean").symlink_to("Course/A.lean")
    assert [hole.status for hole in holes(tmp_path / "p")] == ["skipped", "skipped"]


@pytest.mark.parametrize("manifest", [False, True])
def test_lake_is_never_let_loose_on_a_checkout(write, tmp_path, git, manifest):
    write("dep/lakefile.toml", 'name = "dep"\n')
    git(tmp_path / "dep", commit=True)
    write(
        "p/lakefile.toml", f'{LAKEFILE}[[require]]\nname = "dep"\ngit = "{(tmp_path / "dep").as_uri()}"\nrev = "main"\n'
    )
    write("p/P.lean", EASY)
    subprocess.run(["lake", "update"], cwd=tmp_path / "p", check=True, capture_output=True)
    if not manifest:
        (tmp_path / "p/lake-manifest.json").unlink()
    write("p/.lake/packages/dep/Committed.lean", "")
    git(tmp_path / "p/.lake/packages/dep", commit=True)
    mine = write("p/.lake/packages/dep/Mine.lean", "")
    with Prover(tmp_path / "p") as prover:
        assert "reset or delete" in prover.prove().errors[0].message
    assert mine.exists()


def test_a_hook_in_a_worktree_finds_the_dependencies_in_place(write, tmp_path, git, monkeypatch):
    write("dep/lakefile.toml", 'name = "dep"\n')
    git(tmp_path / "dep", commit=True)
    write(
        "p/lakefile.toml", f'{LAKEFILE}[[require]]\nname = "dep"\ngit = "{(tmp_path / "dep").as_uri()}"\nrev = "main"\n'
    )
    write("p/P.lean", EASY)
    git(tmp_path / "p", commit=True)
    subprocess.run(["lake", "update"], cwd=tmp_path / "p", check=True, capture_output=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "p/.git"))
    assert [hole.status for hole in holes(tmp_path / "p")] == ["proved"]


@pytest.mark.parametrize("form", ["--annotations", "--json"])
def test_the_users_text_is_never_a_workflow_command(wayfinder, write, form):
    path = write("A.lean", f'/-\n  ::add-mask::a\n-/\n{EASY}example : "##[error]" = "##[error]" := sorry\n')
    done = wayfinder("prove", form, path)
    assert "##[" not in done.stdout + done.stderr and "::add-mask" not in done.stdout + done.stderr
    assert form != "--json" or "##[error]" in json.loads(done.stdout)["holes"][1]["goal"]


@BACKENDS
def test_what_a_child_of_the_file_prints_is_passed_over(write, tmp_path, backend):
    child = 'IO.Process.spawn {cmd := "printf", args := #["{a child\\\\n\\\\n{no end of line"]}'
    write("A.lean", f"#eval show IO _ from do let _ ← (← {child}).wait\n{EASY}")
    assert [hole.status for hole in holes(tmp_path, backend=backend)] == ["proved"]


@pytest.mark.parametrize("streams", ["--write --interactive <&-", ">&-", "2>&-", "| true"])
def test_closed_streams_cost_no_report_file(write, tmp_path, streams):
    write("A.lean", EASY)
    command = f"{sys.executable} -m wayfinder prove --patch p.patch {streams}"
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert "Traceback" not in done.stderr and (tmp_path / "p.patch").exists() == ("interactive" not in streams)


def test_a_copy_of_a_module_cannot_read_its_original(write, toolchain):
    copy = lean_file(write("Init/Data/Array/Lemmas.lean", ""), Settings())
    imports = ["Init.Data.List.Lemmas", "Init.Data.Array.Lemmas", "Init.Data.Array.Count", "Init.Data.Nat.Basic"]
    assert readable_imports(copy, imports) == ["Init.Data.List.Lemmas", "Init.Data.Nat.Basic"]


def test_a_module_that_is_imported_for_its_code_alone_is_not_listed(write):
    text = "module\nprelude\nimport Init.Data.String.Basic\n"
    with closing(Document(lean_file(write("A.lean", text), Settings()), Settings(), text)) as document:
        imports = document.load().elaboration.imports
    assert "Init.Data.String.Basic" in imports and "Init.Data.Array.Lemmas" not in imports

"""A project that built before `--write` builds after it."""

import subprocess

import pytest

from wayfinder import Prover
from wayfinder.runtime.run import overlay

LAKEFILE = 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n'
EASY = "theorem {} (n : Nat) : n * 1 = n := by sorry\n"


@pytest.fixture
def proved(toolchain, write, tmp_path):
    def builds():
        return subprocess.run(["lake", "build"], cwd=tmp_path, capture_output=True).returncode == 0

    def run(files, **options):
        for name, text in files.items():
            write(name, text)
        if "lakefile.lean" not in files:
            write("lakefile.toml", files.get("lakefile.toml", LAKEFILE))
        assert builds()
        with Prover(tmp_path, offline=True, jobs=1, timeout=60, **options) as prover:
            report = prover.prove(write=True)
        assert builds() and not report.errors
        return {hole.declaration: hole for hole in report.holes}

    return run


def test_two_files_do_not_both_generate_a_constant(proved):
    base = "inductive D | n | e | s | w\ndef turn : D → D → Nat\n  | .n, .n => 0\n  | .e, _ => 7\n  | _, _ => 1\n"
    user = "import P.Base\ntheorem {} (a b : D) (h : turn a b = 7) : a = .e := by sorry\n"
    files = {"P/Base.lean": base, "P/A.lean": user.format("a"), "P/B.lean": user.format("b")}
    holes = proved({**files, "P/Mid.lean": "import P.A", "P.lean": "import P.Mid\nimport P.B"})
    assert [hole.status for hole in holes.values()] == ["proved", "proved"]


@pytest.mark.parametrize("backend", ["worker", "server"])
def test_only_the_proof_that_an_importer_objects_to_is_held_back(proved, backend):
    guard = "import P.Mid\n/-- info: 'both' depends on axioms: [sorryAx] -/\n#guard_msgs in\n#print axioms both\n"
    middle = "import P.A\ntheorem both : 2 * 1 = 2 := watched 2\n"
    files = {"P/A.lean": EASY.format("free") + EASY.format("watched"), "P/Mid.lean": middle, "P.lean": guard}
    holes = proved(files, backend=backend)
    assert (holes["free"].status, holes["watched"].status) == ("proved", "open")
    assert "P.lean:3" in holes["watched"].reason


def test_an_importer_that_cannot_be_affected_is_not_compiled(proved, monkeypatch):
    monkeypatch.setattr(overlay, "compile_module", lambda *_: pytest.fail("it was compiled"))
    holes = proved({"P/A.lean": EASY.format("a"), "P.lean": "import P.A\ntheorem b : 3 * 1 = 3 := a 3\n"})
    assert holes["a"].status == "proved"


def test_an_importer_that_is_broken_already_holds_nothing_back(proved):
    files = {"P.lean": EASY.format("a"), "P/Draft.lean": "import P\n#check no_such_name\n"}
    assert proved(files)["a"].status == "proved"


@pytest.mark.parametrize("backend", ["worker", "server"])
def test_a_helper_keeps_its_type(proved, backend):
    helper = "def pick (n : Nat) (h : 0 < n) : Fin n :=\n  let rec go (_ : Nat) : Fin n := ⟨0, by sorry⟩\n  go 1\n"
    files = {"P/A.lean": helper, "P.lean": "import P.A\ndef three := pick.go 3\n"}
    assert [hole.status for hole in proved(files, backend=backend).values()] == ["open"]


@pytest.mark.parametrize(
    "lakefile",
    [
        {
            "lakefile.toml": LAKEFILE
            + 'weakLeanArgs = ["-D", "autoImplicit=false", "-DwarningAsError=true", "-Dwarn.sorry=false"]'
        },
        {
            "lakefile.lean": "import Lake\nopen Lake DSL\npackage p where\n"
            '  moreLeanArgs := #["-DwarningAsError=true", "-Dwarn.sorry=false"]\n@[default_target] lean_lib P\n'
        },
    ],
    ids=["toml", "lean"],
)
def test_options_that_come_as_arguments_count(proved, lakefile):
    unused = "theorem unused (n m : Nat) (h : 0 < m) : n * 1 = n := by sorry\n"
    assert proved({**lakefile, "P.lean": unused + EASY.format("fine")})["fine"].status == "proved"

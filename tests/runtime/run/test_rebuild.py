"""One repair takes a project that does not build as far as it can."""

import subprocess

import pytest

from wayfinder import Prover

LAKEFILE = 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n'
FILES = {
    "P/Base.lean": "{module}{public}def twice (n : Nat) := n + n\n"
    "{public}theorem twice_eq (n : Nat) : twice n = n + n := by simp [twice]\n",
    "P/A.lean": "{module}{public}import P.Base\n"
    "{public}theorem a (n : Nat) : twice n + 1 = 1 + twice n := Nat.add_commute _ _\n",
    "P/Mid.lean": "{module}{public}import P.A\n",
    "P/B.lean": "{module}import P.Mid\ntheorem b (n : Nat) : twice n + 1 = 1 + (n + n) := by\n  rw [a, twice_is]\n",
    "P.lean": "{module}import P.B\n",
}


@pytest.fixture
def project(toolchain, write, tmp_path):
    def make(files, module=False):
        write("lakefile.toml", LAKEFILE)
        for name, text in files.items():
            write(name, text.format(module="module\n" * module, public="public " * module))
        return Prover(tmp_path, offline=True, jobs=1, timeout=60)

    return make


@pytest.mark.parametrize("module", [False, True])
def test_a_project_goes_from_red_to_green(project, tmp_path, module):
    with project(FILES, module) as prover:
        report = prover.repair(write=True)
    assert not report.errors
    assert [(hole.declaration, hole.status) for hole in report.holes] == [("a", "proved"), ("b", "proved")]
    assert "rw [a, twice_eq]" in (tmp_path / "P/B.lean").read_text()
    assert subprocess.run(["lake", "build"], cwd=tmp_path, capture_output=True).returncode == 0


def test_what_stays_broken_holds_back_only_what_needs_it(project, tmp_path):
    files = {
        "P/A.lean": "theorem a : 1 = 2 := rfl\ntheorem Nat.le_refl (n : Nat) : n ≤ n := by omega\n",
        "P/B.lean": "import P.A\ntheorem b : 1 = 2 ∧ 1 + 2 = 2 + 1 := ⟨a, Nat.add_commute 1 2⟩\n"
        "theorem c : 1 + 2 = 2 + 1 := Nat.add_commute 1 2\ndef d : Nat := gone\n",
        "P.lean": "import P.B\n",
    }
    with project(files) as prover:
        report = prover.repair()
    statuses = {hole.declaration: hole.status for hole in report.holes}
    assert statuses == {"a": "open", "Nat.le_refl": "open", "b": "conditional", "c": "proved", "d": "open"}
    assert [error.message.partition(",")[0] for error in report.errors] == ["It imports P.B"]
    assert {name: (tmp_path / name).read_text() for name in files} == files

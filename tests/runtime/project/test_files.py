"""Real Lake projects."""

import json
import subprocess

import pytest

from wayfinder import Prover
from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.files import lean_file
from wayfinder.settings import Settings

OFFLINE = Settings(offline=True)
LIBRARY = 'name = "{0}"\n[[lean_lib]]\nname = "{0}"\n'
pytestmark = pytest.mark.usefixtures("toolchain")


def statuses(report):
    assert not report.errors
    return {hole.declaration: hole.status for hole in report.holes}


def test_a_lone_file_takes_the_callers_lean_path(write, tmp_path, monkeypatch, toolchain):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEAN_PATH", "package/.lake/build/lib/lean")
    file = lean_file(write("Init.lean", ""), OFFLINE)
    assert file.module == "_stdin" and file.search_path == (tmp_path / "package/.lake/build/lib/lean",)
    assert file.source_path == (tmp_path / "package", toolchain.root / "src" / "lean")


def test_own_imports_are_built_and_a_dependency_is_not(write, tmp_path):
    write("dep/lakefile.toml", LIBRARY.format("Dep"))
    write("dep/Dep.lean", "def d := 1")
    write("p/lakefile.toml", LIBRARY.format("P") + 'srcDir = "src"\n[[require]]\nname = "Dep"\npath = "../dep"\n')
    write("p/src/P/Base.lean", "import Dep")
    top = write("p/src/P/Top.lean", "import P.Base")
    with pytest.raises(WayfinderError, match="lake build Dep"):
        lean_file(top, OFFLINE)
    assert not list(tmp_path.rglob("*.olean"))
    subprocess.run(["lake", "build", "Dep"], cwd=tmp_path / "p", check=True, capture_output=True)
    file = lean_file(top, OFFLINE)
    assert file.module == "P.Top" and set(file.setup["importArts"]) == {"Dep", "P.Base"}
    assert {tmp_path / "dep", tmp_path / "p/src"} <= set(file.source_path)
    write("p/src/P/Base.lean", "import Dep\ndef wrong : Nat := true")
    with pytest.raises(WayfinderError, match=r"Base\.lean:2"):
        lean_file(top, OFFLINE)


def test_offline_names_a_dependency_that_is_not_fetched(write, tmp_path):
    entry = {"type": "git", "name": "mathlib", "url": "https://example.invalid/mathlib", "rev": "0" * 40}
    write("lake-manifest.json", json.dumps({"version": "1.1.0", "packagesDir": ".lake/packages", "packages": [entry]}))
    write("lakefile.toml", LIBRARY.format("P"))
    with pytest.raises(WayfinderError, match=r"(?s)mathlib.*lake exe cache get"):
        lean_file(write("P.lean", ""), OFFLINE)
    assert not (tmp_path / ".lake").exists()


def test_offline_keeps_git_from_the_network_when_there_is_no_manifest(write):
    write("lakefile.toml", LIBRARY.format("P") + '[[require]]\nname = "far"\ngit = "https://example.invalid/far"\n')
    with pytest.raises(WayfinderError, match=r"(?s)not allowed.*--offline"):
        lean_file(write("P.lean", ""), OFFLINE)


def test_a_git_dependency_is_fetched_and_its_files_belong_to_the_project(write, tmp_path, git):
    write("dep/lakefile.toml", LIBRARY.format("Dep"))
    write("dep/Dep.lean", "def d := 1")
    git(tmp_path / "dep", commit=True)
    requirement = f'[[require]]\nname = "Dep"\ngit = "{(tmp_path / "dep").as_uri()}"\nrev = "main"\n'
    write("p/lakefile.toml", LIBRARY.format("P") + requirement)
    with pytest.raises(WayfinderError, match="lake build Dep"):
        lean_file(write("p/P.lean", "import Dep"), Settings())
    assert lean_file(tmp_path / "p/.lake/packages/Dep/Dep.lean", OFFLINE).root == tmp_path / "p"


def test_each_project_under_a_folder_has_its_own_options_and_settings(write, tmp_path):
    hole = "theorem {} (x : α) : x = x := by sorry\n"
    options = "leanOptions := #[⟨`autoImplicit, false⟩]"
    write("strict/lakefile.lean", f"import Lake\nopen Lake DSL\npackage strict where\n  {options}\nlean_lib S\n")
    write("strict/S.lean", "theorem fine : 1 = 1 := by sorry\n" + hole.format("strict"))
    write("lax/lakefile.toml", LIBRARY.format("L"))
    write("lax/wayfinder.toml", 'exclude = ["L/Exercises"]')
    write("lax/L.lean", hole.format("lax"))
    write("lax/L/Exercises/One.lean", hole.format("exercise"))
    with Prover(tmp_path, offline=True, jobs=1, timeout=1) as prover:
        found = statuses(prover.prove())
    assert (found["fine"], found["lax"]) == ("proved", "proved")
    assert "proved" not in (found.get("strict"), found.get("exercise"))


def test_precompiled_modules_are_loaded(write, tmp_path):
    write("lakefile.toml", LIBRARY.format("P") + "precompileModules = true\n")
    write("P/Base.lean", 'macro "done!" : tactic => `(tactic| rfl)\ndef one := 1\n')
    path = write("P/Top.lean", "import P.Base\ntheorem t : one = 1 := by sorry\n")
    setup = lean_file(path, OFFLINE).setup
    assert setup["plugins"] or setup["dynlibs"]
    with Prover(tmp_path, offline=True) as prover:
        assert statuses(prover.prove()) == {"t": "proved"}


@pytest.mark.parametrize("backend", ["worker", "server"])
def test_text_with_no_file_gets_its_imports_as_they_now_are(write, tmp_path, backend):
    write("lakefile.toml", LIBRARY.format("P"))
    write("P.lean", "def size := 1")
    with Prover(tmp_path, offline=True, jobs=1, timeout=2, backend=backend) as prover:
        assert statuses(prover.prove_text("import P\ntheorem one : size = 1 := sorry")) == {"one": "proved"}
        assert prover.prove_goal("size = 1", ["P"]).status == "proved"
        write("P.lean", "def size := 2")
        assert prover.prove_goal("size = 1", ["P"]).status == "open"

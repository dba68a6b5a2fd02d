"""Projects under an older Lake, for which `older_lake.py` stands in."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from wayfinder import Prover
from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.plain.check import elaborate
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.toolchain import Toolchain
from wayfinder.settings import Settings

OFFLINE = Settings(offline=True)
LIBRARY = 'name = "{0}"\n[leanOptions]\nautoImplicit = false\n[[lean_lib]]\nname = "{0}"\n'
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is started by a shell script")


@pytest.fixture
def lake_of(toolchain, write, monkeypatch):
    def use(minor):
        stand_in, real = Path(__file__).with_name("older_lake.py"), Toolchain.program
        command = f'exec "{sys.executable}" -S "{stand_in}" "{toolchain.program("lake")}" {minor} "$@"'
        (lake := write("bin/lake", f"#!/bin/sh\n{command}\n")).chmod(0o755)
        monkeypatch.setattr(Toolchain, "program", lambda self, name: lake if name == "lake" else real(self, name))

    return use


@pytest.mark.parametrize("minor", [13, 22])
def test_own_imports_are_built_and_listed_and_a_dependency_is_not(lake_of, write, tmp_path, minor):
    write("dep/lakefile.toml", LIBRARY.format("Dep"))
    write("dep/Dep.lean", "def d := 1")
    write("p/lakefile.toml", LIBRARY.format("P") + '[[require]]\nname = "Dep"\npath = "../dep"\n')
    write("p/P/Base.lean", "import Dep")
    top = write("p/P/Top.lean", "import P.Base")
    lake_of(minor)
    with pytest.raises(WayfinderError, match="lake build Dep"):
        lean_file(top, OFFLINE)
    assert not list(tmp_path.rglob("*.olean"))
    subprocess.run(["lake", "build", "Dep"], cwd=tmp_path / "p", check=True, capture_output=True)
    file = lean_file(top, OFFLINE)
    assert (file.module, file.setup["options"]) == ("P.Top", {"autoImplicit": False})
    assert {module: Path(path).name for module, [path] in file.setup["importArts"].items()} == {
        "Dep": "Dep.olean",
        "P.Base": "Base.olean",
    }


def test_a_file_is_proved_with_its_options_and_against_its_imports_as_they_now_are(lake_of, write, tmp_path):
    write("lakefile.toml", LIBRARY.format("P"))
    write("P/Base.lean", "def size := 1")
    top = write("P/Top.lean", "import P.Base\ntheorem t : size = 1 := sorry\nexample : x = x := sorry\n")
    lake_of(18)
    with Prover(tmp_path, offline=True, jobs=1, timeout=2, backend="server") as prover:
        assert [hole.status == "proved" for hole in prover.prove(top).holes] == [True, False]
        write("P/Base.lean", "def size := 2")
        assert "proved" not in [hole.status for hole in prover.prove(top).holes]


def test_an_import_can_be_taken_from_elsewhere(lake_of, write, tmp_path):
    """As the check of a changed file's importers needs."""
    write("lakefile.toml", LIBRARY.format("P"))
    base, _ = write("P/Base.lean", "def size := 1"), write("P/Other.lean", "def other := 5")
    top = write("P/Top.lean", "import P.Base\nimport P.Other\n#eval size + other")
    lake_of(18)
    file, edited = lean_file(top, OFFLINE), tmp_path / "module.olean"
    assert elaborate(lean_file(base, OFFLINE), "def size := 2", 4096, 600, edited) == []
    moved = replace(file, setup={**file.setup, "importArts": {**file.setup["importArts"], "P.Base": [str(edited)]}})
    assert [said.text for each in (file, moved) for said in elaborate(each, top.read_text(), 4096, 600)] == ["6", "7"]


def test_a_proof_that_breaks_an_importer_is_held_back(lake_of, write, tmp_path):
    write("lakefile.toml", LIBRARY.format("P"))
    base = write("P/Base.lean", "theorem t : 1 = 1 := sorry\n")
    write("P/Other.lean", "theorem u : 2 = 2 := sorry\n")
    guard = "/-- info: 't' depends on axioms: [sorryAx] -/\n#guard_msgs in\n#print axioms t\n"
    write("P.lean", f"import P.Base\nimport P.Other\n{guard}")
    lake_of(18)
    with Prover(tmp_path, offline=True, jobs=1, backend="server") as prover:
        assert {hole.declaration: hole.status for hole in prover.prove(write=True).holes} == {
            "t": "open",
            "u": "proved",
        }
    assert "sorry" in base.read_text()

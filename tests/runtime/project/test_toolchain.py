import json
import os
import subprocess
import sys

import pytest

from wayfinder.runtime.project import install
from wayfinder.runtime.project.toolchain import PINNED, VERSION, NoLean, Toolchain, find_toolchain

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")


@pytest.fixture
def bare(toolchain, tmp_path, monkeypatch):
    """A machine whose PATH is `bin`, with no elan and no Lean of ours."""
    for variable, folder in (("PATH", "bin"), ("ELAN_HOME", "elan"), ("WAYFINDER_DATA", "data")):
        monkeypatch.setenv(variable, str(tmp_path / folder))


@pytest.fixture
def elan(bare, toolchain, write, tmp_path):
    """A stand-in for elan that answers `dump-state` as it does. Running its `lean` counts as a download."""

    def make(installed):
        listed = [{"resolved_name": PINNED, "path": str(toolchain.root)}] * installed
        state = json.dumps({"toolchains": {"installed": listed, "resolved_active": {"cached": PINNED}}})
        write("elan/bin/elan", f"#!/bin/sh\n[ \"$*\" = 'dump-state --no-net' ] && echo '{state}'\n").chmod(0o755)
        write("elan/bin/lean", f"#!/bin/sh\n: > '{tmp_path}/downloaded'\necho '{toolchain.root}'\n").chmod(0o755)
        return tmp_path / "downloaded"

    return make


def test_a_known_installation_is_described_without_starting_it(toolchain, monkeypatch):
    monkeypatch.setattr(subprocess, "run", None)
    assert find_toolchain() == toolchain and toolchain.version == VERSION and len(toolchain.githash) == 40


def test_no_lean_names_the_remedy(bare):
    with pytest.raises(NoLean, match="--install-lean"):
        find_toolchain()


def test_another_version_is_refused_and_both_are_named(bare, toolchain, monkeypatch):
    monkeypatch.setenv("PATH", str(toolchain.root / "bin"))
    with pytest.raises(NoLean, match=rf"v4\.9\.0.*{VERSION}"):
        find_toolchain(wanted="leanprover/lean4:v4.9.0")
    assert find_toolchain(wanted="stable") == find_toolchain(wanted=f"leanprover/lean4:{VERSION}") == toolchain


def test_elan_fetches_only_what_it_lacks_and_never_offline(elan, toolchain):
    downloaded = elan(installed=True)
    assert find_toolchain(offline=False) == toolchain
    elan(installed=False)
    with pytest.raises(NoLean, match=f"elan toolchain install {PINNED}"):
        find_toolchain(offline=True)
    assert not downloaded.exists()
    assert find_toolchain(offline=False) == toolchain and downloaded.exists()


def test_an_older_elan_is_followed_by_its_files(elan, toolchain, write, tmp_path):
    downloaded = elan(installed=False)
    write("elan/bin/elan", "#!/bin/sh\nexit 1\n")
    write("elan/settings.toml", 'default_toolchain = "absent"')
    write("project/lean-toolchain", f"{VERSION}\r\n")
    (tmp_path / "elan/toolchains").mkdir()
    (tmp_path / f"elan/toolchains/leanprover--lean4---v{VERSION}").symlink_to(toolchain.root)
    assert find_toolchain(tmp_path / "project") == toolchain
    with pytest.raises(NoLean, match="elan toolchain install absent"):
        find_toolchain(tmp_path)
    assert not downloaded.exists()


def test_the_users_own_lean_comes_before_installing_one(elan, toolchain, monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    elan(installed=True)
    assert install.pinned_toolchain() == toolchain


def test_a_half_installed_lean_is_not_used(bare, toolchain, write, tmp_path):
    mark = write("data/lean.unfinished", "")
    (tmp_path / "data" / "lean").symlink_to(toolchain.root)
    with pytest.raises(NoLean):
        find_toolchain()
    mark.unlink()
    assert find_toolchain() == toolchain


def test_on_windows_programs_are_named_in_full(tmp_path, monkeypatch):
    """Lean's server tests the path in LAKE as it is."""
    monkeypatch.setattr("wayfinder.runtime.project.toolchain.EXECUTABLE", ".exe")
    assert Toolchain(tmp_path, VERSION, "").program("lake") == tmp_path / "bin" / "lake.exe"


def test_a_windows_user_without_lean_is_sent_to_elan(tmp_path, monkeypatch):
    for variable in ("PATH", "ELAN_HOME", "WAYFINDER_DATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(NoLean, match=r"(?s)no Lean for Windows.*elan"):
        install.pinned_toolchain()


def test_mathlib_s_cache_is_the_remedy_only_with_an_official_lean(tmp_path):
    toolchain = Toolchain(tmp_path, VERSION, "")
    assert toolchain.mathlib_remedy(tmp_path) == f"Run `lake exe cache get` in {tmp_path}"
    (tmp_path / "conda-meta").mkdir()
    assert "Install elan" in toolchain.mathlib_remedy(tmp_path)

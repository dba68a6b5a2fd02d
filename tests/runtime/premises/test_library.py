import json
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED_NETWORK
from wayfinder.runtime.lean import programs
from wayfinder.runtime.premises import library as library_module
from wayfinder.runtime.premises.imports import NEAREST, by_urgency, load_imports
from wayfinder.runtime.premises.indexer import Folders, core_modules, read_modules
from wayfinder.runtime.premises.library import Library
from wayfinder.runtime.project.toolchain import VERSION

SOURCES = {
    "Shapes": """\
def side (n : Nat) := n + 1
@[simp] theorem side_zero : side 0 = 1 := rfl
theorem side_def (n : Nat) : side n = n + 1 := rfl
private theorem hidden : side 1 = 2 := rfl
theorem side_ne (l : List Nat) : side l.reverse.length = 1 + l.length := by
  -- Nat.mul_comm would not help
  simp [side_def, Nat.add_comm]
theorem side_pos (n : Nat) : 0 < side n := by unfold side; omega
def main : IO Unit := pure ()
""",
    "Tool": "theorem tool : 1 < 2 := by decide\ndef main : IO Unit := IO.println 1\n",
}
MODULES = list(SOURCES)


def compile_module(toolchain, folder, module, text):
    (folder / f"{module}.lean").write_text(text, encoding="utf-8")
    subprocess.run([toolchain.program("lean"), f"{module}.lean", "-o", f"{module}.olean"], cwd=folder, check=True)


@pytest.fixture(scope="module")
def built(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for module, text in SOURCES.items():
        compile_module(toolchain, folder, module, text)
    return folder


@pytest.fixture
def folders(toolchain, built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "project")
    return Folders(toolchain, (folder,), (folder,))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty index, beside the programs that the tests have compiled already."""
    (folder := tmp_path / "network").mkdir()
    monkeypatch.setattr(library_module, "cache_folder", lambda _: folder)
    return folder


def index(folders, modules=MODULES):
    """How many modules had to be read, and the names that are then in the network."""
    sizes = []
    with closing(Library(folders)) as library:
        assert library.index(modules, progress=lambda size, _: sizes.append(size)) == []
        network = library.network(modules)
    return len(sizes), {network.name(entity) for entity in range(network.size)}


def test_records_tell_what_was_cited_from_what_tactics_used(folders):
    [(_, records)] = read_modules(folders, ["Shapes"])
    found = {record["name"]: record for record in records}
    assert list(found) == ["side", "side_zero", "side_def", "side_ne", "side_pos", "main"]
    assert (found["side_zero"]["simp"], found["side_def"]["simp"], found["side"]["definition"]) == (True, False, True)
    assert set(found["side_ne"]["cited"]) == {"side_def", "Nat.add_comm"}
    assert "List.length_reverse" in found["side_ne"]["used"]
    assert (found["side_pos"]["cited"], found["side_pos"]["used"], found["side_pos"]["line"]) == (["side"], [], 8)


def test_only_changed_content_is_read_again(folders, cache):
    assert index(folders)[0] == 2  # though both have a `main`, and cannot be imported together
    (folders.compiled[0] / "Shapes.olean").touch()
    assert index(folders)[0] == 0
    compile_module(folders.toolchain, folders.compiled[0], "Tool", "theorem renamed : 1 < 2 := by decide")
    count, names = index(folders)
    assert count == 1 and "renamed" in names and "tool" not in names


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"side_ne", b"side_no"),
    ],
)
def test_a_damaged_cache_is_made_again(folders, cache, damage):
    expected = index(folders, ["Shapes"])
    [path] = cache.glob("*.sqlite")
    path.write_bytes(damage(path.read_bytes()))
    assert index(folders, ["Shapes"]) == expected


def test_two_runs_at_once_share_the_work(folders, cache):
    with ThreadPoolExecutor(2) as pool:
        (one, names), (other, same) = pool.map(lambda _: index(folders, ["Shapes"]), range(2))
    assert one + other == 1 and names == same and "side_ne" in names


def test_a_proof_does_not_wait_for_the_index(folders, cache):
    network, lacking = load_imports(folders, ["Init.Core", "Shapes"], seconds=0)
    assert lacking == ["Shapes"] and len(network.named(["Nat.add_zero", "side_ne"])) == 1


def test_what_the_file_mentions_is_indexed_before_the_rest_of_a_large_library():
    near = [f"Project.File{number}" for number in range(NEAREST)]
    order = by_urgency(["Big.Logic", "Big.Data.Real.Basic", "Big.Topology", *near], "example (x : ℝ) : x = x")
    assert order == [*near[::-1], "Big.Data.Real.Basic", "Big.Logic", "Big.Topology"]


def test_the_bundled_network_needs_no_cache(folders, cache):
    network, lacking = load_imports(folders, ["Init.Data.List.Lemmas", "Lean.Expr"])
    assert not lacking and len(network.named(["List.length_reverse"])) == 1 and not list(cache.iterdir())


def test_another_build_or_release_has_only_its_changed_modules_read(folders, cache, write, tmp_path, monkeypatch):
    """Its files are this toolchain's, but for its commit and its sources. One of those has Windows' line ends."""
    ours, modules = folders.toolchain, ["Init.Data.Nat.Gcd", "Init.Data.Nat.Lcm", "Init.Data.Nat.Dvd"]
    gcd, lcm, dvd = (f"src/lean/{module.replace('.', '/')}.lean" for module in modules)
    write(f"other/{gcd}", (ours.root / gcd).read_bytes() + b"-- changed\n")
    write(f"other/{lcm}", (ours.root / lcm).read_bytes().replace(b"\n", b"\r\n"))
    write(f"other/{dvd}", (ours.root / dvd).read_bytes())
    for part in ("bin", "lib"):
        (tmp_path / "other" / part).symlink_to(ours.root / part)
    indexer = programs.build(ours, "Index")
    monkeypatch.setattr(programs, "build", lambda *_: indexer)
    count, names = index(Folders(replace(ours, root=tmp_path / "other", githash="another")), modules)
    assert count == 1 and {"Nat.gcd_comm", "Nat.lcm_comm", "Nat.dvd_trans"} <= names


def test_every_bundled_module_serves_another_build_of_the_pinned_lean(folders, cache):
    if folders.toolchain.version != VERSION:
        pytest.skip("the network was made from the pinned Lean")
    other = Folders(replace(folders.toolchain, githash="another"))
    with closing(Library(other)) as library:
        assert library.index(core_modules(other), seconds=0) == []


def test_a_network_that_is_keyed_by_its_toolchain_s_commit_still_serves(folders, cache, tmp_path):
    path = shutil.copyfile(SHIPPED_NETWORK, tmp_path / "released.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE shelves SET content = ?", [folders.toolchain.githash])
    with closing(Library(folders, path)) as library:
        assert library.index(["Init.Core"], seconds=0) == []
        assert len(library.network(["Init.Core"]).named(["Nat.add_zero"])) == 1


def test_sources_serve_where_the_indexer_does_not_compile(folders, cache, monkeypatch):
    def refuse(*_):
        raise programs.BuildError("it does not compile")

    monkeypatch.setattr(programs, "build", refuse)
    network, lacking = load_imports(folders, ["Init.Core", "Shapes"])
    assert not lacking
    assert [network.name(each) for each in network.named(["side_ne", "hidden"])] == ["side_ne"]


def test_a_damaged_bundled_network_is_named(folders, tmp_path):
    (path := tmp_path / "network.sqlite").write_bytes(SHIPPED_NETWORK.read_bytes()[:50_000])
    with pytest.raises(WayfinderError, match="damaged"):
        Library(folders, path).network(["Init.Core"])


def test_the_command_counts_and_names_what_it_cannot_read(folders, wayfinder):
    folder = folders.compiled[0]
    compile_module(folders.toolchain, folder, "Fresh", f"def place := {json.dumps(str(folder.stat().st_mtime_ns))}")
    (folder / "Broken.olean").write_bytes(b"not a module")
    (folder / "Tool.olean").unlink()
    done = wayfinder("index", "--json", cwd=folder, env={"LEAN_PATH": str(folder)})
    report = json.loads(done.stdout)
    assert done.returncode == 0 and report["indexed"] >= 1 and report["unreadable"] == ["Broken"]
    assert "Broken" in done.stderr

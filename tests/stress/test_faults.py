"""Whatever goes wrong, no source is damaged, no process is left, no hole is misreported, and the next run recovers."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import psutil
import pytest

from wayfinder.bench import workloads
from wayfinder.folders import cache_root

resource = pytest.importorskip("resource")

FILES = {
    "Easy.lean": workloads.trivial(4) + "example (n : Nat) : n * n = n := by sorry\n",
    "Induction.lean": "def twice : Nat → Nat\n  | 0 => 0\n  | n + 1 => twice n + 2\n"
    "theorem twice_eq (n : Nat) : twice n = n + n := by sorry\n",
}
STATUSES = ["proved"] * 4 + ["open", "proved"]
PATIENCE = 120  # seconds; only a failing test waits for so long


class Project:
    """Its runs carry a mark in their environment, by which their processes are found even when orphaned."""

    def __init__(self, folder):
        self.folder, self.mark, self.variables = folder, uuid.uuid4().hex, {}
        self.reset()

    def reset(self):
        workloads.write(self.folder, FILES)

    def start(self, *arguments, limits=()):
        command = [sys.executable, "-m", "wayfinder", "prove", "--offline", "--json", "--timeout=120", *arguments]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "FAULT_MARK": self.mark, **self.variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            preexec_fn=lambda: [resource.setrlimit(kind, (limit, limit)) for kind, limit in limits],
        )

    def finish(self, run):
        """The statuses of its holes, and what else it said."""
        printed, said = run.communicate()
        assert "Traceback" not in said and run.returncode in (1, 2), said
        holes = json.loads(printed)["holes"] if printed else []
        assert not any(hole["status"] != "open" for hole in holes if "n * n = n" in hole["goal"])
        return [hole["status"] for hole in holes], said

    def processes(self):
        found = psutil.process_iter(["environ"])
        return [each for each in found if (each.info["environ"] or {}).get("FAULT_MARK") == self.mark]

    def assert_no_process(self):
        deadline = time.monotonic() + PATIENCE
        while (left := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.1)
        names = [each.name() for each in left]
        for each in left:
            each.kill()
        assert not names

    def assert_whole(self):
        """Each file is as it was, or differs only in its holes and is accepted by Lean."""
        assert sorted(path.name for path in self.folder.glob("[!.]*")) == sorted(FILES)
        for name, before in FILES.items():
            if (text := (self.folder / name).read_text(encoding="utf-8")) != before:
                assert re.fullmatch(".+".join(map(re.escape, before.split(" sorry"))), text, re.S)
                assert subprocess.run(["lean", name], cwd=self.folder, capture_output=True).returncode == 0

    def assert_recovers(self):
        statuses, said = self.finish(self.start("--write", "--jobs=1"))
        assert statuses.count("open") == 1 and set(statuses) <= {"open", "proved"} and "error" not in said, said
        assert sum(path.read_text(encoding="utf-8").count("sorry") for path in self.folder.glob("*.lean")) == 1
        self.assert_whole()
        self.assert_no_process()

    def use_own_cache(self, programs=()):
        """With copies of these programs, and links to the rest of what has been compiled, which is slow to make."""
        cache = self.folder.with_name("cache")
        for built in (cache_root() / "programs").glob("*-*-*"):
            is_wanted = built.name in programs
            with suppress(OSError):  # another test run may be using the shared cache
                shutil.copytree(
                    built, cache / "programs" / built.name, copy_function=shutil.copy if is_wanted else os.symlink
                )
        self.variables["WAYFINDER_CACHE"] = str(cache)
        return cache


@pytest.fixture(scope="module")
def duration(toolchain, tmp_path_factory):
    """Of an undisturbed run, after one that builds whatever is missing."""
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    for _ in range(2):
        started = time.monotonic()
        assert project.finish(project.start("--no-cache", "--jobs=2"))[0] == STATUSES
    return time.monotonic() - started


@pytest.fixture
def project(duration, tmp_path):
    return Project(tmp_path / "project")


def test_the_prover_is_killed_at_any_moment(project, duration, chance, effort):
    for _ in range(3 * effort):
        project.reset()
        with project.start("--write", "--no-cache", f"--jobs={chance.randint(1, 2)}") as run:
            time.sleep(chance.uniform(0.1, 1.1) * duration)
            run.kill()
        project.assert_no_process()
        project.assert_whole()
    project.assert_recovers()


@pytest.mark.parametrize("backend", ["worker", "server"])
def test_a_busy_lean_ends_with_a_prover_that_is_killed(project, backend):
    busy = '#eval do IO.FS.writeFile "started" ""; IO.sleep 900000\nexample : 1 = 1 := sorry\n'
    workloads.write(project.folder, {"Busy.lean": busy})
    with project.start("--jobs=1", f"--backend={backend}", "Busy.lean") as run:
        while run.poll() is None and not (project.folder / "started").exists():
            time.sleep(0.05)
        assert len(project.processes()) > 1
        run.kill()
    project.assert_no_process()


def test_its_children_are_killed_at_any_moment(project, duration, chance, effort):
    for _ in range(2 * effort):
        project.reset()
        run = project.start("--write", "--no-cache", "--jobs=2")
        for _ in range(2):
            time.sleep(chance.uniform(0.1, 0.6) * duration)
            with suppress(psutil.Error, IndexError):
                chance.choice(psutil.Process(run.pid).children(recursive=True)).kill()
        statuses, said = project.finish(run)
        assert statuses == STATUSES or "error" in said
        project.assert_whole()
    project.assert_recovers()


def test_the_disk_is_full(project):
    project.use_own_cache()
    run = project.start("--write", "--jobs=1", limits=[(resource.RLIMIT_FSIZE, 64)])
    assert "File too large" in project.finish(run)[1] and run.returncode == 2
    assert {path.name: path.read_text(encoding="utf-8") for path in project.folder.iterdir()} == FILES
    project.assert_recovers()


def test_every_cached_file_is_damaged(project, chance, effort):
    cache = project.use_own_cache([path.name for path in (cache_root() / "programs").glob("*-program-*")])
    damages = [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: chance.randbytes(len(data))]
    project.finish(project.start("--jobs=1"))
    for damage in damages[:effort]:
        files = [path for path in cache.rglob("*") if path.is_file() and not path.is_symlink()]
        assert {"programs", "results"} <= {path.relative_to(cache).parts[0] for path in files}
        for path in files:
            path.write_bytes(damage(path.read_bytes()))
        project.reset()
        project.assert_recovers()


def test_two_runs_at_once(project):
    project.use_own_cache()
    for run in [project.start("--write", "--jobs=1") for _ in range(2)]:
        statuses, said = project.finish(run)
        assert statuses.count("open") == 1 and ("error" not in said or "changed during the run" in said), said
    project.assert_whole()
    project.assert_recovers()


@pytest.mark.parametrize(("arguments", "limits"), [(["--memory=1"], []), ([], [(resource.RLIMIT_AS, 2**30)])])
def test_there_is_too_little_memory(project, arguments, limits):
    project.use_own_cache()
    statuses, said = project.finish(project.start("--write", "--jobs=1", *arguments, limits=limits))
    assert statuses == STATUSES or "memory" in said, said
    project.assert_whole()
    project.assert_recovers()

"""A real Dask cluster of two worker processes, on the loopback interface."""

import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from wayfinder.bench import workloads
from wayfinder.errors import WayfinderError
from wayfinder.runtime.run.executors import ExecutorClosed
from wayfinder.runtime.run.pool import closing_executors, open_executors, run_jobs
from wayfinder.train.steps import read_steps

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(toolchain):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster:
        yield cluster


def test_a_lane_keeps_its_process_until_it_is_closed(cluster):
    with closing_executors(open_executors(None, own=True, cluster=cluster.scheduler_address)) as executors:
        pids = [executor.call(os.getpid) for executor in executors]
        assert pids == [executor.call(os.getpid) for executor in executors]
        assert len({psutil.Process(pid).ppid() for pid in pids} - {os.getpid()}) == 2
    assert not any(map(psutil.pid_exists, pids))
    with pytest.raises(ExecutorClosed):
        executors[0].call(os.getpid)


def test_jobs_see_the_callers_folder_and_lean_path(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEAN_PATH", "here")
    with closing_executors(open_executors(1, cluster=cluster.scheduler_address)) as [executor]:
        assert (executor.call(Path.cwd), executor.call(os.getenv, "LEAN_PATH")) == (tmp_path, "here")
        with pytest.raises(ValueError, match="invalid literal"):
            executor.call(int, "one")


def test_a_job_moves_when_its_worker_is_killed(cluster, tmp_path):
    # The first time that it runs, this job kills the worker under it and waits to be ended with it.
    mark = tmp_path / "pid"
    job = f"""(lambda os, mark: "survived" if mark.exists() else (
        mark.write_text(str(os.getpid())), __import__("psutil").Process().parent().kill(), __import__("time").sleep(600)
    ))(__import__("os"), __import__("pathlib").Path({str(mark)!r}))"""
    results = dict(run_jobs(eval, [job, "1 + 1", "2 + 2"], cluster=cluster.scheduler_address))
    assert results == {job: "survived", "1 + 1": 2, "2 + 2": 4}
    with suppress(psutil.NoSuchProcess):
        psutil.Process(int(mark.read_text())).wait(timeout=120)


def test_the_commands_give_the_results_of_a_local_run(cluster, wayfinder, tmp_path):
    # While `armed` exists, the first Lean to load this file holds its job until the Dask worker under it is killed.
    pause = """#eval show IO _ from try
  IO.FS.rename "armed" "taken"
  IO.FS.writeFile "taken" s!"{← IO.Process.getPID}"
  IO.FS.rename "taken" "held"
  IO.sleep 900000
catch _ => pure ()
"""
    files = {f"F{n}.lean": workloads.trivial(2, 2 * n + 1) + workloads.trivial(1, 99, "by grind") for n in range(2)}
    folder = workloads.write(tmp_path, {**files, "F0.lean": pause + files["F0.lean"]})

    def results(*where):
        proved = json.loads(wayfinder("prove", "--offline", "--no-cache", "--json", *where, cwd=folder).stdout)
        raced = json.loads(
            wayfinder("bench", "run", ".", "--rival=omega", "--redo", "--json", *where, cwd=folder).stdout
        )
        wayfinder("extract", "F1.lean", "--out", out := f".steps{len(where)}", *where, cwd=folder)
        return (
            [(hole["file"], hole["line"], hole["status"], hole["proof"]) for hole in proved["holes"]],
            sorted((each["file"], each["line"], each["closed"]) for each in raced["suites"][0]["attempts"]),
            [(step.goal, step.tactic) for step in read_steps([folder / out])],
        )

    local = results("--jobs=1")
    assert [hole[2] for hole in local[0]] == ["proved"] * 4 and all(local)
    (folder / "armed").touch()
    with distributed.Client(cluster) as client, ThreadPoolExecutor() as pool:
        client.wait_for_workers(2)
        running = pool.submit(results, "--cluster", cluster.scheduler_address)
        while not (folder / "held").exists() and not running.done():
            time.sleep(0.05)
        above = psutil.Process(int((folder / "held").read_text())).parents()
        workers = client.run(os.getpid).values()
        next(process for process in above if process.pid in workers).kill()
        assert running.result() == local


def test_an_address_with_no_scheduler_is_named():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(WayfinderError, match=f"Cannot reach a Dask scheduler at {address}"):
            open_executors(1, cluster=address)

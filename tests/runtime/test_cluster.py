"""A real Dask cluster of two worker processes, on the loopback interface."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from wayfinder.errors import WayfinderError
from wayfinder.runtime.jobs import LaneClosed, closing_lanes, open_lanes, run_jobs

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(toolchain):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster:
        yield cluster


def test_a_lane_keeps_its_process_until_it_is_closed(cluster):
    with closing_lanes(open_lanes(None, own=True, cluster=cluster.scheduler_address)) as lanes:
        pids = [lane.call(os.getpid) for lane in lanes]
        assert pids == [lane.call(os.getpid) for lane in lanes]
        assert len({psutil.Process(pid).ppid() for pid in pids} - {os.getpid()}) == 2
    assert not any(map(psutil.pid_exists, pids))
    with pytest.raises(LaneClosed):
        lanes[0].call(os.getpid)


def test_jobs_see_the_callers_folder_and_lean_path(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEAN_PATH", "here")
    with closing_lanes(open_lanes(1, cluster=cluster.scheduler_address)) as [lane]:
        assert (lane.call(Path.cwd), lane.call(os.getenv, "LEAN_PATH")) == (tmp_path, "here")
        with pytest.raises(ValueError, match="invalid literal"):
            lane.call(int, "one")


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


def test_an_address_with_no_scheduler_is_named():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(WayfinderError, match=f"Cannot reach a Dask scheduler at {address}"):
            open_lanes(1, cluster=address)

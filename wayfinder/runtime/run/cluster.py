"""Executors on a Dask cluster. Each is a `ProcessExecutor` on a worker, so a job runs as it does locally."""

import logging
import os
import pickle
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wayfinder import __version__
from wayfinder.errors import WayfinderError, needs_extra
from wayfinder.runtime.run.executors import Executor, ExecutorClosed, JobLost, ProcessExecutor, Value, run_as_if_in

with needs_extra("cluster"):
    import distributed

PATIENCE = 30.0  # seconds that a cluster may be without workers, and that a worker keeps the executors of a silent run
RENEW_EVERY = 5.0
FORWARDED = ("LEAN_PATH", "LEAN_SRC_PATH", "ELAN_TOOLCHAIN")  # they decide how a file is elaborated


def cluster_executors(address: str, jobs: int | None) -> list[Executor]:
    """An executor for each thread of each worker, or the first `jobs` of them, spread over the workers."""
    connection = Connection(address)
    threads = connection.client.nthreads()
    slots = sorted((thread, worker) for worker, count in threads.items() for thread in range(count))
    return [ClusterExecutor(connection, worker) for _, worker in slots[:jobs]]


class Connection:
    """The client that a run's executors share. It keeps them alive on the workers, and ends with the last of them."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.executors: set[str] = set()
        self._ended = threading.Event()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each failure is reported once, in our words
        try:
            self.client = distributed.Client(address, set_as_default=False, name="wayfinder")
        except (OSError, ValueError, TypeError) as error:
            remedy = "--cluster takes the address that `dask scheduler` prints, such as tcp://HOST:8786."
            raise WayfinderError(f"Cannot reach a Dask scheduler at {address}: {error}", remedy) from error
        try:
            self._check_workers()
        except BaseException:
            self.client.close()
            raise
        threading.Thread(target=self._keep_alive, daemon=True).start()

    def release(self, executor: str) -> None:
        self.executors.discard(executor)
        self._broadcast(_end, executor)
        if not self.executors:
            self._ended.set()
            self.client.close()

    def _check_workers(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise self.deserted() from None
        for worker, version in self.client.run(_version, on_error="return").items():
            if version != __version__:
                remedy = f"Install wayfinder-lean[cluster] {__version__} on every machine."
                raise WayfinderError(f"The worker {worker} does not run this Wayfinder: it has {version!r}.", remedy)

    def deserted(self) -> WayfinderError:
        return WayfinderError(f"The cluster at {self.address} has no workers.", f"Run `dask worker {self.address}`.")

    def _keep_alive(self) -> None:
        while not self._ended.wait(RENEW_EVERY):
            self._broadcast(_renew, tuple(self.executors))

    def _broadcast(self, function: Callable[[Any], None], argument: object) -> None:
        with suppress(OSError, RuntimeError, CancelledError):  # a worker that is out of reach ends its executors itself
            self.client.run(function, argument, on_error="ignore")


class ClusterExecutor:
    """It stays with one worker, where its state is. If that dies, Dask moves the job, and the executor follows."""

    def __init__(self, connection: Connection, worker: str) -> None:
        self._connection = connection
        self._worker = worker
        self._name = uuid.uuid4().hex
        connection.executors.add(self._name)

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        # Pickled here, since Dask would look inside the arguments for tasks of its own.
        variables = {name: os.environ.get(name) for name in FORWARDED}
        job = pickle.dumps((Path.cwd(), variables, function, *arguments))
        while self._is_open():
            try:
                self._worker, reply = self._await(job)
            except ExecutorClosed:  # by `close`, or by a worker that heard nothing while this machine slept
                continue
            return pickle.loads(reply)
        raise ExecutorClosed

    def close(self) -> None:
        if self._is_open():
            self._connection.release(self._name)

    def _is_open(self) -> bool:
        return self._name in self._connection.executors

    def _await(self, job: bytes) -> tuple[str, bytes]:
        client = self._connection.client
        try:
            future = client.submit(_call, self._name, job, workers=[self._worker], allow_other_workers=True, pure=False)
            staffed = time.monotonic()
            while self._is_open():
                with suppress(TimeoutError):
                    return future.result(RENEW_EVERY)
                if client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > PATIENCE:
                    raise self._connection.deserted()
        except distributed.KilledWorker as error:
            raise JobLost("Every worker that tried this job died.", "If memory ran out, lower --jobs.") from error
        except (OSError, RuntimeError, CancelledError) as error:
            if self._is_open():
                raise JobLost(f"Lost the scheduler at {self._connection.address}: {error}") from error
        raise ExecutorClosed


# The rest runs on the workers.


@dataclass
class Lease:
    executor: ProcessExecutor = field(default_factory=ProcessExecutor)
    renewed: float = field(default_factory=time.monotonic)


_leases: dict[str, Lease] = {}


def _version() -> str:
    return __version__


def _call(name: str, job: bytes) -> tuple[str, bytes]:
    if not (lease := _leases.get(name)):
        lease = _leases[name] = Lease()
        threading.Thread(target=_expire, args=(name, lease), daemon=True).start()
    return distributed.get_worker().address, pickle.dumps(lease.executor.call(run_as_if_in, *pickle.loads(job)))


def _renew(names: tuple[str, ...]) -> None:
    for lease in filter(None, map(_leases.get, names)):
        lease.renewed = time.monotonic()


def _expire(name: str, lease: Lease) -> None:
    """A run that was killed cannot close its executors."""
    while time.monotonic() - lease.renewed < PATIENCE:
        time.sleep(RENEW_EVERY)
    _end(name)


def _end(name: str) -> None:
    if lease := _leases.pop(name, None):
        lease.executor.close()

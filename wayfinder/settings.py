"""The options of a run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    timeout: float = 10.0  # seconds of search for one hole
    jobs: int | None = None  # None fits the cores and the free memory
    cluster: str | None = None  # a Dask scheduler's address; never from a project's file, since goals are sent there
    memory: int = 8192  # megabytes of private memory for one Lean process
    offline: bool = False
    allow_conditional: bool = False
    backend: str | None = None  # None is the worker, or the server where the worker does not compile
    model: Path | None = None  # None is the shipped bundle
    without: frozenset[str] = frozenset()  # of "model", "network", "spread", "analogy"
    exclude: tuple[str, ...] = ()
    tactics: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()

"""Whole runs of `wayfinder prove`: against plain `lean`, against themselves on two cores, and as the input grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wayfinder.bench import contest, contestants, workloads
from wayfinder.bench.measure import WAYFINDER, Usage, measure
from wayfinder.bench.suite import Suite
from wayfinder.runtime.project.files import project_toolchain

PROVE = (*WAYFINDER, "prove", "--offline", "--no-cache")
SEARCH_SECONDS = 5.0
# Ten times the usual size.
GROWTH = {
    "holes in one file": (2_000, lambda size: {"Holes.lean": workloads.trivial(size)}),
    "files in a project": (1_000, workloads.project),
    "characters in a goal": (100_000, lambda size: {"Long.lean": workloads.long_goal(size)}),
}


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str
    detail: str


@dataclass(frozen=True)
class Growth:
    work: str
    size: int
    usage: Usage
    tenth: Usage  # at a tenth of the size


def whole_runs(scratch: Path, repeats: int, scale: float) -> Iterator[Figure]:
    """Each time is the best of `repeats`, and the two sides of a ratio take turns."""
    warm_up(scratch)
    for count in (1, scaled(200, scale)):
        yield _against_lean(scratch / f"trivial{count}", count, repeats)
    yield _python_share(scratch / "share", scale)

    files = {f"Forest{n}.lean": workloads.searched(scaled(4, scale), 100 * n + 1) for n in range(2 * scaled(4, scale))}
    folder = workloads.write(scratch / "jobs", files)
    turns = [[measure([*PROVE, "--jobs", jobs, "."], folder, (0, 1)) for jobs in (1, 2)] for _ in range(repeats)]
    one, two = (min(usage.seconds for usage in side) for side in zip(*turns, strict=True))
    yield Figure("Two jobs", one / two, "times one job", f"{two:.2f} s against {one:.2f} s, on {len(files)} files")

    # The model and the network are loaded only once a hole resists the closers.
    folder = workloads.write(scratch / "memory", {"Hard.lean": workloads.UNREACHABLE})
    usage = measure([*PROVE, "--jobs", 1, "--timeout", SEARCH_SECONDS * scale, "."], folder, (0, 1))
    yield Figure("Resident memory, Lean aside", usage.python_mb, "MB", f"one job; Lean has {usage.lean_mb:.0f} MB")


def growth(scratch: Path, scale: float) -> Iterator[Growth]:
    """Every hole must be closed, or the run counts as failed."""
    warm_up(scratch)
    for index, (work, (full, make)) in enumerate(GROWTH.items()):
        size = scaled(full, scale)
        folders = [workloads.write(scratch / f"{index}-{each}", make(each)) for each in (scaled(size, 0.1), size)]
        tenth, usage = (measure([*PROVE, "--jobs", 1, "."], folder) for folder in folders)
        yield Growth(work, size, usage, tenth)


def warm_up(scratch: Path) -> None:
    """Builds the worker if need be, and brings Lean's files into memory."""
    measure([*PROVE, "--goal", "True"], scratch)


def scaled(size: int, scale: float) -> int:
    return max(1, round(size * scale))


def _against_lean(folder: Path, count: int, repeats: int) -> Figure:
    lean = project_toolchain(folder.parent, offline=True).program("lean")
    turns = []
    for _ in range(repeats):
        workloads.write(folder, {"Easy.lean": workloads.trivial(count)})
        turns.append([measure(command, folder).seconds for command in ([*PROVE, "--write", "."], [lean, "Easy.lean"])])
    ours, theirs = map(min, zip(*turns, strict=True))
    work = "One trivial hole" if count == 1 else f"{count} trivial holes in one file"
    return Figure(work, ours / theirs, "times plain `lean`", f"{ours:.2f} s against {theirs:.2f} s on the proved file")


def _python_share(folder: Path, scale: float) -> Figure:
    """The first file is there to load the model and the network, which is not search."""
    hard = workloads.searched(scaled(2, scale)) + workloads.UNREACHABLE
    workloads.write(folder, {"First.lean": workloads.searched(1, first=1000), "Second.lean": hard})
    prover = contestants.prover("default", folder, {"offline": True, "timeout": SEARCH_SECONDS * scale})
    *_, (_, attempts) = map(contest.run_file, contest.plan(Suite.open(folder), [prover], contest.Selection()))
    ours, whole = sum(each.python_seconds for each in attempts), sum(each.seconds for each in attempts)
    return Figure("Python's share of search time", 100 * ours / whole, "%", f"{ours:.2f} s of {whole:.2f} s")

"""Writes the proof steps of Lean files as JSON Lines, one file for each module. It needs Lean, and no torch."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from wayfinder.cache import digest
from wayfinder.errors import WayfinderError
from wayfinder.folders import write_atomically
from wayfinder.model.banks import family_of
from wayfinder.runtime.lean import programs
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.project.files import LONE_MODULE, lean_file
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.pool import run_jobs
from wayfinder.runtime.syntax.scan import Scan
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import Settings
from wayfinder.train.labels import author_steps
from wayfinder.train.steps import VERSION, step_line

RECEIPTS = ".extracted"
IMPORT_COST = 4000  # characters of source that take as long to elaborate as a file's imports do to load


@dataclass(frozen=True)
class Extraction:
    path: Path
    name: str  # its module, unless a project or the search path knows better
    out: Path
    settings: Settings
    seconds: float


@dataclass(frozen=True)
class Extracted:
    module: str
    steps: int
    errors: list[str]  # of commands that gave no steps for that reason
    cut_short: str | None  # why Lean stopped early; the steps up to there are kept, and the next run tries again
    earlier: bool = False  # an earlier run did it


def extract(jobs: Sequence[Extraction], settings: Settings) -> Iterator[tuple[Extraction, Extracted | WayfinderError]]:
    """Yields each file that has tactic proofs. Those richest in steps go first, so that a run cut short has most."""
    waiting = {}
    for job in jobs:
        try:
            text = Source.read(job.path).text
        except WayfinderError as error:
            yield job, error
            continue
        words = re.findall(r"\w+", Scan(text).code)
        if earlier := _earlier(job, text):
            yield job, earlier
        elif "by" in words:
            waiting[job] = sum(family_of(word) is not None for word in words) / (len(text) + IMPORT_COST)
    ordered = sorted(waiting, key=lambda job: -waiting[job])
    yield from run_jobs(extract_file, ordered, settings.jobs, cluster=settings.cluster)


def extract_file(job: Extraction) -> Extracted:
    text = Source.read(job.path).text
    file = _named(lean_file(job.path, job.settings), job.name)
    commands, cut_short = _trace(file, text, job)
    lines = [step_line(step) for step in author_steps(file.module, commands)]
    errors = [error.strip() for command in commands for error in command["errors"][:1]]
    extracted = Extracted(file.module, len(lines), errors, cut_short)
    try:
        _receipt(job).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_steps_file(job, file.module), "".join(lines).encode())
        if not cut_short:
            write_atomically(_receipt(job), json.dumps({"key": digest(VERSION, text), **asdict(extracted)}).encode())
    except OSError as error:
        raise WayfinderError(f"Cannot write in {job.out}: {error.strerror}") from None
    return extracted


def _trace(file: LeanFile, text: str, job: Extraction) -> tuple[list[Any], str | None]:
    program = programs.build(file.toolchain, "Extract")
    request = {"path": str(file.path), "text": text, "module": file.module, "setup": dict(file.setup) or None}
    process = Process([program], file.root, file.toolchain.environment(file.search_path), job.settings.memory)
    deadline, commands = time.monotonic() + job.seconds, []
    try:
        process.send(json.dumps(request, ensure_ascii=False).encode() + b"\n")
        if errors := json.loads(process.receive(deadline)):
            raise WayfinderError(errors[0].strip(), "Build its imports (`lake build`), or put them on LEAN_PATH.")
        while (command := json.loads(process.receive(deadline))) is not None:
            commands.append(command)
    except ProcessDied as death:
        return commands, f"{death} (--timeout raises the limit)" if time.monotonic() > deadline else str(death)
    finally:
        process.kill()
    return commands, None


def _named(file: LeanFile, name: str) -> LeanFile:
    if file.module != LONE_MODULE:
        return file
    root = next((folder for folder in file.source_path if file.path.is_relative_to(folder)), None)
    return replace(file, module=module_name(file.path, root) if root else name)


def module_name(path: Path, root: Path) -> str:
    return ".".join(path.relative_to(root).with_suffix("").parts)


def _steps_file(job: Extraction, module: str) -> Path:
    return job.out / f"{module}.jsonl"


def _receipt(job: Extraction) -> Path:
    return job.out / RECEIPTS / f"{digest(str(job.path))}.json"


def _earlier(job: Extraction, text: str) -> Extracted | None:
    with suppress(OSError, ValueError):
        stored = json.loads(_receipt(job).read_bytes())
        if stored.pop("key") == digest(VERSION, text) and _steps_file(job, stored["module"]).exists():
            return replace(Extracted(**stored), earlier=True)
    return None

"""Times every command and API call, on a small input and on a large one."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from wayfinder import Prover
from wayfinder.bench import workloads
from wayfinder.bench.measure import WAYFINDER, measure
from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.project.files import project_toolchain

LARGE = 200
MCP_SECONDS, MCP_MEGABYTES = 3600, 2**16  # limits that no call should reach
GOAL = "∀ xs : List Nat, (xs ++ [{n}]).reverse.length = xs.length + 1"
GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Timing:
    call: str
    unit: str  # what the size counts; empty if the call has one size only
    seconds: tuple[float, ...]  # for each size
    error: str | None = None


class Inputs:
    """A committed Lake project, with `size` holes in one module and as many finished theorems in another."""

    def __init__(self, folder: Path, size: int) -> None:
        self.size, self.holes = size, workloads.trivial(size)
        self.broken = workloads.trivial(size, proof="by rw [Nat.no_longer_there]")
        # The index is keyed by content, so a module that it has seen before would cost nothing.
        done = workloads.trivial(max(4, size), first=time.time_ns() % 10**9, proof="by grind")
        files = {
            "lakefile.toml": 'name = "sample"\n[[lean_lib]]\nname = "Proved"\n',
            "Proved.lean": done,
            "Holes.lean": self.holes,
            "Broken.lean": self.broken,
            "Open.lean": workloads.unreachable(max(1, size // 20)),
            "Searched.lean": workloads.searched(max(1, size // 5)),
            **{f"Finished/File{n}.lean": done for n in range(size)},
        }
        self.folder = workloads.write(folder, files)
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start", "--no-verify"]):
            measure([*GIT, *arguments], folder)
        measure([project_toolchain(folder, offline=True).program("lake"), "build", "Proved"], folder)

    def run(self, *arguments: object, given: str = "") -> float:
        return measure([*WAYFINDER, *arguments], self.folder, (0, 1), given).seconds

    def prove(self, *arguments: object) -> float:
        return self.run("prove", "--offline", "--no-cache", *arguments)

    def again(self, *arguments: object) -> float:
        self.run(*arguments)
        return self.run(*arguments)

    def hook(self) -> float:
        workloads.write(self.folder, {"New.lean": workloads.trivial(self.size, first=LARGE + 1)})
        return self.run("hook", "--no-cache")

    def editor(self) -> float:
        line = self.holes.splitlines()[-1]
        start, end = ({"line": self.size, "column": len(line) - back} for back in (len("sorry"), 0))
        request = {"protocol": 1, "path": "Holes.lean", "text": self.holes, "start": start, "end": end, "seconds": 10}
        return self.run("editor", given=json.dumps(request) + "\n")

    def sorrydb(self) -> float:
        head = (self.folder / ".git" / "HEAD").read_text(encoding="utf-8").split()[-1]
        repo = {"remote": "sample", "commit": (self.folder / ".git" / head).read_text(encoding="utf-8").strip()}
        places = [
            {
                "start_line": number,
                "end_line": number,
                "start_column": len(line) - len("sorry"),
                "end_column": len(line),
            }
            for number, line in enumerate(self.holes.splitlines(), 1)
        ]
        records = [{"repo": repo, "location": {"path": "Holes.lean", **place}} for place in places]
        workloads.write(self.folder, {"list.json": json.dumps({"sorries": records})})
        return self.run("sorrydb", "list.json", "--offline", "--no-cache")

    def mcp(self, warm: bool) -> float:
        """From the server's start to its answer on the holes, or, if `warm`, the second of the `edits` alone."""
        started = time.perf_counter()
        with _mcp_server(self.folder) as prove:
            for text in self.edits if warm else [self.holes]:
                started = time.perf_counter() if warm else started
                prove(text)
            return time.perf_counter() - started

    def practise(self) -> float:
        return self.run("practise", "Proved.lean", "--per-file", self.size, "--out", "practice")

    def train(self) -> float:
        self.run("extract", "Proved.lean", "--offline", "--out", "steps")
        changes = (f"--set=steps={self.size}", "--set=holdout=false")
        return self.run("train", "steps", "--out", "model", "--from", "shipped", *changes)

    def bench(self, command: str) -> float:
        blank = ("bench", "blank", "suite", "Proved.lean", "--per-file", self.size, "--offline")
        seconds = 0.0 if (self.folder / "suite").exists() else self.run(*blank)
        return seconds if command == "blank" else self.run("bench", "run", "suite", "--offline", "--prover", "default")

    @cached_property
    def prover(self) -> Prover:
        """With Lean and the model loaded, as in a program that keeps one."""
        prover = Prover(self.folder, offline=True, no_cache=True, jobs=1)
        prover.rank_premises(GOAL.format(n=self.size + 1))
        prover.embed("True")
        return prover

    def api(self, method: str, *arguments: object, each: bool = False) -> float:
        """With `each`, it is called once for each goal."""
        call, started = getattr(self.prover, method), time.perf_counter()
        for given in [[goal] for goal in self.goals] if each else [arguments]:
            if errors := getattr(call(*given), "errors", ()):
                raise WayfinderError(errors[0].message)
        return time.perf_counter() - started

    def edited(self) -> float:
        return [self.api("prove_text", text) for text in self.edits][-1]

    @property
    def edits(self) -> list[str]:
        """Two texts that differ in their last theorem, which has the only hole."""
        proved = (self.folder / "Proved.lean").read_text(encoding="utf-8")
        return [f"{proved}\ntheorem last : {goal} := by sorry\n" for goal in (GOAL.format(n=n) for n in (1, 2))]

    @property
    def goals(self) -> list[str]:
        return [GOAL.format(n=n) for n in range(self.size)]


@contextmanager
def _mcp_server(folder: Path) -> Iterator[Callable[[str], None]]:
    """Gives a function that calls `prove` on a text. The SDK's client would add its own time."""
    server = Process([*WAYFINDER, "mcp", "--offline"], folder, os.environ, MCP_MEGABYTES)

    def send(**message: object) -> None:
        server.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def ask(method: str, **parameters: object) -> None:
        send(id=time.time_ns(), method=method, params=parameters)
        while "id" not in (reply := json.loads(server.receive(time.monotonic() + MCP_SECONDS))):
            pass
        if "error" in reply or reply["result"].get("isError"):
            raise WayfinderError(f"`wayfinder mcp` answered: {reply}")

    try:
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        send(method="notifications/initialized")
        yield lambda text: ask("tools/call", name="prove", arguments={"file": "Text.lean", "text": text})
    except ProcessDied as death:
        raise WayfinderError(f"`wayfinder mcp` gave no answer: {death}") from None
    finally:
        server.kill()


CALLS: dict[str, tuple[str, Callable[[Inputs], float]]] = {
    "--help": ("", lambda at: at.run("--help")),
    "doctor": ("", lambda at: at.run("doctor")),
    "cache": ("", lambda at: at.run("cache")),
    "prove --goal": ("", lambda at: at.prove("--goal", at.goals[0])),
    "prove FILE": ("trivial holes", lambda at: at.prove("Holes.lean")),
    "prove FILE, cached": ("trivial holes", lambda at: at.again("prove", "--offline", "Holes.lean")),
    "prove FILE, by induction": ("holes, 5 at least", lambda at: at.prove("Searched.lean")),
    "prove FILE:LINE": ("holes up to it", lambda at: at.prove(f"Holes.lean:{at.size}")),
    "prove --backend server": ("trivial holes", lambda at: at.prove("--backend", "server", "Holes.lean")),
    "prove --sketch": (
        "a tenth as many open holes, 2 at least, with 1 s each",
        lambda at: at.prove("--sketch", "--timeout", 1, "Open.lean"),
    ),
    "prove FOLDER": ("files with no hole", lambda at: at.prove("Finished")),
    "repair": ("broken proofs", lambda at: at.run("repair", "--offline", "--no-cache", "Broken.lean")),
    "explain": ("holes up to it", lambda at: at.run("explain", "--offline", f"Holes.lean:{at.size}")),
    "editor": ("holes up to it", Inputs.editor),
    "mcp": ("trivial holes", partial(Inputs.mcp, warm=False)),
    "mcp prove, after an edit": ("theorems above the hole", partial(Inputs.mcp, warm=True)),
    "hook": ("new holes", Inputs.hook),
    "sorrydb": ("listed holes", Inputs.sorrydb),
    "index": ("theorems", lambda at: at.run("index", "--offline")),
    "extract": ("theorems", lambda at: at.run("extract", "Proved.lean", "--offline", "--out", "steps")),
    "practise": ("theorems, a quarter blanked", Inputs.practise),
    "study": ("", lambda at: at.run("study", "--out", "problems", "--programs", 1, "--timeout", 1)),
    "train --from shipped": ("steps", Inputs.train),
    "export": ("", lambda at: at.run("export", "--out", "bundle")),
    "bench blank": ("theorems", partial(Inputs.bench, command="blank")),
    "bench run": ("theorems, a quarter blanked", partial(Inputs.bench, command="run")),
    "Prover.prove": ("trivial holes", lambda at: at.api("prove", "Holes.lean")),
    "Prover.prove_text": ("trivial holes", lambda at: at.api("prove_text", at.holes)),
    "Prover.prove_text, after an edit": ("theorems above the hole", Inputs.edited),
    "Prover.repair": ("broken proofs", lambda at: at.api("repair", "Broken.lean")),
    "Prover.repair_text": ("broken proofs", lambda at: at.api("repair_text", at.broken)),
    "Prover.prove_goal": ("calls", lambda at: at.api("prove_goal", each=True)),
    "Prover.rank_premises": ("calls", lambda at: at.api("rank_premises", each=True)),
    "Prover.embed": ("goals", lambda at: at.api("embed", at.goals)),
}


def timings(scratch: Path, sizes: Sequence[int], only: Sequence[str] = ()) -> Iterator[Timing]:
    """`only` picks the calls that start with any of its words. A call that fails is reported, and the rest go on."""
    if not (names := [name for name in CALLS if not only or name.startswith(tuple(only))]):
        raise WayfinderError(f"No call starts with {only[0]!r}.", f"The calls: {'; '.join(CALLS)}.")
    inputs = [Inputs(scratch / f"project{index}", size) for index, size in enumerate(sizes)]
    try:
        for name in names:
            unit, call = CALLS[name]
            try:
                yield Timing(name, unit, tuple(map(call, inputs if unit else inputs[:1])))
            except WayfinderError as error:
                yield Timing(name, unit, (), str(error))
    finally:
        for each in inputs:
            if "prover" in vars(each):
                each.prover.close()

"""The backend that runs our own Lean program. `source/Worker.lean` defines the protocol."""

import itertools
import time
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import (
    Assumption,
    Attempt,
    Elaboration,
    Goal,
    Hole,
    Local,
    Message,
    Outcome,
    Reliance,
    State,
)
from wayfinder.runtime.lean.lanes import Lanes, Request
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.lean.programs import build
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.blocks import BY
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.spans import Lines, Position
from wayfinder.settings import Settings

GRACE = 2.0  # seconds that a tactic gets to notice that it was cancelled, before the worker is killed
LOAD_LIMIT = 3600.0
QUESTION_LIMIT = 30.0
# A Lean built without its own allocator spends a sixth of its time in glibc's. These save a third of that.
ALLOCATOR = "glibc.malloc.tcache_count=65535:glibc.malloc.top_pad=67108864"
# What `source/Attempt.lean` says of a tactic that ran, and gave a term that is no proof.
IMPROPER = ("it uses `sorry`", "it cites the theorem itself", "it uses `sorry` or the declaration itself")


class Worker:
    def __init__(self, file: LeanFile, settings: Settings) -> None:
        self._file = file
        self._settings = settings
        self._program = build(file.toolchain, "Worker")
        self._process: Process | None = None
        self._lanes: Lanes | None = None
        self._text = ""
        self._loaded = False
        self._load_seconds = 0.0
        self._holes: dict[Hole, int] = {}
        self._entered: Hole | None = None
        self._roots: tuple[State, ...] = ()
        self._handles: dict[State, int] = {}
        self._closings: dict[Hashable, Outcome] = {}  # Tidying a proof runs the same text several times.
        self.reloading = 0.0

    def load(self, text: str) -> Elaboration:
        self._text, self._loaded, self._entered, self._closings = text, False, None, {}
        elaboration = self._load()
        self._holes = {hole: index for index, hole in enumerate(elaboration.holes)}
        return elaboration

    def states(self, hole: Hole) -> tuple[State, ...]:
        if self._entered != hole:
            self._stop_lanes()
        if not self._loaded:
            started = time.monotonic()
            self._load()
            self.reloading += time.monotonic() - started
        if self._entered != hole:
            try:
                goals = self._request(QUESTION_LIMIT, op="enter", hole=self._holes[hole])
            except ProcessDied as death:
                raise WayfinderError(f"{self._file.path}:{hole.start.line}: {death}") from None
            self._entered, self._closings = hole, {}
            self._roots = tuple(State(hole, root, (), (_goal(goal),)) for root, goal in enumerate(goals))
            self._handles = {state: state.root for state in self._roots}
        return self._roots

    def run(
        self,
        state: State,
        tactic: str,
        seconds: float,
        finishing: bool = False,
        quiet: bool = False,
        assuming: Sequence[Assumption] = (),
    ) -> Outcome:
        if closing := self._closings.get((state, tactic, *assuming)):
            return closing
        key, request = _running(Attempt(state, tactic, seconds, finishing, quiet, assuming))
        reply, elapsed = self._at(state, seconds, key, **request)
        if "error" in reply:
            at = len(tactic.encode()[:byte].decode(errors="ignore")) if (byte := reply.get("byte")) else None
            error, timed_out = reply["error"], reply.get("timed_out", False)
            return Outcome(elapsed, error=error, error_at=at, timed_out=timed_out, improper=error in IMPROPER)
        value = reply["value"]
        states = state.after(tactic, [_goal(goal) for goal in value["goals"]], value["coupled"], assuming)
        self._handles.update(zip(states, value["states"], strict=True))
        reliance, used = _reliance(value["reliance"]), tuple(value["used"])
        outcome = Outcome(
            elapsed,
            states,
            reliance=reliance,
            warned=value["warned"],
            used=used,
            said=tuple(value["said"]),
            generates=value["generates"],
        )
        if not states:
            self._closings[state, tactic, *assuming] = outcome
        return outcome

    def expect(self, attempts: Iterable[Attempt], lanes: int) -> None:
        if lanes == 1:
            self._stop_lanes()
        if self._lanes and self._entered:
            known = ((each, *_running(each)) for each in attempts if each.state in self._handles)
            self._lanes.count = lanes
            self._lanes.expect(
                (key, _at_state(self._handles[each.state], each.seconds, request)) for each, key, request in known
            )

    def available(self, hole: Hole, tactics: Sequence[str]) -> frozenset[str]:
        return frozenset(self.ask(self.states(hole)[0], "parses", tactics=list(tactics)) or ())

    def ask(self, state: State, question: str, seconds: float = QUESTION_LIMIT, **arguments: Any) -> Any | None:
        return self._at(state, seconds, op="ask", question=question, arguments=arguments, quiet=True)[0].get("value")

    def check(self, edited: EditedText) -> Elaboration:
        # No proof took longer than the search for it; the rest is slack for a busy machine.
        limit = 60 + 4 * (self._load_seconds or LOAD_LIMIT) + 2 * self._settings.timeout * len(edited.replaced)
        edits, lines = [], Lines(edited.text)
        for span, place in edited.replaced.items():
            if span.text not in ("sorry", "admit") and not BY.match(edited.text, lines.offset(place.start)):
                # An edit with tactics in it answers only for those. An empty one answers for the term around it.
                edits.append(place._replace(old_end=place.old_start, end=place.start))
            edits.append(place)
        return self._elaborate(limit, op="check", text=edited.text, original=edited.original, edits=edits)

    def cancel(self) -> None:
        if process := self._process:
            with suppress(ProcessDied):  # The thread that waits for the reply will hear of it.
                process.send(b"cancel\n")

    def close(self) -> None:
        if self._process:
            self._process.kill()
        self._process, self._lanes, self._loaded, self._entered = None, None, False, None

    def _load(self) -> Elaboration:
        started = time.monotonic()
        elaboration = self._elaborate(LOAD_LIMIT, op="load", text=self._text)
        self._loaded, self._load_seconds = True, max(self._load_seconds, time.monotonic() - started)
        return elaboration

    def _elaborate(self, limit: float, **request: Any) -> Elaboration:
        file = self._file
        self._stop_lanes()
        if not self._process:
            environment = {"GLIBC_TUNABLES": ALLOCATOR} | file.toolchain.environment(file.search_path)
            self._process = Process([self._program], file.root, environment, self._settings.memory)
            self._lanes = Lanes(self._process)
        try:
            reply = self._request(
                limit, path=str(file.path), module=file.module, setup=dict(file.setup) or None, **request
            )
        except ProcessDied as death:
            raise WayfinderError(f"{file.path}: {death}") from None
        if "other_imports" in reply:
            self.close()
            return self._elaborate(limit, **request)
        if "import_errors" in reply:
            self.close()
            raise WayfinderError(
                f"{file.path}: its imports cannot be loaded: {reply['import_errors'][0][1]}",
                "Build them with `lake build`, or, outside a Lake project, put them on LEAN_PATH.",
            )
        return _elaboration(reply)

    def _handle(self, state: State) -> int | None:
        """The worker's number for a state. One that it has lost is reached again by replaying its tactics."""
        current = self.states(state.hole)[state.root]
        if state not in self._handles:
            for tactic, branch, assuming in state.path:
                reached = self.run(current, tactic, QUESTION_LIMIT, assuming=assuming).states
                if len(reached) <= (branch or 0):
                    return None
                current = reached[branch or 0]
        return self._handles.get(state)

    def _at(
        self, state: State, seconds: float, key: Hashable = None, /, **request: Any
    ) -> tuple[dict[str, Any], float]:
        if (handle := self._handle(state)) is None:
            return {"error": "its state could not be reached again"}, 0.0
        started = time.monotonic()
        try:
            return self._timed(seconds + GRACE, _at_state(handle, seconds, request), key)
        except ProcessDied as death:
            return {"error": str(death), "timed_out": True}, time.monotonic() - started

    def _request(self, limit: float, **request: Any) -> Any:
        return self._timed(limit, request)[0]

    def _timed(self, limit: float, request: Request, key: Hashable = None) -> tuple[Any, float]:
        assert self._lanes
        try:
            reply, seconds = self._lanes.ask(request, limit, key)
        except BaseException:  # After an interrupt too: the request may go on, and change the worker's state.
            self.close()
            raise
        if "fault" in reply:
            raise WayfinderError(f"{self._file.path}: {reply['fault']}")
        return reply, seconds

    def _stop_lanes(self) -> None:
        try:
            if self._lanes:
                self._lanes.stop(GRACE)
        except ProcessDied:
            self.close()


def _at_state(handle: int, seconds: float, request: Request) -> Request:
    return request | {"state": handle, "milliseconds": max(1, round(seconds * 1000))}


def _running(attempt: Attempt) -> tuple[Hashable, Request]:
    """The request for a tactic, and a key that is the same whatever its time limit."""
    state, tactic, _, finishing, quiet, assuming = attempt
    request = {"op": "run", "tactic": tactic, "finishing": finishing, "quiet": quiet, "assuming": assuming}
    return (state, tactic, finishing, quiet, *assuming), request


def _goal(reply: dict[str, Any]) -> Goal:
    locals_ = tuple(Local(**_with_tuples(local)) for local in reply["locals"])
    lines = [
        f"{' '.join(local.name for local in group)} : {type_}{f' := {value}' if value else ''}"
        for (type_, value), group in itertools.groupby(locals_, lambda local: (local.type, local.value))
    ]
    text, target = "\n".join([*lines, f"⊢ {reply['target']}"]), " ".join(reply["target"].split())
    return Goal(**_with_tuples({**reply, "text": text, "locals": locals_, "target": target}))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _reliance(reply: dict[str, Any]) -> Reliance:
    return Reliance(frozenset(Position(*place) for place in reply["holes"]), frozenset(reply["names"]))


def _hole(reply: dict[str, Any]) -> Hole:
    start, end, first, last = (Position(*place) for place in reply["span"] + reply["command"])
    plain = {name: reply[name] for name in ("text", "kind", "declaration", "goal", "unfit", "alone")}
    return Hole(start, end, command=(first, last), withheld=tuple(reply["withheld"]), **plain)


def _elaboration(reply: dict[str, Any]) -> Elaboration:
    reliance: dict[Position, Reliance] = {}
    for start, found in reply["reliance"]:
        known, more = reliance.get(Position(*start), Reliance()), _reliance(found)
        reliance[Position(*start)] = Reliance(known.holes | more.holes, known.names | more.names)
    return Elaboration(
        holes=tuple(map(_hole, reply["holes"])),
        errors=tuple(Message(Position(*start), text) for start, text in reply["errors"]),
        warnings=tuple(Message(Position(*start), text) for start, text in reply["warnings"]),
        declarations=reply["declarations"],
        generated=frozenset(reply["generated"]),
        imports=tuple(reply["imports"]),
        reliance=reliance,
    )

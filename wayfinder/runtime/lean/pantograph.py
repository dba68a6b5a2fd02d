"""The backend that runs tactics in Pantograph. The language server still finds the holes, and plain `lean` checks.

Only commands that old and new Pantographs share are used: it reads the file up to the hole's command, and the goal is
stated to it afresh. So the declaration being proved does not exist there, and cannot be cited.
"""

import json
import os
import re
import shutil
import textwrap
import time
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Elaboration, Hole, Outcome, State
from wayfinder.runtime.lean.lsp import GRACE
from wayfinder.runtime.lean.plain.goals import read_goal
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.lean.scripts import HoleContext
from wayfinder.runtime.lean.server import Server
from wayfinder.runtime.lean.worker import LOAD_LIMIT, QUESTION_LIMIT
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.settings import Settings

VARIABLE = "WAYFINDER_PANTOGRAPH"
REMEDY = f"Build Pantograph's `repl` with the project's Lean, and set {VARIABLE} to the executable's path."

Site = tuple[int, int | None]  # one of Pantograph's states, and which of its goals; None for all


class Pantograph(Server):
    needs_explicit_goals = True
    hides_errors = False

    def __init__(self, file: LeanFile, settings: Settings) -> None:
        super().__init__(file, settings)
        named = os.environ.get(VARIABLE)
        if not (program := shutil.which(named or "pantograph-repl")):
            cause = f"{VARIABLE} names {named}, which is not an executable." if named else "No Pantograph was found."
            raise WayfinderError(cause, REMEDY)
        self._program = Path(program).absolute()
        self._repl: Process | None = None
        self._read: str | None = None  # the text that its environment came from
        self._hole: Hole | None = None
        self._sites: dict[State, Site] = {}

    def load(self, text: str) -> Elaboration:
        self._stop()
        return super().load(text)

    def close(self) -> None:
        super().close()
        self._stop()

    def _attempt(self, context: HoleContext, state: State, tactic: str, seconds: float, finishing: bool) -> Outcome:
        self._prepare(context)
        started = time.monotonic()
        try:
            if not (site := self._site(state)):
                return Outcome(0.0, error="its goal could not be stated to Pantograph")
            started = time.monotonic()
            reply = self._tactic(site, tactic, seconds)
        except ProcessDied as death:
            return Outcome(time.monotonic() - started, error=str(death), timed_out=True)
        elapsed = time.monotonic() - started
        if error := _error(reply):
            return Outcome(elapsed, error=error, timed_out=elapsed >= seconds)
        if finishing and reply["goals"]:
            return Outcome(elapsed, error="it did not close the goal")
        warned = any(said["severity"] == "warning" for said in reply.get("messages") or ())
        outcome = self._outcome(state, tactic, elapsed, [_printed(goal) for goal in reply["goals"]], warned)
        self._sites.update({each: (reply["nextStateId"], each.path[-1].branch) for each in outcome.states})
        return outcome

    def _prepare(self, context: HoleContext) -> None:
        """Gives Pantograph the commands before the hole's, and frees the last hole's states."""
        if self._hole == context.hole:
            return
        started = time.monotonic()
        file = self._file
        try:
            if self._read == context.earlier:
                self._send("reset")
            else:
                self._restart(context.earlier)
        except (ProcessDied, OSError) as death:
            self._stop()
            cause = f"Pantograph cannot read {file.path}, which is for Lean {file.toolchain.version}: {death}"
            raise WayfinderError(cause, REMEDY) from None
        self._read, self._hole, self._sites = context.earlier, context.hole, {}
        self.reloading += time.monotonic() - started

    def _restart(self, text: str) -> None:
        """Pantograph imports again for each text that it reads, and never frees what it imported before."""
        self._stop()
        file = self._file
        environment = file.toolchain.environment((*file.search_path, file.toolchain.root / "lib" / "lean"))
        # Each tactic's timer sleeps on one of Lean's threads, and with none left the next tactic would hang.
        environment["LEAN_NUM_THREADS"] = "512"
        self._repl = Process([self._program], file.root, environment, self._settings.memory)
        while self._repl.receive(time.monotonic() + QUESTION_LIMIT).strip() != b"ready.":
            pass
        unwanted = dict.fromkeys(("sorrys", "typeErrorsAsGoals", "newConstants"), False)  # Older ones need them named.
        reply = self._send("frontend.process", LOAD_LIMIT, file=text, readHeader=True, inheritEnv=True, **unwanted)
        if "error" in reply or "error" in self._send("expr.echo", expr="True"):
            raise ProcessDied(reply.get("desc", "its imports cannot be loaded"))

    def _site(self, state: State) -> Site | None:
        """Where a state is in Pantograph. One that it has lost is reached again by replaying its tactics."""
        if state not in self._sites:
            if state.path:
                *earlier, (tactic, branch, _) = state.path
                site = self._site(State(state.hole, state.root, tuple(earlier), ()))
                reply = self._tactic(site, tactic, QUESTION_LIMIT) if site else {}
            else:
                found, branch = self._found[state.hole], 0
                reply = self._start(found.explicit[state.root]) or self._start(found.goals[state.root])
            if _error(reply):
                return None
            self._sites[state] = (reply["nextStateId"], branch)
        return self._sites[state]

    def _start(self, printed: str) -> dict[str, Any]:
        statement, names = closed_statement(printed)
        levels = sorted(
            {word for sort in re.findall(r"(?:Type|Sort) (\(.*?\)|\w+)", statement) for word in _levels(sort)}
        )
        self._send("options.set", timeout=0)
        for new_levels in (levels, []):  # Those that the file declared are known to it already.
            if "stateId" in (reply := self._send("goal.start", expr=statement, levels=new_levels)):
                return self._tactic(
                    (reply["stateId"], 0), f"intro {' '.join(names)}" if names else "skip", QUESTION_LIMIT
                )
        return {}

    def _tactic(self, site: Site, tactic: str, seconds: float) -> dict[str, Any]:
        self._send("options.set", timeout=max(1, round(seconds * 1000)))
        goal = {} if site[1] is None else {"goalId": site[1]}
        sequence = f"({textwrap.indent(tactic, ' ').lstrip()}\n)"
        return self._send("goal.tactic", seconds + GRACE, stateId=site[0], tactic=sequence, autoResume=not goal, **goal)

    def _send(self, command: str, seconds: float = QUESTION_LIMIT, **payload: Any) -> dict[str, Any]:
        assert self._repl
        deadline = time.monotonic() + seconds
        try:
            request = json.dumps({"cmd": command, "payload": payload}, ensure_ascii=False)
            self._repl.send(request.encode(errors="replace") + b"\n")
            while not (line := self._repl.receive(deadline)).startswith(b"{"):
                pass
        except BaseException:  # After an interrupt too: the reply that is still to come would be taken for the next.
            self._stop()
            raise
        return json.loads(line)

    def _stop(self) -> None:
        if self._repl:
            self._repl.kill()
        self._repl = self._read = self._hole = None


def closed_statement(printed: str) -> tuple[str, list[str]]:
    """A goal as one proposition, and the names to introduce to get the goal back."""
    goal = read_goal(re.sub(r"✝([⁰¹²³⁴-⁹]*)", lambda mark: f"_{_plain_digits(mark[1])}'", printed), {})
    binders = []
    for local in goal.locals:
        if local.value and local.value != "⋯":
            binders.append(f"let {local.name} : {local.type} := {local.value}; ")
        else:
            binders.append(f"∀ ({local.name} : {local.type}), ")
    names = ["_" if "✝" in local.name else local.name for local in read_goal(printed, {}).locals]
    return "".join(binders) + goal.target, names


def _plain_digits(superscript: str) -> str:
    return superscript.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))


def _levels(sort: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", sort)) - {"max", "imax"}


def _error(reply: dict[str, Any]) -> str | None:
    errors = [said["data"] for said in reply.get("messages") or () if said["severity"] == "error"]
    if errors or reply.get("goals") is None:
        return next(iter(errors), None) or reply.get("parseError") or reply.get("desc") or "it failed"
    return "it leaves a hidden `sorry`" if reply.get("hasSorry") or reply.get("hasUnsafe") else None


def _printed(goal: dict[str, Any]) -> str:
    """One of Pantograph's goals as Lean would print it."""
    lines = [f"case {goal['userName']}"] if goal.get("userName") else []
    for local in goal["vars"]:
        value = f" := {local['value']['pp']}" if local.get("value") else ""
        lines.append(f"{local['userName']} : {local['type']['pp']}{value}")
    return "\n".join(" ".join(line.split()) for line in [*lines, f"⊢ {goal['target']['pp']}"])

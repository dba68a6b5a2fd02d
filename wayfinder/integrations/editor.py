"""Answers the `wayfinder` tactic of `editor/Wayfinder.lean`.

Each request is one JSON line, and gets one, in order. The line `cancel` ends the last request, which is still
answered, and has no answer of its own. Version 2 added that line, `hints` in a request, and `remark` and `unfinished`
in an answer.
"""

import json
import os
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.integrations.advice import full_advice
from wayfinder.integrations.calls import Call
from wayfinder.runtime.run.outcome import CANCELLED
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import Target, text_target
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.source import Source
from wayfinder.runtime.syntax.spans import Lines, Position
from wayfinder.settings import Settings, load_settings

PROTOCOLS = (1, 2)

Answer = dict[str, Any]


def serve(requests: Iterable[bytes], reply: Callable[[Answer], None]) -> None:
    """Lean and the model stay loaded from one request to the next."""
    # Our own Lean meets the file's other `wayfinder`s, which must not start a search each. This makes them `sorry`.
    os.environ["WAYFINDER_INSIDE"] = "1"
    calls: list[Call[None]] = []
    with closing(Runner(Settings())) as runner, ThreadPoolExecutor(1) as thread:
        try:
            for line in requests:
                if line.strip() != b"cancel":
                    calls = [call for call in calls if not call.future.done()]
                    calls.append(Call(thread, partial(_reply, runner, line, reply)))
                elif calls:
                    calls[-1].cancel()
        finally:  # The editor has closed the file.
            for call in calls:
                call.cancel()


def _reply(runner: Runner, line: bytes, reply: Callable[[Answer], None], call: Call[None]) -> None:
    try:
        answer = _answer(runner, _target(line), call)
    except WayfinderError as error:
        answer = {"failure": str(error)}
    except Exception as error:  # Without an answer, the tactic would wait for ever.
        traceback.print_exc()
        answer = {"failure": f"Wayfinder failed: {error!r}."}
    reply(answer)


def _target(line: bytes) -> Target:
    try:
        request = json.loads(line)
        if request["protocol"] not in PROTOCOLS:
            raise WayfinderError(
                "The Lean package and the `wayfinder` command are of different versions.",
                "Take both from the same revision of Wayfinder.",
            )
        path, text = Path(request["path"]).absolute(), request["text"]
        place = Position(**request["start"])
        start, end = map(Lines(text).offset, (place, Position(**request["end"])))
        text = f"{text[:start]}sorry{text[end:]}"
        if command := Outline(text).command_at(start):  # What follows cannot matter, and may be half typed.
            text = text[: command.block[1]] + "\n"
        options = {"timeout": request["seconds"], "hints": request.get("hints") or None, "allow_conditional": True}
        options["lift_lemmas"] = False  # A suggestion replaces only the tactic.
        return text_target(str(path), Source(path, text.encode()), load_settings(path.parent, options), [place])
    except (ValueError, LookupError, TypeError) as error:
        raise WayfinderError(f"The request is not one that the `wayfinder` tactic sends: {error!r}.") from error


def _answer(runner: Runner, target: Target, call: Call[None]) -> Answer:
    if call.cancelled.is_set():
        return {"failure": f"No proof: {CANCELLED}."}
    call.stop = runner.cancel
    report = runner.run([target])
    if not report.holes:
        return {"failure": report.errors[0].message if report.errors else "Lean finds no goal here."}
    hole = report.holes[0]
    if hole.proof is not None:
        return {"proof": hole.proof, "restsOn": list(hole.rests_on), "remark": hole.remark}
    reason = (hole.reason or "").replace("--timeout", "a number of seconds, as in `wayfinder 60`,")
    failure = "\n".join([f"No proof: {reason}.", *full_advice(hole)])
    return {"failure": failure, "unfinished": hole.stuck.proof if hole.stuck else None}

"""Answers the `wayfinder` tactic of `editor/Wayfinder.lean`, one JSON line for each."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.run.runner import Runner
from wayfinder.runtime.run.targets import text_target
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.source import Source
from wayfinder.runtime.syntax.spans import Lines, Position
from wayfinder.settings import Settings, load_settings

PROTOCOL = 1


def serve(requests: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """Lean and the model stay loaded from one request to the next."""
    # Our own Lean meets the file's other `wayfinder`s, which must not start a search each. This makes them `sorry`.
    os.environ["WAYFINDER_INSIDE"] = "1"
    with closing(Runner(Settings(jobs=1))) as runner:
        for line in requests:
            try:
                yield _answer(runner, json.loads(line))
            except WayfinderError as error:
                yield {"failure": str(error)}
            except (ValueError, LookupError, TypeError) as error:
                yield {"failure": f"The request is not one that the `wayfinder` tactic sends: {error!r}."}


def _answer(runner: Runner, request: dict[str, Any]) -> dict[str, Any]:
    if request["protocol"] != PROTOCOL:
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

    options = {"timeout": request["seconds"], "allow_conditional": True}
    target = text_target(str(path), Source(path, text.encode()), load_settings(path.parent, options), [place])
    report = runner.run([target])
    if not report.holes:
        return {"failure": report.errors[0].message if report.errors else "Lean finds no goal here."}
    hole = report.holes[0]
    if hole.proof is None:
        reason = (hole.reason or "").replace("--timeout", "a number of seconds, as in `wayfinder 60`,")
        return {"failure": f"No proof: {reason}."}
    return {"proof": hole.proof, "restsOn": list(hole.rests_on)}

"""One document in Lean's language server.

This speaks to the server's per-file process, `lean --worker`, as `lean --server` would. The outer process only adds
what an editor needs across files, and first reads the cross-references of every library to do so.
"""

import json
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from wayfinder.runtime.lean.plain.rewrite import PlainMessage
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.project.lake import lake_environment
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.spans import Position
from wayfinder.settings import Settings

GRACE = 2.0  # seconds that a tactic gets to notice that it was cancelled, before the server is killed
IDLE = 0.03  # seconds without using a core that show that it has
# This long after an edit, the server starts to report on the whole document, cross-references included, which takes
# longer than most tactics do. An edit that comes sooner spares it that.
DELAY = 0.1
SEVERITIES = {1: "error", 2: "warning"}
# With `weak.`, Lean passes over an option that it does not have.
OPTIONS = (
    f"server.reportDelayMs={DELAY * 1000:.0f}",
    "weak.linter.all=false",
    "weak.warn.sorry=false",
    "weak.maxErrors=0",
)


class OutOfTime(Exception):
    """The work was cancelled, and the server is still usable."""


class LanguageServer(Process):
    """Its imports must stay as they are. Lean elaborates again only from the first command that an edit changes."""

    def __init__(self, file: LeanFile, settings: Settings) -> None:
        environment = {
            **lake_environment(file.toolchain, settings.offline),
            "LEAN_PATH": os.pathsep.join(map(str, file.search_path)),
            "LEAN_SRC_PATH": os.pathsep.join(map(str, file.source_path)),
            # The server asks Lake about the file if it finds one.
            "LAKE": str(file.toolchain.program("lake" if file.setup else "no-lake")),
        }
        # The server learns the options from Lake, but for those that the project gives as arguments.
        given = [f"{name}={value}" for name, value in file.setup.get("options", {}).items() if isinstance(value, str)]
        options = [f"-D{each}" for each in (*given, *OPTIONS)]
        command: list[str | Path] = [file.toolchain.program("lean"), "--worker", *options]
        super().__init__(command, file.root, environment, settings.memory, read_message)
        self._id = {"uri": file.path.absolute().as_uri()}
        self._lines: list[str] = []
        self._version = self._requests = 0
        self._diagnostics: dict[int, list[dict[str, Any]]] = {}
        self._imported: list[Path] | None = None
        self._post(id=0, method="initialize", params={"processId": None, "rootUri": None, "capabilities": {}})

    def messages(self, seconds: float) -> list[PlainMessage]:
        """All that Lean says of the text. Columns are the protocol's own, in UTF-16."""
        version = self._version
        self._request("textDocument/waitForDiagnostics", {**self._id, "version": version}, seconds)
        return [
            PlainMessage(
                Position(each["range"]["start"]["line"] + 1, each["range"]["start"]["character"]),
                SEVERITIES.get(each.get("severity", 3), "information"),
                each["message"],
            )
            for each in self._diagnostics.get(version, ())
        ]

    def goals(self, position: Position, seconds: float) -> list[str]:
        """What an editor would show with the cursor there. Unlike `messages`, this does not wait for the delay."""
        return (self._request("$/lean/plainGoal", self._at(position), seconds) or {}).get("goals", [])

    def definition(self, position: Position, seconds: float) -> Path | None:
        """The file that defines the constant at this place."""
        links = self._request("textDocument/definition", self._at(position), seconds)
        return _path(links[0]["targetUri"]) if links else None

    def imported(self, seconds: float) -> list[Path]:
        """The sources of all that it imports. The server says so once, unasked, when it has looked for them all."""
        deadline = time.monotonic() + seconds
        while self._imported is None and time.monotonic() < deadline:
            time.sleep(IDLE)
            self.messages(seconds)
        return self._imported or []

    @contextmanager
    def limit(self, seconds: float, fallback: str) -> Iterator[None]:
        """If the block takes longer, the text is changed to `fallback`, which cancels the work on it."""
        version = self._version
        timer = threading.Timer(seconds, self._cancel, [fallback])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
        if self._version != version:
            self._settle()
            raise OutOfTime

    def edit(self, text: str) -> None:
        lines = f"{text}\n".split("\n")
        self._version += 1
        document = {**self._id, "version": self._version}
        if not self._lines:
            opened = {**document, "languageId": "lean4", "text": "\n".join(lines)}
            self._post(method="textDocument/didOpen", params={"textDocument": opened, "dependencyBuildMode": "never"})
        else:
            pairs = zip(lines[:-1], self._lines[:-1], strict=False)
            same = next((index for index, (new, old) in enumerate(pairs) if new != old), None)
            same = min(len(lines), len(self._lines)) - 1 if same is None else same
            span = {"start": {"line": same, "character": 0}, "end": {"line": len(self._lines) - 1, "character": 0}}
            change = {"range": span, "text": "\n".join(lines[same:])}
            self._post(method="textDocument/didChange", params={"textDocument": document, "contentChanges": [change]})
        self._lines = lines

    def _cancel(self, fallback: str) -> None:
        with suppress(ProcessDied):  # The waiting thread will hear of it.
            self.edit(fallback)

    def _settle(self) -> None:
        """The server does not say when cancelled work has stopped, and some never does: watch its use of the cores."""
        started = self.cpu_seconds()
        while (before := self.cpu_seconds()) < started + GRACE:
            time.sleep(IDLE)
            if self.cpu_seconds() == before:
                return
        raise ProcessDied("the tactic could not be stopped")

    def _at(self, position: Position) -> dict[str, Any]:
        return {"textDocument": self._id, "position": {"line": position.line - 1, "character": position.column}}

    def _request(self, method: str, params: dict[str, Any], seconds: float) -> Any:
        self._requests += 1
        self._post(id=self._requests, method=method, params=params)
        deadline, published = time.monotonic() + seconds, None
        while True:
            raw = self.receive(deadline)
            # Most of what the server sends is large and soon out of date, and not worth decoding.
            if b'"method":"textDocument/publishDiagnostics"' in raw:
                published = raw
            elif b'"method":"$/lean/importClosure"' in raw:
                self._imported = [_path(uri) for uri in json.loads(raw)["params"]["importClosure"]]
            elif b'"method":"' not in raw and (message := json.loads(raw)).get("id") == self._requests:
                if published:
                    params = json.loads(published.decode(errors="replace"))["params"]
                    self._diagnostics = {params["version"]: params["diagnostics"]}
                return message.get("result")

    def _post(self, **message: Any) -> None:
        self.send(frame(message))


def frame(message: dict[str, Any]) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode(errors="replace")
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def read_message(stream: IO[bytes]) -> bytes:
    """Passes over what a child process of the file's own code has written to the same stream."""
    for line in iter(stream.readline, b""):
        if header := re.search(rb"Content-Length: (\d+)\r\n", line):
            while stream.readline().strip():
                pass
            return stream.read(int(header[1]))
    return b""


def _path(uri: str) -> Path:
    return Path(url2pathname(urlparse(uri).path))

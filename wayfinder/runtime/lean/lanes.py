"""Sends the worker its requests. With cores to spare, it also starts those that the search says may come next."""

import itertools
import json
import time
from collections.abc import Hashable, Iterable
from typing import Any

from wayfinder.runtime.lean.process import Process

REPLY = b"wayfinder-3 "

Request = dict[str, Any]


class Lanes:
    """At most `count` requests run at once, each in a thread of the one worker, so no file is loaded twice."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.count = 1
        self._numbers = itertools.count()
        self._expected: list[tuple[Hashable, Request]] = []
        self._started: dict[Hashable, tuple[int, Request]] = {}  # those that nobody has asked for yet
        self._running: dict[int, float] = {}  # when each was sent
        self._replies: dict[int, tuple[Any, float]] = {}  # with the seconds that each took

    def expect(self, requests: Iterable[tuple[Hashable, Request]]) -> None:
        """The likeliest first, each with a key by which it will be asked for."""
        self._expected = [*requests]

    def ask(self, request: Request, limit: float, key: Hashable = None) -> tuple[Any, float]:
        """The reply, and the seconds that it took."""
        self._expected = [each for each in self._expected if each[0] != key]
        number, early = self._started.pop(key, (None, request))
        if number is None or early.get("milliseconds", 0) < request.get("milliseconds", 0):
            number = self._send(request)
        deadline = time.monotonic() + limit
        while True:
            while self._expected and len(self._running) < self.count - (number in self._replies):
                if (wish := self._expected.pop(0))[0] not in self._started:
                    self._started[wish[0]] = self._send(wish[1]), wish[1]
            if number in self._replies:
                return self._replies.pop(number)
            self._receive(deadline)

    def stop(self, limit: float) -> None:
        """Ends all that nobody has asked for, and forgets it."""
        self._expected, self._started, deadline = [], {}, time.monotonic() + limit
        while self._running:
            self._process.send(b"cancel\n")
            self._receive(deadline)
        self._replies = {}

    def _send(self, request: Request) -> int:
        self._running[number := next(self._numbers)] = time.monotonic()
        self._process.send(json.dumps(request | {"id": number}, ensure_ascii=False).encode(errors="replace") + b"\n")
        return number

    def _receive(self, deadline: float) -> None:
        while not (line := self._process.receive(deadline)).startswith(REPLY):
            pass
        number, reply = json.loads(line[len(REPLY) :])
        self._replies[number] = reply, time.monotonic() - self._running.pop(number)

"""The timing commands run, and measure what they say. No test depends on how long anything takes."""

import json
import sys

import pytest

from wayfinder import Prover
from wayfinder.bench import workloads
from wayfinder.bench.commands import CALLS
from wayfinder.bench.measure import measure
from wayfinder.cli.main import COMMANDS
from wayfinder.errors import WayfinderError


def test_memory_is_that_of_the_command(tmp_path):
    usage = measure([sys.executable, "-c", "import time; held = b'x' * 200_000_000; time.sleep(1)"], tmp_path)
    assert 200 < usage.python_mb < 300 and usage.seconds >= 1 and not usage.lean_mb


def test_a_crash_is_not_timed(tmp_path):
    with pytest.raises(WayfinderError, match="ZeroDivisionError"):
        measure([sys.executable, "-c", "1 / 0"], tmp_path, exits=(0, 1))


def test_every_command_and_api_call_is_in_the_table():
    methods = {
        f"Prover.{name}" for name in vars(Prover) if not name.startswith("_") and name not in ("close", "cancel")
    }
    assert {*COMMANDS, *methods} <= {call.split()[0] for call in CALLS}


def test_the_long_goal_is_as_long_as_asked():
    assert 95_000 < len(workloads.long_goal(100_000)) < 105_000


def test_calls_are_timed_at_both_sizes(wayfinder):
    done = wayfinder("bench", "commands", "--scale", 0.01, "--only", "editor", "--only", "Prover.embed", "--json")
    rows = [(row["call"], len(row["seconds"]), row["error"]) for row in json.loads(done.stdout)["rows"]]
    assert rows == [("editor", 2, None), ("Prover.embed", 2, None)]

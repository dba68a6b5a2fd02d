"""`wayfinder mcp`, driven as an agent drives it: by the SDK's client, over standard input and output."""

import json
import os
import queue
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "wayfinder", "mcp", "--offline"]
EASY = "theorem easy (n : Nat) : n + 0 = n := by sorry\n"
# It is true, and far beyond the search.
HARD = """\
def total : Nat → Nat
  | 0 => 0
  | n + 1 => total n + (n + 1)
theorem hard (n : Nat) : total 0 = 0 ∧ ∃ a b c, n = total a + total b + total c := by
  sorry
"""


class Agent:
    def __init__(self, portal, client, project, process):
        self.portal, self.client, self.project, self.process = portal, client, project, process

    def start(self, tool, progress=None, **arguments):
        return self.portal.start_task_soon(partial(self.client.call_tool, tool, arguments, progress_callback=progress))

    def call(self, tool, **arguments):
        """The text and the structured content of an answer that is no error."""
        result = self.start(tool, **arguments).result(300)
        assert not result.is_error, result.content[0].text
        return result.content[0].text, result.structured_content

    def refused(self, tool, **arguments):
        result = self.start(tool, **arguments).result(300)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def file(self, name, text):
        (path := self.project / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def leans(self):
        return {child.pid for child in self.process.children()}


def environment():
    return {**os.environ, "PYTHONPATH": str(REPOSITORY)}


@contextmanager
def connected(project, *options):
    arguments = [*COMMAND[1:], "--project", str(project), *options]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment())
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        (process,) = (child for child in psutil.Process().children() if str(project) in child.cmdline())
        yield Agent(portal, client, project, process)


@pytest.fixture(scope="module")
def agent(toolchain, tmp_path_factory):
    with connected(tmp_path_factory.mktemp("project"), "--jobs", "2") as agent:
        yield agent


def verdicts(text):
    return [line.partition(" A.lean:")[0] for line in text.splitlines() if " A.lean:" in line and line[:3].isupper()]


def test_the_tools_are_few_and_described(agent):
    tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
    assert list(tools) == ["prove", "repair", "refute", "find_premises"]
    assert {"file", "text", "line", "timeout"} <= set(tools["prove"].input_schema["properties"])
    assert [tool.annotations.read_only_hint for tool in tools.values()] == [False, False, True, True]
    manual = (REPOSITORY / "docs" / "mcp.md").read_text(encoding="utf-8")
    for tool in tools.values():
        assert tool.description and tool.input_schema["required"] == ["file"]
        for name, argument in tool.input_schema["properties"].items():
            assert argument["description"] and argument["type"] and f"`{name}`" in manual


def test_prove_tells_the_outcomes_apart_and_changes_nothing(agent):
    source = (
        f"{EASY}theorem wrong (n : Nat) : n < 5 := by sorry\n{HARD}"
        "theorem blocked (n : Nat) : n = n := by\n  rw [no_such_lemma]\n  sorry\n"
        'def data : Nat := sorry\n#eval IO.println "not the protocol"\n'
    )
    path = agent.file("A.lean", source)
    text, report = agent.call("prove", file="A.lean", timeout=2)
    assert verdicts(text) == ["PROVED", "FALSE", "STUCK", "BROKEN", "SKIPPED"], text
    assert [hole["status"] for hole in report["holes"]] == ["proved", "open", "open", "open", "skipped"]
    assert (report["schema"], report["written"], path.read_bytes()) == (1, [], source.encode())
    easy, _, hard, *_ = report["holes"]
    assert f"Line 1 becomes:\n```lean\n{EASY.replace('sorry', easy['proof'])}```" in text
    assert "The best unfinished proof:" in text and hard["stuck"]["goals"][0].splitlines()[-1] in text
    assert "--timeout" not in text


def test_unsaved_text_keeps_the_same_lean(agent):
    agent.call("prove", file="A.lean", text=EASY)
    leans = agent.leans()
    edited = f"{EASY}theorem two : 1 + 1 = 2 := by sorry\n"
    text, report = agent.call("prove", file="A.lean", text=edited, line=2, hints=["Nat.add_comm", "no_such_hint"])
    assert [(hole["declaration"], hole["status"]) for hole in report["holes"]] == [("two", "proved")]
    assert "Lean knows no `no_such_hint` here" in text and agent.leans() == leans


def test_one_hole_can_be_asked_about_again_and_again(agent):
    asked = {"file": "A.lean", "text": f"-- {os.urandom(8).hex()}\n{HARD}"}  # in no cache
    for tool, seconds in (("refute", 0.2), ("prove", 0.5), ("prove", 1), ("refute", 0.2)):
        assert agent.call(tool, timeout=seconds, **asked)[1]["holes"][0]["tests"]


def test_repair_mends_and_writes_when_asked(agent):
    broken = "theorem swap (a b : Nat) : a + b = b + a := by\n  rw [Nat.no_such]\n"
    path = agent.file("A.lean", f"{broken}theorem unread : NoSuch.thing = 1 := rfl\n")
    text, report = agent.call("repair", file="A.lean")
    assert verdicts(text) == ["PROVED", "BROKEN"] and "Nat.no_such" in path.read_text(encoding="utf-8"), text
    text, report = agent.call("repair", file="A.lean", line=2, write=True)
    assert len(report["holes"]) == 1 and report["written"] == ["A.lean"]
    assert "Nat.no_such" not in path.read_text(encoding="utf-8")


def test_refute_only_tests(agent):
    source = (
        "theorem wrong (xs : List Nat) : xs.reverse = xs := sorry\n"
        "theorem right (xs : List Nat) : xs.reverse.reverse = xs := sorry\n"
        "opaque P : Prop\ntheorem unknown : P := sorry\n"
    )
    text, report = agent.call("refute", file="A.lean", text=source, timeout=0.5)
    assert verdicts(text) == ["FALSE", "NOT REFUTED", "UNTESTED"], text
    wrong, right, unknown = report["holes"]
    assert wrong["false"] and "xs := [" in wrong["reason"]
    assert (right["proof"], right["tests"] > 0, unknown["tests"]) == (None, True, 0)


def test_find_premises_gives_names_with_their_types(agent):
    source = f"{EASY}theorem lengths (xs : List Nat) : xs.reverse.length = xs.length := by sorry\n"
    text, found = agent.call("find_premises", file="A.lean", text=source, line=2, limit=5)
    assert found["declaration"] == "lengths" and len(found["premises"]) == 5
    (wanted,) = (each for each in found["premises"] if each["name"] == "List.length_reverse")
    assert ".reverse.length" in wanted["type"] and f"List.length_reverse : {wanted['type']}" in text
    assert "not a proposition" in agent.refused("find_premises", file="A.lean", text="def n : Nat := sorry\n")


def test_a_write_needs_the_saved_text(agent):
    path = agent.file("A.lean", saved := EASY.replace("\n", "\r\n"))
    assert "differs" in agent.refused("prove", file="A.lean", text=f"{EASY}-- more\n", write=True)
    assert path.read_bytes() == saved.encode()
    text, report = agent.call("prove", file="A.lean", text=EASY, write=True)
    assert path.read_bytes() == saved.replace("sorry", report["holes"][0]["proof"]).encode()
    assert "Wrote A.lean" in text and "no `sorry`" in agent.call("prove", file="A.lean")[0]


def test_a_sketch_is_written_on_request_and_stays_open(agent):
    path = agent.file("A.lean", HARD)
    text, report = agent.call("prove", file="A.lean", timeout=2, sketch=True, write=True)
    assert verdicts(text) == ["STUCK"]
    assert path.read_text(encoding="utf-8") == HARD.replace("sorry", report["holes"][0]["stuck"]["proof"])


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_nothing_is_written_outside_the_project(agent, write):
    outside, dependency = write("Outside.lean", EASY), agent.file(".lake/packages/d/D.lean", EASY)
    (agent.project / "Link.lean").symlink_to(outside)
    (agent.project / "linked").symlink_to(outside.parent)
    climbing = f"linked/../{outside.parent.name}/Outside.lean"
    for file in (outside, os.path.relpath(outside, agent.project), "Link.lean", "linked/Outside.lean", climbing):
        for tool in ("prove", "repair"):
            assert "outside the project" in agent.refused(tool, file=str(file), write=True)
    assert "dependency" in agent.refused("prove", file=str(dependency), write=True)
    assert agent.call("prove", file=str(outside))[1]["summary"]["proved"] == 1
    assert outside.read_bytes() == dependency.read_bytes() == EASY.encode()


def test_a_projects_settings_cannot_ask_for_a_write(agent):
    agent.file("eager/wayfinder.toml", "write = true\n")
    path = agent.file("eager/B.lean", EASY)
    assert agent.call("prove", file="eager/B.lean")[1]["summary"]["proved"] == 1
    assert path.read_bytes() == EASY.encode()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "`file`: Field required"),
        ({"file": "Missing.lean"}, "There is no file"),
        ({"file": "x" * 5000 + ".lean"}, "There is no file"),
        ({"file": "nowhere/A.lean", "text": EASY}, "nowhere"),
        ({"file": "."}, "must name a .lean file"),
        ({"file": "A\0.lean", "text": EASY}, "must name a .lean file"),
        ({"file": "New.lean", "text": EASY, "write": True}, "There is no file"),
        ({"file": "A.lean", "line": 0}, "`line`: Input should be greater"),
        ({"file": "A.lean", "timeout": "long"}, "`timeout`: Input should be a valid number"),
        ({"file": "A.lean", "seconds": 1}, "The arguments are file, text, line, timeout"),
        ({"file": "A.lean", "text": EASY, "hints": ["a] <;> sorry"]}, "A hint must be the name"),
        ({"file": "A.lean", "text": EASY, "line": 9}, "The nearest is at 1:"),
        ({"file": "A.lean", "text": f"import NoSuchModule\n{EASY}"}, "imports cannot be loaded"),
    ],
)
def test_bad_input_is_a_clear_error(agent, arguments, words):
    assert words in agent.refused("prove", **arguments)


def test_an_unknown_tool_is_refused(agent):
    with pytest.raises(MCPError, match="Use prove, repair"):
        agent.call("simp", file="A.lean")


@pytest.mark.parametrize("tool", ["prove", "refute"])
def test_a_call_gives_progress_and_can_be_cancelled(agent, tool):
    """The next call would wait for an hour if the first went on."""
    source = f"{EASY}{HARD}"
    path, heard = agent.file("A.lean", source), queue.SimpleQueue()

    async def progress(seconds, total, message):
        heard.put((seconds, message))

    running = agent.start(tool, progress, file="A.lean", timeout=3600, **({"write": True} if tool == "prove" else {}))
    while "of 2 holes done" not in (first := heard.get(timeout=300))[1]:
        pass
    assert heard.get(timeout=300)[0] > first[0]
    running.cancel()
    assert agent.call("prove", file="A.lean", line=1)[1]["summary"]["proved"] == 1
    assert path.read_bytes() == source.encode()


def test_changed_imports_are_noticed(agent):
    agent.file("p/lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "P"\n')
    agent.file("p/P/K.lean", "def k := 1\n")
    agent.file("p/P/M.lean", "def m := 2\n")
    agent.file("p/P.lean", source := "import P.K\ntheorem one : k = 1 := by sorry\n")
    assert agent.call("prove", file="p/P.lean")[0].startswith("PROVED")
    agent.file("p/P/K.lean", "def k := 2\n")
    assert agent.call("prove", file="p/P.lean")[0].startswith("FALSE")
    unsaved = f"import P.M\n{source.replace('= 1', '= m')}"
    assert agent.call("prove", file="p/P.lean", text=unsaved)[0].startswith("PROVED")
    agent.file("p/P/M.lean", "def m := 3\n")
    assert agent.call("prove", file="p/P.lean", text=unsaved)[0].startswith("FALSE")


@pytest.mark.parametrize(("bound", "kept"), [(("--documents", "2"), 2), (("--keep-memory", "1"), 1)])
def test_the_file_used_longest_ago_is_closed(toolchain, tmp_path, bound, kept):
    with connected(tmp_path, "--jobs", "1", *bound) as agent:
        for name in "ABAC":
            before = agent.leans()
            agent.call("refute", file=f"{name}.lean", text=EASY, timeout=0.1)
            agent.refused("prove", file="Missing.lean")  # Its turn comes after the closing.
            if not before:
                first = agent.leans()
        assert len(leans := agent.leans()) == kept
        assert (first <= leans) == (kept == 2)
    assert not any(map(psutil.pid_exists, leans))


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
@pytest.mark.parametrize("ending", ["closed input", "signal"])
def test_it_ends_in_the_middle_of_a_search_and_leaves_no_process(toolchain, tmp_path, ending):
    """By hand, as a client of an earlier version of the protocol, so that each line of its output is seen."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    arguments = {"file": "A.lean", "text": f'#eval IO.println "noise"\n{HARD}', "timeout": 3600}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "prove", "arguments": arguments, "_meta": {"progressToken": 1}},
        },
    ]
    pipe = subprocess.PIPE
    with psutil.Popen(COMMAND, cwd=tmp_path, env=environment(), stdin=pipe, stdout=pipe, stderr=pipe) as server:
        try:
            server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **each}).encode() + b"\n" for each in messages)
            server.stdin.flush()
            while "holes done" not in json.loads(server.stdout.readline()).get("params", {}).get("message", ""):
                pass
            children = server.children(recursive=True)
            server.send_signal(signal.SIGTERM) if ending == "signal" else server.stdin.close()
            assert server.wait(120) == (128 + signal.SIGTERM if ending == "signal" else 0)
        finally:
            if server.is_running():
                server.kill()
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout) and server.stderr.read() == b""
    assert children and not [each for each in children if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_without_the_extra_it_says_how_to_install_it():
    script = "import sys; sys.modules.update(dict.fromkeys(['mcp', 'anyio', 'pydantic'])); import wayfinder.__main__"
    run = partial(subprocess.run, env=environment(), capture_output=True, text=True)
    assert "mcp " in run([sys.executable, "-c", script, "--help"], check=True).stdout
    done = run([sys.executable, "-c", script, "mcp"])
    assert (done.returncode, done.stdout) == (2, "") and 'pip install ".[mcp]"' in done.stderr

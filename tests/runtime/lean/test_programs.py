import os
import subprocess

import pytest

from wayfinder.runtime.lean import programs


@pytest.fixture
def sources(toolchain, tmp_path, write, monkeypatch):
    monkeypatch.setenv("WAYFINDER_CACHE", str(tmp_path / "Jürgen's cache, v2"))
    monkeypatch.setattr(programs, "SOURCES", tmp_path)
    write("Greeting.lean", 'def greeting := "hello"\n')
    write("Greeter.lean", "import Greeting\ndef main := IO.println greeting\n")
    write("Faulty.lean", "def main := no_such_name\n")


def test_a_program_is_built_once_and_again_if_it_is_damaged(toolchain, sources, capsys):
    program = programs.build(toolchain, "Greeter")
    assert programs.build(toolchain, "Greeter") == program
    assert capsys.readouterr().err.count("Compiling") == 1
    program.write_bytes(program.read_bytes()[:100])
    rebuilt = programs.build(toolchain, "Greeter")
    assert subprocess.run([rebuilt], env=toolchain.environment(), capture_output=True).stdout.strip() == b"hello"


def test_a_failed_build_gives_lean_s_words_and_the_way_around(toolchain, sources):
    with pytest.raises(programs.BuildError, match=r"(?s)no_such_name.*--backend server"):
        programs.build(toolchain, "Faulty")


def test_a_long_build_says_how_far_it_is(toolchain, sources, capsys, monkeypatch):
    monkeypatch.setattr(programs, "REPORT_EVERY", 0)
    programs.build(toolchain, "Greeter")
    assert [line.rpartition(" ")[2] for line in capsys.readouterr().err.splitlines()[1:]] == [
        "20%",
        "40%",
        "60%",
        "80%",
    ]


@pytest.mark.skipif(os.name == "nt", reason="the stand-in compiler is a shell script")
@pytest.mark.parametrize(
    "fault",
    [
        "exit 1",
        'case "$*" in *-lleanshared*) exit 1;; esac',
        # It links, but the loader refuses what comes of it.
        'case "$*" in *-lleanshared*) while [ "$1" != -o ]; do shift; done; printf "#!/bin/sh\\nexit 127" > "$2";'
        ' chmod +x "$2"; exit;; esac',
    ],
)
def test_the_interpreter_runs_what_cannot_be_linked(toolchain, sources, write, capsys, monkeypatch, fault):
    (compiler := write("compiler", f'#!/bin/sh\n{fault}\nunset LEAN_CC\nexec leanc "$@"\n')).chmod(0o755)
    monkeypatch.setenv("LEAN_CC", str(compiler))
    program = programs.build(toolchain, "Greeter")
    assert programs.build(toolchain, "Greeter") == program and program.name == programs.LAUNCHER
    assert capsys.readouterr().err.count("cannot be linked") == 1
    assert subprocess.run([program], env=toolchain.environment(), capture_output=True).stdout.strip() == b"hello"
    monkeypatch.delenv("LEAN_CC")
    assert programs.build(toolchain, "Greeter").stem == "Greeter"

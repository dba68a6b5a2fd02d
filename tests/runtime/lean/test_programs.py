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

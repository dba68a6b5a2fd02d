from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def git(git, monkeypatch, write):
    """The programs under test run git too, and must not meet the user's own configuration."""
    config = write("gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    return lambda *arguments: git(*arguments).strip()


@pytest.fixture
def installed(toolchain, monkeypatch):
    """Lets other programs start this checkout's `wayfinder`."""
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    return REPOSITORY

#!/usr/bin/env python3
"""Sets Wayfinder up in `.venv`, with Lean if you have none that suits, and runs it.

python quickstart.py example       proves the holes of examples/Basics.lean, and shows the proofs
python quickstart.py test [ARGS]   runs the tests; ARGS go to pytest
python quickstart.py develop       only installs what the tests and the linters need
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"


def run(*command: object) -> None:
    environment = {**os.environ, "PATH": os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])}
    if status := subprocess.run([str(part) for part in command], cwd=ROOT, env=environment).returncode:
        sys.exit(status)


def install(extra: str) -> None:
    """Runs pip again only when the dependencies or the C sources have changed."""
    sources = [ROOT / "pyproject.toml", *sorted(ROOT.glob("wayfinder/**/*.[ch]"))]
    state = hashlib.sha256(b"".join([bytes(ROOT), *(source.read_bytes() for source in sources)])).hexdigest()
    stamp = VENV / f"installed-{extra}"
    if not stamp.exists() or stamp.read_text() != state:
        print(f"Installing Wayfinder and its `{extra}` extra into {VENV}.", file=sys.stderr)
        if not any(PROGRAMS.glob("pip*")):
            run(sys.executable, "-m", "venv", VENV)
        run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".[{extra}]")
        stamp.write_text(state)
    run(PYTHON, "-m", "wayfinder.runtime.project.install")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is run by whatever Python the user has)
        sys.exit("Wayfinder needs Python 3.11 or later.")
    action, *arguments = sys.argv[1:] or [""]
    if action not in ("example", "test", "develop"):
        sys.exit(__doc__)
    install("lean" if action == "example" else "dev")
    if action == "example":
        run(PYTHON, "-m", "wayfinder", "prove", "--offline", "examples/Basics.lean", *arguments)
    if action == "test":
        run(PYTHON, "-m", "pytest", *arguments)


if __name__ == "__main__":
    main()

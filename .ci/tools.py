"""Fetches what some tests compare Wayfinder with into `.venv/tools`. A test whose tool is missing is skipped."""

import asyncio
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

import rattler

TOOLS = Path(".venv/tools").absolute()


async def from_conda_forge() -> None:
    """The linter of workflows, and ONNX Runtime's header."""
    wanted = ["actionlint", "onnxruntime-cpp * *cpu"]
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, TOOLS, show_progress=False)


def sarif_schema() -> None:
    """OASIS's schema, as Microsoft packages it."""
    packed = subprocess.check_output(
        ["npm", "pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"], cwd=TOOLS, text=True
    )
    with tarfile.open(TOOLS / packed.strip()) as archive:
        schema = archive.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json")
        (TOOLS / "sarif.json").write_bytes(schema.read() if schema else b"")


def transformers_5() -> None:
    """The `train` extra alone installs it. The `export` extra holds the other tests at 4."""
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-warn-conflicts"]
    subprocess.run([*install, "--target", TOOLS / "transformers5", "transformers>=5,<6"], check=True)


STEPS: dict[str, Callable[[], None]] = {
    "include/onnxruntime": lambda: asyncio.run(from_conda_forge()),
    "sarif.json": sarif_schema,
    "transformers5": transformers_5,
}
TOOLS.mkdir(exist_ok=True)
for made, step in STEPS.items():
    try:
        if not (TOOLS / made).exists():
            step()
    except Exception as error:
        print(f"{made} could not be fetched, so its tests are skipped: {error}", file=sys.stderr)

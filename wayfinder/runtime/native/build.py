"""Compiles the ops' library. `setup.py` runs this file by its path, so it imports nothing of Wayfinder's."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).parent
LIBRARY_NAME = "libternary" + {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
# Contraction would fuse a product and a sum on some CPUs only, and the paths would no longer agree to the bit.
FLAGS = ("-std=gnu11", "-O2", "-ffp-contract=off", "-fno-math-errno", "-fwrapv", "-fvisibility=hidden")


def compiler() -> list[str] | None:
    """`CC`, or else the first of the usual names. The source needs GCC's or Clang's vector extensions."""
    if chosen := os.environ.get("CC"):
        return shlex.split(chosen, posix=os.name != "nt")
    names = ("clang",) if os.name == "nt" else ("cc", "clang", "gcc")  # GCC misaligns AVX values on Windows's stack.
    return next(([found] for name in names if (found := shutil.which(name))), None)


def build(folder: Path) -> Path:
    """Raises `OSError` where there is no compiler, and `CalledProcessError` where it fails."""
    command = compiler()
    if command is None:
        raise FileNotFoundError("no C compiler was found")
    linking = ["-shared"] if os.name == "nt" else ["-shared", "-fPIC", "-lm"]
    library = folder / LIBRARY_NAME
    subprocess.run([*command, *FLAGS, *map(str, sorted(SOURCES.glob("*.c"))), *linking, "-o", str(library)], check=True)
    return library

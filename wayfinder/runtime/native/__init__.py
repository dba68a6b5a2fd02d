"""Finds the library of ternary ops, and says which of its kernels runs here."""

import ctypes
import os
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.native.build import LIBRARY_NAME, SOURCES

LIBRARY = SOURCES / LIBRARY_NAME
STOCK = "stock"  # No library: ONNX Runtime expands each op into its own standard ones.
BUILD_REMEDY = "Install GCC or Clang (on Windows, Clang 19 or later), then run `python -m wayfinder.runtime.native`."


@cache
def kernels() -> tuple[str, ...]:
    """The code paths that this CPU can run, the fastest first."""
    try:
        name_at = ctypes.CDLL(str(LIBRARY)).wayfinder_path_name
    except OSError:  # Not built, or built for another kind of machine.
        return (STOCK,)
    name_at.argtypes, name_at.restype = [ctypes.c_size_t], ctypes.c_char_p
    return (*(name.decode() for name in takewhile(bool, map(name_at, count()))), STOCK)


def kernel() -> str:
    """The code path in use: the fastest, unless `WAYFINDER_KERNEL` names another."""
    name = os.environ.get("WAYFINDER_KERNEL") or kernels()[0]
    if name not in kernels():
        raise WayfinderError(
            f"WAYFINDER_KERNEL is {name!r}, which is no kernel that runs here.",
            f"Unset it, or choose from: {', '.join(kernels())}.",
        )
    return name


def op_library() -> Path | None:
    """The file to give `register_custom_ops_library`, or None where the model runs on stock ops."""
    return None if kernel() == STOCK else LIBRARY

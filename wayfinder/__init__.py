"""Wayfinder closes the `sorry` holes in Lean 4 projects."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# ONNX Runtime sends usage events unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
__all__ = ["Change", "Premise", "Problem", "Prover", "Report", "Result", "Stuck", "WayfinderError"]

if TYPE_CHECKING:
    from wayfinder.api import Prover
    from wayfinder.errors import WayfinderError
    from wayfinder.records import Change, Problem, Report, Result, Stuck
    from wayfinder.runtime.premises.selector import Premise

_HOMES = {"Prover": "api", "WayfinderError": "errors", "Premise": "runtime.premises.selector"}


def __getattr__(name: str) -> Any:
    """Loads the API when it is first used, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'wayfinder' has no attribute {name!r}")
    return getattr(import_module(f"wayfinder.{_HOMES.get(name, 'records')}"), name)

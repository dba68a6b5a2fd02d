"""Wayfinder closes the `sorry` holes in Lean 4 projects."""

import os

# ONNX Runtime sends usage events unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"

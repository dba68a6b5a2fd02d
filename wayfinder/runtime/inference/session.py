"""Opens a bundle's ONNX files in ONNX Runtime, on the native ops where they are built."""

from dataclasses import dataclass
from pathlib import Path

import onnxruntime

from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED_MODEL
from wayfinder.model.manifest import ENCODER, NAVIGATOR, check_bundle
from wayfinder.runtime.native import op_library

FATAL_ONLY = 4  # Errors reach us as exceptions; ONNX Runtime need not print them too.


@dataclass(frozen=True)
class Bundle:
    folder: Path
    encoder: onnxruntime.InferenceSession
    navigator: onnxruntime.InferenceSession


def open_session(model: Path | bytes, threads: int = 1, native: bool = True) -> onnxruntime.InferenceSession:
    """One thread by default, since each job of a run has a core and a session of its own."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = FATAL_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Idle threads would take Lean's cores.
    if native and (library := op_library()):
        options.register_custom_ops_library(str(library))
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def open_bundle(folder: Path | None = None, threads: int = 1) -> Bundle:
    """The bundle in `folder`, or the shipped one."""
    folder = folder or SHIPPED_MODEL
    check_bundle(folder)
    try:
        return Bundle(folder, open_session(folder / ENCODER, threads), open_session(folder / NAVIGATOR, threads))
    except WayfinderError:
        raise
    except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
        raise WayfinderError(
            f"ONNX Runtime {onnxruntime.__version__} cannot load the model in {folder}: {error}",
            "Upgrade it (pip install -U onnxruntime), or export the model again.",
        ) from None

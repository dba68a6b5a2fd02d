"""Times a bundle against the same network in ONNX Runtime's own int8, on one thread."""

import json
import logging
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import InferenceSession
from onnxruntime.quantization import QuantType, quantize_dynamic

from wayfinder.errors import WayfinderError
from wayfinder.export.functions import plain_functions
from wayfinder.export.samples import sample_tokens
from wayfinder.export.stock import in_stock_ops
from wayfinder.model.manifest import ENCODER, NAVIGATOR
from wayfinder.model.tokens import Tokenizer
from wayfinder.runtime.inference.session import Bundle, open_session

# 37 is the kernels' worst case: the fewest tokens for which a third tile of 16 is multiplied whole.
GOAL_LENGTHS = (32, 37, 64, 96, 128, 192, 256)
BATCHES = ((8, 48), (32, 256), (224, 256))  # The shortest and longest of each batch's evenly spread lengths.
BATCH_SIZE = 16
BURST = 4  # Runs in a row, so that each side is timed with its own weights in the cache.


@dataclass(frozen=True)
class Race:
    work: str
    seconds: float
    int8_seconds: float
    int8_difference: float  # From our output, as a share of its RMS: shows that the rival does the same job.

    @property
    def speedup(self) -> float:
        return self.int8_seconds / self.seconds


def stock_int8(path: Path) -> InferenceSession:
    """The strongest stock rival: ONNX Runtime's fused norm and attention, and none of our rounding steps."""
    model = onnx.load(path)
    if not model.functions:
        raise WayfinderError(f"{path} has no ternary ops to time.", "Export a ternary model with --precision ternary.")
    heads = json.loads(path.with_name("config.json").read_bytes())["num_attention_heads"]
    plain = in_stock_ops(model, plain_functions(heads))
    plain.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    with tempfile.TemporaryDirectory() as scratch:
        quantised = Path(scratch, "int8.onnx")
        logging.disable(logging.WARNING)  # It advises a step that prepares for static quantisation.
        try:
            quantize_dynamic(
                plain,
                quantised,
                ["MatMul"],
                reduce_range=True,  # At the full range its kernels saturate on ternary weights.
                weight_type=QuantType.QInt8,
                extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
            )
        finally:
            logging.disable(logging.NOTSET)
        return open_session(quantised.read_bytes(), native=False)


def _race(work: str, sessions: tuple[InferenceSession, ...], inputs: dict[str, np.ndarray], seconds: float) -> Race:
    """The least time of each, in turns, so that other load on the machine falls on both alike."""
    ours, theirs = (np.concatenate([output.ravel() for output in each.run(None, inputs)]) for each in sessions)
    least, deadline = [np.inf, np.inf], time.perf_counter() + seconds
    while least[0] == np.inf or time.perf_counter() < deadline:
        for side, session in enumerate(sessions):
            for _ in range(BURST):
                start = time.perf_counter()
                session.run(None, inputs)
                least[side] = min(least[side], time.perf_counter() - start)
    return Race(work, least[0], least[1], float(np.linalg.norm(ours - theirs) / np.linalg.norm(ours)))


def races(bundle: Bundle, seconds: float) -> Iterator[Race]:
    """Single goals, batches of mixed lengths, then the heads; about `seconds` for each."""
    tokenizer = Tokenizer.load(bundle.folder)
    encoders = (bundle.encoder, stock_int8(bundle.folder / ENCODER))
    works = {f"one goal, {length} tokens": [length] for length in GOAL_LENGTHS}
    for shortest, longest in BATCHES:
        lengths = np.linspace(shortest, longest, BATCH_SIZE, dtype=int).tolist()
        works[f"{BATCH_SIZE} texts, {shortest} to {longest} tokens"] = lengths
    for work, lengths in works.items():
        yield _race(work, encoders, sample_tokens(lengths, len(tokenizer)), seconds)

    random = np.random.default_rng(0)
    row = {
        each.name: random.standard_normal((1, *each.shape[1:]), np.float32) for each in bundle.navigator.get_inputs()
    }
    yield _race("heads, one goal", (bundle.navigator, stock_int8(bundle.folder / NAVIGATOR)), row, seconds)

"""Holds the exported files to the torch model, on the native ops and on stock ones."""

from pathlib import Path

import numpy as np
import torch

from wayfinder.errors import WayfinderError
from wayfinder.export.samples import sample_tokens
from wayfinder.model.manifest import ENCODER, NAVIGATOR
from wayfinder.runtime.inference.session import open_session
from wayfinder.train.model import Model

# Of the RMS of an output. The ternary ops are exact, but a float layer before one can differ in its last bit and
# flip the rounding of an activation. A few such flips among the rows checked stay under this.
TOLERANCE = 1e-2
HEAD_ROWS = 64


def _require_close(ours: np.ndarray, theirs: np.ndarray, what: str) -> float:
    difference = float(np.linalg.norm(ours - theirs) / max(float(np.linalg.norm(theirs)), 1e-12))
    if not difference <= TOLERANCE:  # NaN fails too.
        raise WayfinderError(
            f"The exported {what} differs from torch's by {difference:.1e} of its size; the limit is {TOLERANCE:.0e}."
        )
    return difference


@torch.no_grad()
def check_parity(model: Model, folder: Path) -> float:
    """The largest difference of any output, as a share of that output's RMS."""
    longest = min(model.tokenizer.max_tokens, 256)
    batches = [sample_tokens(lengths, len(model.tokenizer)) for lengths in ([1], [longest // 3 + 1, longest, 2])]
    hidden = [
        model.encoder(**{name: torch.from_numpy(value) for name, value in batch.items()}).last_hidden_state.numpy()
        for batch in batches
    ]
    random = np.random.default_rng(0)
    rows = {
        name: random.standard_normal((HEAD_ROWS, *example.shape[1:]), np.float32)
        for name, example in model.heads.example_inputs().items()
    }
    outputs = [output.numpy() for output in model.heads(*map(torch.from_numpy, rows.values()))]

    differences = []
    for native in (True, False):
        encoder, navigator = (open_session(folder / name, native=native) for name in (ENCODER, NAVIGATOR))
        for batch, wanted in zip(batches, hidden, strict=True):
            kept = batch["attention_mask"] != 0
            differences.append(_require_close(encoder.run(None, batch)[0][kept], wanted[kept], "encoder output"))
        # All at once, and one by one: a single row has a kernel of its own.
        singly = [navigator.run(None, {name: rows[name][i : i + 1] for name in rows}) for i in range(HEAD_ROWS)]
        for found in (navigator.run(None, rows), map(np.concatenate, zip(*singly, strict=True))):
            for name, ours, theirs in zip(model.heads.output_names, found, outputs, strict=True):
                differences.append(_require_close(ours, theirs, f"output `{name}`"))
    return max(differences)

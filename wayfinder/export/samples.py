"""Inputs to check and to time an encoder on."""

import numpy as np


def sample_tokens(lengths: list[int], vocabulary: int) -> dict[str, np.ndarray]:
    """The encoder's inputs for random texts of these lengths, padded to the longest."""
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    return {"input_ids": np.random.default_rng(0).integers(vocabulary, size=mask.shape) * mask, "attention_mask": mask}

"""Small dense networks over named signals, and their file. `train/dense.py` fits them."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wayfinder.errors import WayfinderError

FORMAT = 1


@dataclass(frozen=True)
class Stage:
    """Dense layers with ReLU between them, from one array for each signal to one of log-odds."""

    signals: Sequence[str]
    layers: Sequence[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def linear(cls, bias: float, weights: Mapping[str, float]) -> "Stage":
        return cls(list(weights), [(np.array([*weights.values()], np.float32)[:, None], np.array([bias], np.float32))])

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.signals)}

    def __call__(self, signals: Mapping[str, Any]) -> np.ndarray:
        return self.of_rows(np.array([signals[name] for name in self.signals], np.float32).T)

    def of_rows(self, values: np.ndarray) -> np.ndarray:
        for number, (weights, bias) in enumerate(self.layers):
            # `@` would wake BLAS's threads, which then spin on the cores that Lean needs.
            values = np.einsum("ik,kj->ij", np.maximum(values, 0) if number else values, weights) + bias
        return values[:, 0]


def save_stages(path: Path, stages: Mapping[str, Stage]) -> None:
    arrays: dict[str, Any] = {"format": FORMAT}
    for name, stage in stages.items():
        arrays[f"{name}_signals"] = np.array(stage.signals)
        for number, (weights, bias) in enumerate(stage.layers):
            arrays[f"{name}_{number}"] = np.vstack([weights, bias]).astype(np.float32)
    np.savez_compressed(path, **arrays)


def load_stages(path: Path, names: Sequence[str]) -> dict[str, Stage]:
    remedy = "Reinstall Wayfinder, or pass `--without model`."
    try:
        with path.open("rb") as stream, np.load(stream) as arrays:
            if arrays["format"] != FORMAT:
                raise WayfinderError(f"The ranker {path} is not of format {FORMAT}.", remedy)
            stages = {}
            for name in names:
                layers = [arrays[key] for key in sorted(arrays) if key[:-1] == f"{name}_"]
                stages[name] = Stage(arrays[f"{name}_signals"].tolist(), [(each[:-1], each[-1]) for each in layers])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise WayfinderError(f"The ranker {path} is damaged: {error}.", remedy) from error
    return stages

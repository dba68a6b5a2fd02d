"""Fuses the signals into the log-odds that a proof cites each candidate, by a small network or by fixed weights."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED
from wayfinder.runtime.premises.signals import Signals

SHIPPED_RANKER = SHIPPED / "ranker.npz"
FORMAT = 1
STAGES = ("first", "second")  # over all candidates; over the shortlist, once Lean has unified it


@dataclass(frozen=True)
class Stage:
    """Dense layers with ReLU between them."""

    signals: Sequence[str]
    layers: Sequence[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def linear(cls, bias: float, weights: Mapping[str, float]) -> "Stage":
        return cls(list(weights), [(np.array([*weights.values()], np.float32)[:, None], np.array([bias], np.float32))])

    def __call__(self, signals: Signals) -> np.ndarray:
        values = np.array([signals[name] for name in self.signals], np.float32).T
        for number, (weights, bias) in enumerate(self.layers):
            values = (np.maximum(values, 0) if number else values) @ weights + bias
        return values[:, 0]


@dataclass(frozen=True)
class Ranker:
    first: Stage
    second: Stage

    def save(self, path: Path) -> None:
        arrays: dict = {"format": FORMAT}
        for name, stage in zip(STAGES, (self.first, self.second), strict=True):
            arrays[f"{name}_signals"] = np.array(stage.signals)
            for number, (weights, bias) in enumerate(stage.layers):
                arrays[f"{name}_{number}"] = np.vstack([weights, bias]).astype(np.float32)
        np.savez_compressed(path, **arrays)


FIXED = Ranker(
    Stage.linear(
        -9.0,
        {
            "constants_left": 2.0,
            "like_best": 2.0,
            "votes_relative": 2.0,
            "cited": 0.4,
            "in_file": 0.7,
            "nearness": 1.5,
            "mentioned": 1.0,
            "words_missed": -0.3,
        },
    ),
    Stage.linear(0.0, {"first_logit": 3.0, "fits_occurs": 1.0, "fits_apply": 1.0, "fits_exact": 2.0}),
)


@cache
def load_ranker(path: Path = SHIPPED_RANKER) -> Ranker:
    remedy = "Reinstall Wayfinder, or pass `--without model`."
    try:
        with np.load(path) as arrays:
            if arrays["format"] != FORMAT:
                raise WayfinderError(f"The premise ranker {path} is not of format {FORMAT}.", remedy)
            stages = []
            for name in STAGES:
                layers = [arrays[key] for key in sorted(arrays) if key[:-1] == f"{name}_"]
                stages.append(Stage(arrays[f"{name}_signals"].tolist(), [(each[:-1], each[-1]) for each in layers]))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise WayfinderError(f"The premise ranker {path} is damaged: {error}.", remedy) from error
    return Ranker(*stages)

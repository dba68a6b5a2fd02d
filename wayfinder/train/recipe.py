"""The settings of a training run. `configs/base.yaml` explains each, and holds its default."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import yaml

from wayfinder.errors import WayfinderError
from wayfinder.model.banks import BANKS

RECIPES = Path(__file__).parents[1] / "configs"
FROM_NOTHING = ("ternary", "bytes")


@dataclass(frozen=True)
class Recipe:
    encoder: str
    frozen: bool
    keep_layers: float
    keep_neurons: float
    teacher: str
    ternary: bool
    max_tokens: int
    embed_dim: int
    layers: int
    attention_heads: int
    feed_forward_dim: int
    vocabulary: int
    dropout: float
    feature_dim: int
    bridge_dim: int
    navigator_dim: int
    retrieval_dim: int
    navigable_banks: list
    anchor_min_steps: int
    seed: int
    steps: int
    batch_size: int
    learning_rate: float
    encoder_learning_rate: float
    weight_decay: float
    rename: float
    precision: str
    holdout: bool
    save_every: int


_KINDS: dict[str, Any] = {each.name: each.type for each in fields(Recipe)}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}
_RANGES = {
    **{name: (1, math.inf) for name, kind in _KINDS.items() if kind is int},
    **{name: (0, 1) for name, kind in _KINDS.items() if kind is float},
    "seed": (0, 2**31),
    "steps": (0, math.inf),
    "max_tokens": (16, 512),
}


def load_recipe(recipe: str = "base", overrides: Sequence[str] = ()) -> Recipe:
    """A recipe of ours by name, or a YAML file, over `base`; then each `KEY=VALUE`."""
    ours = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    values: dict[str, Any] = {}
    for path in (ours["base"], ours.get(recipe, Path(recipe))):
        try:
            values |= _checked(path.read_bytes(), str(path))
        except OSError as error:
            remedy = f"Name a YAML file, or one of: {', '.join(ours)}."
            raise WayfinderError(f"Cannot read the recipe {path}: {error.strerror}", remedy) from None
    for override in overrides:
        values |= _checked(override.replace("=", ": ", 1).encode(), f"--set {override}")
    return Recipe(**values)


def _checked(text: bytes, origin: str) -> dict[str, Any]:
    try:
        values = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise WayfinderError(f"{origin}: not YAML: {error}") from None
    if not isinstance(values, dict):
        raise WayfinderError(f"{origin}: expected settings, each a key with a value")
    for key, value in values.items():
        if key not in _KINDS:
            raise WayfinderError(f"{origin}: there is no setting `{key}`", f"{RECIPES / 'base.yaml'} lists them.")
        if _KINDS[key] is float and type(value) in (int, str):
            values[key] = value = _number(value)
        if wanted := _fault(key, value):
            raise WayfinderError(f"{origin}: `{key}` must be {wanted}, not {value!r}")
    return values


def _number(value: int | str) -> float | int | str:
    """YAML takes 1e-3 for text."""
    try:
        return float(value)
    except (ValueError, OverflowError):
        return value


def _fault(key: str, value: Any) -> str | None:
    if type(value) is not _KINDS[key]:
        return _WANTED[_KINDS[key]]
    if key in _RANGES and not _RANGES[key][0] <= value <= _RANGES[key][1]:
        least, most = _RANGES[key]
        return f"at least {least}" if most == math.inf else f"from {least} to {most}"
    if key == "navigable_banks" and not (value and all(bank in BANKS and value.count(bank) == 1 for bank in value)):
        return f"some of {', '.join(BANKS)}, each once"
    if key == "precision" and value not in ("auto", "bf16", "fp32"):
        return "auto, bf16 or fp32"
    return None

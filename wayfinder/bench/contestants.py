"""Who competes: Lean's own tactics, and the prover in any configuration."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.settings import Settings, load_settings

RIVALS = ("rfl", "simp", "simp_all", "omega", "decide", "exact?", "aesop", "grind", "grind +suggestions", "try?")
PROVER = "wayfinder"
KEYS = ("name", "timeout", "backend", "model", "without")


@dataclass(frozen=True)
class Contestant:
    name: str  # results are kept under it
    settings: Settings
    tactic: str | None = None  # None for the prover
    imports: tuple[str, ...] = ()  # what a rival needs that the file may lack


def rival(tactic: str, settings: Settings, imports: tuple[str, ...] = ()) -> Contestant:
    return Contestant(_timed(tactic, settings), settings, tactic, imports)


def prover(configuration: str, folder: Path, options: Mapping[str, Any]) -> Contestant:
    """Reads `default`, or changes to the settings such as `without=model,without=spread,timeout=2`."""
    changes: dict[str, Any] = {}
    words = [PROVER]
    for change in [] if configuration == "default" else configuration.split(","):
        key, _, value = (part.strip() for part in change.partition("="))
        if key not in KEYS or not value:
            raise WayfinderError(
                f"--prover cannot read {change!r}.", f"Write `default`, or KEY=VALUE for any of {KEYS}."
            )
        changes[key] = [*changes.get(key, ()), value] if key == "without" else value
        if key != "timeout":
            words.append(f"{key} {value}")
    with suppress(KeyError, ValueError):  # the settings name what is not a number
        changes["timeout"] = float(changes["timeout"])
    name = changes.pop("name", " ".join(words))
    settings = load_settings(folder, {**options, **changes})
    return Contestant(_timed(name, settings), settings)


def _timed(name: str, settings: Settings) -> str:
    """Results under different time limits must not be mixed."""
    return name if settings.timeout == Settings.timeout else f"{name}, {settings.timeout:g} s"

"""A bundle's manifest: the version of its format, and a digest of each file, so that damage is found before use."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.folders import SHIPPED_MODEL

FORMAT = 1  # Raise it when the ops' inputs or arithmetic change.
MANIFEST = "manifest.json"
ENCODER = "encoder.onnx"
NAVIGATOR = "navigator.onnx"


@dataclass(frozen=True)
class Manifest:
    format: int
    precision: str  # "ternary" or "fp32"
    files: dict[str, str]  # name to SHA-256


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(folder: Path, precision: str) -> None:
    files = {path.name: _digest(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST}
    (folder / MANIFEST).write_text(json.dumps(asdict(Manifest(FORMAT, precision, files)), indent=1), encoding="utf-8")


def _remedy(folder: Path) -> str:
    if folder == SHIPPED_MODEL:
        return "Reinstall Wayfinder: pip install --force-reinstall wayfinder-lean"
    return "Make it again with `wayfinder export CHECKPOINT --out DIR`."


def _damaged(folder: Path, how: str) -> WayfinderError:
    return WayfinderError(f"The model bundle in {folder} is damaged: {how}.", _remedy(folder))


def read_manifest(folder: Path) -> Manifest:
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        version = int(stored["format"])
        if version == FORMAT:
            return Manifest(version, str(stored["precision"]), dict(stored["files"]))
    except OSError as error:
        raise WayfinderError(
            f"{folder} is not a model bundle: {MANIFEST}: {error.strerror}.", _remedy(folder)
        ) from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise _damaged(folder, f"{MANIFEST} cannot be read") from None
    raise WayfinderError(
        f"The model bundle in {folder} has format {version}, and this Wayfinder reads format {FORMAT}.",
        "It is newer. Upgrade Wayfinder: pip install -U wayfinder-lean" if version > FORMAT else _remedy(folder),
    )


def check_bundle(folder: Path) -> Manifest:
    """The manifest of a bundle that is whole and in our format."""
    manifest = read_manifest(folder)
    for name in sorted({ENCODER, NAVIGATOR, *manifest.files}):
        try:
            whole = _digest(folder / name) == manifest.files.get(name)
        except OSError as error:
            raise _damaged(folder, f"{name}: {error.strerror}") from None
        if not whole:
            raise _damaged(folder, f"{name} has changed since it was exported")
    return manifest

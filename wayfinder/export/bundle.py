"""Writes a bundle beside its place, checks it, and only then moves it in."""

import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.export.graph import export_encoder, export_heads
from wayfinder.export.parity import check_parity
from wayfinder.export.samples import sample_tokens
from wayfinder.model.manifest import ENCODER, MANIFEST, NAVIGATOR, read_manifest, write_manifest
from wayfinder.runtime.inference.session import open_bundle
from wayfinder.train.model import Model
from wayfinder.train.restore import save_config

TIMED_TOKENS = 96


@dataclass(frozen=True)
class Exported:
    size: int  # bytes
    difference: float  # from torch, as a share of an output's RMS
    tokens: int
    seconds: float  # to encode a goal of that many tokens on one thread


def _own_files(out: Path) -> set[str]:
    """The names in `out` that an earlier export wrote."""
    try:
        return {MANIFEST, *read_manifest(out).files}
    except WayfinderError:
        return set()


def check_destination(out: Path) -> None:
    """A checkpoint or a project has files named as a bundle's are, and they must not be overwritten."""
    if not out.exists():
        return
    if not out.is_dir():
        raise WayfinderError(f"{out} is a file.", "Give --out a folder.")
    names = {path.name for path in out.iterdir() if not path.name.startswith(".")}
    if names and not (_own_files(out) or {ENCODER, NAVIGATOR} <= names):
        raise WayfinderError(f"{out} holds files and is not a bundle.", "Give --out a new or empty folder.")


def _move_in(new: Path, out: Path, old: Path) -> None:
    """File by file, so that `out` keeps its permissions and the user's own files. Undone if it is cut short."""
    names = sorted(path.name for path in new.iterdir())
    replaced = [path.name for path in out.iterdir() if path.name in {*names, *_own_files(out)}]
    moves = [*((out / name, old / name) for name in replaced), *((new / name, out / name) for name in names)]
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.rename(source)
        raise


def _write(model: Model, folder: Path, precision: str) -> Exported:
    try:
        export_encoder(model.encoder, folder / ENCODER, precision)
    except RuntimeError as error:
        raise WayfinderError(f"This {model.encoder.config.model_type} encoder cannot be traced: {error}") from None
    export_heads(model.heads, folder / NAVIGATOR, precision)
    save_config(model.encoder.config, folder)
    model.layout.save(folder)
    model.tokenizer.save(folder)
    write_manifest(folder, precision)
    difference = check_parity(model, folder)

    tokens = min(TIMED_TOKENS, model.tokenizer.max_tokens)
    encoder, goal = open_bundle(folder).encoder, sample_tokens([tokens], len(model.tokenizer))
    seconds = min(timeit.repeat(lambda: encoder.run(None, goal), number=1, repeat=20))
    return Exported(sum(path.stat().st_size for path in folder.iterdir()), difference, tokens, seconds)


def export_bundle(model: Model, out: Path, precision: str = "ternary") -> Exported:
    check_destination(out)
    for name, weights in model.named_parameters():
        if not weights.isfinite().all():
            raise WayfinderError(
                f"The weights {name} are not finite.", "Export a checkpoint from before training diverged."
            )
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=out) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            exported = _write(model.eval(), new, precision)
            _move_in(new, out, old)
    except OSError as error:
        raise WayfinderError(f"Cannot write the bundle in {out}: {error}") from None
    return exported

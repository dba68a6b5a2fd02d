"""Builds the bundled proof network from the toolchain's Init and Std: `python -m wayfinder.train.network`."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from wayfinder.folders import SHIPPED_NETWORK
from wayfinder.model.holdout import is_held_out
from wayfinder.proofnet.anchors import Record
from wayfinder.proofnet.packed import Packer
from wayfinder.proofnet.store import Store
from wayfinder.runtime.premises.indexer import Folders, core_modules, read_modules
from wayfinder.runtime.premises.library import source_digest
from wayfinder.runtime.project.install import pinned_toolchain
from wayfinder.runtime.project.toolchain import Toolchain


def write_network(path: Path, modules: Iterable[tuple[str, list[Record]]], toolchain: Toolchain) -> None:
    """Held-out modules give their statements, and nothing from their proofs."""
    packer = Packer()
    packed_modules = [
        packer.declarations(module, records, proofs=not is_held_out(module)) for module, records in modules
    ]
    path.unlink(missing_ok=True)
    with closing(Store(path, writable=True)) as store:
        rows = (*packed_modules, packer.tactics())
        store.put([(source_digest(toolchain, each.module) or toolchain.githash, each) for each in rows], packer)
        store.compact()


if __name__ == "__main__":
    folders = Folders(pinned_toolchain())
    write_network(SHIPPED_NETWORK, read_modules(folders, core_modules(folders)), folders.toolchain)

"""Installs Lean from conda-forge, for a user who has none that suits."""

import asyncio
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from wayfinder.errors import WayfinderError, needs_extra
from wayfinder.folders import own_lean_folder
from wayfinder.runtime.project.toolchain import GET_LEAN, PINNED, VERSION, NoLean, Toolchain, find_toolchain


def pinned_toolchain() -> Toolchain:
    """The Lean that Wayfinder is tested with: the user's own, or one that their elan fetches, or else a new one."""
    folder = own_lean_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        try:
            return find_toolchain(folder.parent, offline=False, wanted=PINNED)
        except NoLean:
            _install(folder)
            return find_toolchain(folder.parent, offline=False, wanted=PINNED)


def _install(folder: Path) -> None:
    if platform.system() == "Windows":
        raise NoLean("conda-forge has no Lean for Windows.", GET_LEAN)
    with needs_extra("lean"):
        import rattler

    async def fetch(downloads: Path) -> None:
        machine = rattler.VirtualPackage.detect()
        packages = await rattler.solve(["conda-forge"], [f"lean4=={VERSION}"], virtual_packages=machine)
        await rattler.install(packages, folder, cache_dir=downloads, show_progress=sys.stderr.isatty())

    print(f"Installing Lean {VERSION} from conda-forge into {folder} (about 4 GB).", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    # The packages hold their own path, so they cannot be installed elsewhere and then moved.
    (unfinished := folder.with_suffix(".unfinished")).touch()
    try:
        with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
            asyncio.run(fetch(Path(downloads)))
    except Exception as error:  # rattler's errors share no narrower class
        raise WayfinderError(f"Lean {VERSION} could not be installed from conda-forge: {error}", GET_LEAN) from error
    unfinished.unlink()


if __name__ == "__main__":
    try:
        print(f"Lean {VERSION} is in {pinned_toolchain().root}.", file=sys.stderr)
    except WayfinderError as error:
        sys.exit(f"error: {error}")

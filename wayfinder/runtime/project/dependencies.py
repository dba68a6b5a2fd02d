"""A project's dependencies, and the checks that keep Lake from fetching or changing them unasked."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.git import git
from wayfinder.runtime.project.lakefile import lakefile_text
from wayfinder.runtime.project.toolchain import Toolchain

MANIFEST = "lake-manifest.json"
PACKAGES = ".lake/packages"


@dataclass(frozen=True)
class Dependency:
    name: str
    folder: Path
    url: str | None  # None for a path dependency
    revision: str | None


def dependencies(root: Path) -> list[Dependency]:
    """The packages in the project's manifest, with the user's local overrides."""
    found = {}
    packages = _packages_folder(root)
    for file in (root / MANIFEST, root / ".lake" / "package-overrides.json"):
        try:
            manifest = json.loads(file.read_bytes()) if file.exists() else {}
            packages = root / (manifest.get("packagesDir") or packages)
            for entry in manifest.get("packages", ()):
                name = entry["name"].strip("«»")
                folder = root / entry["dir"] if entry["type"] == "path" else packages / name
                found[name] = Dependency(name, folder.resolve(), entry.get("url"), entry.get("rev"))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise WayfinderError(f"{file} is damaged: {error}.", "Restore it, or run `lake update`.") from error
    return list(found.values())


def require_settled(root: Path, toolchain: Toolchain, offline: bool) -> None:
    """Refuses a project whose loading would make Lake change a checkout, or fetch one when offline.

    Lake moves a checkout to the revision that it wants and removes untracked files, or deletes it if its remote
    differs (`Lake/Load/Materialize.lean`). It leaves one alone only at the revision that a manifest names.
    """
    keep = "Save any work that you have there, and then run `lake {}` in " + f"{root}."
    packages = _packages_folder(root)
    if not (root / MANIFEST).exists() and packages.is_dir() and any(packages.iterdir()):
        cause = f"There is no {MANIFEST}, so Lake could reset or delete the checkouts in {packages}."
        raise WayfinderError(cause, keep.format("update"))
    fetched = [each for each in dependencies(root) if each.url]
    if moved := [each for each in fetched if each.folder.exists() and _revision(each.folder) != each.revision]:
        names = ", ".join(str(each.folder) for each in moved)
        cause = f"These checkouts are not at the manifest's revisions, so Lake would reset or delete them: {names}."
        raise WayfinderError(cause, keep.format("build"))
    remote = [each for each in fetched if re.match(r"(?!file:)[^/\\]{2,}:", each.url or "")]
    if offline and (missing := [each for each in remote if not each.folder.exists()]):
        names = ", ".join(f"{each.name} ({each.url})" for each in missing)
        lacks_mathlib = any(each.name == "mathlib" for each in missing)
        remedy = toolchain.mathlib_remedy(root) if lacks_mathlib else f"Run `lake build` in {root}"
        raise WayfinderError(
            f"These dependencies are not fetched, and --offline fetches nothing: {names}.",
            f"{remedy} while online.",
        )


def _packages_folder(root: Path) -> Path:
    named = re.search(r"""\bpackagesDir\s*:?=\s*["']([^"']+)""", lakefile_text(root))
    return root / (named[1] if named else PACKAGES)


def _revision(folder: Path) -> str | None:
    with suppress(WayfinderError, OSError):
        return git(folder, "rev-parse", "HEAD")
    return None

"""Which of a project's own modules import which."""

from collections.abc import Sequence
from pathlib import Path

from wayfinder.runtime.project.files import find_module
from wayfinder.runtime.syntax.scan import imports_of


class ImportGraph:
    def __init__(self, folders: Sequence[Path]) -> None:
        """`folders` hold the sources of the projects, without their dependencies'."""
        self.folders = folders
        self._imports: dict[Path, dict[str, Path]] = {}
        self._closures: dict[Path, dict[str, Path]] = {}

    def imports(self, path: Path) -> dict[str, Path]:
        """The modules of these folders that a file imports directly."""
        if path not in self._imports:
            found = {module: find_module(module, self._near(path)) for module in imports_of(path)}
            self._imports[path] = {module: source for module, source in found.items() if source}
        return self._imports[path]

    def closure(self, path: Path) -> dict[str, Path]:
        """Those that it imports directly or not, each after its own imports."""
        if path not in self._closures:
            found = self._closures[path] = {}  # Imports may run in a circle on disk.
            for module, source in self.imports(path).items():
                found |= {**self.closure(source), module: source}
        return self._closures[path]

    def _near(self, path: Path) -> list[Path]:
        """Two projects of one run may have modules of the same name, so the file's own folder comes first."""
        return sorted(self.folders, key=lambda folder: -len(folder.parts) * path.is_relative_to(folder))


def is_own(folder: Path, root: Path, files: Sequence[Path]) -> bool:
    """Whether a source folder is the project's at `root`, or holds one of the files that are worked on."""
    inside = folder.is_relative_to(root) and ".lake" not in folder.relative_to(root).parts
    return inside or any(file.is_relative_to(folder) for file in files)

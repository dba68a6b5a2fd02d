"""A suite is a folder of Lean files with holes. `blank` makes one from a library, but any such folder will do."""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from wayfinder.bench import source
from wayfinder.errors import WayfinderError
from wayfinder.folders import write_atomically
from wayfinder.records import Problem
from wayfinder.runtime.lean.choose import open_backend
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.pool import run_jobs
from wayfinder.runtime.run.targets import lean_files
from wayfinder.runtime.syntax.source import Source
from wayfinder.settings import Settings

MANIFEST = "suite.json"
FORMAT = 1


@dataclass(frozen=True)
class Suite:
    folder: Path
    library: Path | None = None  # where the originals are, whose project elaborates the copies

    @classmethod
    def open(cls, folder: Path) -> "Suite":
        path, remedy = folder / MANIFEST, "Make the suite again with `wayfinder bench blank`."
        if not path.exists():
            return cls(folder.resolve())
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format"] != FORMAT:
                raise WayfinderError(f"{path} has format {manifest['format']}; this Wayfinder reads {FORMAT}.", remedy)
            return cls(folder.resolve(), Path(manifest["library"]))
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            raise WayfinderError(f"{path} is damaged: {error}.", remedy) from error

    def files(self) -> list[str]:
        return [path.relative_to(self.folder).as_posix() for path in all_lean_files([self.folder])]

    def lean_file(self, name: str, settings: Settings) -> LeanFile:
        if not self.library:
            return lean_file(self.folder / name, settings)
        if not (self.library / name).is_file():
            raise WayfinderError(f"Its original, {self.library / name}, is gone.", "Make the suite again.")
        return replace(lean_file(self.library / name, settings), path=self.folder / name)

    def original(self, name: str, file: LeanFile) -> str | None:
        """The file before it was blanked. It is for people to read, and the prover is never given it."""
        paths = [folder / name for folder in ([self.library] if self.library else file.source_path)]
        return next((Source.read(path).text for path in paths if path.is_file() and path != file.path), None)


@dataclass(frozen=True)
class Blanking:
    suite: Suite
    settings: Settings
    per_file: int
    seed: int
    imports: tuple[str, ...] = ()

    def __call__(self, name: str) -> int:
        """Writes the file's copy, if Lean accepts it, and returns how many holes it has."""
        assert self.suite.library
        original = source.with_imports(Source.read(self.suite.library / name).text, self.imports)
        if (text := source.blanked(original, self.per_file, random.Random(f"{self.seed} {name}"))) == original:
            return 0
        with closing(open_backend(self.suite.lean_file(name, self.settings), self.settings)) as backend:
            elaboration = backend.load(text)
        if errors := elaboration.errors:
            raise WayfinderError(f"Its copy has an error on line {errors[0].start.line}: {errors[0].text[:200]}")
        (self.suite.folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.suite.folder / name, text.encode())
        return sum(not hole.unfit for hole in elaboration.holes)


def all_lean_files(paths: Sequence[Path]) -> list[Path]:
    problems: list[Problem] = []
    found = [file for path in paths for file in lean_files(path.resolve(), None, problems)]
    if problems:
        raise WayfinderError(f"{problems[0].file}: {problems[0].message}")
    return list(dict.fromkeys(found))


def blank(blanking: Blanking, paths: Sequence[Path]) -> Iterator[tuple[str, int | WayfinderError]]:
    """Makes the suite from these files of its library. Yields each with its count of holes, or why it is left out."""
    folder, library = blanking.suite.folder, blanking.suite.library
    assert library
    if outside := [path for path in paths if not path.is_relative_to(library)]:
        raise WayfinderError(
            f"{outside[0]} is not under {library}.", "--root is the folder that module names start from."
        )
    if folder.exists() and any(folder.iterdir()):
        raise WayfinderError(f"{folder} is not empty.", "Name a new folder for the suite.")
    recipe = {"per_file": blanking.per_file, "seed": blanking.seed, "imports": blanking.imports}
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / MANIFEST, json.dumps({"format": FORMAT, "library": str(library), **recipe}).encode())
    return run_jobs(blanking, [path.relative_to(library).as_posix() for path in paths], blanking.settings.jobs)

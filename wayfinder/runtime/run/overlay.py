"""A project as it would be with some edits: its modules are compiled into a scratch folder.

Neither the sources nor Lake's build folder are touched, so this holds without `--write` too.
"""

import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.backend import Hole
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.project.setups import invocation
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run.graph import ImportGraph, is_own
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.work import FileWork
from wayfinder.runtime.syntax.edits import EditedText
from wayfinder.runtime.syntax.source import Source

Edits = Mapping[Path, Mapping[Hole, str]]  # by the real path of their file


class Overlay(ImportGraph):
    def __init__(self, works: Sequence[FileWork], session: Callable[[], Session], scratch: Path) -> None:
        """`works` are opened files of Lake projects."""
        self.works = {work.task.file.path.resolve(): work for work in works if work.task}
        self.session, self._scratch = session, scratch
        files = [work.task.file for work in works if work.task]
        paths = [file.path for file in files]
        folders = (folder for file in files for folder in file.source_path if is_own(folder, file.root, paths))
        super().__init__([*dict.fromkeys(folders)])
        self._settings = works[0].target.settings
        self._compiled: dict[tuple[Path, str], Path] = {}

    def edits(self) -> dict[Path, Mapping[Hole, str]]:
        """Those that would be written now."""
        return {path: edits for path, work in self.works.items() if (edits := work.verdict.writable.edits)}

    def edits_below(self, path: Path, edits: Edits) -> dict[Path, Mapping[Hole, str]]:
        """The edits in what a file imports."""
        return {real: edits[real] for source in self.closure(path).values() if (real := source.resolve()) in edits}

    def overlaid(self, file: LeanFile, edits: Edits) -> LeanFile:
        """The file, set up to import the edited modules."""
        artifacts = dict(file.setup.get("importArts", {}))
        for module, source in self.closure(file.path).items():
            if module in artifacts and (source.resolve() in edits or self.edits_below(source, edits)):
                artifacts[module] = _redirected(artifacts[module], self.compile(source, edits))
        return replace(file, setup={**file.setup, "importArts": artifacts})

    def compile(self, path: Path, edits: Edits) -> Path:
        """The folder with the module's compiled files. Raises if it, or an edited import, does not compile."""
        own = edits.get(path.resolve(), {})
        if (key := (path, repr((own, self.edits_below(path, edits))))) not in self._compiled:
            if (work := self.works.get(path.resolve())) and work.task:
                file, text = work.task.file, EditedText(work.task.text, own).text
            else:
                file, text = self.session().call(lean_file, path, self._settings), Source.read(path).text
            self._compiled[key] = self.session().call(compile_module, self.overlaid(file, edits), text, self._scratch)
        return self._compiled[key]


def compile_module(file: LeanFile, text: str, scratch: Path) -> Path:
    """Compiles `text` as the file's module into a new folder, and returns that."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    options, environment = invocation(file, folder, folder / "module.olean")
    done = subprocess.run(
        [file.toolchain.program("lean"), *options, "--stdin", file.path],
        input=text.encode(),
        cwd=file.root,
        env=environment,
        capture_output=True,
    )
    if done.returncode:
        lines = (done.stdout + done.stderr).decode(errors="replace").splitlines() or [f"{file.path} does not compile"]
        error = next((line for line in lines if ": error" in line), lines[-1])
        raise WayfinderError(error.removeprefix(f"{file.root}/"))
    return folder


def _redirected(artifacts: Any, folder: Path) -> Any:
    """Lake's nested lists of a module's files, each replaced by the one of its kind in `folder`."""
    if isinstance(artifacts, str):
        ours = folder / f"module.{Path(artifacts).name.partition('.')[2]}"
        return str(ours) if ours.exists() else artifacts
    return [_redirected(item, folder) for item in artifacts]

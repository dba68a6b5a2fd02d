"""Proofs that rest on holes in other files of the run: they are verified again, against those files as edited."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError
from wayfinder.runtime.project.files import find_module, lean_file
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.run import session as jobs
from wayfinder.runtime.run.session import Session
from wayfinder.runtime.run.work import FileWork
from wayfinder.runtime.syntax.scan import Scan
from wayfinder.runtime.syntax.source import EditedText, Source
from wayfinder.runtime.verify.verifier import Verdict


class EditedImports:
    """Compiles edited modules, and the modules between them and their users, into a scratch folder.

    Neither the sources nor Lake's build folder are touched, so this holds without `--write` too.
    """

    def __init__(self, works: Sequence[FileWork]) -> None:
        self._works = {
            work.task.file.path: work for work in works if work.outline and work.task and work.task.file.setup
        }
        self._edits: dict[Path, frozenset[FileWork]] = {}
        self._compiled: dict[Path, Path] = {}
        self._imports: dict[Path, dict[str, Path]] = {}
        # In order of imports: each file that gained, with the files that it needs written and its verdict without them.
        self.gains: dict[FileWork, tuple[frozenset[FileWork], Verdict]] = {}

    @property
    def is_needed(self) -> bool:
        return len(self._works) > 1 and any(map(_rests_on_imports, self._works.values()))

    def settle(self, session: Session, scratch: Path) -> None:
        self._session, self._scratch = session, scratch
        for path, work in self._works.items():
            if _rests_on_imports(work):
                self._edited_within(path, work)

    def _edited_within(self, path: Path, user: FileWork) -> frozenset[FileWork]:
        """The files with proofs among this one and its imports. Settles this one on the way."""
        if path not in self._edits:
            assert user.task
            self._edits[path] = frozenset()  # Imports may run in a circle on disk.
            work = self._works.get(path)
            text = work.target.source.text if work else Source.read(path).text
            own = [folder for folder in user.task.file.source_path if self._is_own(folder)]
            found = {module: find_module(module, own) for module in Scan(text).imports()}
            self._imports[path] = {module: source.resolve() for module, source in found.items() if source}
            edits = frozenset().union(*(self._edited_within(source, user) for source in self._imports[path].values()))
            if work and edits and _rests_on_imports(work):
                self._verify_again(work, edits)
            self._edits[path] = edits | {work} if work and work.verdict.writable.proofs else edits
        return self._edits[path]

    def _is_own(self, folder: Path) -> bool:
        return any(path.is_relative_to(folder) for path in self._works)

    def _verify_again(self, work: FileWork, edits: frozenset[FileWork]) -> None:
        assert work.task and work.outline
        before = work.verdict
        try:
            task = replace(work.task, file=self._overlaid(work.task.file, work))
            verdict = self._session.run(task, jobs.verify, work.outline.elaboration, before.proofs, work.conditional)
        except WayfinderError as error:
            work.notes.append(f"Its proofs could not be checked against its edited imports: {error.cause}")
            return
        if not verdict.refused and verdict.rests_on != before.rests_on:
            work.verdict, self.gains[work] = verdict, (edits, before)

    def _overlaid(self, file: LeanFile, user: FileWork) -> LeanFile:
        """The file, set up to import the edited modules."""
        artifacts = dict(file.setup.get("importArts", {}))
        for module, source in self._closure(file.path, {}).items():
            if module in artifacts:
                artifacts[module] = _redirected(artifacts[module], self._compile(source, user))
        return replace(file, setup={**file.setup, "importArts": artifacts})

    def _closure(self, path: Path, found: dict[str, Path]) -> dict[str, Path]:
        for module, source in self._imports[path].items():
            if self._edits[source] and module not in found:
                found[module] = source
                self._closure(source, found)
        return found

    def _compile(self, path: Path, user: FileWork) -> Path:
        if path not in self._compiled:
            if (work := self._works.get(path)) and work.task:
                file, text = work.task.file, EditedText(work.task.text, work.verdict.writable.proofs).text
            else:
                file, text = self._session.call(lean_file, path, user.target.settings), Source.read(path).text
            file = self._overlaid(file, user)
            self._compiled[path] = self._session.call(
                compile_module, file, text, self._scratch / str(len(self._compiled))
            )
        return self._compiled[path]


def _rests_on_imports(work: FileWork) -> bool:
    """Whether a proof rests on a name that the file does not declare. Holes without a name are described in words."""
    assert work.outline
    names = {name for names in work.verdict.rests_on.values() for name in names if not name.startswith("the hole at ")}
    return bool(names - work.outline.elaboration.types.keys())


def compile_module(file: LeanFile, text: str, folder: Path) -> Path:
    """Compiles `text` as the file's module into a new folder, and returns that."""
    folder.mkdir()
    (setup := folder / "setup.json").write_text(json.dumps(dict(file.setup)), encoding="utf-8")
    done = subprocess.run(
        [file.toolchain.program("lean"), "--setup", setup, "-o", folder / "module.olean", "--stdin", file.path],
        input=text.encode(),
        cwd=file.root,
        env=file.toolchain.environment(file.search_path),
        capture_output=True,
    )
    if done.returncode:
        raise WayfinderError(f"{file.module} does not compile: {(done.stdout + done.stderr).decode(errors='replace')}")
    return folder


def _redirected(artifacts: Any, folder: Path) -> Any:
    """Lake's nested lists of a module's files, each replaced by the one of its kind in `folder`."""
    if isinstance(artifacts, str):
        ours = folder / f"module.{Path(artifacts).name.partition('.')[2]}"
        return str(ours) if ours.exists() else artifacts
    return [_redirected(item, folder) for item in artifacts]

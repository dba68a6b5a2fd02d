"""Digests of what a file's elaboration reads besides the file: its imports, and the files that it names."""

import re
from collections.abc import Sequence
from pathlib import Path

from wayfinder.cache import digest
from wayfinder.runtime.project.files import files_in, find_module
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.lexer import without_comments

READS_FILES = re.compile(r"\binclude_\w+|\b(?:read(?:Bin)?File|readDir|FS\.lines|Handle\.mk|Process\.\w+|getEnv\s+\")")
INCLUDE = re.compile(r'include_str\s*"([^"\\]*)"(?!\s*[/+])')


def imports_digest(file: LeanFile, modules: Sequence[str]) -> str | None:
    """Changes when an import is rebuilt. None if the imports are not known. The toolchain's own never change."""
    if file.setup:
        paths = [Path(name) for part in ("importArts", "dynlibs", "plugins") for name in files_in(file.setup.get(part))]
    elif file.search_path and not modules:
        return None
    else:
        paths = [path for module in modules if (path := find_module(module, file.search_path, ".olean"))]
    return digest([(path.name, _stamp(path, by_lake=bool(file.setup))) for path in paths])


def included_digest(file: LeanFile, text: str) -> str | None:
    """Changes when a file that the text includes does. None if the text may read what cannot be told from it."""
    if not READS_FILES.search(text):
        return ""
    code = without_comments(text)
    if READS_FILES.search(INCLUDE.sub("", code)):
        return None
    paths = [file.path.parent / name for name in INCLUDE.findall(code)]
    return digest([path.read_bytes() if path.is_file() else None for path in paths])


def _stamp(path: Path, by_lake: bool) -> object:
    """Lake's hash of the file, which survives a CI cache as times do not, or else its size and time."""
    try:
        status, hashed = path.stat(), path.with_name(f"{path.name}.hash")
        return status.st_size, hashed.read_bytes() if by_lake and hashed.exists() else status.st_mtime_ns
    except OSError:
        return None

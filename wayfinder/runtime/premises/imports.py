"""The network of one file's imports, within a few seconds however much of it is new."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from wayfinder.model.goaltext import WORD
from wayfinder.proofnet.network import Network
from wayfinder.proofnet.packed import PackedModule, Packer
from wayfinder.runtime.lean.programs import BuildError
from wayfinder.runtime.premises.guesses import SYMBOLS, Guesser
from wayfinder.runtime.premises.indexer import Folders, is_indexed
from wayfinder.runtime.premises.library import Library
from wayfinder.runtime.project.files import find_module
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.runtime.syntax.outline import Command, Outline
from wayfinder.runtime.syntax.scan import imports_of

WAIT = 6.0  # seconds; later runs go on from where this one stopped
NEAREST = 100


def load_imports(
    folders: Folders, imports: Sequence[str], text: str = "", seconds: float = WAIT
) -> tuple[Network, list[str]]:
    """The network for the file that has this text, and the imports that it lacks."""
    with closing(Library(folders)) as library:
        try:
            lacking = library.index(by_urgency(imports, text), seconds)
        except BuildError:
            # The indexer does not compile with this toolchain, so the sources are read as text.
            wanted = [module for module in imports if is_indexed(module) and not folders.is_builtin(module)]
            known = [module for module in imports if folders.is_builtin(module)]
            guessed = list(_from_sources(folders, wanted, library.network(known), time.monotonic() + seconds))
            read = {packed.module for packed in guessed}
            return Network(chain(library.packed_modules(known), guessed)), [each for each in wanted if each not in read]
        return library.network(imports), lacking


def readable_imports(file: LeanFile, imports: Sequence[str]) -> list[str]:
    """Without the file's own original, which a copy of it can have among its imports, and what imports that."""
    path = file.path.with_suffix("").parts
    hidden = {file.module} & {*imports}
    if file.module not in imports:  # Outside Lake only the path tells. A name of one part says too little.
        hidden = {module for module in imports if "." in module and path[-module.count(".") - 1 :] == _parts(module)}
    for module in imports if hidden else ():  # Each module is listed after its imports.
        if (source := find_module(module, file.source_path)) and not hidden.isdisjoint(imports_of(source)):
            hidden.add(module)
    return [module for module in imports if module not in hidden]


def _parts(module: str) -> tuple[str, ...]:
    return tuple(part.strip("«»") for part in module.split("."))


def by_urgency(imports: Sequence[str], text: str) -> list[str]:
    """The last imported, which are nearest to the file; then those named for what it mentions; then the most basic."""
    mentioned = {SYMBOLS.get(word, word) for word in WORD.findall(text)}

    def relevance(module: str) -> float:
        parts = module.split(".")[1:]
        return sum(part in mentioned for part in parts) / max(len(parts), 1)

    return [*imports[: -NEAREST - 1 : -1], *sorted(imports[:-NEAREST], key=relevance, reverse=True)]


def _from_sources(folders: Folders, modules: Sequence[str], known: Network, deadline: float) -> Iterator[PackedModule]:
    guesser, packer = Guesser(known), Packer()
    # A module's names are resolved against those read before it, so the nearest few hundred go in their own order.
    for module in modules[-300:]:
        if time.monotonic() < deadline and (source := folders.source(module)):
            outline = Outline(source.read_text(encoding="utf-8", errors="replace"))
            public = [record for command, record in guesser.source(outline) if not _is_private(outline, command)]
            yield packer.declarations(module, public)


def _is_private(outline: Outline, command: Command) -> bool:
    return "private" in outline.code[command.modifiers : command.signature].split()

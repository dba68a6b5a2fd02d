"""The network of one file's imports, within a few seconds however much of it is new."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from wayfinder.proofnet.network import Network
from wayfinder.proofnet.shelf import Packer, Shelf
from wayfinder.runtime.backends.plain.outline import Command, Outline
from wayfinder.runtime.premises.guesses import Guesser
from wayfinder.runtime.premises.indexer import Folders, is_indexed
from wayfinder.runtime.premises.library import Library
from wayfinder.runtime.programs import BuildError

WAIT = 6.0  # seconds; later runs go on from where this one stopped


def load_imports(folders: Folders, imports: Sequence[str], seconds: float = WAIT) -> tuple[Network, list[str]]:
    """The network, and the imports that it lacks. The last to be imported are nearest to the file, and go first."""
    with closing(Library(folders)) as library:
        try:
            lacking = library.index(imports[::-1], seconds)
        except BuildError:
            # The indexer does not compile with this toolchain, so the sources are read as text.
            wanted = [module for module in imports if is_indexed(module) and not folders.is_builtin(module)]
            known = [module for module in imports if folders.is_builtin(module)]
            guessed = list(_from_sources(folders, wanted, library.network(known), time.monotonic() + seconds))
            read = {shelf.module for shelf in guessed}
            return Network(chain(library.shelves(known), guessed)), [each for each in wanted if each not in read]
        return library.network(imports), lacking


def _from_sources(folders: Folders, modules: Sequence[str], known: Network, deadline: float) -> Iterator[Shelf]:
    guesser, packer = Guesser(known), Packer()
    # A module's names are resolved against those read before it, so the nearest few hundred go in their own order.
    for module in modules[-300:]:
        if time.monotonic() < deadline and (source := folders.source(module)):
            outline = Outline(source.read_text(encoding="utf-8", errors="replace"))
            public = [record for command, record in guesser.source(outline) if not _is_private(outline, command)]
            yield packer.declarations(module, public)


def _is_private(outline: Outline, command: Command) -> bool:
    return "private" in outline.code[command.modifiers : command.signature].split()

from contextlib import closing
from typing import NamedTuple

import pytest

from wayfinder.runtime.lemmas.testing import Tester
from wayfinder.runtime.lemmas.vocabulary import Vocabulary
from wayfinder.runtime.project.files import lean_file
from wayfinder.runtime.run.document import Document
from wayfinder.settings import Settings


class Goals(NamedTuple):
    document: Document
    holes: dict

    def enter(self, name):
        """A new tester at the hole of this theorem, with the hole's state."""
        backend = self.document.backend
        (state,) = backend.states(self.holes[name])
        tester = Tester(Vocabulary(backend))
        tester.vocabulary.enter(state)
        return tester, state


@pytest.fixture(scope="module")
def goals(request, toolchain, tmp_path_factory):
    """The holes of the test module's `SOURCE`."""
    path = tmp_path_factory.mktemp("lemmas") / "Goals.lean"
    path.write_bytes(request.module.SOURCE.encode())
    with closing(Document(lean_file(path, Settings()), Settings(), request.module.SOURCE)) as document:
        elaboration = document.load().elaboration
        assert elaboration.errors == ()
        yield Goals(document, {hole.declaration: hole for hole in elaboration.holes})

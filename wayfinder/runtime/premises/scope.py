"""What is known of a goal and of the file above it: from Lean where the backend can ask it, or else from text."""

from collections.abc import Sequence
from functools import cached_property

from wayfinder.proofnet.anchors import Record
from wayfinder.proofnet.network import Network
from wayfinder.proofnet.packed import PackedModule, Packer
from wayfinder.runtime.lean.backend import Backend, State
from wayfinder.runtime.premises.guesses import Guesser, namespaces_of
from wayfinder.runtime.premises.ranking import Fit
from wayfinder.runtime.syntax.outline import Outline
from wayfinder.runtime.syntax.spans import Lines


class Scope:
    def __init__(self, backend: Backend, module: str, text: str, library: Network) -> None:
        self._backend, self._module, self._text = backend, module, text
        self._guesser = Guesser(library)
        self._packed: dict[str, PackedModule | None] = {}  # by declaration, since each hole sees only some

    def goal(self, state: State) -> Record:
        return self._backend.ask(state, "anchors") or self._guesser.goal(state.goals[0].text, state.hole.declaration)

    def above(self, state: State) -> list[PackedModule]:
        names = self._backend.ask(state, "above")
        if names is None:
            start = self._lines.offset(state.hole.command[0])
            return [packed for end, packed in self._guessed if end <= start]
        if new := [name for name in names if name not in self._packed]:
            packer = Packer()
            for name, record in zip(new, self._backend.ask(state, "describe", names=new) or [], strict=False):
                self._packed[name] = record and packer.declarations(self._module, [record])
        return [packed for name in names if (packed := self._packed.get(name))]

    def fit(self, state: State, names: list[str], unify: bool) -> Sequence[Fit | None]:
        answer = self._backend.ask(state, "fit", names=names, unify=unify)
        # Of the unsafe constants in the bundled network, this one alone proves a proposition.
        return [None if name == "lcProof" else {"name": name} for name in names] if answer is None else answer

    def known(self, state: State, names: Sequence[str], scope: Network) -> frozenset[str]:
        answer = self._backend.ask(state, "known", names=list(names))
        if answer is None:
            spaces = namespaces_of(state.hole.declaration)
            answer = [name for name in names if len(scope.named([space + name for space in spaces]))]
        return frozenset(answer)

    def statements(self, state: State, names: Sequence[str]) -> Sequence[str | None]:
        return self._backend.ask(state, "statements", names=list(names)) or [None] * len(names)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._text)

    @cached_property
    def _guessed(self) -> list[tuple[int, PackedModule]]:
        """Each declaration, by the offset of its end."""
        packer, found = Packer(), self._guesser.source(Outline(self._text))
        return [(command.end, packer.declarations(self._module, [record])) for command, record in found]

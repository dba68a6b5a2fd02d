"""What is known of a goal and of the file above it, by asking Lean."""

from collections.abc import Sequence

from wayfinder.proofnet.anchors import Record
from wayfinder.proofnet.shelf import Packer, Shelf
from wayfinder.runtime.backends.base import Backend, State
from wayfinder.runtime.premises.ranking import Fit

NO_ANCHORS: Record = {"constants": {}, "pairs": {}, "hypotheses": 0, "equation": False}


class LeanWitness:
    def __init__(self, backend: Backend, module: str) -> None:
        self._backend, self._module = backend, module
        self._shelves: dict[str, Shelf | None] = {}  # one for each declaration, since each hole sees its own share

    def goal(self, state: State) -> Record:
        return self._backend.ask(state, "anchors") or NO_ANCHORS

    def theorem(self, state: State) -> str | None:
        return state.hole.declaration

    def above(self, state: State) -> list[Shelf]:
        names = self._backend.ask(state, "above") or []
        if new := [name for name in names if name not in self._shelves]:
            packer = Packer()
            for name, record in zip(new, self._backend.ask(state, "describe", names=new) or [], strict=False):
                self._shelves[name] = record and packer.declarations(self._module, [record])
        return [shelf for name in names if (shelf := self._shelves.get(name))]

    def fit(self, state: State, names: list[str], unify: bool) -> Sequence[Fit | None]:
        return self._backend.ask(state, "fit", names=names, unify=unify) or []

    def known(self, state: State, names: Sequence[str]) -> frozenset[str]:
        return frozenset(self._backend.ask(state, "known", names=list(names)) or ())

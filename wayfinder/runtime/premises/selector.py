"""What the search asks about premises, for the holes of one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayfinder.proofnet.network import Network, best
from wayfinder.runtime.lean.backend import Backend, Elaboration, Hole, State
from wayfinder.runtime.premises.candidates import most_similar
from wayfinder.runtime.premises.encoder import Encoder
from wayfinder.runtime.premises.features import GoalFeatures
from wayfinder.runtime.premises.imports import load_imports, readable_imports
from wayfinder.runtime.premises.indexer import Folders
from wayfinder.runtime.premises.ranker import FIXED, Ranker, load_ranker
from wayfinder.runtime.premises.ranking import SHORTLIST, Shortlist, shortlist
from wayfinder.runtime.premises.scope import Scope
from wayfinder.runtime.premises.signals import Signals
from wayfinder.runtime.project.toolchain import LeanFile
from wayfinder.settings import Settings


@dataclass(frozen=True)
class Premise:
    name: str  # as written at the hole
    full_name: str
    score: float  # about the probability that a proof cites it
    reasons: tuple[str, ...]
    is_equation: bool  # `=` or `↔`
    is_simp: bool
    is_definition: bool
    in_file: bool
    # Of `signals.FITS`; "exact" closes the goal with its hypotheses. Leading `∀`s count as introduced.
    fits: frozenset[str]
    rewrites: tuple[str, ...]  # the hypotheses that it can rewrite
    forward: tuple[str, ...]  # those that it can take as an argument


@dataclass(frozen=True)
class Similar:
    full_name: str
    module: str
    line: int
    score: float  # about 1 for the same statement under the same name


class Premises:
    def __init__(
        self,
        file: LeanFile,
        text: str,
        backend: Backend,
        elaboration: Elaboration,
        settings: Settings,
        earlier: "Premises | None" = None,
    ) -> None:
        """`earlier` is for another text of the same file. Its network is kept if the imports are the same."""
        self._file, self._text, self._backend = file, text, backend
        self._elaboration, self._settings = elaboration, settings
        self._full_names: dict[str, str] = {}  # of the premises offered so far, by how they were written
        self._last_network: tuple[Hole, Network] | None = None
        self.unindexed: list[str] = []  # the imports that there was no time for
        if earlier and not earlier.unindexed and earlier._inputs == self._inputs:
            vars(self).update({name: vars(earlier)[name] for name in ("_library", "_encoder") if name in vars(earlier)})

    def prepare(self) -> None:
        """Does all loading and indexing now, and not in the first call that needs it."""
        self._library.warm()
        _ = self._ranker

    def rank(
        self,
        state: State,
        limit: int = 32,
        embedding: np.ndarray | None = None,
        used: Sequence[str] = (),
        quick: bool = False,
    ) -> list[Premise]:
        """The premises in scope, the likeliest first.

        `embedding` is the goal's vector, `used` are the lemmas used so far, and `quick` leaves out unification.
        """
        network = self._network(state)
        found = shortlist(
            network,
            self._features(network, state, used),
            self._ranker,
            lambda names: self._scope.fit(state, names, unify=not quick),
            size=limit + 8 if quick else max(SHORTLIST, limit + 8),
            spreading="spread" not in self._settings.without,
            unifies=not quick,
        )
        if embedding is not None and not quick and "model" not in self._settings.without:
            found = self._encoder.reranked(found, embedding, lambda names: self._scope.statements(state, names))
        premises = [_premise(found, at) for at in best(found.logits, limit)]
        self._full_names |= {premise.name: premise.full_name for premise in premises}
        return premises

    def similar(self, state: State, limit: int = 8) -> list[Similar]:
        """The theorems above the hole and in its imports that are most like the goal, the closest first.

        Half of the places are kept for imports, whose theorems the file's own would otherwise crowd out.
        """
        network = self._network(state)
        entities, scores = most_similar(network, self._features(network, state, ()), limit)
        return [
            Similar(network.name(entity), network.module(entity), int(line), float(score))
            for entity, line, score in zip(entities, network.column("lines", entities), scores, strict=True)
        ]

    def known(self, state: State, names: Sequence[str]) -> frozenset[str]:
        """Those of these names that resolve at the hole as they are written."""
        return self._scope.known(state, names, self._network(state))

    @property
    def _inputs(self) -> object:
        return self._elaboration.imports, self._settings.without, self._settings.model

    @cached_property
    def _ranker(self) -> Ranker:
        return FIXED if "model" in self._settings.without else load_ranker()

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._settings.model)

    @cached_property
    def _library(self) -> Network:
        if "network" in self._settings.without:
            return Network([])
        imports = readable_imports(self._file, self._elaboration.imports)
        network, self.unindexed = load_imports(Folders.of(self._file), imports, self._text)
        return network

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self._backend, self._file.module, self._text, self._library)

    def _network(self, state: State) -> Network:
        if not self._last_network or self._last_network[0] != state.hole:
            self._last_network = state.hole, Network(self._scope.above(state), below=self._library)
        return self._last_network[1]

    def _features(self, network: Network, state: State, used: Sequence[str]) -> GoalFeatures:
        seeds = network.named([self._full_names.get(name := each.lstrip("← "), name) for each in used])
        return GoalFeatures.of(network, self._scope.goal(state), state.hole.declaration, seeds)


def _premise(found: Shortlist, at: int) -> Premise:
    fit, signals = found.fits[at], found.signals
    return Premise(
        name=fit["name"],
        full_name=found.names[at],
        score=float(1 / (1 + np.exp(-found.logits[at]))),
        reasons=_reasons(found, at),
        is_equation=bool(signals["equation"][at]),
        is_simp=bool(fit.get("simp", signals["simp"][at])),
        is_definition=bool(signals["definition"][at]),
        in_file=bool(signals["in_file"][at]),
        fits=frozenset(fit["fits"] if "fits" in fit else _likely_fits(signals, at)),
        rewrites=tuple(fit.get("rewrites", ())),
        forward=tuple(fit.get("forward", ())),
    )


def _likely_fits(signals: Signals, at: int) -> list[str]:
    """What the anchors suggest, where Lean cannot be asked."""
    left, right = (signals[f"constants_{side}_missed"][at] == 0 for side in ("left", "right"))
    equation, applies = signals["equation"][at], left and right and signals["relation"][at] > 0
    likely = {"apply": applies, "exact": applies, "rw": equation and left, "rw_back": equation and right and not left}
    return [how for how, holds in likely.items() if holds]


# A reason is given when its signal reaches the threshold.
REASONS = (
    ("fits_exact", 1, "closes the goal"),
    ("fits_apply", 1, "applies to the goal"),
    ("fits_occurs", 1, "unifies with a subterm"),
    ("fits_forward", 1, "takes a hypothesis"),
    ("mentioned", 1, "occurs in the goal"),
    ("covered", 0.6, "shares the goal's anchors"),
    ("like_name", 0.6, "has a like name"),
    ("votes_relative", 0.4, "cited by similar theorems"),
    ("votes_analogue", 0.4, "mirrors what a similar theorem cites"),
    ("spread", 0.3, "reached by spreading"),
    ("nearness", 0.3, "just above the hole"),
    ("cited_in_file", 1, "often cited in this file"),
    ("cited", 3, "often cited"),
    ("encoder", 0.1, "close by the encoder"),
)


def _reasons(found: Shortlist, at: int) -> tuple[str, ...]:
    return tuple(words for name, least, words in REASONS if name in found.signals and found.signals[name][at] >= least)

"""The encoder as a selector: how close each shortlisted premise's vector is to the goal's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wayfinder.model.goaltext import premise_text
from wayfinder.proofnet.network import best
from wayfinder.runtime.premises.ranking import Shortlist

Printer = Callable[[list[str]], Sequence[str | None]]  # the statements of some names, where they can be had

# Printing a statement takes Lean over half a millisecond, so only the likeliest get a vector.
RERANKED = 12
WEIGHT = 1.0  # log-odds for each unit of cosine


class Encoder:
    """Keeps the vector of each premise that it has met."""

    def __init__(self, bundle: Path | None) -> None:
        self._bundle = bundle
        self._vectors: dict[str, np.ndarray | None] = {}

    def closeness(self, names: Sequence[str], goal: np.ndarray, printer: Printer) -> np.ndarray:
        """The cosine of each premise with the goal, less the mean; 0 for one that has no statement."""
        if new := [name for name in names if name not in self._vectors]:
            from wayfinder.runtime.inference.guide import load_guide

            texts = {name: premise_text(name, text) for name, text in zip(new, printer(new), strict=True) if text}
            vectors = load_guide(self._bundle).embed_premises([*texts.values()])
            self._vectors |= dict.fromkeys(new) | dict(zip(texts, vectors, strict=True))
        cosines = np.array([np.nan if (row := self._vectors[name]) is None else row @ goal for name in names])
        known = ~np.isnan(cosines)
        return np.where(known, cosines - cosines[known].sum() / max(known.sum(), 1), 0)

    def reranked(self, found: Shortlist, goal: np.ndarray, printer: Printer) -> Shortlist:
        # The encoder was trained on theorems alone.
        chosen = [at for at in best(found.logits, RERANKED) if not found.signals["definition"][at]]
        closeness = np.zeros(len(found.logits))
        closeness[chosen] = self.closeness([found.names[at] for at in chosen], goal, printer)
        return replace(found, logits=found.logits + WEIGHT * closeness, signals=found.signals | {"encoder": closeness})

"""The trained model at run time: one forward pass reads a goal, and says where its proof should go."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from wayfinder.model.banks import BANKS, POSITIONS, BankPosition
from wayfinder.model.goalshape import SHAPE_SIZE, shape
from wayfinder.model.layout import Layout
from wayfinder.model.tokens import Tokenizer
from wayfinder.runtime.inference.session import open_bundle

GATE = 0.5
PREMISES_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Reading:
    """What the model makes of one goal. Triples are the probabilities of -1, 0 and +1."""

    pooled: np.ndarray  # the encoder's output, which later readings take as history
    embedding: np.ndarray  # unit length; its product with a premise's vector is that premise's score
    features: np.ndarray  # the bridge's output
    in_domain: bool  # if not, the rest is not to be trusted
    directions: Mapping[str, Sequence[float]]  # a triple for each navigable bank
    families: Mapping[str, float]  # of the next step, by the keys of `banks.FAMILIES`; they sum to 1
    # The coarse anchors; `next:T`: T comes next; `T-solvable`: T closes the goal at once; `ends:T`: T closes some
    # branch of its proof; `one-liner`; and what the next step names: `cites-lemma`, `cites-local`, `unfolds`.
    anchors: Mapping[str, float]
    positions: Mapping[str, BankPosition]  # the likeliest, in each bank
    decompose: Sequence[float]  # a triple: one step closes it, neither, a `have` comes next
    subgoals: float  # how many goals the next step will leave
    subgoal: np.ndarray  # unit length; near the `embedding` of the claim that a `have` should make
    progress: float  # steps that remain after the next
    critic: float  # distance to a finished proof, from 0 to 1


class Guide:
    def __init__(self, folder: Path | None) -> None:
        self._bundle = open_bundle(folder)
        self._tokenizer = Tokenizer.load(self._bundle.folder)
        self._outputs = [output.name for output in self._bundle.navigator.get_outputs()]
        self._encoded = lru_cache(maxsize=4096)(self._encode)
        self.layout = Layout.load(self._bundle.folder)

    @cached_property
    def identity(self) -> str:
        """A key for caches: it changes whenever the model does."""
        files = sorted(path for path in self._bundle.folder.iterdir() if path.suffix == ".json")
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]

    def read(self, goal: str, closed: Sequence[Reading] = ()) -> Reading:
        """Reads a goal as Lean prints it. `closed` are the goals that this proof has closed so far."""
        pooled, facts = self._encoded(goal)
        history = np.mean([each.pooled for each in closed], axis=0)[None] if closed else np.zeros_like(pooled)
        rows = self._bundle.navigator.run(None, {"pooled": pooled, "shape": facts, "history": history})
        out = {name: row[0] for name, row in zip(self._outputs, rows, strict=True)}
        return Reading(
            pooled=pooled[0],
            embedding=out["embedding"],
            features=out["features"],
            in_domain=bool(out["in_domain"] >= GATE),
            directions=dict(zip(self.layout.banks, out["directions"].tolist(), strict=True)),
            families=dict(zip(self.layout.families, out["families"].tolist(), strict=True)),
            anchors=dict(zip(self.layout.anchors, out["anchors"].tolist(), strict=True)),
            positions={bank: POSITIONS[at] for bank, at in zip(BANKS, out["positions"].argmax(-1), strict=True)},
            decompose=out["decompose"].tolist(),
            subgoals=max(0.0, float(out["subgoals"])),
            subgoal=out["subgoal"],
            progress=max(0.0, math.expm1(out["progress"])),
            critic=float(out["critic"]),
        )

    def embed_premises(self, texts: Sequence[str]) -> np.ndarray:
        """One unit row for each `goaltext.premise_text`."""
        ids = [self._tokenizer.encode(text) for text in texts]
        order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        pooled = np.empty((len(ids), self.layout.embed_dim), np.float32)
        if not ids:
            return np.empty((0, self.layout.retrieval_dim), np.float32)
        for start in range(0, len(ids), PREMISES_AT_ONCE):
            run = order[start : start + PREMISES_AT_ONCE]
            pooled[run] = self._pool([ids[index] for index in run])
        blank = {"shape": np.zeros((len(ids), SHAPE_SIZE), np.float32), "history": np.zeros_like(pooled)}
        return self._bundle.navigator.run(["embedding"], {"pooled": pooled, **blank})[0]

    def _encode(self, goal: str) -> tuple[np.ndarray, np.ndarray]:
        return self._pool([self._tokenizer.encode(goal)]), np.array([shape(goal)], np.float32)

    def _pool(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        ids, mask = np.zeros((2, len(texts), max(map(len, texts))), np.int64)
        for row, text in enumerate(texts):
            ids[row, : len(text)], mask[row, : len(text)] = text, 1
        hidden = self._bundle.encoder.run(["last_hidden_state"], {"input_ids": ids, "attention_mask": mask})[0]
        weights = (mask / mask.sum(1, keepdims=True)).astype(np.float32)
        return (weights[:, None] @ hidden)[:, 0]


@cache
def load_guide(bundle: Path | None = None) -> Guide:
    """The guide of a bundle, or of the shipped one; loaded once in each process."""
    return Guide(bundle)

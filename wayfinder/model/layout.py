"""The sizes and labels of the model's heads: what training writes, and the runtime reads their outputs by."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from wayfinder.model.tokens import read_versioned

VERSION = 1  # raise it when `goalshape` or the heads' inputs and outputs change
FILE = "heads.json"


@dataclass(frozen=True)
class Layout:
    embed_dim: int
    feature_dim: int
    bridge_dim: int
    navigator_dim: int
    retrieval_dim: int
    ternary: bool
    banks: list[str]  # the navigable ones
    families: list[str]
    goal_anchors: list[str]  # the analyzer's
    step_anchors: list[str]  # the navigator's

    @property
    def anchors(self) -> list[str]:
        return self.goal_anchors + self.step_anchors

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps({"version": VERSION, **asdict(self)}), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        return cls(**read_versioned(folder / FILE, VERSION))

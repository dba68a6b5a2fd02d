"""Everything after pooling: gate, analyzer, decomposer, bridge, navigator and the retrieval projection."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wayfinder.model.banks import BANKS, FAMILIES, POSITIONS, SIGNS
from wayfinder.model.goalshape import SHAPE_SIZE
from wayfinder.model.layout import Layout
from wayfinder.train.layers import BitLinear


class Outputs(NamedTuple):
    """One row for each goal. `Heads.logits` gives logits where `Heads.forward` gives probabilities."""

    embedding: Tensor  # unit length
    features: Tensor  # the bridge's output
    in_domain: Tensor
    positions: Tensor  # [goals, banks, POSITIONS]
    decompose: Tensor  # [goals, SIGNS]
    subgoals: Tensor  # how many goals the next step leaves
    subgoal: Tensor  # the embedding expected of the claim of a `have`
    directions: Tensor  # [goals, navigable banks, SIGNS]
    families: Tensor
    anchors: Tensor
    progress: Tensor  # log(1 + the steps after the next)
    critic: Tensor


class Heads(nn.Module):
    output_names = Outputs._fields

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        embed, features, hidden = layout.embed_dim, layout.feature_dim, layout.navigator_dim
        linear = partial(BitLinear, ternary=layout.ternary)
        self.norm = nn.LayerNorm(embed, elementwise_affine=False)  # encoders differ widely in scale
        self.retrieval = linear(embed, layout.retrieval_dim)
        self.gate = nn.Sequential(linear(embed, 32), nn.ReLU(), nn.Linear(32, 1))
        self.analyzer = linear(embed + SHAPE_SIZE, features)
        self.analyzer_sizes = [len(BANKS) * len(POSITIONS), len(layout.goal_anchors)]
        self.analyzer_out = linear(features, sum(self.analyzer_sizes))
        self.decomposer_sizes = [len(SIGNS), 1, layout.retrieval_dim]
        self.decomposer = nn.Sequential(linear(features, 128), nn.ReLU(), linear(128, sum(self.decomposer_sizes)))
        self.bridge = linear(features + embed, layout.bridge_dim)
        self.navigator_in = linear(layout.bridge_dim, hidden)
        self.navigator_mid = linear(hidden, hidden)
        self.navigator_sizes = [len(layout.banks) * len(SIGNS), len(layout.families), len(layout.step_anchors), 1, 1]
        self.navigator_out = nn.Linear(hidden, sum(self.navigator_sizes))
        named = [
            [FAMILIES[family].directions[bank] == sign for family in layout.families]
            for bank in layout.banks
            for sign in SIGNS
        ]
        self.naming: Tensor
        self.register_buffer("naming", torch.tensor(named) / len(layout.banks), persistent=False)

    def example_inputs(self) -> dict[str, Tensor]:
        """`pooled` is the mean of the encoder's output, and `history` the mean of that over the closed goals."""
        random = torch.Generator().manual_seed(0)
        sizes = {"pooled": self.layout.embed_dim, "shape": SHAPE_SIZE, "history": self.layout.embed_dim}
        return {name: torch.randn(2, size, generator=random) for name, size in sizes.items()}

    def embed(self, pooled: Tensor) -> Tensor:
        return functional.normalize(self.retrieval(self.norm(pooled)), dim=-1)

    def in_domain(self, pooled: Tensor) -> Tensor:
        return self.gate(self.norm(pooled))[:, 0]

    def logits(self, pooled: Tensor, shape: Tensor, history: Tensor) -> Outputs:
        # The shape is a few numbers, mostly 0, beside many of unit size; the factor evens out their say.
        features = functional.relu(self.analyzer(torch.cat([self.norm(pooled), 3 * shape], dim=-1)))
        positions, goal_anchors = self.analyzer_out(features).split(self.analyzer_sizes, dim=-1)
        decompose, subgoals, subgoal = self.decomposer(features).split(self.decomposer_sizes, dim=-1)
        bridged = self.bridge(torch.cat([features, self.norm(history) / 4], dim=-1))
        hidden = functional.relu(self.navigator_in(bridged))
        hidden = hidden + functional.relu(self.navigator_mid(hidden))
        directions, families, anchors, progress, critic = self.navigator_out(hidden).split(self.navigator_sizes, -1)
        return Outputs(
            embedding=self.embed(pooled),
            features=bridged,
            in_domain=self.in_domain(pooled),
            positions=positions.reshape(-1, len(BANKS), len(POSITIONS)),
            decompose=decompose,
            subgoals=subgoals[:, 0],
            subgoal=functional.normalize(subgoal, dim=-1),
            directions=directions.reshape(-1, len(self.layout.banks), len(SIGNS)),
            # Directions name a family. A term of its own makes up for the banks not being independent.
            families=directions @ self.naming + families,
            anchors=torch.cat([goal_anchors, anchors], dim=-1),
            progress=progress[:, 0],
            critic=critic[:, 0].sigmoid(),
        )

    def forward(self, pooled: Tensor, shape: Tensor, history: Tensor) -> tuple[Tensor, ...]:
        out = self.logits(pooled, shape, history)
        choices = {
            name: getattr(out, name).softmax(-1) for name in ("positions", "decompose", "directions", "families")
        }
        return tuple(out._replace(in_domain=out.in_domain.sigmoid(), anchors=out.anchors.sigmoid(), **choices))

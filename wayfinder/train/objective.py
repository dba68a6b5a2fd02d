"""The losses of one batch, weighted by learned uncertainty."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wayfinder.model.tokens import SPARE_SYMBOLS, SPARE_WORDS, Tokenizer, spares_for
from wayfinder.train.data import UNKNOWN, Batch
from wayfinder.train.heads import Outputs
from wayfinder.train.model import Model

# Each of these losses counts as share x (loss / 2σ² + log σ), with its σ learned. That alone would give the two
# noisy regressions as much say as the directions, hence the shares.
SHARES = {"navigation": 3.0, "anchors": 2.0, "retrieval": 2.0, "progress": 0.3, "critic": 0.3, "distillation": 1.0}
# These are soon near 0, where a learned weight would grow without bound.
FIXED_WEIGHTS = {"positions": 0.03, "decompose": 0.2, "gate": 0.3}
SHARPNESS = 16.0  # cosines times this are the logits of retrieval
STRANGERS = 2  # texts in a batch that the gate should refuse
ALWAYS_KNOWN = 80  # the commonest pieces are Lean's own syntax and basic types, which every library has


class Objective(nn.Module):
    def __init__(self, model: Model, rename: float, teacher: Model | None = None) -> None:
        super().__init__()
        self.model = model
        self.rename = rename
        self.log_sigma = nn.Parameter(torch.zeros(len(SHARES)))
        self._encode = cache(model.tokenizer.encode)
        self._teach = _teaching(teacher) if teacher else None  # A function, so that it is neither trained nor saved.

    def forward(self, batch: Batch, random: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        tokenizer, heads = self.model.tokenizer, self.model.heads
        renaming = _renaming(tokenizer, random.exponential(self.rename), random) if self.rename else None
        texts = [self._encode(text) for text in (*batch.goals, *batch.premises)]
        if renaming:
            texts = [[renaming[token] for token in text] for text in texts]
        pooled = self.model.pool([*texts, *_strangers(texts[: len(batch.goals)], len(tokenizer), random)])
        goals, premises, strangers = pooled.split([len(batch.goals), len(batch.premises), STRANGERS])
        device = pooled.device
        with torch.autocast(device.type, enabled=False):
            out = heads.logits(goals, batch.shape.to(device), batch.history.to(device) @ goals.detach())
            scores = SHARPNESS * out.embedding @ heads.embed(premises).T
            losses = _supervised(out, {name: values.to(device) for name, values in batch.targets.items()})
            losses["retrieval"] = _contrast(scores, batch.positives.to(device))
            claimed = _classes(SHARPNESS * out.subgoal @ out.embedding.detach().T, batch.claims.to(device))
            losses["decompose"] = losses["decompose"] + claimed
            refused = functional.softplus(heads.in_domain(strangers)).mean()
            losses["gate"] = functional.softplus(-out.in_domain).mean() + refused / 4  # When in doubt, it passes.
            if self._teach:
                losses["distillation"] = _distil(out, scores, *self._teach(batch))
        total = sum(weight * losses[name] for name, weight in FIXED_WEIGHTS.items())
        for (name, share), log_sigma in zip(SHARES.items(), self.log_sigma.clamp(min=-2.5), strict=True):
            if name in losses:
                total = total + share * (losses[name] * torch.exp(-2 * log_sigma) / 2 + log_sigma)
        return torch.as_tensor(total), {name: loss.detach() for name, loss in losses.items()}


def _renaming(tokenizer: Tokenizer, chance: float, random: np.random.Generator) -> list[int] | None:
    """New ids for all tokens, as if the batch came from a library with other names and notation."""
    if tokenizer.kind != "parts":
        return None
    ids = list(range(len(tokenizer)))
    for spares in (SPARE_WORDS, SPARE_SYMBOLS):
        ids[spares.start : spares.stop] = random.permutation(spares).tolist()
    chances = np.where(np.arange(len(tokenizer.vocabulary)) < ALWAYS_KNOWN, chance / 8, chance)
    for rank in np.flatnonzero(random.random(len(chances)) < chances):
        spares = spares_for(tokenizer.vocabulary[rank])
        ids[SPARE_SYMBOLS.stop + rank] = int(random.integers(spares.start, spares.stop))
    return ids


def _strangers(goals: Sequence[list[int]], vocabulary: int, random: np.random.Generator) -> list[list[int]]:
    """Tokens drawn at random, and the tokens of a long goal out of order."""
    first, *rest = max((goals[row] for row in random.integers(len(goals), size=3)), key=len)
    noise = random.integers(vocabulary, size=random.integers(4, 32))
    return [[first, *noise.tolist()], [first, *random.permutation(np.array(rest, int)).tolist()]]


def _supervised(out: Outputs, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    def classes(name: str) -> Tensor:
        return _classes(getattr(out, name), targets[name])

    def numbers(name: str, loss: Callable[..., Tensor] = functional.mse_loss) -> Tensor:
        known = ~targets[name].isnan()
        return loss(getattr(out, name)[known], targets[name][known], reduction="sum") / len(known)

    return {
        "navigation": classes("directions") + classes("families"),
        "anchors": numbers("anchors", functional.binary_cross_entropy_with_logits),
        "progress": numbers("progress"),
        "critic": numbers("critic"),
        "positions": classes("positions"),
        "decompose": classes("decompose") + numbers("subgoals") / 4,
    }


def _classes(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, summed over a goal's heads, and averaged over the goals."""
    summed = functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), ignore_index=UNKNOWN, reduction="sum")
    return summed / len(logits)


def _contrast(scores: Tensor, positives: Tensor) -> Tensor:
    """Each premise that a goal used must outscore those of the batch that it did not."""
    negatives = scores.masked_fill(positives, -1e4).logsumexp(-1, keepdim=True)
    weights = positives / positives.sum(-1, keepdim=True).clamp(min=1)
    return (functional.softplus(negatives - scores) * weights).sum() / weights.sum().clamp(min=1)


def _teaching(teacher: Model) -> Callable[[Batch], tuple[Outputs, Tensor]]:
    @torch.no_grad()
    def teach(batch: Batch) -> tuple[Outputs, Tensor]:
        pooled = teacher.pool([teacher.tokenizer.encode(text) for text in (*batch.goals, *batch.premises)])
        goals, premises = pooled.split([len(batch.goals), len(batch.premises)])
        out = teacher.heads.logits(goals, batch.shape.to(goals.device), batch.history.to(goals.device) @ goals)
        return out, SHARPNESS * out.embedding @ teacher.heads.embed(premises).T

    return teach


def _distil(out: Outputs, scores: Tensor, taught: Outputs, taught_scores: Tensor) -> Tensor:
    """Matches distributions, which mean the same whatever the teacher's width and tokenizer."""
    pairs = ((out.directions, taught.directions), (out.families, taught.families), (scores, taught_scores))
    gaps = [-(theirs.softmax(-1) * ours.log_softmax(-1)).sum() for ours, theirs in pairs]
    return torch.stack(gaps).sum() / len(scores)

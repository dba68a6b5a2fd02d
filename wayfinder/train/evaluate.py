"""How well a model does on steps that it did not learn from."""

from collections import defaultdict

import torch
from torch import Tensor

from wayfinder.train.data import UNKNOWN, Examples
from wayfinder.train.heads import Outputs
from wayfinder.train.model import Model

RECALL_AT = 16


@torch.no_grad()
def evaluate(model: Model, examples: Examples) -> dict[str, float]:
    """A `commonest_` or `constant_` figure is that of the best guess that ignores the goal."""
    model.eval()
    steps, targets = examples.steps, examples.targets
    pooled = model.pool([model.tokenizer.encode(step.goal) for step in steps])
    history = torch.stack([pooled[examples.closed_before(row)].mean(0).nan_to_num() for row in range(len(steps))])
    logits = model.heads.logits(pooled, examples.shape.to(pooled.device), history)
    out = Outputs(*(tensor.float().cpu() for tensor in logits))
    short = torch.tensor([step.total <= 2 for step in steps])
    directions, families = targets["directions"], targets["families"]
    figures = {
        "direction_accuracy": _accuracy(out.directions, directions),
        "commonest_direction": _accuracy(_counts(directions, 3), directions),
        "short_direction_accuracy": _accuracy(out.directions[short], directions[short]),
        "commonest_short_direction": _accuracy(_counts(directions[short], 3), directions[short]),
        "family_accuracy": _accuracy(out.families, families),
        "family_top3": _accuracy(out.families, families, 3),
        "commonest_family": _accuracy(_counts(families, out.families.shape[1]), families),
        "commonest_family_top3": _accuracy(_counts(families, out.families.shape[1]), families, 3),
        "position_accuracy": _accuracy(out.positions, targets["positions"]),
        "decompose_accuracy": _accuracy(out.decompose, targets["decompose"]),
        "commonest_decompose": _accuracy(_counts(targets["decompose"], 3), targets["decompose"]),
        "gate_passes": (out.in_domain > 0).float().mean(),
        **_recall(model, examples, out.embedding),
    }
    for name in ("progress", "critic"):
        figures[f"{name}_error"] = (getattr(out, name) - targets[name]).abs().nanmean()
        figures[f"constant_{name}_error"] = (targets[name].nanmedian() - targets[name]).abs().nanmean()
    return {name: round(float(value), 4) for name, value in figures.items() if not value.isnan()}


def _accuracy(logits: Tensor, targets: Tensor, top: int = 1) -> Tensor:
    right = (logits.topk(top).indices == targets[..., None]).any(-1)
    return right[targets != UNKNOWN].float().mean()


def _counts(targets: Tensor, classes: int) -> Tensor:
    return (targets[..., None] == torch.arange(classes)).sum(0)


def _recall(model: Model, examples: Examples, goals: Tensor) -> dict[str, Tensor]:
    """The share of a step's premises among the best of all that any step used, and of those that its module did."""
    rows = [row for row, wanted in enumerate(examples.wanted) if wanted]
    if not rows:
        return {}
    names = {
        name: column for column, name in enumerate(sorted({name for row in rows for name in examples.wanted[row]}))
    }
    pooled = model.pool([model.tokenizer.encode(examples.premise_texts[name]) for name in names])
    premises = model.heads.embed(pooled).float().cpu()
    modules = defaultdict(list)
    for row in rows:
        modules[examples.steps[row].module].append(row)
    shares = defaultdict(list)
    for module in modules.values():
        wanted = torch.zeros(len(module), len(names))
        for number, row in enumerate(module):
            wanted[number, [names[name] for name in examples.wanted[row]]] = 1 / len(examples.wanted[row])
        scores = goals[module] @ premises.T
        for figure, ranked in (("recall", scores), ("recall_in_module", scores - 10 * (wanted.sum(0) == 0))):
            shares[figure].append(wanted.gather(1, ranked.topk(min(RECALL_AT, len(names))).indices).sum(1))
    return {figure: torch.cat(parts).mean() for figure, parts in shares.items()}

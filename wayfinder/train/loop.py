"""The training loop. What a step does depends only on the seed and its number, so a resumed run ends the same."""

import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.optim import Optimizer

from wayfinder.errors import WayfinderError
from wayfinder.model.holdout import is_held_out
from wayfinder.train.data import Examples
from wayfinder.train.evaluate import evaluate
from wayfinder.train.layers import BitLinear
from wayfinder.train.model import Model
from wayfinder.train.objective import Objective
from wayfinder.train.recipe import Recipe
from wayfinder.train.restore import load_any
from wayfinder.train.run import Run
from wayfinder.train.start import new_model
from wayfinder.train.steps import Step

LOG_EVERY = 20
WATCHED_STEPS = 600  # held-out steps that are evaluated at each save; the end takes all
WARM_UP, COOL_DOWN = 0.03, 0.6  # shares of the run


@dataclass(frozen=True)
class TrainingResult:
    step: int
    before: dict[str, float]  # on the held-out steps, of a model that was trained before
    after: dict[str, float]  # empty until the run is finished
    is_main: bool  # whether this process speaks for the run


def train(
    steps: Sequence[Step],
    recipe: Recipe,
    out: Path,
    start: Path | None = None,
    minutes: float = math.inf,
    report: Callable[[int], object] = lambda step: None,
) -> TrainingResult:
    """Trains into `out`, or resumes the run that is there. After `minutes` it saves and returns."""
    deadline = time.monotonic() + 60 * minutes
    accelerator = Accelerator(
        cpu=not torch.cuda.is_available(),
        # Not every head has a target in every batch, and a pretrained model may have a pooler that we do not use.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )
    learned, held_out = _split(steps, recipe)
    run = Run(out, _identity(learned, recipe, start, accelerator.num_processes))
    torch.manual_seed(recipe.seed)
    model = (load_any(start) if start else new_model(recipe, learned)).to(accelerator.device)
    model.encoder.requires_grad_(not recipe.frozen)
    objective = Objective(model, recipe.rename, _teacher(recipe, model)).to(accelerator.device)
    optimizers = _optimizers(objective, recipe)
    examples = Examples(learned, model.layout)
    final, watched = (Examples(part, model.layout) if part else None for part in (held_out, _watched(held_out)))
    before = evaluate(model, final) if start and final else {}
    if run.step:
        run.resume(objective, optimizers)
    run.trainer.mkdir(parents=True, exist_ok=True)
    prepared, rows_of = accelerator.prepare(objective), _schedule(examples, recipe)
    in_bf16, losses = _uses_bf16(recipe, accelerator.device), defaultdict(list)

    # On a CPU the fused attention's backward pass takes a third of a step; the plain one is several times quicker.
    attention: Callable = partial(sdpa_kernel, SDPBackend.MATH) if accelerator.device.type == "cpu" else nullcontext

    late = False
    while run.step < recipe.steps and not late:
        turn = run.step * accelerator.num_processes + accelerator.process_index
        random = np.random.default_rng([recipe.seed, 1, turn])
        torch.manual_seed(int(random.integers(2**31)))
        objective.train()
        model.encoder.train(not recipe.frozen)
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=in_bf16), attention():
            total, parts = prepared(examples.batch(rows_of(turn), random), random)
        accelerator.backward(total)
        _update(objective, optimizers, run.step / recipe.steps)
        run.step += 1
        late = bool(accelerator.reduce(torch.tensor(float(time.monotonic() > deadline), device=accelerator.device)))
        if accelerator.is_main_process:
            report(run.step)
            for name, loss in parts.items():
                losses[f"{name}_loss"].append(float(loss))
            if run.step % LOG_EVERY == 0:
                run.curves.append({"step": run.step, **{name: float(np.mean(losses.pop(name))) for name in [*losses]}})
            if run.step % recipe.save_every == 0 and run.step < recipe.steps:
                run.curves.append({"step": run.step, **(evaluate(model, watched) if watched else {})})
                run.save(objective, optimizers)

    after = {}
    if accelerator.is_main_process:
        if final and run.step == recipe.steps:
            after = evaluate(model, final)
            run.curves.append({"step": run.step, **after})
        run.save(objective, optimizers)
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return TrainingResult(run.step, before, after, accelerator.is_main_process)


def _split(steps: Sequence[Step], recipe: Recipe) -> tuple[list[Step], list[Step]]:
    held = {module for module in {step.module for step in steps} if recipe.holdout and module and is_held_out(module)}
    learned = [step for step in steps if step.module not in held]
    if not learned:
        raise WayfinderError(
            f"There are no steps to train on ({len(steps)} are in held-out modules).",
            "`--set holdout=false` trains on those too." if steps else "`wayfinder extract` writes them.",
        )
    return learned, [step for step in steps if step.module in held]


def _watched(steps: Sequence[Step]) -> list[Step]:
    """Whole proofs, spread evenly."""
    theorems = list(dict.fromkeys(step.theorem for step in steps))
    chosen = set(theorems[:: max(1, len(steps) // WATCHED_STEPS)])
    return [step for step in steps if step.theorem in chosen]


def _identity(steps: Sequence[Step], recipe: Recipe, start: Path | None, processes: int) -> dict[str, object]:
    data = hashlib.sha256(repr([(step.goal, step.tactic, step.outcome) for step in steps]).encode()).hexdigest()
    settings = {key: value for key, value in asdict(recipe).items() if key not in ("save_every", "precision")}
    return {**settings, "data": data, "--from": start and start.resolve().name, "processes": processes}


def _teacher(recipe: Recipe, student: Model) -> Model | None:
    if not recipe.teacher:
        return None
    teacher = load_any(Path(recipe.teacher))
    if (teacher.layout.banks, teacher.layout.families) != (student.layout.banks, student.layout.families):
        raise WayfinderError(f"The teacher navigates other banks or families: {', '.join(teacher.layout.banks)}.")
    return teacher.to(student.heads.naming.device)


def _schedule(examples: Examples, recipe: Recipe) -> Callable[[int], list[int]]:
    """The rows of each batch, by its number."""
    batches = max(1, len(examples.steps) // recipe.batch_size)
    order = lru_cache(maxsize=1)(lambda epoch: examples.epoch(np.random.default_rng([recipe.seed, 0, epoch])))

    def rows_of(turn: int) -> list[int]:
        epoch, batch = divmod(turn, batches)
        return order(epoch)[batch * recipe.batch_size : (batch + 1) * recipe.batch_size]

    return rows_of


def _optimizers(objective: Objective, recipe: Recipe) -> list[Optimizer]:
    """Muon for the matrices of our own encoder, and AdamW for the rest."""
    encoder = objective.model.encoder
    matrices = [each.weight for each in encoder.modules() if isinstance(each, BitLinear) and not recipe.frozen]
    others = [each for each in encoder.parameters() if all(each is not matrix for matrix in matrices)]
    groups = [
        {"params": others, "peak": recipe.encoder_learning_rate},
        {"params": list(objective.model.heads.parameters()), "peak": recipe.learning_rate},
        {"params": [objective.log_sigma], "peak": 0.02, "weight_decay": 0.0},
    ]
    optimizers: list[Optimizer] = [
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True)
    ]
    if matrices:
        group = {"params": matrices, "peak": recipe.encoder_learning_rate}
        optimizers.append(torch.optim.Muon([group], weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"))
    return optimizers


def _update(objective: Objective, optimizers: Sequence[Optimizer], done: float) -> None:
    if not torch.nn.utils.clip_grad_norm_(objective.model.parameters(), 1.0).isfinite():
        raise WayfinderError("Training diverged; the last checkpoint stands.", "Lower the learning rates.")
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min(0.1 + done / WARM_UP, 1, (1 - done) / COOL_DOWN)
        optimizer.step()
        optimizer.zero_grad()


def _uses_bf16(recipe: Recipe, device: torch.device) -> bool:
    """Emulated bf16 is many times slower than fp32."""
    if recipe.precision != "auto":
        return recipe.precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()

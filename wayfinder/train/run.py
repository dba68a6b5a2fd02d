"""The folder of a run: the checkpoint, and under `trainer/` the curves and all that resuming needs."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch.optim import Optimizer

from wayfinder.errors import WayfinderError
from wayfinder.train.objective import Objective

VERSION = 1
Curves = list[dict[str, float]]  # the figures at some steps


class Run:
    def __init__(self, folder: Path, identity: Mapping[str, Any]) -> None:
        """`identity` is all that decides the result. A folder with another run, or with other files, is refused."""
        self.folder = folder
        self.trainer = folder / "trainer"
        self.state = self.trainer / "state.safetensors"
        self.identity = {"version": VERSION, **identity}
        self.step = 0
        self.curves: Curves = []
        if self.state.exists():
            try:
                with safe_open(self.state, "pt") as file:
                    stored = json.loads(file.metadata()["run"])
            except (SafetensorError, KeyError, TypeError, ValueError) as error:
                raise WayfinderError(f"{self.state} is damaged: {error}", "Delete it to start again.") from None
            if changed := [key for key, value in self.identity.items() if stored["identity"].get(key) != value]:
                raise WayfinderError(
                    f"{folder} holds a run that differs in: {', '.join(changed)}.",
                    f"Name another --out. With --from {folder}, the new run starts from this one's model.",
                )
            self.step, self.curves = stored["step"], stored["curves"]
        elif folder.is_file() or any(path != self.trainer for path in folder.glob("*")):
            raise WayfinderError(f"{folder} is neither empty nor a training run.", "Name another --out.")

    def resume(self, objective: Objective, optimizers: Sequence[Optimizer]) -> None:
        with safe_open(self.state, "pt") as file:
            objective.load_state_dict({name: file.get_tensor(f"weights/{name}") for name in objective.state_dict()})
            states: list[dict[int, dict[str, Any]]] = [{} for _ in optimizers]
            for key in file.keys():  # noqa: SIM118  (it is no mapping)
                if key.startswith("optimizer/"):
                    _, number, parameter, name = key.split("/")
                    states[int(number)].setdefault(int(parameter), {})[name] = file.get_tensor(key)
        for optimizer, state in zip(optimizers, states, strict=True):
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})

    def save(self, objective: Objective, optimizers: Sequence[Optimizer]) -> None:
        """Each file appears whole, and resuming reads one file, so a kill at any moment does no harm."""
        tensors = {f"weights/{name}": tensor.clone() for name, tensor in objective.state_dict().items()}
        for number, optimizer in enumerate(optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer/{number}/{parameter}/{name}": tensor for name, tensor in state.items()}
        run = {"identity": self.identity, "step": self.step, "curves": self.curves}
        with tempfile.TemporaryDirectory(dir=self.trainer) as scratch:
            save_file(tensors, Path(scratch, "state"), {"run": json.dumps(run)})
            Path(scratch, "state").replace(self.state)
            objective.model.save(Path(scratch))
            for file in list(Path(scratch).iterdir()):
                file.replace(self.folder / file.name)
        (self.trainer / "curves.json").write_text(json.dumps(self.curves, indent=0), encoding="utf-8")
        _plot(self.curves, self.trainer / "curves.svg")


def _plot(curves: Curves, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5))
    losses, scores = figure.subplots(1, 2)
    losses.set(title="Training losses", xlabel="step", yscale="log")
    scores.set(title="Held-out modules", xlabel="step")
    for name in dict.fromkeys(name for point in curves for name in point):
        axes = losses if name.endswith("_loss") else scores if name.endswith(("accuracy", "recall")) else None
        if axes:
            points = [point for point in curves if name in point]
            axes.plot([point["step"] for point in points], [point[name] for point in points], ".-", label=name)
            axes.legend(fontsize="small")
    figure.savefig(path)

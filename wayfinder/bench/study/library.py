"""Theorems of Init and Std as problems. Their definitions are copied, so that the library's lemmas do not apply."""

import json
import random
from pathlib import Path

from wayfinder.bench.study.solver import Posed, Solver, posed
from wayfinder.errors import WayfinderError
from wayfinder.model.holdout import is_held_out
from wayfinder.runtime.lean.plain.check import elaborate
from wayfinder.runtime.project.toolchain import Toolchain
from wayfinder.train.extract import module_name

COPYING = 300.0  # seconds for one module
# Where the theorems about recursive functions are. The maps and the iterators have no values that tests can draw.
FOLDERS = ("Init/Data/List", "Init/Data/Nat", "Init/Data/Array", "Init/Data/Int", "Std/Sat/CNF")


def modules(toolchain: Toolchain) -> list[str]:
    """Those that problems may come from."""
    root = toolchain.root / "src" / "lean"
    files = (path for folder in FOLDERS for path in sorted((root / folder).rglob("*.lean")))
    names = (module_name(path, root) for path in files if "theorem " in path.read_text(encoding="utf-8"))
    return [name for name in names if not is_held_out(name)]


def copied(solver: Solver, module: str, seed: int) -> list[Posed]:
    """In an order that the seed decides."""
    if is_held_out(module):
        raise WayfinderError(f"{module} is held out for evaluation.", "Name another module.")
    script = Path(__file__).with_name("Copies.lean").read_text(encoding="utf-8")
    text = f"import Lean\nimport {module}\n{script}\nset_option maxHeartbeats 0 in\n#eval Copies.report `{module}\n"
    said = elaborate(solver.document.file, text, solver.document.settings.memory, COPYING)
    if errors := [each.text for each in said if each.severity == "error"]:
        raise WayfinderError(f"Lean cannot copy the theorems of {module}: {errors[0]}")
    header = [] if module.startswith("Init") else [f"import {module}\n"]
    found = [json.loads(each.text) for each in said if each.severity == "information"]
    random.Random(seed).shuffle(found)
    return [
        Posed(each["name"], posed("\n".join([*header, *each["definitions"]]), f": {each['statement']}"))
        for each in found
    ]

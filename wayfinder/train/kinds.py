"""Fits the chance and the cost of each kind of move to practice: `python -m wayfinder.train.kinds FOLDER...`."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

from wayfinder.runtime.search.order import KINDS_FILE, Prospects, kinds
from wayfinder.train.moves import Record, read_searches, wins_of

WEIGHT = 50  # attempts that the present figure counts as, so that a kind which practice seldom met changes little


def fit_kinds(searches: Iterable[Record], present: Mapping[str, Prospects]) -> dict[str, Prospects]:
    """Only the first move of a kind on a goal counts: the order itself discounts the later ones."""
    seen: defaultdict[str, tuple[list[float], list[float], list[float]]] = defaultdict(lambda: ([], [], []))
    for search in searches:
        for attempt, won in zip(search["attempts"], wins_of(search), strict=True):
            name = next(signal for signal in attempt["signals"] if signal.startswith("kind ")).removeprefix("kind ")
            if not attempt["signals"]["rank"]:
                chances, costs, promises = seen[name]
                chances.append(won)
                costs.append(1000 * attempt["seconds"])
                if attempt["left"] and search["goals"][attempt["goal"]]["proved"]:
                    promises.append(won)

    def fitted(name: str) -> Prospects:
        pairs = zip(present.get(name, Prospects()), seen[name], strict=True)
        return Prospects(*(float(f"{fmean([before] * WEIGHT + measured):.3g}") for before, measured in pairs))

    return {name: fitted(name) for name in sorted({*present, *seen})}


def save_kinds(path: Path, fitted: Mapping[str, Prospects]) -> None:
    rows = (f" {json.dumps(name)}: {json.dumps(each._asdict())}" for name, each in fitted.items())
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    save_kinds(KINDS_FILE, fit_kinds(read_searches(map(Path, sys.argv[1:])), kinds()))

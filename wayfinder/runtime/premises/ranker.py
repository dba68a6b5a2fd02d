"""Fuses the signals into the log-odds that a proof cites each candidate, by a small network or by fixed weights."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wayfinder.folders import SHIPPED
from wayfinder.runtime.inference.dense import Stage, load_stages, save_stages

SHIPPED_RANKER = SHIPPED / "ranker.npz"


@dataclass(frozen=True)
class Ranker:
    first: Stage  # for all candidates
    second: Stage  # for the shortlist, once Lean has unified it

    def save(self, path: Path) -> None:
        save_stages(path, vars(self))


# A logistic regression on the ranker's training data, rounded. Signals overlap, so some weights only correct others.
FIXED = Ranker(
    Stage.linear(
        -6.9,
        {
            "like_best": 4.4,
            "constants_left": 0.7,
            "constants_right": 0.3,
            "pairs_left_missed": -0.3,
            "constants_hypothesis_missed": -0.1,
            "words_in_name": -0.3,
            "words_missed": -0.3,
            "namesake": 0.2,
            "votes_focused": 0.8,
            "votes_wide": 6.0,
            "votes_analogue": 1.8,
            "cited": 0.1,
            "cited_in_file": 0.6,
            "in_file": -1.0,
            "nearness": 2.4,
            "mentioned": 1.7,
            "definition": -1.5,
            "simp": -0.3,
        },
    ),
    Stage.linear(
        -0.7,
        {
            "first_logit": 2.2,
            "fits_occurs": 0.2,
            "fits_occursBack": 0.2,
            "fits_apply": 0.4,
            "fits_exact": 2.3,
            "definition": 0.3,
        },
    ),
)


@cache
def load_ranker(path: Path = SHIPPED_RANKER) -> Ranker:
    return Ranker(**load_stages(path, ("first", "second")))

"""One goal's premises, from everything in scope down to an ordered shortlist."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayfinder.proofnet.network import Network, best
from wayfinder.runtime.premises.candidates import find_candidates
from wayfinder.runtime.premises.features import GoalFeatures
from wayfinder.runtime.premises.ranker import Ranker
from wayfinder.runtime.premises.signals import Signals, first_signals, second_signals

SHORTLIST, LONG_SHOTS = 72, 16

Fit = Mapping[str, Any]  # as `fit` of `lean/Questions.lean` answers; only "name" where Lean cannot be asked


@dataclass(frozen=True)
class Shortlist:
    """Entities that can be used at the hole, in the order of the first stage."""

    entities: np.ndarray
    names: Sequence[str]
    fits: Sequence[Fit]
    signals: Signals
    logits: np.ndarray


def shortlist(
    network: Network,
    features: GoalFeatures,
    ranker: Ranker,
    check: Callable[[list[str]], Sequence[Fit | None]],
    size: int = SHORTLIST,
    spreading: bool = True,
    unifies: bool = True,
) -> Shortlist:
    """`check` gives None for a name that is not in scope and, if it `unifies`, how each other fits the goal."""
    found = find_candidates(network, features, spreading)
    signals = first_signals(network, features, found)
    logits = ranker.first(signals)
    chosen = best(logits, size)
    if unifies:
        # A lemma that closes the goal need be like nothing that an author cited, so those that might get a look too.
        closing = best(may_close := _may_close(signals), LONG_SHOTS)
        chosen = np.concatenate([chosen, np.setdiff1d(closing[may_close[closing] > 0], chosen)])
        chosen = chosen[best(logits[chosen], len(chosen))]
    names = [network.name(entity) for entity in found.candidates[chosen]]
    answers = check(names)
    usable = [at for at, fit in enumerate(answers) if fit]
    chosen, fits = chosen[usable], [fit for fit in answers if fit]
    entities, logits = found.candidates[chosen], logits[chosen]
    signals = {name: values[chosen] for name, values in signals.items()}
    if unifies and fits and "fits" in fits[0]:
        signals |= second_signals(network, features, entities, logits, fits)
        logits = ranker.second(signals)
        logits = np.where(signals["fits_exact"], np.maximum(logits, 0) + 1, logits)
    return Shortlist(entities, [names[at] for at in usable], fits, signals, logits)


def _may_close(signals: Signals) -> np.ndarray:
    """Above 0 for a theorem whose conclusion has the goal's relation, and no constant that the goal lacks."""
    within = signals["constants_left_missed"] + signals["constants_right_missed"] == 0
    strays = signals["pairs_left_missed"] + signals["pairs_right_missed"] + signals["constants_hypothesis_missed"]
    merit = signals["constants_of_target"] + signals["pairs_of_target"] + signals["pairs_in_place"]
    return within * (signals["relation"] > 0) * (merit + 0.1) / (1 + strays + 0.3 * signals["constants_typing_missed"])

"""What each selector says of each candidate. No signal carries a name, so what is learned holds in any library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wayfinder.proofnet import packed
from wayfinder.proofnet.anchors import (
    HYPOTHESIS,
    LEFT,
    LEFT_HEAD,
    NAME,
    NAMESPACE,
    RELATION,
    RIGHT,
    RIGHT_HEAD,
    TARGET,
    TYPING,
    VOCABULARY,
)
from wayfinder.proofnet.lists import look_up
from wayfinder.proofnet.navigate import bank_scores, seed_scores
from wayfinder.proofnet.network import Network
from wayfinder.runtime.premises.candidates import Candidates
from wayfinder.runtime.premises.features import AnchorList, GoalFeatures

Signals = dict[str, np.ndarray]
FITS = ("exact", "apply", "mp", "mpr", "symm", "rw", "rw_back")
SIDES = {"left": LEFT, "right": RIGHT, "hypothesis": HYPOTHESIS}


def first_signals(network: Network, features: GoalFeatures, found: Candidates) -> Signals:
    """Those that need no word with Lean."""
    entities, alike = found.candidates, found.likeness
    flags = network.column("flags", entities)
    top = alike.overall.max(initial=1e-6)
    of_goal = {
        "goal_named": features.stem is not None,
        "goal_equation": features.equation,
        "goal_hypotheses": np.log1p(min(features.hypotheses, 6)),
        "goal_size": np.log1p(min(len(features.constants.keys), 30)),
        "goal_likeness": top,
        "goal_links": np.log1p(found.links.cited.sum()),
        "goal_seeded": len(features.seeds) > 0,
        "goal_as_named": _share(features.words, NAME, VOCABULARY),  # it falls as the proof leaves the statement behind
    }
    return {
        "like_statement": alike.statement[entities],
        "like_name": alike.name[entities],
        "like_best": alike.overall[entities] / top,
        "covered": alike.covered[entities],
        "definition": flags & packed.DEFINITION > 0,
        "equation": flags & packed.EQUATION > 0,
        "simp": flags & packed.SIMP > 0,
        "hypotheses": np.log1p(network.column("hypotheses", entities), dtype=np.float32),
        "bank": bank_scores(network, entities, features.directions),
        "seed": seed_scores(network, entities, features.seeds) if len(features.seeds) else np.zeros(len(entities)),
        **_anchors(network, features, found, "constants"),
        **_anchors(network, features, found, "pairs"),
        **_words(network, features, entities),
        **_votes(network, found),
        **_nearness(network, features, found),
        **{name: np.full(len(entities), value, np.float32) for name, value in of_goal.items()},
    }


def _share(wanted: AnchorList, among: int, having: int) -> float:
    weights = wanted.idf * (wanted.places & among > 0)
    return weights[wanted.places & having > 0].sum() / (weights.sum() + 0.5)


def _anchors(network: Network, features: GoalFeatures, found: Candidates, kind: str) -> Signals:
    entities = found.candidates
    rows, keys, places = network.entries(kind, entities)
    wanted, idf = getattr(features, kind), network.idf(kind, keys)
    there = wanted.places_of(keys)

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(rows, weights, len(entities))

    signals = {}
    for side, bit in (SIDES | {"typing": TYPING} if kind == "constants" else SIDES).items():
        own = idf * (places == bit if bit == TYPING else places & bit > 0)
        matched, missed = total(own * (there > 0)), total(own * (there == 0))
        signals[f"{kind}_{side}"] = matched / (matched + missed + 0.5)
        signals[f"{kind}_{side}_matched"] = np.log1p(matched)
        signals[f"{kind}_{side}_missed"] = np.log1p(missed)
    for side, bit in SIDES.items():
        # How much of the goal's own side the candidate's left speaks of.
        whole = wanted.idf[wanted.places & bit > 0].sum() + 0.5
        signals[f"{kind}_of_{side}"] = total(idf * (there & bit > 0) * (places & LEFT > 0)) / whole
    signals[f"{kind}_of_target"] = total(idf * (there & TARGET > 0)) / (
        wanted.idf[wanted.places & TARGET > 0].sum() + 0.5
    )
    signals[f"{kind}_in_place"] = total(idf * (there & places > 0)) / (total(idf) + 0.5)
    # What the closest theorem lacks of the goal is what its proof would have to be changed for.
    novel = (there > 0) & ~np.isin(keys, network.entries(kind, found.closest[:1]).keys)
    signals[f"{kind}_novel"] = np.log1p(total(idf * novel))
    if kind == "constants":
        heads = {"left": LEFT_HEAD, "right": RIGHT_HEAD}
        for mine, own in heads.items():
            signals[f"head_{mine}"] = np.log1p(total(idf * (places & own > 0) * (there > 0)))
            for theirs, bit in heads.items():
                signals[f"head_{mine}_{theirs}"] = total((places & own > 0) & (there & bit > 0))
        signals["relation"] = total(places & there & RELATION > 0)
    return signals


def _words(network: Network, features: GoalFeatures, entities: np.ndarray) -> Signals:
    rows, keys, places = network.entries("words", entities)
    there, idf = features.words.places_of(keys), network.idf("words", keys)
    named = idf * (places & NAME > 0)
    size, whole = len(entities), features.words.idf[features.words.places & NAME > 0].sum() + 0.5
    mass, in_name = np.bincount(rows, named, size) + 0.5, np.bincount(rows, named * (there & NAME > 0), size)
    spaces = places & NAMESPACE > 0
    return {
        "words_in_name": in_name / mass,
        "words_of_name": in_name / whole,
        "words_in_goal": np.bincount(rows, named * (there & VOCABULARY > 0), size) / mass,
        "words_missed": np.log1p(np.bincount(rows, named * (there == 0), size)),
        "words_size": np.log1p(np.bincount(rows, places & NAME, size)),
        "namespace_shared": np.minimum(np.bincount(rows, spaces & (there & NAMESPACE > 0), size), 2),
        "namespace_foreign": np.minimum(np.bincount(rows, spaces & (there == 0), size), 2),
        "namesake": network.column("stems", entities) == features.stem,
    }


def _tally(keys: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The sum of the weights of each wanted key."""
    distinct, slots = np.unique(keys, return_inverse=True)
    return look_up(distinct, np.bincount(slots, weights, len(distinct)), wanted)


def _votes(network: Network, found: Candidates) -> Signals:
    """What the proofs of the goal's neighbours used."""
    entities, alike, links = found.candidates, found.likeness, found.links
    slots, size = np.searchsorted(entities, links.targets), len(entities)
    likeness = alike.overall[links.sources]
    relative = (likeness / likeness.max(initial=1e-6)) ** 6
    # A proof that cites two lemmas says more of each than one that cites twenty.
    focus = links.cited / np.sqrt(np.maximum(_tally(links.sources, links.cited, links.sources), 1))
    distance = network.size - links.sources
    recency = np.where(links.sources >= network.base, 1 / distance, 0)
    ballots = {
        "votes": links.cited * likeness**3,
        "votes_relative": links.cited * relative,
        "votes_focused": focus * relative,
        "votes_statement": links.cited * alike.statement[links.sources] ** 4,
        "votes_name": links.cited * alike.name[links.sources] ** 4,
        "votes_recent": links.cited * recency,
        "votes_uncited": ~links.cited * relative,
    }
    signals: Signals = {name: np.bincount(slots, weights, size) for name, weights in ballots.items()}
    stems, changed = network.column("stems", entities), links.analogues != links.stems
    signals["votes_stem"] = _tally(links.stems, links.cited * relative, stems)
    signals["votes_analogue"] = _tally(links.analogues, links.cited * changed * relative, stems)
    beside = np.concatenate([links.targets - 1, links.targets + 1])
    signals["votes_beside"] = _tally(beside, np.tile(links.cited * relative, 2), entities)
    signals["votes_share"] = signals["votes_relative"] / (_tally_of_voters(links.sources, relative) + 1e-6)
    signals = {name: np.sqrt(votes) for name, votes in signals.items()}
    signals["votes_wide"] = np.sqrt(look_up(*found.wide_votes, entities))
    signals["spread"] = look_up(*found.activation, entities)
    return signals


def _tally_of_voters(sources: np.ndarray, weights: np.ndarray) -> float:
    return weights[np.unique(sources, return_index=True)[1]].sum()


def _nearness(network: Network, features: GoalFeatures, found: Candidates) -> Signals:
    entities = found.candidates
    keys, in_file = network.column("keys", entities), entities >= network.base
    there = features.constants.places_of(keys)
    signals = {
        "in_file": in_file,
        "nearness": np.where(in_file, 1 / np.sqrt(network.size - entities), 0),
        "cited": np.log1p(network.count("citations", keys)),
        "cited_in_file": np.log1p(network.own_count("citations", keys)),
        "used": np.log1p(network.count("links", keys)),
        "used_in_file": np.log1p(network.own_count("links", keys)),
        # For a definition: whether the goal has it, and how many lemmas speak of it.
        "mentioned": there > 0,
        "mentioned_in_target": there & TARGET > 0,
        "mentioned_at_head": there & (LEFT_HEAD | RIGHT_HEAD) > 0,
        "lemmas_about": np.log1p(network.count("constants", keys)),
        "lemmas_about_in_file": np.log1p(network.own_count("constants", keys)),
    }
    library = network.below or network
    packed_modules, favoured = library.module_of(entities), library.module_of(found.links.targets[found.links.cited])
    signals["module_cited"] = np.sqrt(_tally(favoured, np.ones(len(favoured)), packed_modules) / (len(favoured) + 1))
    signals["module_alike"] = np.log1p(
        _tally(library.module_of(found.neighbours), np.ones(len(found.neighbours)), packed_modules)
    )
    return signals


def second_signals(
    network: Network,
    features: GoalFeatures,
    entities: np.ndarray,
    logits: np.ndarray,
    fits: Sequence[Mapping[str, Any]],
) -> Signals:
    """For a shortlist in falling order of `logits`: how Lean says that each unifies, and what the best open up."""
    signals = {f"fits_{how}": np.array([how in fit["fits"] for fit in fits]) for how in FITS}
    for field in ("rewrites", "forward", "occurs", "occursBack", "ready"):
        signals[f"fits_{field}"] = np.array([bool(fit[field]) for fit in fits])
    signals["first_logit"] = logits / 3
    signals["first_rank"] = np.log1p(np.arange(len(entities)))
    signals["first_gap"] = (logits - logits.max(initial=-20)) / 3
    chance = 1 / (1 + np.exp(-logits))
    fitting = signals["fits_occurs"] | signals["fits_apply"] | signals["fits_mpr"]
    signals["any_exact"] = np.full(len(entities), signals["fits_exact"].any())
    signals["fitting_above"] = np.log1p(np.cumsum(fitting) - fitting)
    definition = network.column("flags", entities) & packed.DEFINITION > 0
    for kind in ("constants", "pairs"):
        rows, keys, places = network.entries(kind, entities)
        there, idf = getattr(features, kind).places_of(keys) > 0, network.idf(kind, keys)
        # A lemma's left side may turn up once another, which fits now, has been used.
        offered = (chance * np.where(fitting | definition, 1, 0.3))[rows] * (places & (RIGHT | HYPOTHESIS) > 0)
        reached = np.where(there, 1, np.minimum(2 * np.sqrt(np.maximum(_tally(keys, offered, keys) - offered, 0)), 1))
        for side, bit in (("left", LEFT), ("right", RIGHT)):
            own = idf * (places & bit > 0)
            signals[f"{kind}_{side}_unreached"] = np.log1p(np.bincount(rows, own * (1 - reached), len(entities)))
        # Of several lemmas about one thing, a proof needs few.
        own = idf * there * (places & LEFT > 0)
        rivals = _tally(keys, chance[rows] * (own > 0), keys) - chance[rows] * (own > 0)
        alone = np.bincount(rows, own / (1 + 4 * np.maximum(rivals, 0)), len(entities))
        signals[f"{kind}_alone"] = np.log1p(alone)
    return signals

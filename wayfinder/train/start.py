"""A new model, around any tier of encoder."""

from collections.abc import Sequence

from transformers import AutoTokenizer, PreTrainedModel

from wayfinder.errors import WayfinderError
from wayfinder.model.banks import COARSE_ANCHORS, FAMILIES
from wayfinder.model.layout import Layout
from wayfinder.model.tokens import Tokenizer
from wayfinder.train.data import frequent_anchors, goals_by_module
from wayfinder.train.encoder import TernaryConfig, TernaryEncoder
from wayfinder.train.model import Model, load_encoder
from wayfinder.train.prune import prune
from wayfinder.train.recipe import FROM_NOTHING, Recipe
from wayfinder.train.steps import Step

PRUNING_SAMPLES = 64


def new_model(recipe: Recipe, steps: Sequence[Step]) -> Model:
    encoder, tokenizer = _from_nothing(recipe, steps) if recipe.encoder in FROM_NOTHING else _pretrained(recipe, steps)
    layout = Layout(
        embed_dim=encoder.config.hidden_size,
        feature_dim=recipe.feature_dim,
        bridge_dim=recipe.bridge_dim,
        navigator_dim=recipe.navigator_dim,
        retrieval_dim=recipe.retrieval_dim,
        ternary=recipe.ternary,
        banks=recipe.navigable_banks,
        families=list(FAMILIES),
        goal_anchors=list(COARSE_ANCHORS),
        step_anchors=frequent_anchors(steps, recipe.anchor_min_steps),
    )
    return Model(encoder, layout, tokenizer)


def _from_nothing(recipe: Recipe, steps: Sequence[Step]) -> tuple[PreTrainedModel, Tokenizer]:
    if recipe.encoder == "bytes":
        tokenizer = Tokenizer("bytes", recipe.max_tokens)
    else:
        tokenizer = Tokenizer.fit(goals_by_module(steps), recipe.vocabulary, recipe.max_tokens)
    config = TernaryConfig(
        vocab_size=len(tokenizer),
        hidden_size=recipe.embed_dim,
        intermediate_size=recipe.feed_forward_dim,
        num_hidden_layers=recipe.layers,
        num_attention_heads=recipe.attention_heads,
        hidden_dropout_prob=recipe.dropout,
        ternary=recipe.ternary and recipe.encoder == "ternary",
    )
    return TernaryEncoder(config), tokenizer


def _pretrained(recipe: Recipe, steps: Sequence[Step]) -> tuple[PreTrainedModel, Tokenizer]:
    encoder = load_encoder(recipe.encoder)
    try:
        theirs = AutoTokenizer.from_pretrained(recipe.encoder)
    except (OSError, ValueError, TypeError, ImportError) as error:
        raise WayfinderError(f"Cannot load the tokenizer of {recipe.encoder}: {error}") from None
    if type(theirs).__name__ == "ByT5Tokenizer":
        tokenizer = Tokenizer("bytes", recipe.max_tokens)
    elif theirs.is_fast:
        tokenizer = Tokenizer("pretrained", recipe.max_tokens, pretrained=theirs.backend_tokenizer)
    else:
        raise WayfinderError(f"{recipe.encoder} has no tokenizer.json, which the prover needs to run it.")
    if min(recipe.keep_layers, recipe.keep_neurons) < 1:
        samples = [tokenizer.encode(step.goal) for step in steps[:: max(1, len(steps) // PRUNING_SAMPLES)]]
        encoder = prune(encoder, recipe.keep_layers, recipe.keep_neurons, samples)
    return encoder, tokenizer

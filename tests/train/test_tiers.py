"""Each tier of encoder trains, teaches and runs in the prover's guide. The models are tiny and random."""

import pytest
import tokenizers
import torch
import transformers

from wayfinder.errors import WayfinderError
from wayfinder.export.bundle import export_bundle
from wayfinder.runtime.inference.guide import load_guide
from wayfinder.train.loop import train
from wayfinder.train.model import encoder_class, load
from wayfinder.train.prune import prune
from wayfinder.train.recipe import load_recipe

SIZES = {"vocab_size": 384, "hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
CONFIGS = {
    "bert": transformers.BertConfig(**SIZES, intermediate_size=40),
    "gpt2": transformers.GPT2Config(**SIZES),
    "llama": transformers.LlamaConfig(**SIZES, intermediate_size=40),
    "t5": transformers.T5Config(vocab_size=384, d_model=16, d_kv=8, d_ff=40, num_layers=3, num_heads=2),
}


def random_encoder(kind):
    torch.manual_seed(0)
    return encoder_class(CONFIGS[kind]).from_config(CONFIGS[kind]).eval()


def pretrained(kind, steps, folder):
    random_encoder(kind).save_pretrained(folder)
    if kind == "t5":
        transformers.ByT5Tokenizer().save_pretrained(folder)
    else:
        subwords = tokenizers.ByteLevelBPETokenizer()
        subwords.train_from_iterator([step.goal for step in steps], vocab_size=300, show_progress=False)
        transformers.PreTrainedTokenizerFast(tokenizer_object=subwords._tokenizer).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("bytes", "navigable_banks=[STRUCTURE,AUTOMATION,DECOMPOSITION]"),
        ("t5", ""),
        ("bert", "frozen=true"),
        ("llama", "keep_layers=0.5 keep_neurons=0.5"),
    ],
)
def test_a_tier_trains_teaches_and_guides(kind, settings, toy_steps, tiny, tmp_path):
    encoder = pretrained(kind, toy_steps, tmp_path / "base") if kind in CONFIGS else kind
    recipe = load_recipe("base", [*tiny(f"steps=2 {settings}"), f"encoder={encoder}"])
    train(toy_steps, recipe, tmp_path / "teacher")
    model = load(tmp_path / "teacher")
    if recipe.frozen:
        torch.testing.assert_close(model.encoder.state_dict(), random_encoder(kind).state_dict())

    export_bundle(model, tmp_path / "bundle")
    reading = load_guide(tmp_path / "bundle").read(toy_steps[0].goal)
    assert list(reading.directions) == recipe.navigable_banks
    with torch.no_grad():
        expected = model.pool([model.tokenizer.encode(toy_steps[0].goal)])[0]
    torch.testing.assert_close(torch.from_numpy(reading.pooled), expected, atol=1e-3, rtol=1e-3)

    student = load_recipe("base", [*tiny("steps=2"), f"teacher={tmp_path / 'teacher'}"])
    if kind == "bytes":
        with pytest.raises(WayfinderError, match="other banks"):
            train(toy_steps, student, tmp_path / "student")
    else:
        assert train(toy_steps, student, tmp_path / "student").step == 2


@pytest.mark.parametrize("kind", CONFIGS)
def test_pruning_removes_layers_and_neurons(kind):
    encoder, ids = random_encoder(kind), [[5, 6, 7, 8]]
    smaller = prune(encoder, 0.67, 0.25, ids)
    assert smaller.config.num_hidden_layers == 2
    assert smaller.num_parameters() < prune(encoder, 0.67, 1, ids).num_parameters() < encoder.num_parameters()


def test_pruning_takes_the_neurons_that_add_nothing():
    encoder, ids = random_encoder("llama"), [[5, 6, 7, 8]]
    for layer in encoder.layers:
        layer.mlp.down_proj.weight.data[:, ::2] = 0
    outputs = [model(torch.tensor(ids)).last_hidden_state for model in (encoder, prune(encoder, 1, 0.5, ids).eval())]
    torch.testing.assert_close(*outputs)

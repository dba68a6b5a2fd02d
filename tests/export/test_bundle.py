import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import transformers
from click.testing import CliRunner

from wayfinder.cli.main import main
from wayfinder.errors import WayfinderError
from wayfinder.export import packed
from wayfinder.export.bundle import export_bundle
from wayfinder.export.samples import sample_tokens
from wayfinder.model.manifest import ENCODER, NAVIGATOR, check_bundle
from wayfinder.runtime.inference.session import open_bundle
from wayfinder.train.encoder import TernaryConfig, TernaryEncoder
from wayfinder.train.model import encoder_class
from wayfinder.train.restore import restore

TOKENS = sample_tokens([9, 70, 1], 259)
TENSORS = {name: torch.from_numpy(value) for name, value in TOKENS.items()}
SMALL = {"vocab_size": 259, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


@torch.no_grad()
def hidden(model):
    return model.encoder(**TENSORS).last_hidden_state.numpy()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("precision", ["ternary", "fp32"])
def test_the_encoder_passes_the_checker_and_matches_torch_with_and_without_the_library(model, bundles, precision):
    path = bundles[precision] / ENCODER
    onnx.checker.check_model(path, full_check=True)
    for session in (open_bundle(path.parent).encoder, onnxruntime.InferenceSession(path)):
        np.testing.assert_allclose(session.run(["last_hidden_state"], TOKENS)[0], hidden(model), atol=1e-5)


def test_optimum_opens_the_bundle(model, bundles):
    from optimum.onnxruntime import ORTModelForFeatureExtraction

    opened = ORTModelForFeatureExtraction.from_pretrained(bundles["ternary"], file_name=ENCODER)
    assert type(opened.config).__module__.startswith("transformers.")  # So it opens without Wayfinder too.
    np.testing.assert_allclose(opened(**TENSORS).last_hidden_state, hidden(model), atol=1e-5)


def test_fp32_multiplies_by_constant_weights_in_stock_ops(bundles):
    graph = onnx.load(bundles["fp32"] / ENCODER).graph
    weights = {tensor.name for tensor in graph.initializer}
    assert {node.domain for node in graph.node} == {""}
    assert sum(node.op_type == "MatMul" and node.input[1] in weights for node in graph.node) == 8


@pytest.mark.parametrize("precision", ["ternary", "fp32"])
def test_a_restored_model_is_the_same_model(model, bundles, precision, tmp_path):
    restored = restore(bundles[precision])
    np.testing.assert_array_equal(hidden(restored), hidden(model))
    export_bundle(restored, tmp_path)
    for name in (ENCODER, NAVIGATOR):
        assert (tmp_path / name).read_bytes() == (bundles["ternary"] / name).read_bytes()


@pytest.mark.parametrize(
    "config",
    [
        transformers.BertConfig(**SMALL, intermediate_size=32),
        transformers.GPT2Config(**SMALL),
        transformers.LlamaConfig(**SMALL, intermediate_size=32),
        transformers.T5Config(**SMALL, d_ff=32, d_kv=16),
        TernaryConfig(**SMALL, ternary=False),
    ],
    ids=lambda config: config.model_type,
)
def test_any_encoder_is_exported_and_restored(config, model_around, tmp_path):
    model = model_around(encoder_class(config).from_config(config), ternary=False)
    assert export_bundle(model, tmp_path).difference < 1e-4
    np.testing.assert_array_equal(hidden(restore(tmp_path)), hidden(model))


def test_an_export_that_differs_from_torch_fails_and_leaves_the_old_bundle(model, bundles, tmp_path, monkeypatch):
    shutil.copytree(bundles["fp32"], tmp_path, dirs_exist_ok=True)
    pack = packed.pack
    monkeypatch.setattr(packed, "pack", lambda signs: pack(np.concatenate([-signs[:1], signs[1:]])))
    with pytest.raises(WayfinderError, match="differs from torch"):
        export_bundle(model, tmp_path)
    assert contents(tmp_path) == contents(bundles["fp32"])


def test_an_interrupt_while_moving_in_leaves_the_old_bundle(model, bundles, tmp_path, monkeypatch):
    shutil.copytree(bundles["fp32"], tmp_path, dirs_exist_ok=True)
    rename = Path.rename

    def interrupted(source, target):
        if source.parent.name == "new" and source.name == NAVIGATOR:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        export_bundle(model, tmp_path)
    assert contents(tmp_path) == contents(bundles["fp32"])


def test_weights_that_are_not_finite_are_refused(model_around, tmp_path):
    model = model_around(TernaryEncoder(TernaryConfig(**SMALL)))
    model.encoder.layers[0].up.weight.data[0, 0] = torch.nan
    with pytest.raises(WayfinderError, match="not finite"):
        export_bundle(model, tmp_path)


def test_the_command_replaces_a_bundle_and_keeps_other_files(model, bundles, tmp_path):
    model.save(tmp_path / "checkpoint")
    out = shutil.copytree(bundles["fp32"], tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    result = CliRunner().invoke(main, ["export", str(tmp_path / "checkpoint"), "--out", str(out)])
    assert result.exit_code == 0, result.output
    assert all(word in result.output for word in ("size", "difference", "speed"))
    assert check_bundle(out).precision == "ternary"
    assert (out / "notes.txt").read_text() == "mine"


def test_the_command_does_not_write_into_a_checkpoint(model, tmp_path):
    model.save(tmp_path)
    before = contents(tmp_path)
    result = CliRunner().invoke(main, ["export", str(tmp_path), "--out", str(tmp_path)])
    assert result.exit_code == 2
    assert "is not a bundle" in result.output
    assert contents(tmp_path) == before


def test_the_int8_rival_computes_the_same_network(bundles):
    result = CliRunner().invoke(
        main, ["bench", "model", "--model", str(bundles["ternary"]), "--seconds", "0", "--json"]
    )
    races = json.loads(result.stdout)["races"]
    assert races[-1]["work"] == "heads, one goal"
    assert all(0 < race["int8_difference"] < 0.1 for race in races)

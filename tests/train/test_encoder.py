import pytest
import torch
from transformers import AutoModel

from wayfinder.errors import WayfinderError
from wayfinder.train.encoder import TernaryConfig, TernaryEncoder
from wayfinder.train.layers import BitLinear

IDS = torch.arange(60).view(2, 30) % 50


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    return TernaryEncoder(TernaryConfig(50, 64, 96, 2, 2)).eval()


def test_the_gradient_is_close_to_that_of_a_float_layer_with_the_rounded_weights():
    torch.manual_seed(0)
    ternary, plain = BitLinear(64, 16), BitLinear(64, 16, ternary=False)
    plain.weight.data = torch.mul(*ternary.rounded())
    x, target = torch.randn(8, 64, requires_grad=True), torch.randn(8, 16)
    ours, theirs = (torch.autograd.grad(layer(x), (x, layer.weight), target) for layer in (ternary, plain))
    for found, wanted in zip(ours, theirs, strict=True):
        assert (found - wanted).norm() < 0.02 * wanted.norm()


def test_int8_attention_is_close_to_the_softmax_that_was_trained(encoder):
    for layer in encoder.layers:
        layer.qkv.weight.data *= 3  # Untrained attention is nearly even, which would prove little.
    trained = encoder(IDS).last_hidden_state
    with torch.no_grad():
        assert (encoder(IDS).last_hidden_state - trained).norm() < 0.05 * trained.norm()


@torch.no_grad()
def test_padding_changes_nothing(encoder):
    padded = encoder(IDS, (torch.arange(30) < 11).long().expand(2, -1)).last_hidden_state
    torch.testing.assert_close(padded[:, :11], encoder(IDS[:, :11]).last_hidden_state)
    assert not padded[:, 11:].any()


def test_a_checkpoint_loads_as_a_transformers_model(encoder, tmp_path):
    encoder.save_pretrained(tmp_path)
    assert torch.equal(AutoModel.from_pretrained(tmp_path)(IDS).last_hidden_state, encoder(IDS).last_hidden_state)


def test_sizes_that_the_op_cannot_run_are_refused_before_training():
    with pytest.raises(WayfinderError, match="multiple of 8"):
        TernaryConfig(hidden_size=60, num_attention_heads=2)

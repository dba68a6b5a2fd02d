import pytest
import torch

from wayfinder.export.bundle import export_bundle
from wayfinder.model.banks import BANKS, FAMILIES
from wayfinder.model.layout import Layout
from wayfinder.model.tokens import Tokenizer
from wayfinder.train.encoder import TernaryConfig, TernaryEncoder
from wayfinder.train.model import Model


@pytest.fixture(scope="session")
def model_around():
    """`model_around(encoder)` gives a small untrained model. The encoder needs 32 features and 259 tokens."""

    def build(encoder, ternary=True):
        layout = Layout(32, 24, 16, 24, 16, ternary, list(BANKS), list(FAMILIES), ["a", "b"], ["c"])
        return Model(encoder, layout, Tokenizer("bytes", 40)).eval()

    return build


@pytest.fixture(scope="session")
def model(model_around):
    torch.manual_seed(0)
    model = model_around(TernaryEncoder(TernaryConfig(259, 32, 50, 2, 2)))
    with torch.no_grad():
        model.encoder.layers[0].qkv.bias.normal_()  # The other biases stay equal, which the tracer would merge.
    return model


@pytest.fixture(scope="session")
def bundles(model, tmp_path_factory):
    """The folder of each precision."""
    folders = {precision: tmp_path_factory.mktemp(precision) for precision in ("ternary", "fp32")}
    for precision, folder in folders.items():
        export_bundle(model, folder, precision)
    return folders

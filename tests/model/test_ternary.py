import numpy as np
import pytest

from wayfinder.model.ternary import Weights, linear, pack, unpack


def test_four_weights_share_a_byte_with_the_first_lowest():
    assert pack(np.array([[-1, 0, 1, 1, 1]])).tolist() == [[0b10_10_01_00, 0b01_01_01_10]]


@pytest.mark.parametrize("inputs", range(1, 10))
def test_unpacking_undoes_packing(inputs):
    signs = np.random.default_rng(inputs).integers(-1, 2, (3, inputs))
    np.testing.assert_array_equal(unpack(pack(signs), inputs), signs)


def test_only_ternary_weights_are_packed():
    with pytest.raises(ValueError, match="ternary"):
        pack(np.array([[2]]))


def test_linear_is_close_to_rms_norm_and_a_product():
    random = np.random.default_rng(0)
    x, signs = random.standard_normal((5, 64), np.float32), random.integers(-1, 2, (7, 64))
    found = linear(x, Weights(pack(signs), np.float32(0.125), np.ones(7, np.float32)))
    np.testing.assert_allclose(found, x / np.sqrt(np.mean(x**2, -1, keepdims=True)) @ signs.T * 0.125 + 1, atol=0.03)

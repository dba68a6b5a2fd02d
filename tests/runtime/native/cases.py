"""Calls of the two ops on odd shapes and extreme values, each with the reference's answer."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from wayfinder.export.functions import OPSET, add_functions
from wayfinder.model import ternary
from wayfinder.model.ternary import OP_DOMAIN, Weights


@dataclass(frozen=True)
class Case:
    op: str
    inputs: list  # x; for a layer also the mask and the rotary table
    weights: list

    def expected(self):
        if self.op == "TernaryLinear":
            return ternary.linear(*self.inputs, *self.weights)
        return ternary.layer(*self.inputs, self.weights)

    def constants(self):
        return [np.asarray(part) for each in self.weights for part in (each.packed, each.scale, each.bias)]


def one_node_model(op, inputs, constants):
    """Its inputs are `in0`, `in1`, … and have no declared shapes, so that any shape reaches the op."""
    free = [
        helper.make_tensor_value_info(f"in{i}", helper.np_dtype_to_tensor_dtype(value.dtype), None)
        for i, value in enumerate(inputs)
    ]
    fixed = [numpy_helper.from_array(value, f"constant{i}") for i, value in enumerate(constants)]
    node = helper.make_node(op, [each.name for each in (*free, *fixed)], ["y"], domain=OP_DOMAIN)
    graph = helper.make_graph([node], op, free, [helper.make_tensor_value_info("y", 1, None)], fixed)
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(OP_DOMAIN, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    add_functions(model)
    return model.SerializeToString()


ACTIVATIONS = {
    "normal": lambda random, shape: random.standard_normal(shape),
    "wide": lambda random, shape: random.standard_normal(shape) * 10.0 ** random.integers(-40, 30, (*shape[:-1], 1)),
    "halves": lambda random, shape: random.integers(-300, 300, shape).clip(-252, 252) / 2,  # ties in the rounding
    "limits": lambda random, shape: random.choice([-1, 1], shape),
    "highest": lambda random, shape: np.ones(shape),
    "lowest": lambda random, shape: -np.ones(shape),
    "zeros": lambda random, shape: np.zeros(shape),
}
SIGNS = ((-1, 0, 1), (-1, 1), (1,), (-1,), (0,))


def random_weights(random, outputs, inputs, signs=SIGNS[0], scale=0.1):
    packed = ternary.pack(random.choice(signs, (outputs, inputs)))
    return Weights(packed, np.float32(scale), random.standard_normal(outputs, np.float32))


def linear_case(rows=3, inputs=20, outputs=7, values="normal", signs=SIGNS[0], seed=0):
    random = np.random.default_rng(seed)
    x = ACTIVATIONS[values](random, (rows, inputs)).astype(np.float32)
    return Case("TernaryLinear", [x], [random_weights(random, outputs, inputs, signs)])


def layer_case(
    batch=2, tokens=5, heads=2, head_size=8, inner=9, live=1.0, scale=0.1, values="normal", signs=SIGNS[0], seed=0
):
    random, hidden = np.random.default_rng(seed), heads * head_size
    x = ACTIVATIONS[values](random, (batch, tokens, hidden)).astype(np.float32)
    mask = (random.random((batch, tokens)) < live).astype(np.int64)
    sizes = ((3 * hidden, hidden), (hidden, hidden), (inner, hidden), (hidden, inner))
    weights = [random_weights(random, *size, signs, scale) for size in sizes]
    return Case("TernaryLayer", [x, mask, ternary.rotary_table(tokens + seed % 2, head_size, 100.0)], weights)


_CONTENTS = {"values": st.sampled_from(list(ACTIVATIONS)), "signs": st.sampled_from(SIGNS), "seed": st.integers(0, 999)}
cases = st.builds(
    linear_case,
    rows=st.integers(1, 4) | st.integers(1, 70) | st.just(259),
    inputs=st.integers(1, 40) | st.integers(250, 1040),  # Past 256, the tables' 16-bit sums must be widened.
    outputs=st.integers(1, 140),
    **_CONTENTS,
) | st.builds(
    layer_case,
    batch=st.integers(1, 3),
    tokens=st.integers(1, 100),
    heads=st.integers(1, 3),
    head_size=st.sampled_from([8, 16, 24, 64]),
    inner=st.integers(1, 300),
    live=st.sampled_from([1.0, 0.7, 0.05]),
    scale=st.sampled_from([0.1, 1e-4, 30.0]),
    **_CONTENTS,
)
LARGEST = (
    linear_case(17, 1056, 9, "highest", (1,)),
    linear_case(1, 1056, 9, "lowest", (1,)),
    layer_case(1, 512, 1, 64, 8, values="highest", signs=(1,)),
    layer_case(1, 131, 4, 64, 512),
)

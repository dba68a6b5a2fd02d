"""The ops through ONNX Runtime: each path gives the reference's very bits, and each misfit shape is refused."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings

from tests.runtime.native.cases import LARGEST, cases, layer_case, linear_case, one_node_model
from wayfinder.errors import WayfinderError
from wayfinder.runtime import native
from wayfinder.runtime.inference.session import open_session

pytestmark = pytest.mark.usefixtures("native_kernels")


def feed(inputs):
    return {f"in{i}": value for i, value in enumerate(inputs)}


def assert_exact(case, kernels):
    model, expected = one_node_model(case.op, case.inputs, case.constants()), case.expected()
    for kernel in kernels:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WAYFINDER_KERNEL", kernel)
            [found] = open_session(model).run(None, feed(case.inputs))
        np.testing.assert_array_equal(found, expected, err_msg=kernel, strict=True)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(case=cases)
def test_every_native_path_is_exact(native_kernels, case):
    assert_exact(case, native_kernels)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(case=cases)
def test_the_onnx_functions_are_exact(case):
    assert_exact(case, [native.STOCK])


@pytest.mark.parametrize("case", LARGEST)
def test_the_largest_sums_are_exact(case):
    assert_exact(case, native.kernels())


@pytest.mark.parametrize("case", [layer_case(batch=9, tokens=40, live=0.8), linear_case(rows=700)])
def test_one_session_serves_many_threads_and_has_its_own(case):
    session = open_session(one_node_model(case.op, case.inputs, case.constants()), threads=3)
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda _: session.run(None, feed(case.inputs))[0], range(24)))
    assert all(np.array_equal(output, case.expected()) for output in outputs)


@pytest.mark.parametrize("case", [linear_case(rows=0), layer_case(batch=0), layer_case(tokens=0, seed=1)])
def test_an_empty_input_gives_an_empty_output(case):
    [found] = open_session(one_node_model(case.op, case.inputs, case.constants())).run(None, feed(case.inputs))
    assert found.shape[:-1] == case.inputs[0].shape[:-1]


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_row_that_is_not_finite_leaves_the_others_alone(native_kernels, poison):
    case = linear_case(rows=40)
    expected = case.expected()
    case.inputs[0][0, 3] = poison
    for kernel in native_kernels:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WAYFINDER_KERNEL", kernel)
            [found] = open_session(one_node_model(case.op, case.inputs, case.constants())).run(None, feed(case.inputs))
        np.testing.assert_array_equal(found[1:], expected[1:], err_msg=kernel)


@pytest.mark.parametrize(
    ("case", "place", "shape", "complaint"),
    [
        (linear_case(), 0, (3, 21), "last axis"),
        (linear_case(), 0, (3, 0), "last axis"),
        (linear_case(), 0, (), "last axis"),
        (linear_case(), 0, (1,) * 8 + (20,), "8 axes"),
        (linear_case(), 1, (35,), "packed weights"),
        (linear_case(), 1, (7, 0), "packed weights"),
        (linear_case(), 1, (7, 16385), "65536 inputs"),
        (linear_case(), 2, (7,), "scale"),
        (linear_case(), 3, (6,), "bias"),
        (layer_case(), 0, (5, 16), "batch, tokens, hidden"),
        (layer_case(), 0, (2, 5, 24), "hidden size"),
        (layer_case(), 0, (2, 5, 0), "hidden size"),
        (layer_case(), 1, (2, 4), "mask"),
        (layer_case(), 2, (2, 4, 4), "more tokens"),
        (layer_case(), 2, (1, 5, 4), "rotary"),
        (layer_case(), 2, (2, 5, 0), "rotary"),
        (layer_case(), 2, (2, 5, 2), "head size"),
        (layer_case(), 2, (2, 5, 12), "head size"),
        (layer_case(), 3, (48, 3), "do not fit"),
        (layer_case(), 12, (16, 2), "do not fit"),
    ],
)
def test_a_misfit_shape_is_refused(case, place, shape, complaint):
    values = [*case.inputs, *case.constants()]
    values[place] = np.zeros(shape, values[place].dtype)
    inputs, constants = values[: len(case.inputs)], values[len(case.inputs) :]
    with pytest.raises(Exception, match=f"ternary op: .*{complaint}"):
        open_session(one_node_model(case.op, inputs, constants)).run(None, feed(inputs))


def test_weights_must_be_ternary_and_constant():
    case = linear_case()
    packed, *rest = case.constants()
    with pytest.raises(Exception, match="not -1, 0 or"):
        open_session(one_node_model(case.op, case.inputs, [packed | 3, *rest]))
    with pytest.raises(Exception, match="must be constants"):
        open_session(one_node_model(case.op, [*case.inputs, packed], rest))


def test_an_unknown_kernel_is_refused_with_the_choices(monkeypatch):
    monkeypatch.setenv("WAYFINDER_KERNEL", "abacus")
    with pytest.raises(WayfinderError, match=native.kernels()[0]):
        native.op_library()

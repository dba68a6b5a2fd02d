"""Other builds of the same source: under the sanitizers, for Arm, on old CPUs, and against the official header."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

from tests.runtime.native.cases import LARGEST, cases
from wayfinder.runtime.native.build import FLAGS, SOURCES, compiler

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's sanitizers and emulators")


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


def build_driver(folder, command, *flags):
    sources = [Path(__file__).with_name("driver.c"), *SOURCES.glob("path*.c")]
    subprocess.run([*command, *FLAGS, *flags, f"-I{SOURCES}", *sources, "-lm", "-o", folder / "driver"], check=True)
    return folder / "driver"


def encoded(case):
    """The call as `driver.c` reads it. A layer's is for the first sequence of the batch."""
    x, *rest = case.inputs
    if case.op == "TernaryLinear":
        parts = [1, *x.shape, 0, 0, x]
    else:
        mask, rotary = rest
        parts = [4, *x.shape[1:], 2 * rotary.shape[2], rotary.shape[1], x[0], mask[0], rotary]
    for each in case.weights:
        parts += [*each.packed.shape, each.packed, each.scale, each.bias]
    return b"".join(
        np.uint64(part).tobytes() if isinstance(part, int) else np.uint64(part.nbytes).tobytes() + part.tobytes()
        for part in parts
    )


def assert_exact(command, kernels, examples):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:

        def check(case):
            expected = case.expected() if case.op == "TernaryLinear" else case.expected()[0]
            driver.stdin.write(encoded(case))
            driver.stdin.flush()
            found = {}
            while name := driver.stdout.readline().decode().strip():
                found[name] = np.frombuffer(driver.stdout.read(expected.nbytes), np.float32)
            assert list(found) == kernels
            for name, output in found.items():
                np.testing.assert_array_equal(output, expected.ravel(), err_msg=name)

        settings(max_examples=examples, deadline=None, derandomize=True)(given(cases)(check))()
        for case in LARGEST[:2]:
            check(case)
    assert driver.returncode == 0


def test_under_the_address_and_undefined_behaviour_sanitizers(tmp_path, native_kernels):
    flags = ["-Og", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    probe = [*compiler(), *flags, "-x", "c", "-", "-o", tmp_path / "probe"]
    if subprocess.run(probe, input=b"int main(void) {}", capture_output=True).returncode:
        pytest.skip("the compiler lacks the sanitizers")
    assert_exact([build_driver(tmp_path, compiler(), *flags)], native_kernels, 200)


def test_on_arm(tmp_path):
    require("aarch64-linux-gnu-gcc", "qemu-aarch64")
    assert_exact(["qemu-aarch64", build_driver(tmp_path, ["aarch64-linux-gnu-gcc"], "-static")], ["neon"], 60)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler")
def test_older_x86_cpus_get_only_the_paths_that_they_can_run(tmp_path, native_kernels):
    require("qemu-x86_64")
    driver = build_driver(tmp_path, compiler())
    assert_exact(["qemu-x86_64", "-cpu", "Nehalem", driver], ["portable"], 10)
    assert_exact(["qemu-x86_64", "-cpu", "Haswell", driver], ["avx2", "portable"], 10)


def test_our_declarations_match_onnx_runtimes_header():
    """The header is in conda-forge's `onnxruntime-cpp`."""
    header = os.environ.get("WAYFINDER_TEST_ORT_HEADER") or pytest.skip("set WAYFINDER_TEST_ORT_HEADER")
    fields = "GetName GetExecutionProviderType GetInputType GetInputTypeCount GetOutputType GetOutputTypeCount"
    fields += " KernelDestroy GetInputCharacteristic GetOutputCharacteristic GetInputMemoryType"
    fields += " CreateKernelV2 KernelComputeV2 GetEndVersion"
    facts = [f"offsetof(CustomOp, {field}) == offsetof(struct OrtCustomOp, {field})" for field in fields.split()]
    facts += [
        f"{ours} == ONNX_TENSOR_ELEMENT_DATA_TYPE_{ours.removesuffix('32')}" for ours in ("FLOAT32", "UINT8", "INT64")
    ]
    facts += ["INVALID_ARGUMENT == ORT_INVALID_ARGUMENT", "!INPUT_OUTPUT_REQUIRED && !OrtMemTypeDefault"]
    source = f"""#include "{header}"
        #include "ort_api.h"
        #define CHECK(place, Result, name, parameters) \\
            _Static_assert(offsetof(OrtApi, name) == place * sizeof(void *), #name);
        API_ENTRIES(CHECK)
    """ + "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    done = subprocess.run(
        [*compiler(), f"-I{SOURCES}", "-fsyntax-only", "-x", "c", "-"], input=source, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

"""Each custom op as an ONNX function of the same name, so that a file runs without the native library.

The text follows `wayfinder.model.ternary` step for step. The product and attention also have plain counterparts that
do not round: with those, stock int8 is timed on the network in the fastest form that its users could write.
"""

import onnx.parser
from onnx import FunctionProto, ModelProto

from wayfinder.model.ternary import ATTENTION_LEVELS, LEVELS, OP_DOMAIN, SMALLEST_BASE, SMALLEST_PEAK, SQUARINGS

OPSET = 18

_UNPACK = """
Unpack (packed, x) => (signs) {
    wide = Cast <to = 6> (packed)
    spread = Unsqueeze(wide, last)
    places = Constant <value = int32[4] {1, 4, 16, 64}> ()
    four = Constant <value = int32 {4}> ()
    shifted = Div(spread, places)
    codes = Mod(shifted, four)
    rows = Reshape(codes, keep_one)
    floats = Cast <to = 1> (rows)
    centred = Sub(floats, one)
    inputs = Shape <start = -1> (x)
    cut = Slice(centred, first, inputs, last)
    signs = Transpose(cut)
}"""

_LINEAR = f"""
TernaryLinear (x, packed, scale, bias) => (y) {{
    signs = {OP_DOMAIN}.Unpack(packed, x)
    y = {OP_DOMAIN}.NormedProduct(x, signs, scale, bias)
}}"""

_LAYER = f"""
TernaryLayer (x, mask, rotary, qkv_w, qkv_s, qkv_b, out_w, out_s, out_b, up_w, up_s, up_b, down_w, down_s, down_b)
    => (y) {{
    live = Cast <to = 9> (mask)
    kept = Cast <to = 1> (live)
    rows = Unsqueeze(kept, last)
    qkv = {OP_DOMAIN}.TernaryLinear(x, qkv_w, qkv_s, qkv_b)
    q, k, v = Split <axis = -1, num_outputs = 3> (qkv)
    joined = {OP_DOMAIN}.Attention (q, k, v, mask, rotary)
    attended = {OP_DOMAIN}.TernaryLinear(joined, out_w, out_s, out_b)
    h = Add(x, attended)
    up = {OP_DOMAIN}.TernaryLinear(h, up_w, up_s, up_b)
    positive = Relu(up)
    squared = Mul(positive, positive)
    down = {OP_DOMAIN}.TernaryLinear(squared, down_w, down_s, down_b)
    whole = Add(h, down)
    y = Mul(whole, rows)
}}"""

_ATTENTION = f"""
Attention (q_flat, k_flat, v_flat, mask, rotary) => (joined) {{
    live = Cast <to = 9> (mask)
    kept = Cast <to = 1> (live)
    rows = Unsqueeze(kept, last)
    half = Shape <start = -1> (rotary)
    size = Add(half, half)
    by_head = Concat <axis = 0> (keep_two, size)
    q_plain = {OP_DOMAIN}.Heads(q_flat, by_head)
    k_plain = {OP_DOMAIN}.Heads(k_flat, by_head)
    v = {OP_DOMAIN}.Heads(v_flat, by_head)
    tokens = Shape <start = 1> (mask)
    angles = Slice(rotary, first, tokens, second)
    cos, sin = Split <axis = 0, num_outputs = 2> (angles)
    minus_sin = Neg(sin)
    cosines = Concat <axis = -1> (cos, cos)
    sines = Concat <axis = -1> (minus_sin, sin)
    q = {OP_DOMAIN}.Rotate(q_plain, cosines, sines)
    k = {OP_DOMAIN}.Rotate(k_plain, cosines, sines)
    middle = Constant <value = int64[2] {{1, 2}}> ()
    keys_kept = Unsqueeze(kept, middle)
    dropped = Sub(keys_kept, one)
    huge = Constant <value = float {{1e30}}> ()
    barred = Mul(dropped, huge)
    real_size = Cast <to = 1> (size)
    root = Sqrt(real_size)
    mixed = {OP_DOMAIN}.Attend(q, k, v, rows, barred, root)
    by_token = Transpose <perm = [0, 2, 1, 3]> (mixed)
    joined = Reshape(by_token, keep_two)
}}"""

_HEADS = """
Heads (x, by_head) => (y) {
    split = Reshape(x, by_head)
    y = Transpose <perm = [0, 2, 1, 3]> (split)
}"""

_ROTATE = """
Rotate (x, cosines, sines) => (y) {
    low, high = Split <axis = -1, num_outputs = 2> (x)
    swapped = Concat <axis = -1> (high, low)
    along = Mul(x, cosines)
    across = Mul(swapped, sines)
    y = Add(along, across)
}"""

_ROUND = f"""
RoundToLevels (x, axes) => (levels, gain) {{
    sizes = Abs(x)
    largest = ReduceMax(sizes, axes)
    smallest = Constant <value = float {{{SMALLEST_PEAK}}}> ()
    peak = Max(largest, smallest)
    limit = Constant <value = float {{{LEVELS}}}> ()
    gain = Div(limit, peak)
    scaled = Mul(x, gain)
    levels = Round(scaled)
}}"""

_ROUNDED_PRODUCT = f"""
NormedProduct (x, signs, scale, bias) => (y) {{
    levels, gain = {OP_DOMAIN}.RoundToLevels(x, last)
    squares = ReduceSumSquare(levels, last)
    raised = Add(squares, one)
    inputs = Shape <start = -1> (x)
    count = Cast <to = 1> (inputs)
    mean = Div(raised, count)
    rms = Sqrt(mean)
    factor = Div(scale, rms)
    sums = MatMul(levels, signs)
    scaled = Mul(sums, factor)
    y = Add(scaled, bias)
}}"""

_ROUNDED_ATTEND = f"""
Attend (q, k, v, rows, barred, root) => (y) {{
    kept = Unsqueeze(rows, second)
    head = Constant <value = int64[2] {{2, 3}}> ()
    q_live = Mul(q, kept)
    q_levels, q_gain = {OP_DOMAIN}.RoundToLevels(q_live, head)
    k_live = Mul(k, kept)
    k_levels, k_gain = {OP_DOMAIN}.RoundToLevels(k_live, head)
    v_live = Mul(v, kept)
    v_levels, v_gain = {OP_DOMAIN}.RoundToLevels(v_live, head)
    keys = Transpose <perm = [0, 1, 3, 2]> (k_levels)
    products = MatMul(q_levels, keys)
    scores = Add(products, barred)
    best = ReduceMax(scores, last)
    behind = Sub(scores, best)
    step = Constant <value = float {{{2**-SQUARINGS}}}> ()
    temperature = Div(step, root)
    gains = Mul(q_gain, k_gain)
    slope = Div(temperature, gains)
    exponent = Mul(behind, slope)
    base = Add(exponent, one)
    smallest = Constant <value = float {{{SMALLEST_BASE}}}> ()
    power0 = Max(base, smallest)
    {" ".join(f"power{i + 1} = Mul(power{i}, power{i})" for i in range(SQUARINGS))}
    limit = Constant <value = float {{{ATTENTION_LEVELS}}}> ()
    scaled = Mul(power{SQUARINGS}, limit)
    shares = Round(scaled)
    total = ReduceSum(shares, last)
    divisor = Mul(total, v_gain)
    factor = Reciprocal(divisor)
    sums = MatMul(shares, v_levels)
    y = Mul(sums, factor)
}}"""

# ONNX Runtime fuses this spelling of RMSNorm into one op. Its gain carries the weights' scale.
_PLAIN_PRODUCT = """
NormedProduct (x, signs, scale, bias) => (y) {
    inputs = Shape <end = 1> (signs)
    gain = Expand(scale, inputs)
    two = Constant <value = float {2}> ()
    squares = Pow(x, two)
    mean = ReduceMean(squares, last)
    epsilon = Constant <value = float {1e-6}> ()
    raised = Add(mean, epsilon)
    rms = Sqrt(raised)
    unit = Div(x, rms)
    normed = Mul(unit, gain)
    sums = MatMul(normed, signs)
    y = Add(sums, bias)
}"""

# ONNX Runtime's own fused ops, which are faster than any spelling in standard ones.
_PLAIN_ATTENTION = """
Attention (q_flat, k_flat, v, mask, rotary) => (y) {{
    cosines, sines = Split <axis = 0, num_outputs = 2> (rotary)
    cos = Squeeze(cosines, first)
    sin = Squeeze(sines, first)
    q = com.microsoft.RotaryEmbedding(q_flat, first, cos, sin)
    k = com.microsoft.RotaryEmbedding(k_flat, first, cos, sin)
    narrow = Cast <to = 6> (mask)
    y = com.microsoft.MultiHeadAttention <num_heads = {heads}> (q, k, v, "", narrow)
}}"""

# Constants that any function may use without declaring them.
_COMMON = {
    "one": "float {1}",
    "first": "int64[1] {0}",
    "second": "int64[1] {1}",
    "last": "int64[1] {-1}",
    "keep_one": "int64[2] {0, -1}",
    "keep_two": "int64[3] {0, 0, -1}",
}


def _parse(text: str) -> FunctionProto:
    function = onnx.parser.parse_function(
        f'<domain: "{OP_DOMAIN}", opset_import: ["" : {OPSET}, "{OP_DOMAIN}" : 1]> {text}'
    )
    for name in sorted(_COMMON.keys() & {name for node in function.node for name in node.input}):
        function.node.insert(0, onnx.parser.parse_node(f"{name} = Constant <value = {_COMMON[name]}> ()"))
    return function


def functions() -> list[FunctionProto]:
    """Each is listed after those that it calls."""
    steps = (_UNPACK, _HEADS, _ROTATE, _ROUND, _ROUNDED_PRODUCT, _ROUNDED_ATTEND, _ATTENTION)
    return [_parse(text) for text in (*steps, _LINEAR, _LAYER)]


def plain_functions(heads: int) -> list[FunctionProto]:
    return [_parse(text) for text in (_PLAIN_PRODUCT, _PLAIN_ATTENTION.format(heads=heads), _LINEAR, _LAYER)]


def add_functions(model: ModelProto) -> None:
    """Only those that the graph calls, since each one makes the file slower to open."""
    called = {node.op_type for node in model.graph.node if node.domain == OP_DOMAIN}
    for function in reversed(functions()):
        if function.name in called:
            called |= {node.op_type for node in function.node}
            model.functions.insert(0, function)

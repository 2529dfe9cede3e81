"""The scan in standard ONNX operators, at any length: `torch.onnx.export(..., custom_translation_table=TRANSLATIONS)`.

As in `portable.py`, chunks are swept twice, side by side, so that they share a runtime's cost for each step of a Scan.
"""

# ONNX Script reads a script's source, and takes its annotations for types of its own.
# mypy: ignore-errors

import torch
from onnxscript import FLOAT, graph, script
from onnxscript import opset18 as op

import mogao.scan.fused  # noqa: F401 - it registers the operator
from mogao.scan.reference import LEAST_RATE

CHUNKS = 32


@script(default_opset=op)
def _sweep(starts: FLOAT, rate: FLOAT, u: FLOAT, delta: FLOAT, B: FLOAT, C: FLOAT) -> tuple[FLOAT, FLOAT]:
    @graph()
    def step(h, u_t, delta_t, B_t, C_t):
        exponent = delta_t * rate
        change = op.Tanh(exponent * 0.5) * (op.Exp(exponent) + 1.0)  # ONNX has no expm1
        after = h + change * (h + u_t / rate * B_t)
        return after, op.MatMul(C_t, after)

    ends, y = op.Scan(starts, u, delta, B, C, body=step, num_scan_inputs=4)
    return ends, y


@script(default_opset=op)
def _sweep_like_mamba(starts: FLOAT, rate: FLOAT, u: FLOAT, delta: FLOAT, B: FLOAT, C: FLOAT) -> tuple[FLOAT, FLOAT]:
    @graph()
    def step(h, u_t, delta_t, B_t, C_t):
        after = h * op.Exp(delta_t * rate) + delta_t * u_t * B_t
        return after, op.MatMul(C_t, after)

    ends, y = op.Scan(starts, u, delta, B, C, body=step, num_scan_inputs=4)
    return ends, y


@script(default_opset=op)
def _carry(first: FLOAT, decays: FLOAT, additions: FLOAT) -> tuple[FLOAT, FLOAT]:
    @graph()
    def step(h, decay, addition):
        return decay * h + addition, op.Identity(h)

    last, starts = op.Scan(first, decays, additions, body=step, num_scan_inputs=2)
    return last, starts


@script(default_opset=op)
def _echo(starts: FLOAT, rate: FLOAT, delta: FLOAT, C: FLOAT) -> FLOAT:
    @graph()
    def step(h, delta_t, C_t):
        after = h * op.Exp(delta_t * rate)
        return after, op.MatMul(C_t, after)

    _ends, y = op.Scan(starts, delta, C, body=step, num_scan_inputs=2)
    return y


def _sizes(leading, x):
    return op.Concat(op.Constant(value_ints=leading), op.Shape(x, start=2), axis=0)


def _steps(x, order, axis):
    """[batch, length, width] -> [steps, CHUNKS, batch, width] with a new axis. A padded step has delta 0."""
    pads = op.Concat(op.Constant(value_ints=[0]), op.Mod(op.Neg(op.Shape(order)), [CHUNKS]), axis=0)
    padded = op.Pad(op.Gather(x, order, axis=1), pads, None, [1])
    chunks = op.Reshape(padded, _sizes([0, CHUNKS, -1], x))
    return op.Unsqueeze(op.Transpose(chunks, perm=[2, 1, 0, 3]), [axis])


def _translate(u, delta, A, B, C, state, order, keep: bool, exact: bool = True):
    """States are [CHUNKS, batch, state, dim], since runtimes are fastest along a long last axis."""
    rate = op.Transpose(op.Where(op.Less(op.Abs(A), LEAST_RATE), -LEAST_RATE, A), perm=[1, 0])
    steps = [_steps(x, order, axis) for x, axis in ((u, 3), (delta, 3), (B, 4), (C, 3))]
    decays = op.Exp(op.Mul(op.ReduceSum(steps[1], [0], keepdims=0), rate))
    additions, own = (_sweep if exact else _sweep_like_mamba)(op.ConstantOfShape(op.Shape(decays)), rate, *steps)
    last, starts = _carry(op.Transpose(state, perm=[0, 2, 1]), decays, additions)
    y = op.Add(own, _echo(starts, rate, steps[1], steps[3]))
    visited = op.Reshape(op.Transpose(y, perm=[2, 1, 0, 3, 4]), _sizes([0, -1], u))
    when = op.ScatterElements(order, order, op.Range(0, op.Size(order), 1))
    no_checkpoints = op.Constant(value_floats=[0.0])
    return op.Gather(visited, when, axis=1), op.Transpose(last, perm=[0, 2, 1]), no_checkpoints


TRANSLATIONS = {torch.ops.mogao.selective_scan.default: _translate}

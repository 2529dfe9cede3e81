"""Interpolation in four-channel arrays for Numba kernels, which would otherwise take the channels one by one."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy import float32 as f32

from mogao.kernels.jit import kernel
from mogao.kernels.simd import LANES, emit_prefetch, intrinsic, vector

INSIDE = 1 - 2**-22
"""A factor that keeps a place off the last node, which has no cell after it."""
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), 4)
_FUSE = ("contract",)
_INTS = ir.VectorType(_INT, LANES)


@kernel
def within(x: f32, low: float, high: float) -> f32:
    """Clamp a place. NaN gives `low`, so that nothing can send `interpolate` out of bounds."""
    x = x if x > f32(low) else f32(low)
    return x if x < f32(high) else f32(high)


def _lerp(builder: ir.IRBuilder, near: ir.Value, far: ir.Value, share: ir.Value) -> ir.Value:
    return builder.fadd(near, builder.fmul(share, builder.fsub(far, near), flags=_FUSE), flags=_FUSE)


def _shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(picks))(list(picks)))


def _joined(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return _shuffle(builder, a, b, range(2 * a.type.count))


def _load(builder: ir.IRBuilder, pointer: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1)


def _transposed(builder: ir.IRBuilder, parts: list[ir.Value]) -> list[ir.Value]:
    """Four vectors, with each block of four by four transposed by two interleavings."""
    picks = [[i // 4 * 4 + half + i % 4 // 2 + i % 2 * LANES for i in range(LANES)] for half in (0, 2)]
    for _ in range(2):
        parts = [_shuffle(builder, parts[i], parts[i + 2], half) for i in range(2) for half in picks]
    return parts


@intrinsic
def interpolate(_: Any, array: Any, texel: Any, steps: Any, shares: Any) -> Any:
    """The four channels, as float32, between the corners of one cell. No bounds are checked.

    `array` is C-contiguous float32 or int8, with the channels last. `texel` is the flat number of the first corner.
    For each axis, the far side is `steps[axis]` texels on, and has the float32 weight `shares[axis]`.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        data = context.make_array(array)(context, builder, values[0]).data
        texels = builder.bitcast(data, ir.VectorType(context.get_data_type(array.dtype), 4).as_pointer())

        def between(corner: ir.Value, axis: int) -> ir.Value:
            if axis == len(steps):
                found = builder.load(builder.gep(texels, [corner]), align=1)
                return builder.sitofp(found, _FLOATS) if array.dtype == types.int8 else found
            near = between(corner, axis + 1)
            far = between(builder.add(corner, builder.extract_value(values[2], axis)), axis + 1)
            share = builder.insert_element(_FLOATS(None), builder.extract_value(values[3], axis), _INT(0))
            return _lerp(builder, near, far, _shuffle(builder, share, share, [0] * 4))

        result = between(values[1], 0)
        channels = [builder.extract_element(result, _INT(i)) for i in range(4)]
        return context.make_tuple(builder, signature.return_type, channels)

    if array.layout != "C" or array.dtype not in (types.float32, types.int8):
        return None
    tuples = types.UniTuple(types.int64, len(steps)), types.UniTuple(types.float32, len(steps))
    return types.UniTuple(types.float32, 4)(array, types.int64, *tuples), generate


@intrinsic
def interpolate_lanes(_: Any, array: Any, rows: Any, stride: Any, columns: Any, steps: Any, shares: Any) -> Any:
    """`interpolate` at 16 places, as one vector for each channel. The first corners are `rows * stride + columns`.

    `rows`, `columns` and each of the `shares` are vectors. The last axis has a step of 1, which `steps` leaves out.
    Neighbouring texels are loaded whole, and transposed only once they are blended, which is faster than gathers are.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        data, kind = context.make_array(array)(context, builder, values[0]).data, context.get_data_type(array.dtype)
        packed, texel = array.dtype == types.int8, ir.VectorType(kind, 4)
        pair, quad = ir.VectorType(ir.IntType(64), 1) if packed else ir.VectorType(kind, 8), ir.VectorType(kind, LANES)
        width = builder.insert_element(_INTS(None), builder.trunc(values[2], _INT), _INT(0))
        row, column = (builder.fptosi(values[i], _INTS) for i in (1, 3))
        firsts = builder.add(builder.mul(row, _shuffle(builder, width, width, [0] * LANES)), column)

        def at(lane: int) -> ir.Value:
            first = builder.zext(builder.extract_element(firsts, _INT(lane)), cgutils.intp_t)
            return builder.gep(builder.bitcast(data, texel.as_pointer()), [first])

        def floats(found: ir.Value) -> ir.Value:
            return builder.sitofp(builder.bitcast(found, quad), values[1].type) if packed else found

        def blended(near: ir.Value, far: ir.Value, axis: int, lanes: range) -> ir.Value:
            share = builder.extract_value(values[5], axis)
            picks = [lane for lane in lanes for _ in range(LANES // len(lanes))]
            return _lerp(builder, near, far, _shuffle(builder, share, share, picks))

        def pairs(lanes: range, places: list[ir.Value], axis: int) -> ir.Value:
            """For each of two lanes, the near and the far texel of the last axis."""
            if axis == len(steps):
                return floats(_joined(builder, *(_load(builder, place, pair) for place in places)))
            far = [builder.gep(place, [builder.extract_value(values[4], axis)]) for place in places]
            return blended(pairs(lanes, places, axis + 1), pairs(lanes, far, axis + 1), axis, lanes)

        def scattered(lanes: range) -> ir.Value:
            a, b = (pairs(half, [at(lane) for lane in half], 0) for half in (lanes[:2], lanes[2:]))
            near, far = (_shuffle(builder, a, b, [i + i // 4 * 4 + side for i in range(LANES)]) for side in (0, 4))
            return blended(near, far, len(steps), lanes)

        def consecutive(lanes: range) -> ir.Value:
            near, far = (_load(builder, builder.gep(at(lanes[0]), [_INT(i)]), quad) for i in (0, 1))
            return blended(floats(near), floats(far), 0, lanes)

        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))

        def give(channels: list[ir.Value]) -> None:
            builder.store(context.make_tuple(builder, signature.return_type, channels), result)

        in_a_run = cgutils.false_bit
        if not len(steps):  # Rows are read from the top down, in runs too short for the CPU to foresee the next.
            for lane in range(0, LANES, LANES if packed else 4):
                emit_prefetch(builder, builder.gep(at(lane), [values[2]]))
            run = builder.add(_shuffle(builder, firsts, firsts, [0] * LANES), _INTS(list(range(LANES))))
            gaps = builder.bitcast(builder.icmp_signed("!=", firsts, run), ir.IntType(LANES))
            in_a_run = cgutils.is_null(builder, gaps)
        with builder.if_else(in_a_run) as (then, otherwise):
            with then:
                channels = _transposed(builder, [consecutive(range(i, i + 4)) for i in range(0, LANES, 4)])
                give([_shuffle(builder, x, x, [i % 4 * 4 + i // 4 for i in range(LANES)]) for x in channels])
            with otherwise:
                give(_transposed(builder, [scattered(range(i, LANES, 4)) for i in range(4)]))
        return builder.load(result)

    if array.layout != "C" or array.dtype not in (types.float32, types.int8):
        return None
    tuples = types.Tuple([types.int64] * len(steps)), types.UniTuple(vector, len(steps) + 1)
    return types.UniTuple(vector, 4)(array, vector, types.int64, vector, *tuples), generate


@intrinsic
def store_pixels(_: Any, array: Any, pixel: Any, count: Any, colors: Any) -> Any:
    """Write the first `count` lanes of three vectors as pixels, from the flat number `pixel` on.

    `array` is C-contiguous, with three channels last. Whole numbers are truncated, and must be in range.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        kind, channels = context.get_data_type(array.dtype), cgutils.unpack_tuple(builder, values[3])
        if array.dtype in types.integer_domain:
            channels = [builder.trunc(builder.fptosi(x, _INTS), ir.VectorType(kind, LANES)) for x in channels]
        elif array.dtype == types.float64:
            channels = [builder.fpext(x, ir.VectorType(kind, LANES)) for x in channels]
        planar = _joined(builder, *channels[:2]), _joined(builder, channels[2], channels[2])
        pixels = _shuffle(builder, *planar, [i % 3 * LANES + i // 3 for i in range(3 * LANES)])
        data = context.make_array(array)(context, builder, values[0]).data
        target = builder.gep(data, [builder.mul(values[1], values[1].type(3))])
        with builder.if_else(builder.icmp_signed(">=", values[2], values[2].type(LANES))) as (whole, part):
            with whole:
                builder.store(pixels, builder.bitcast(target, pixels.type.as_pointer()), align=1)
            with part:
                spare = cgutils.alloca_once_value(builder, pixels)
                cgutils.raw_memcpy(builder, target, spare, values[2], 3 * context.get_abi_sizeof(kind))

    return (types.void(array, types.int64, types.int64, colors), generate) if array.layout == "C" else None

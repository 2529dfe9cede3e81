"""Interpolation in four-channel arrays for Numba kernels, which would otherwise take the channels one by one."""

from typing import Any

from llvmlite import ir
from numba import types
from numpy import float32 as f32

from mogao.kernels.jit import kernel
from mogao.kernels.simd import intrinsic

INSIDE = 1 - 2**-22
"""A factor that keeps a place off the last node, which has no cell after it."""
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), 4)
_FUSE = ("contract",)


@kernel
def within(x: f32, low: float, high: float) -> f32:
    """Clamp a place. NaN gives `low`, so that nothing can send `interpolate` out of bounds."""
    x = x if x > f32(low) else f32(low)
    return x if x < f32(high) else f32(high)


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
            share = builder.shuffle_vector(share, share, ir.VectorType(_INT, 4)(None))
            return builder.fadd(near, builder.fmul(share, builder.fsub(far, near), flags=_FUSE), flags=_FUSE)

        result = between(values[1], 0)
        channels = [builder.extract_element(result, _INT(i)) for i in range(4)]
        return context.make_tuple(builder, signature.return_type, channels)

    if array.layout != "C" or array.dtype not in (types.float32, types.int8):
        return None
    tuples = types.UniTuple(types.int64, len(steps)), types.UniTuple(types.float32, len(steps))
    return types.UniTuple(types.float32, 4)(array, types.int64, *tuples), generate

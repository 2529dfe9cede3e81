"""A vector of 16 float32 values for Numba kernels. LLVM lowers it to AVX-512, AVX2 or NEON.

Vectors have `+ - * /`, unary minus, and a tensor's `abs`, `floor`, `clamp`, `minimum` and `lerp`, so that a `formula`
can serve PyTorch and a kernel alike. Wherever a vector is expected, a number stands for 16 copies of itself.
`load` and `store` take a C-contiguous float32 array of any shape and a flat offset, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, overload_method, register_jitable, register_model, type_callable

LANES = 16
_Function = TypeVar("_Function", bound=Callable[..., Any])
intrinsic: Callable[[Any], Any] = extending.intrinsic  # its stubs mistake the builder's arguments for the caller's
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_FUSE = ("contract",)  # "reassoc" would optimise away the rounding in _split_power


class _Vector(types.Type):
    pass


vector = _Vector(f"float32x{LANES}")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _constant(value: float) -> ir.Constant:
    return _FLOATS([value] * LANES)


def _as_vectors(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> list[ir.Value]:
    def widen(value: ir.Value, kind: types.Type) -> ir.Value:
        first = builder.insert_element(_FLOATS(None), context.cast(builder, value, kind, types.float32), _INT(0))
        return builder.shuffle_vector(first, first, _INTS(None))

    return [v if kind == vector else widen(v, kind) for v, kind in zip(values, signature.args, strict=True)]


def _lanewise(emit: Callable[..., ir.Value]) -> Any:
    """Make a kernel function from `emit(builder, *vectors)`, which writes its LLVM instructions."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return emit(builder, *_as_vectors(context, builder, signature, values))

    by_arity = {
        1: lambda _, a: (vector(a), generate),
        2: lambda _, a, b: (vector(a, b), generate),
        3: lambda _, a, b, c: (vector(a, b, c), generate),
        4: lambda _, a, b, c, d: (vector(a, b, c, d), generate),
    }
    return intrinsic(by_arity[emit.__code__.co_argcount - 1])


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value, **flags: Any) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values, **flags)


def _address(context: Any, builder: ir.IRBuilder, kind: types.Array, array: ir.Value, offset: ir.Value) -> ir.Value:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 16 values from `array.flat[offset]` on."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load(_address(context, builder, array, *values[:2]), align=4)

    return (vector(array, types.int64), generate) if _is_flat(array) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write 16 values from `array.flat[offset]` on."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return (types.void(array, types.int64, vector), generate) if _is_flat(array) else None


def emit_prefetch(builder: ir.IRBuilder, pointer: ir.Value) -> None:
    """For an intrinsic. The pointer may be out of bounds."""
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring `array.flat[offset]` into the cache."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        emit_prefetch(builder, _address(context, builder, array, *values[:2]))

    return (types.void(array, types.int64), generate) if _is_flat(array) else None


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the 16 values."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        return _call(builder, name, _FLOAT, _FLOAT(-0.0), values[0], fastmath=("reassoc",))

    return types.float32(vector), generate


@intrinsic
def transpose_tile(_: Any, source: Any, offset: Any, stride: Any, target: Any, to_offset: Any, to_stride: Any) -> Any:
    """Write the columns of 16 rows of `source` as 16 rows of `target`. Each row lies a stride after the one before."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def row(first: int, i: int) -> ir.Value:
            array, start, step = values[first : first + 3]
            place = builder.add(start, builder.mul(step, step.type(i)))
            return _address(context, builder, signature.args[first], array, place)

        rows, half = [builder.load(row(0, i), align=4) for i in range(LANES)], LANES // 2
        masks = [_INTS([start + i // 2 + i % 2 * LANES for i in range(LANES)]) for start in (0, half)]
        for _ in range(half.bit_length()):  # Each interleaving moves one bit from the row's number to the column's.
            rows = [builder.shuffle_vector(rows[i], rows[i + half], mask) for i in range(half) for mask in masks]
        for i, column in enumerate(rows):
            builder.store(column, row(3, i), align=4)

    place = types.int64, types.int64
    return (types.void(source, *place, target, *place), generate) if _is_flat(source) and _is_flat(target) else None


def _where_less(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, then: ir.Value, otherwise: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _multiply_add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)


def _split_power(builder: ir.IRBuilder, x: ir.Value) -> tuple[ir.Value, ir.Value]:
    """(2**k, 2**f - 1) for x = k + f with whole k. The floor on x keeps out denormals, which are slow."""
    x = _where_less(builder, x, _constant(-60.0), _constant(-60.0), x)
    x = _where_less(builder, _constant(127.0), x, _constant(127.0), x)
    shift = _constant(1.5 * 2**23 + 127)  # adding it leaves k, with the exponent's bias, in the lowest bits
    rounded = builder.fadd(x, shift)
    fraction = builder.fsub(x, builder.fsub(rounded, shift))
    highest, *others = (_constant(math.log(2) ** n / math.factorial(n)) for n in range(6, 0, -1))
    series = highest
    for coefficient in others:
        series = _multiply_add(builder, series, fraction, coefficient)
    whole = builder.bitcast(builder.shl(builder.bitcast(rounded, _INTS), _INTS([23] * LANES)), _FLOATS)
    return whole, builder.fmul(series, fraction)


@_lanewise
def exp2m1(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """2**x - 1, accurate near 0."""
    whole, rest = _split_power(builder, x)
    return _multiply_add(builder, whole, rest, builder.fsub(whole, _constant(1.0)))


splat = _lanewise(lambda builder, x: x)
where_less = _lanewise(_where_less)  # (a, b, then, otherwise)
absolute = _lanewise(lambda builder, x: _call(builder, f"llvm.fabs.v{LANES}f32", _FLOATS, x))
_floor = _lanewise(lambda builder, x: _call(builder, f"llvm.floor.v{LANES}f32", _FLOATS, x))


@_lanewise
def _clamp(builder: ir.IRBuilder, x: ir.Value, low: ir.Value, high: ir.Value) -> ir.Value:
    """NaN gives `low`, so that a clamped place is always in bounds."""
    x = _where_less(builder, low, x, x, low)
    return _where_less(builder, x, high, x, high)


overload_method(_Vector, "abs")(lambda x: lambda x: absolute(x))
overload_method(_Vector, "floor")(lambda x: lambda x: _floor(x))
overload_method(_Vector, "clamp")(lambda x, low, high: lambda x, low, high: _clamp(x, low, high))
overload_method(_Vector, "lerp")(lambda x, end, share: lambda x, end, share: x + share * (end - x))
overload_method(_Vector, "minimum")(lambda x, y: lambda x, y: where_less(x, y, x, y))


def formula(function: _Function) -> _Function:
    """Leave a function as it is for Python, and let kernels inline it. It may not make an array."""
    register_jitable(forceinline=True, _nrt=False, error_model="numpy")(function)
    return function


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    def result(a: Any, b: Any) -> Any:
        return vector if vector in (a, b) and all(isinstance(x, _Vector | types.Number) for x in (a, b)) else None

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return getattr(builder, instruction)(*_as_vectors(context, builder, signature, values), flags=_FUSE)

    type_callable(function)(lambda _: result)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(function, *kinds)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)
type_callable(operator.neg)(lambda _: lambda a: vector if a == vector else None)
lower_builtin(operator.neg, _Vector)(lambda context, builder, signature, values: builder.fneg(values[0]))

"""A Numba type for LANES floats held in vector registers.

Numba's loop vectorizer keeps running sums in memory, which leaves Gaussian scoring far below the processor's rate.
These few operations let a kernel say what it means; LLVM lowers them to whatever vectors the processor has.
They exist only inside compiled functions.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # callers leave out the first parameter, which no annotation can say

LANES = 32
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS = 23


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _floats(value: float) -> ir.Constant:
    return ir.Constant(_FLOATS, [value] * LANES)


def _ints(value: int) -> ir.Constant:
    return ir.Constant(_INTS, [value] * LANES)


def _fma(builder: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), operands)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    total = _floats(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = _fma(builder, total, x, _floats(coefficient))
    return total


def _exp(builder: Any, x: Any) -> Any:
    """For x <= 0: 2^n times a Taylor series of the remainder."""
    x = _maximum(builder, x, _floats(-60.0))
    n = builder.fptosi(_fma(builder, x, _floats(1 / math.log(2)), _floats(-0.5)), _INTS)
    rest = _fma(builder, builder.sitofp(n, _FLOATS), _floats(-math.log(2)), x)
    power = builder.bitcast(builder.shl(builder.add(n, _ints(127)), _ints(_MANTISSA_BITS)), _FLOATS)
    return builder.fmul(power, _polynomial(builder, rest, [1 / math.factorial(k) for k in range(6)]))


def _log(builder: Any, x: Any) -> Any:
    """For x > 0: the exponent, plus the series of 2 artanh((m - 1) / (m + 1)) for the mantissa m."""
    bits = builder.bitcast(x, _INTS)
    n = builder.sub(builder.lshr(bits, _ints(_MANTISSA_BITS)), _ints(127))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(n, _ints(_MANTISSA_BITS))), _FLOATS)
    z = builder.fdiv(builder.fsub(mantissa, _floats(1.0)), builder.fadd(mantissa, _floats(1.0)))
    series = _polynomial(builder, builder.fmul(z, z), [2 / (2 * k + 1) for k in range(5)])
    return _fma(builder, builder.sitofp(n, _FLOATS), _floats(math.log(2)), builder.fmul(z, series))


def _lower(emit: Callable[..., Any], *operands: Any) -> Any:
    return _LANES(*operands), lambda context, builder, signature, args: emit(builder, *args)


def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [args[1]])


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    """Row ``index`` of a contiguous float32 array of shape (n, LANES)."""
    return _LANES(rows, types.intp), lambda *call: call[1].load(_row(*call), align=4)


@intrinsic
def store(_: Any, rows: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, signature, args), align=4)

    return types.void(rows, types.intp, value), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    def emit(builder: Any, scalar: Any) -> Any:
        first = builder.insert_element(_floats(0.0), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _ints(0))

    return _lower(emit, types.float32)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _lower(_fma, a, b, c)


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return _lower(ir.IRBuilder.fadd, a, b)


@intrinsic
def subtract(_: Any, a: Any, b: Any) -> Any:
    return _lower(ir.IRBuilder.fsub, a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _lower(_maximum, a, b)


@intrinsic
def exp(_: Any, x: Any) -> Any:
    return _lower(_exp, x)


@intrinsic
def log(_: Any, x: Any) -> Any:
    return _lower(_log, x)

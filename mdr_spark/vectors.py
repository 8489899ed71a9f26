"""Vector values for Numba. LLVM lowers them to AVX-512, AVX2 or NEON, so the wheel stays pure Python.

Vectors take arithmetic and comparisons, with each other or with a number. A comparison gives a mask, which takes `&`.
"""

import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

I8, I16, I32, I64 = (ir.IntType(width) for width in (8, 16, 32, 64))


def cpu_has(feature: str) -> bool:
    """Whether the CPU that Numba compiles for, which NUMBA_CPU_FEATURES can override, has a feature."""
    chosen = vars(config)["CPU_FEATURES"]
    return f"+{feature}" in (get_host_cpu_features() if chosen is None else chosen).split(",")


HAS_TERNARY_LOGIC = cpu_has("avx512f")


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Uninitialised memory that starts a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(dtype).reshape(shape)


class Vector(types.Type):
    """`length` numbers held in registers."""

    def __init__(self, element: Any, length: int) -> None:
        self.element, self.length = element, length
        super().__init__(f"Vector({element}, {length})")

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Number) else None


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.element).get_value_type(), vector.length))


@lower_cast(types.Number, Vector)
def _spread(context: Any, builder: ir.IRBuilder, number: types.Type, vector: Vector, value: ir.Value) -> ir.Value:
    return splat(builder, context.cast(builder, value, number, vector.element), vector.length)


def _define(operation: Any, on_floats: Any, on_others: Any = None, gives_mask: bool = False) -> None:
    def vector_among(*sides: types.Type) -> Vector | None:
        kinds = [side for side in set(sides) if not isinstance(side, types.Number)]
        return kinds[0] if len(kinds) == 1 and isinstance(kinds[0], Vector) else None

    def typer(left: types.Type, right: types.Type) -> Vector | None:
        vector = vector_among(left, right)
        return Vector(types.boolean, vector.length) if vector and gives_mask else vector

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        vector: Any = vector_among(*signature.args)
        sides = (context.cast(builder, value, kind, vector) for value, kind in zip(values, signature.args, strict=True))
        return (on_floats if isinstance(vector.element, types.Float) else on_others)(builder, *sides)

    type_callable(operation)(lambda context: typer)
    for sides in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *sides)(lower)


def larger(a: Any, b: Any) -> Any:
    """In each lane; `b` where either is NaN."""
    return np.where(a > b, a, b)


def smaller(a: Any, b: Any) -> Any:
    return np.where(a < b, a, b)


for _operations, _on_floats, _on_others in (
    ((operator.add, operator.iadd), ir.IRBuilder.fadd, ir.IRBuilder.add),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub, ir.IRBuilder.sub),
    ((operator.mul,), ir.IRBuilder.fmul, None),
    ((operator.truediv,), ir.IRBuilder.fdiv, None),
    ((operator.and_,), None, ir.IRBuilder.and_),
):
    for _operation in _operations:
        _define(_operation, _on_floats, _on_others)
for _operation, _sign in (operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">="):
    _define(_operation, lambda builder, *sides, sign=_sign: builder.fcmp_ordered(sign, *sides), gives_mask=True)
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(operator.ne, lambda builder, *sides: builder.fcmp_unordered("!=", *sides), gives_mask=True)


def instruction(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *arguments)` into a function that kernels can call, and that is always inlined.

    `returns` is the Numba type of the result, or a function from the arguments' types to it. An array arrives as the
    pointer to its data, to be indexed flat and unchecked; a whole number as an int64; a tuple as a list.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            def unwrap(kind: types.Type, value: ir.Value) -> Any:
                if isinstance(kind, types.Array):
                    return context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.BaseTuple):
                    return [builder.extract_value(value, index) for index in range(len(kind))]
                return value

            result = emit(builder, *map(unwrap, signature.args, values))
            if isinstance(result, list):
                return context.make_tuple(builder, signature.return_type, result)
            return context.get_dummy_value() if result is None else result

        def resolve(_: Any, *kinds: types.Type) -> Any:
            widened = [types.int64 if isinstance(kind, types.Integer) else kind for kind in kinds]
            return (returns if isinstance(returns, types.Type) else returns(*widened))(*widened), generate

        resolve.__name__ = emit.__name__
        resolve.__signature__ = inspect.signature(emit)  # type: ignore[attr-defined]
        return intrinsic(resolve)

    return define


def constant(kind: ir.VectorType, value: float) -> ir.Constant:
    return ir.Constant(kind, [value] * kind.count)


def shuffle(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, picks: list[int]) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(picks)), picks))


def splat(builder: ir.IRBuilder, value: ir.Value, length: int) -> ir.Value:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, I32(0))
    return shuffle(builder, single, single, [0] * length)


def _address(builder: ir.IRBuilder, data: ir.Value, at: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def load(builder: ir.IRBuilder, data: ir.Value, at: ir.Value, length: int) -> ir.Value:
    return builder.load(_address(builder, data, at, ir.VectorType(data.type.pointee, length)), align=1)


def store(builder: ir.IRBuilder, data: ir.Value, at: ir.Value, vector: ir.Value) -> None:
    builder.store(vector, _address(builder, data, at, vector.type), align=1)


def call(builder: ir.IRBuilder, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments)


def ternary(builder: ir.IRBuilder, truth_table: int, *operands: ir.Value) -> ir.Value:
    """Any function of three bits, on 512 at a time. Left to itself, LLVM often spends more than one instruction."""
    return call(builder, "llvm.x86.avx512.pternlog.q.512", operands[0].type, *operands, I32(truth_table))


@instruction(lambda array, at: array.dtype)
def peek(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    """`array.flat[at]`, without Numba's test for a negative index, which keeps loops from vectorising."""
    return builder.load(builder.gep(array, [at]))


@instruction(types.int64)
def mask_bits(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    """A mask as an integer: bit i tells of lane i."""
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), I64)


@instruction(types.int64)
def count_ones(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    return builder.ctpop(word)


@instruction(types.int64)
def lowest_one(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    return builder.cttz(word, ir.IntType(1)(1))


@instruction(types.void)
def prefetch(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> None:
    """Ask for a cache line. An address past the array's end is harmless."""
    call(builder, "llvm.prefetch.p0", ir.VoidType(), _address(builder, array, at, I8), I32(0), I32(3), I32(1))

"""Eight floats as one Numba value, so that a kernel works on eight pairs of variables at once.

Every lane does exactly the arithmetic of a scalar loop, in the same order, so trees do not depend on the processor, as
they would with `fastmath`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from mdr_spark import vectors
from mdr_spark.vectors import Vector, aligned, instruction

WIDTH = 8
Lanes = Any
"""In annotations. Lanes exist only inside kernels."""

intrinsic: Any = extending.intrinsic  # its own type hints describe the definition, not the call

_LANES = Vector(types.float64, WIDTH)


def aligned_zeros(*shape: int) -> np.ndarray:
    """An array [*shape, WIDTH] whose rows each fill one cache line."""
    array = aligned((*shape, WIDTH), np.float64)
    array.fill(0)
    return array


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of array[row, column], the first three arguments of an intrinsic."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, list(values[1:3]))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _LANES(_LANES), lambda context, builder, signature, values: values[0]


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + WIDTH]"""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return vectors.load(builder, _address(context, builder, signature, values), vectors.I64(0), WIDTH)

    return Vector(array.dtype, WIDTH)(array, types.intp, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """array[row, column : column + WIDTH] = lanes"""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vectors.store(builder, _address(context, builder, signature, values), vectors.I64(0), values[3])

    return types.none(array, types.intp, types.intp, _LANES), lower


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return _LANES(mask, _LANES, _LANES), lambda context, builder, signature, values: builder.select(*values)


@instruction(_LANES)
def sqrt(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    return vectors.call(builder, f"llvm.sqrt.v{WIDTH}f64", lanes.type, lanes)


@instruction(_LANES)
def floor(builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
    return vectors.call(builder, f"llvm.floor.v{WIDTH}f64", lanes.type, lanes)


@instruction(_LANES)
def count_shared_bits(builder: ir.IRBuilder, words: ir.Value, word: ir.Value) -> ir.Value:
    """The number of bits that each lane's word has in common with `word`."""
    shared = builder.and_(words, vectors.splat(builder, word, WIDTH))
    counts = vectors.call(builder, f"llvm.ctpop.v{WIDTH}i64", shared.type, shared)
    return builder.sitofp(
        builder.trunc(counts, ir.VectorType(vectors.I32, WIDTH)), ir.VectorType(ir.DoubleType(), WIDTH)
    )

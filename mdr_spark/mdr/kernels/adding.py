"""Step 2: add up the carriers' rows, which counts one level against a whole sheet of lanes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from mdr_spark import vectors
from mdr_spark.jit import subroutine
from mdr_spark.mdr.kernels.counters import COUNTER_WORDS, LONGEST_RUN, add_step, add_two_steps, deposit, new_counter
from mdr_spark.mdr.kernels.shapes import (
    GROUP,
    LIST_STEP,
    ROW_BITS,
    ROW_WORDS,
    STRIPS,
    ZEROS,
    Carriers,
    Pieces,
    Workspace,
    class_step_of_layers,
)
from mdr_spark.vectors import I64, instruction, peek, prefetch

_LIST_LEAD = 2048
"""How many offsets ahead the lists are fetched."""


@subroutine
def add_carriers(sheet: np.ndarray, pieces: Pieces, carriers: Carriers, wanted: Any, work: Workspace) -> None:
    """Fill the table from some of the lists. They all visit one piece of one layer while it is in cache."""
    n_layers, n_samples, _ = sheet.shape
    first_cell, n_cells, all_cells, n_listed, first_layer = wanted
    n_lists, cases, n_pieces = n_cells * n_listed, class_step_of_layers(n_layers), len(pieces.slots)
    for piece in range(n_pieces):
        slot, stretch = pieces.slots[piece], pieces.stretches[piece]
        starts = carriers.starts[(piece * all_cells + first_cell) * n_listed :][: n_lists + 1]
        for layer in range(first_layer, n_layers):
            tile = (layer * n_samples + pieces.edges[piece] * 64) * ROW_WORDS
            for row in range((pieces.edges[piece + 1] - pieces.edges[piece]) * 64):
                _touch(sheet, tile + row * ROW_WORDS)
            in_table = ZEROS + slot * cases + layer * ROW_BITS, pieces.n_slots * cases
            in_stage = (layer * n_lists * ROW_BITS, ROW_BITS) if work.is_staged else in_table
            _add_lists(sheet, tile, carriers.rows, starts, work.stage, in_stage, piece > stretch)
            if work.is_staged and (piece + 1 == n_pieces or pieces.stretches[piece + 1] != stretch):
                adds = stretch > 0 and pieces.slots[stretch - 1] == slot
                for index in range(n_lists):
                    at, to = in_stage[0] + index * in_stage[1], in_table[0] + index * in_table[1]
                    _settle(work.stage, at, work.table, to, pieces.weights[piece], adds)


@subroutine
def _add_lists(
    sheet: np.ndarray, tile: int, rows: np.ndarray, starts: np.ndarray, counts: np.ndarray, places: Any, adds: bool
) -> None:
    """Count lists of one tile. `places` has the first one's place among the counts, and the step to the next."""
    (to, step), start = places, np.int64(starts[0])
    for listed in range(1, len(starts)):
        end, continues = np.int64(peek(starts, listed)), adds
        if end - start == LIST_STEP:
            for part in range(0, ROW_WORDS, COUNTER_WORDS):
                counter = add_step(new_counter(), sheet, tile + part, rows, start)
                deposit(counter[:4], counts, to + part * GROUP // ROW_WORDS, continues)
            start = end
        while start < end:
            stop = min(end, start + LONGEST_RUN)
            for part in range(0, ROW_WORDS, COUNTER_WORDS):
                counter, at = new_counter(), start
                if (stop - at) & LIST_STEP:
                    counter = add_step(counter, sheet, tile + part, rows, at)
                    at += LIST_STEP
                while at < stop:
                    counter = add_two_steps(counter, sheet, tile + part, rows, at)
                    at += 2 * LIST_STEP
                    prefetch(rows, at + _LIST_LEAD)
                deposit(counter, counts, to + part * GROUP // ROW_WORDS, continues)
            start, continues = stop, True
        to += step


@instruction(types.void)
def _touch(builder: ir.IRBuilder, words: ir.Value, at: ir.Value) -> None:
    """A load that LLVM keeps. Loads in order stream from memory several times faster than prefetch instructions."""
    builder.load_atomic(builder.gep(words, [at]), "monotonic", 8)


@instruction(types.void)
def _settle(builder: ir.IRBuilder, stage: Any, at: Any, table: Any, to: Any, weight: ir.Value, adds: Any) -> None:
    """Write a row of staged counts, times their weight, to the table, or add it."""
    kind = ir.VectorType(table.type.pointee, GROUP)
    factor = vectors.splat(builder, builder.trunc(weight, kind.element), GROUP)
    with builder.if_else(adds) as (adding, writing):
        for branch in adding, writing:
            with branch:
                for first in range(0, STRIPS * GROUP, GROUP):
                    staged = vectors.load(builder, stage, builder.add(at, I64(first)), GROUP)
                    counts, place = builder.mul(builder.zext(staged, kind), factor), builder.add(to, I64(first))
                    if branch is adding:
                        counts = builder.add(counts, vectors.load(builder, table, place, GROUP))
                    vectors.store(builder, table, place, counts)

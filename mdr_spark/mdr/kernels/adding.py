"""Step 2: add up the carriers' rows, which counts one level against a whole sheet of lanes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from mdr_spark.jit import subroutine
from mdr_spark.mdr.kernels.counters import (
    COUNTER_WORDS,
    LONGEST_RUN,
    add_step,
    add_two_steps,
    deposit,
    new_counter,
    settle,
)
from mdr_spark.mdr.kernels.shapes import (
    GROUP,
    LIST_STEP,
    ROW_BITS,
    ROW_WORDS,
    ZEROS,
    Carriers,
    Pieces,
    Workspace,
    class_step_of_layers,
)
from mdr_spark.vectors import instruction, peek, prefetch

_LIST_LEAD = 1024
"""How many offsets ahead the lists are fetched."""


@subroutine
def add_carriers(sheet: np.ndarray, pieces: Pieces, carriers: Carriers, wanted: Any, work: Workspace) -> None:
    """Fill the table from some of the lists. They all visit one piece of one layer while it is in cache."""
    n_layers, n_samples, _ = sheet.shape
    first_cell, n_cells, all_cells, n_listed, first_layer = wanted
    n_lists, cases, n_pieces = n_cells * n_listed, class_step_of_layers(n_layers), len(pieces.slots)
    for piece in range(n_pieces):
        slot, weight, stretch = pieces.slots[piece], pieces.weights[piece], pieces.stretches[piece]
        ends_stretch = piece + 1 == n_pieces or pieces.stretches[piece + 1] != stretch
        # Rows of 32-bit counts would push the sheet out of the cache, so they are visited once a stretch.
        is_staged = work.table.itemsize > work.stage.itemsize and (piece > stretch or not ends_stretch)
        first = stretch if is_staged else piece
        how = weight, first > 0 and pieces.slots[first - 1] == slot
        starts = carriers.starts[(piece * all_cells + first_cell) * n_listed :][: n_lists + 1]
        for layer in range(first_layer, n_layers):
            tile = (layer * n_samples + pieces.edges[piece] * 64) * ROW_WORDS
            for row in range((pieces.edges[piece + 1] - pieces.edges[piece]) * 64):
                _touch(sheet, tile + row * ROW_WORDS)
            lists = sheet, tile, carriers.rows, starts
            to, step = ZEROS + slot * cases + layer * ROW_BITS, pieces.n_slots * cases
            if not is_staged:
                _add_lists(lists, work.table, to, step, how)
                continue
            staged = layer * n_lists * ROW_BITS
            _add_lists(lists, work.stage, staged, np.int64(ROW_BITS), (np.int64(1), piece > stretch))
            for index in range(n_lists if ends_stretch else 0):
                settle(work.stage, staged + index * ROW_BITS, work.table, to + index * step, how)


@subroutine
def _add_lists(lists: Any, table: np.ndarray, to: int, step: int, how: Any) -> None:
    """Count each list of one tile into a row of the table. The rows are `step` apart."""
    sheet, tile, rows, starts = lists
    start = np.int64(starts[0])
    for listed in range(1, len(starts)):
        end, (weight, adds) = np.int64(peek(starts, listed)), how
        if end - start == LIST_STEP:  # as most lists of missing calls are; four slices unpack sooner than eight
            for part in range(0, ROW_WORDS, COUNTER_WORDS):
                counter = add_step(new_counter(), sheet, tile + part, rows, start)
                deposit(counter[:4], table, to + part * GROUP // ROW_WORDS, how)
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
                deposit(counter, table, to + part * GROUP // ROW_WORDS, (weight, adds))
            start, adds = stop, True
        to += step


@instruction(types.void)
def _touch(builder: ir.IRBuilder, words: ir.Value, at: ir.Value) -> None:
    """A load that LLVM keeps. Loads in order stream from memory several times faster than prefetch instructions."""
    builder.load_atomic(builder.gep(words, [at]), "monotonic", 8)

"""The head alone against a sheet of lanes. Every anchor's commonest level follows from these counts."""

from typing import Any

import numpy as np

from mdr_spark.jit import subroutine
from mdr_spark.mdr.kernels.adding import add_carriers
from mdr_spark.mdr.kernels.pairs import PAIRS, store_vector
from mdr_spark.mdr.kernels.scoring import Counted, add_up_excess, lane_score, observe, sum_folds, training_counts
from mdr_spark.mdr.kernels.shapes import GROUP, ZEROS, Head, Search, class_step


@subroutine
def count_head(search: Search, head: Head, sheet: int) -> None:
    pieces, lanes, table, tally = search.pieces, search.lanes, search.work.table, search.work.tally
    n_cells, n_planes, cases = len(head.cells), lanes.n_planes, class_step(lanes.n_planes)
    add_carriers(
        lanes.sheets[sheet],
        pieces,
        head.carriers,
        (np.int64(0), n_cells, n_cells, np.int64(1), np.int64(0)),
        search.work,
    )
    column_step = n_planes * PAIRS
    for group in range(lanes.n_groups):
        for cell in range(n_cells):
            to = ((sheet * lanes.n_groups + group) * n_cells + cell) * tally.n_columns * column_step
            for plane in range(n_planes):
                at = ZEROS + cell * tally.n_folds * 2 * cases + (group * n_planes + plane) * GROUP
                total = sum_folds(table, at, cases, 2 * cases, tally.n_folds)
                for column in range(tally.n_columns):
                    held_out_at = at + column * 2 * cases if column < tally.n_columns - 1 else 0
                    counts = training_counts(total, table, held_out_at, cases)
                    store_vector(head.counts, to + column * column_step + plane * PAIRS, counts)


@subroutine
def score_head(search: Search, head: Head, sheet: int) -> None:
    """Score head and lane as if with an anchor whose samples all have its commonest level."""
    pieces, lanes, work, method, _, _ = search
    nothing, tally = work.table, work.tally
    for index in range(len(head.cells) * tally.n_folds * 4 * class_step(lanes.n_planes)):
        nothing[index] = 0
    zero: Any = np.int64(0)  # a literal would make Numba compile each callee again
    two, head_step = zero + 2, len(head.cells) * tally.n_columns * lanes.n_planes * PAIRS
    for group in range(sheet * lanes.n_groups, (sheet + 1) * lanes.n_groups):
        counted = Counted(zero, zero, group * head_step, zero, two, lanes.n_planes, lanes.n_scored)
        observe(nothing, nothing, head, counted, method, tally)
        add_up_excess(nothing, nothing, head, counted, method, tally)
        for column in range(tally.n_columns):
            for lane in range(GROUP):
                head.scores[group, column, lane] = lane_score(method, tally, pieces, column, lane)

"""Step 3: from the counts of each fold to the exact excess of 32 lanes, in each column."""

from typing import Any, NamedTuple

import numpy as np

from mdr_spark.jit import inlined, subroutine
from mdr_spark.mdr.kernels.pairs import (
    PAIRS,
    add_high_risk,
    class_weights,
    excess_of_a_whole_score,
    load_group,
    load_halves,
    load_pairs,
    no_excess,
    no_pairs,
    repeat_pair,
    store_vector,
    zip_halves,
)
from mdr_spark.mdr.kernels.shapes import GROUP, MISSING, Head, Pieces, Tally, class_step
from mdr_spark.mdr.score import MDR, MDR_E, score
from mdr_spark.vectors import prefetch


class Counted(NamedTuple):
    """Where the counts of one anchor against one group of lanes start, in each of three arrays."""

    table_at: int
    sizes_at: int
    head_at: int
    next_at: int  # where those of the next group start in the table
    n_listed: int
    n_planes: int
    n_scored: int  # the planes, less that of missing calls


@inlined
def sum_folds(table: np.ndarray, at: int, cases: int, fold_step: int, n_folds: int) -> Any:
    total = no_pairs(table)
    for _ in range(n_folds):
        total += load_halves(table, at, at + cases)
        at += fold_step
    return total


@inlined
def training_counts(total: Any, table: np.ndarray, held_out_at: int, cases: int) -> Any:
    """A fold's training counts are the total less its own: nothing is counted twice."""
    return zip_halves(total - load_halves(table, held_out_at, held_out_at + cases))


@inlined
def observe(table: np.ndarray, sizes: np.ndarray, head: Head, counted: Counted, method: int, tally: Tally) -> None:
    """Count the samples that have a call for every member, and weigh the classes by them."""
    table_at, sizes_at, head_at, _, n_listed, n_planes, n_scored = counted
    n_cells, n_columns, n_folds, cases = len(head.cells), tally.n_columns, tally.n_folds, class_step(n_planes)
    anchor_missing, lane_missing, fold_step = n_listed == MISSING, n_planes > n_scored, 2 * cases
    for cell in range(n_cells):
        both_at = table_at + (cell * MISSING + 2) * n_folds * fold_step + n_scored * GROUP
        in_both = sum_folds(table, both_at, cases, fold_step, n_folds if anchor_missing and lane_missing else 0)
        for column in range(n_columns):
            place = cell * n_columns + column
            observed = repeat_pair(head.carriers.sizes, 2 * place)
            if cell:
                observed += load_pairs(tally.observed, column * PAIRS)
            if anchor_missing:
                observed -= repeat_pair(sizes, sizes_at + 2 * (place * MISSING + 2))
            if lane_missing:
                observed -= load_pairs(head.counts, head_at + ((place + 1) * n_planes - 1) * PAIRS)
                if anchor_missing:
                    held_out_at = both_at + column * fold_step if column < n_columns - 1 else 0
                    observed += training_counts(in_both, table, held_out_at, cases)
            store_vector(tally.observed, column * PAIRS, observed)
            if cell == n_cells - 1:
                weights = class_weights(observed, method != MDR)
                store_vector(tally.weights, column * PAIRS, weights)
                store_vector(tally.scales, column * GROUP, excess_of_a_whole_score(observed, weights))


@inlined
def add_up_excess(
    table: np.ndarray, sizes: np.ndarray, head: Head, counted: Counted, method: int, tally: Tally
) -> None:
    """The usual shapes get a copy of the loop each, which LLVM unrolls."""
    starts, shape, by_count = counted[:4], counted[4:], method == MDR_E
    two, three, eight, never = np.int64(2), np.int64(3), np.int64(8), np.bool_(False)
    if shape == (2, 2, 2) and not by_count:
        _add_up(table, sizes, head, starts, (two, two, two, never), tally)
    elif shape == (3, 3, 2) and not by_count:
        _add_up(table, sizes, head, starts, (three, three, two, never), tally)
    elif shape == (2, 8, 8) and not by_count:
        _add_up(table, sizes, head, starts, (two, eight, eight, never), tally)
    elif shape == (3, 9, 8) and not by_count:
        _add_up(table, sizes, head, starts, (three, eight + 1, eight, never), tally)
    else:
        _add_up(table, sizes, head, starts, (shape[0], shape[1], shape[2], by_count), tally)


@inlined
def _add_up(table: np.ndarray, sizes: np.ndarray, head: Head, starts: Any, shape: Any, tally: Tally) -> None:
    """In each cell of the head, only the rarer levels of anchor and lane were counted.

    The anchor's commonest level is what they leave of the head's counts, and the lane's commonest level is what they
    leave of each list's size.
    """
    (at, size_at, head_at, next_at), (n_listed, n_planes, n_scored, by_count) = starts, shape
    totals, n_columns, cases, head_size_at = tally.totals, tally.n_columns, class_step(n_planes), 0
    level_step = tally.n_folds * 2 * cases
    for cell in range(len(head.cells)):
        ahead = n_listed * level_step if cell + 1 < len(head.cells) else next_at - at
        for plane in range(n_planes):
            _total_levels(table, at + plane * GROUP, (cases, n_listed, tally.n_folds), totals, plane * MISSING * PAIRS)
        for column in range(n_columns):
            held, step = (at + column * 2 * cases, level_step) if column < n_columns - 1 else (0, 0)  # the zeros
            weights = load_pairs(tally.weights, column * PAIRS)
            excess = load_group(tally.excess, column * GROUP) if cell else no_excess(weights)
            rest1, rest2 = repeat_pair(sizes, size_at), repeat_pair(sizes, size_at + 2)
            rest0 = repeat_pair(head.carriers.sizes, head_size_at) - rest1 - rest2
            if n_listed == MISSING:
                rest0 -= repeat_pair(sizes, size_at + 4)
            for plane in range(n_planes):
                where = (plane * MISSING, held + plane * GROUP, step, cases, ahead)
                cell1 = _listed_cell(totals, table, where, np.int64(0))
                cell2 = _listed_cell(totals, table, where, np.int64(1))
                cell0 = load_pairs(head.counts, head_at + plane * PAIRS) - cell1 - cell2
                if n_listed == MISSING:
                    cell0 -= _listed_cell(totals, table, where, np.int64(2))
                rest0, rest1, rest2 = rest0 - cell0, rest1 - cell1, rest2 - cell2
                if plane < n_scored:
                    excess = add_high_risk(excess, (cell0, cell1, cell2), weights, by_count)
            store_vector(tally.excess, column * GROUP, add_high_risk(excess, (rest0, rest1, rest2), weights, by_count))
            size_at, head_size_at, head_at = size_at + 2 * n_listed, head_size_at + 2, head_at + n_planes * PAIRS
        at += n_listed * level_step


@inlined
def _total_levels(table: np.ndarray, at: int, shape: Any, totals: np.ndarray, to: int) -> None:
    """Sum one plane over the folds. The levels share a loop, so that their cache misses overlap."""
    cases, n_listed, n_folds = shape
    step = n_folds * 2 * cases
    first = second = missing = no_pairs(table)
    for _ in range(n_folds):
        first += load_halves(table, at, at + cases)
        second += load_halves(table, at + step, at + step + cases)
        if n_listed == MISSING:
            missing += load_halves(table, at + 2 * step, at + 2 * step + cases)
        at += 2 * cases
    store_vector(totals, to, first)
    store_vector(totals, to + PAIRS, second)
    store_vector(totals, to + 2 * PAIRS, missing)


@inlined
def _listed_cell(totals: np.ndarray, table: np.ndarray, where: Any, level: int) -> Any:
    first_total, held_out_at, level_step, cases, ahead = where
    held_out_at += level * level_step
    prefetch(table, held_out_at + ahead)
    prefetch(table, held_out_at + cases + ahead)
    return training_counts(load_pairs(totals, (first_total + level) * PAIRS), table, held_out_at, cases)


@subroutine
def lane_score(method: int, tally: Tally, pieces: Pieces, column: int, lane: int) -> float:
    controls, cases = np.int64(tally.observed[column, lane, 0]), np.int64(tally.observed[column, lane, 1])
    excess, totals = np.int64(tally.excess[column, lane]), pieces.totals[column]
    return score(method, excess, cases, controls, totals[1], totals[0])

"""The test and the split of a linear combination of two numeric variables.

Every pair is projected on its discriminant, and the projection is tested like a numeric variable. That needs its
quantiles, so pairs go eight at a time through a sorting network, which has no branches to mispredict.
"""

from typing import NamedTuple

import numpy as np

from mdr_spark.guide.chisquare import least_statistic, pearson, to_one_df
from mdr_spark.guide.cuts import cut_sorted
from mdr_spark.guide.discriminant import N_BOX_FIELDS, coefficients, find_own_boxes
from mdr_spark.guide.lanes import WIDTH, Lanes, aligned_zeros, load, spread, store, where
from mdr_spark.guide.main_effects import LARGEST, MAX_GROUPS, count_up_to, group_ends, quantile_count
from mdr_spark.guide.nodes import LINEAR, NONE, Node
from mdr_spark.guide.sample import Rules, Sample, exceeds, rows_by_class, sort_by
from mdr_spark.guide.screen import N_CUTS, N_FIELDS, all_below
from mdr_spark.jit import kernel, subroutine
from mdr_spark.vectors import larger, smaller


class Buffers(NamedTuple):
    """Room for the linear tests of any node of one tree. Pages that no node needs are never touched."""

    blocks: np.ndarray  # [block, row, lane]: the node's numeric variables, eight to a block
    boxes: np.ndarray  # [class, field, variable], for the discriminants
    projected: np.ndarray  # [row, lane]; infinite where missing, so that those sort last
    ranked: np.ndarray  # the same, each lane sorted
    positions: np.ndarray  # 0, 1, 2, ...
    bounds: np.ndarray  # [group, lane]: the greatest value of each group
    cases: np.ndarray  # [group, lane]: the cases up to that bound
    ends: np.ndarray  # [lane, group]: the rows up to that bound
    slopes: np.ndarray  # [0, lane]
    brackets: np.ndarray  # for the screen


def make_buffers(n_rows: int, n_numeric: int) -> Buffers:
    n_blocks = -(-n_numeric // WIDTH)
    return Buffers(
        aligned_zeros(n_blocks, n_rows),
        np.zeros((2, N_BOX_FIELDS, n_blocks * WIDTH)),
        aligned_zeros(n_rows),
        aligned_zeros(n_rows),
        np.arange(n_rows, dtype=np.uint32),
        aligned_zeros(MAX_GROUPS),
        aligned_zeros(MAX_GROUPS),
        np.zeros((WIDTH, MAX_GROUPS), np.int64),
        aligned_zeros(1),
        aligned_zeros(N_CUTS, N_FIELDS),
    )


@subroutine
def _gather(sample: Sample, node: Node, numeric: np.ndarray, blocks: np.ndarray) -> None:
    """Spare lanes repeat the last variable."""
    rows = rows_by_class(sample, node)
    for start in range(0, len(numeric), WIDTH):
        block = blocks[start // WIDTH]
        for at in range(len(rows)):
            for lane in range(WIDTH):
                block[at, lane] = sample.values[rows[at], np.uint64(numeric[min(start + lane, len(numeric) - 1)])]


@subroutine
def _project(blocks: np.ndarray, start: int, partner: int, slopes: Lanes, projected: np.ndarray) -> None:
    xs, ys, lane = blocks[start // WIDTH], blocks[partner // WIDTH], np.uint64(partner % WIDTH)
    for row in range(len(projected)):
        value = slopes * load(xs, row, 0) + ys[row, lane]
        store(projected, row, 0, smaller(value, spread(np.inf)))


@subroutine
def _sort_lanes(source: np.ndarray, ranked: np.ndarray) -> None:
    """Batcher's merge exchange (Knuth, Sorting and Searching, algorithm 5.2.2M)."""
    size, top = len(source), 1
    for row in range(size):
        store(ranked, row, 0, load(source, row, 0))
    while 2 * top < size:
        top *= 2
    bit = top
    while bit:
        merge, row, distance = top, 0, bit
        while True:
            wanted = row  # compare the rows whose `bit` equals this
            while row + distance < size:
                low, high = load(ranked, row, 0), load(ranked, row + distance, 0)
                store(ranked, row, 0, smaller(low, high))
                store(ranked, row + distance, 0, larger(low, high))
                row = ((row | bit) + 1) & ~bit | wanted
            if merge == bit:
                break
            merge, row, distance = merge // 2, bit, merge - bit
        bit //= 2


@subroutine
def _count_groups(node: Node, lanes: int, buffers: Buffers) -> None:
    """Fill `ends` and `cases` from `projected`. Where there are fewer than MAX_GROUPS, the last is repeated."""
    ranked, order = buffers.ranked, buffers.positions[: node.size]
    _sort_lanes(buffers.projected[: node.size], ranked)
    for lane in range(lanes):
        ends = buffers.ends[lane]
        observed = count_up_to(ranked, order, lane, LARGEST, np.int64(0))
        for group in range(group_ends(ranked, order, lane, observed, ends), MAX_GROUPS):
            ends[group] = observed
        for group in range(MAX_GROUPS):
            buffers.bounds[group, lane] = ranked[ends[group] - 1, lane] if observed else -np.inf
    for group in range(MAX_GROUPS):
        bound, cases = load(buffers.bounds, group, 0), spread(0.0)
        for row in range(node.size - node.cases, node.size):
            cases = where(load(buffers.projected, row, 0) <= bound, cases + 1, cases)
        store(buffers.cases, group, 0, cases)


@subroutine
def _lane_test(node: Node, ends: np.ndarray, cases: np.ndarray, lane: int) -> tuple[float, int]:
    """The statistic and its degrees of freedom. The rows beyond the last end are the missing ones."""
    squares, df, rows_before, cases_before = 0.0, -1, 0, 0.0
    for group in range(MAX_GROUPS + 1):
        rows_so_far = ends[lane, group] if group < MAX_GROUPS else node.size
        cases_so_far = cases[group, lane] if group < MAX_GROUPS else node.cases
        squares += (cases_so_far - cases_before) * (cases_so_far - cases_before) / max(rows_so_far - rows_before, 1)
        df += rows_so_far > rows_before
        rows_before, cases_before = rows_so_far, cases_so_far
    return pearson(squares, node), df


@subroutine
def top_projection(
    sample: Sample, node: Node, numeric: np.ndarray, critical: float, buffers: Buffers
) -> tuple[int, int, float]:
    """The pair of `numeric` with the highest score above `critical`, the first of any that tie, and its coefficient."""
    blocks, projected = buffers.blocks, buffers.projected[: node.size]
    _gather(sample, node, numeric, blocks)
    find_own_boxes(blocks, node, -(-len(numeric) // WIDTH), buffers.boxes)
    top_first, top_second, top_slope, top_score = NONE, NONE, 0.0, critical
    for start in range(0, len(numeric), WIDTH):
        for second in range(start + 1, len(numeric)):
            slopes, lanes = coefficients(blocks, node, buffers.boxes, start, second), min(WIDTH, second - start)
            store(buffers.slopes, 0, 0, slopes)
            _project(blocks, start, second, slopes, projected)
            limit = least_statistic(quantile_count(node.size, node.size) - 1, top_score)
            if all_below(projected, node, lanes, limit, buffers.brackets):
                continue
            _count_groups(node, lanes, buffers)
            for lane in range(lanes):
                statistic, df = _lane_test(node, buffers.ends, buffers.cases, lane)
                if df > 0 and statistic >= least_statistic(df, top_score):
                    score, first = to_one_df(statistic, df), numeric[start + lane]
                    if exceeds(score, top_score) or (first < top_first and not exceeds(top_score, score)):
                        top_first, top_second, top_score = first, numeric[second], score
                        top_slope = buffers.slopes[0, lane]
    return top_first, top_second, top_slope


@kernel
def split_on_projection(sample: Sample, rules: Rules, node: Node, first: int, second: int, slope: float) -> bool:
    """Give `node` the best cut of slope * first + second; False, with the node untouched, if there is none."""
    rows = rows_by_class(sample, node)
    projected, status = np.zeros((node.size, 1), np.float64), np.empty(node.size, np.uint8)
    keys, order = np.empty(node.size, np.float64), np.empty(node.size, np.uint32)
    for at in range(node.size):
        value = slope * sample.values[rows[at], first] + sample.values[rows[at], second]
        projected[at, 0] = keys[at] = value if value < np.inf else np.inf
        status[at], order[at] = sample.status[rows[at]], at
    sort_by(keys, order)
    if not cut_sorted(projected, order, np.int64(0), status, rules, node):
        return False
    node.kind, node.variable, node.partner, node.coefficient = LINEAR, first, second, slope
    return True

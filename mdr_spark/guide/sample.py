"""What the kernels of a growing tree share: its rows, and the rules of growth."""

from typing import NamedTuple

import numpy as np

from mdr_spark.guide.nodes import Node
from mdr_spark.jit import pasted, subroutine

TOLERANCE = 1e-10
"""Scores, impurities and costs that differ by less than this share are tied, so that rounding decides nothing."""


class Sample(NamedTuple):
    """Training rows, as lists of row numbers in which each node owns one stretch.

    A row that a bootstrap drew three times is listed three times. Splitting a node partitions its stretch of every
    list and keeps the order on both sides, so nothing is sorted again.
    """

    values: np.ndarray  # float64 [row, variable]; NaN is missing, and a level is its code from 0
    status: np.ndarray  # uint8 [row], 1 for a case
    n_levels: np.ndarray  # int64 [variable], 0 where numeric
    list_of: np.ndarray  # int64 [variable], the list that is sorted by a numeric variable, missing values last
    lists: np.ndarray  # uint32 [list, position]; list 0 holds the controls, then the cases


class Rules(NamedTuple):
    min_leaf: int
    max_depth: int
    case_mass: float  # of one case under the priors as altered by the costs, where a control has 1
    n_rows: int
    main_level: float  # significance levels, before Bonferroni's correction
    pair_level: float
    interactions: bool
    linear: bool
    linear_first: bool


@pasted
def rows_by_class(sample: Sample, node: Node) -> np.ndarray:
    return sample.lists[0][node.start : node.start + node.size]


@pasted
def rows_by_value(sample: Sample, node: Node, variable: int) -> np.ndarray:
    return sample.lists[sample.list_of[variable]][node.start : node.start + node.size]


@subroutine
def exceeds(value: float, other: float) -> bool:
    return value - other > TOLERANCE * (1.0 + abs(value))


@subroutine
def sort_by(keys: np.ndarray, order: np.ndarray) -> None:
    """Shell sort of `order` by its keys, ties by index. NumPy's sorts would take seconds longer to compile."""
    gap = 1
    while gap < len(order) // 3:
        gap = 3 * gap + 1
    while gap > 0:
        for start in range(gap, len(order)):
            moved, at = order[start], start
            while at >= gap:
                ahead = order[at - gap]
                if keys[ahead] < keys[moved] or (keys[ahead] == keys[moved] and ahead < moved):
                    break
                order[at] = ahead
                at -= gap
            order[at] = moved
        gap //= 3

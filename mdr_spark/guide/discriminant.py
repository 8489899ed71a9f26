"""The linear discriminant of two variables, for eight pairs at once.

A node's numeric variables lie eight to a block, in blocks[block, row, lane], with the controls before the cases. The
eight pairs are the variables of one block, as x, each with the one variable `partner`, as y.
"""

import numpy as np

from mdr_spark.guide.lanes import WIDTH, Lanes, load, spread, store, where
from mdr_spark.guide.nodes import Node
from mdr_spark.guide.sample import TOLERANCE
from mdr_spark.jit import inlined, subroutine
from mdr_spark.vectors import larger, mask_bits

_KEPT_SDS = 2.5
N_BOX_FIELDS = 3
_MEAN, _MOST_SQUARED, _COUNT = range(N_BOX_FIELDS)  # of boxes[class, field, variable]


@inlined
def _class_range(node: Node, label: int) -> tuple[int, int]:
    return (node.size - node.cases, node.size) if label else (0, node.size - node.cases)


@inlined
def _most_squared(squares: Lanes, count: Lanes) -> Lanes:
    return squares * (_KEPT_SDS * _KEPT_SDS / larger(count - 1, spread(1.0)))


@subroutine
def find_own_boxes(blocks: np.ndarray, node: Node, n_blocks: int, boxes: np.ndarray) -> None:
    """Each variable's class means and greatest kept squared deviations. They hold for any pair that lacks no value."""
    for label in range(2):
        first, stop = _class_range(node, label)
        for block in range(n_blocks):
            xs, count, total, squares = blocks[block][first:stop], spread(0.0), spread(0.0), spread(0.0)
            for row in range(len(xs)):
                x = load(xs, row, 0)
                count, total = where(x <= x, count + 1, count), total + x  # x <= x is false for NaN
            for row in range(len(xs)):
                x = load(xs, row, 0) - total / count
                squares += x * x
            store(boxes[label], _MEAN, block * WIDTH, total / count)
            store(boxes[label], _MOST_SQUARED, block * WIDTH, _most_squared(squares, count))
            store(boxes[label], _COUNT, block * WIDTH, count)


@inlined
def _shared_box(xs: np.ndarray, ys: np.ndarray, lane: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The same for x and y, over the rows that have both."""
    count = sum_x = sum_y = sum_xx = sum_yy = spread(0.0)
    for row in range(len(xs)):
        x, y = load(xs, row, 0), spread(ys[row, lane])
        both = (x <= x) & (y <= y)
        count, sum_x = where(both, count + 1, count), where(both, sum_x + x, sum_x)
        sum_y = where(both, sum_y + y, sum_y)
    mean_x, mean_y = sum_x / count, sum_y / count
    for row in range(len(xs)):
        x, y = load(xs, row, 0) - mean_x, ys[row, lane] - mean_y
        both = (x <= x) & (y <= y)
        sum_xx, sum_yy = where(both, sum_xx + x * x, sum_xx), where(both, sum_yy + y * y, sum_yy)
    return mean_x, mean_y, _most_squared(sum_xx, count), _most_squared(sum_yy, count)


@inlined
def _class_moments(
    xs: np.ndarray, ys: np.ndarray, own: np.ndarray, start: int, partner: int
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Means and scatter (xx, xy, yy) of one class, without its outliers."""
    lane = np.uint64(partner % WIDTH)
    if mask_bits(load(own, _COUNT, start) < len(xs)) or own[_COUNT, partner] < len(xs):
        centre_x, centre_y, most_xx, most_yy = _shared_box(xs, ys, lane)
    else:
        centre_x, centre_y = load(own, _MEAN, start), spread(own[_MEAN, partner])
        most_xx, most_yy = load(own, _MOST_SQUARED, start), spread(own[_MOST_SQUARED, partner])
    count = sum_x = sum_y = sum_xx = sum_xy = sum_yy = spread(0.0)
    for row in range(len(xs)):
        x, y = load(xs, row, 0) - centre_x, ys[row, lane] - centre_y
        kept = (x * x <= most_xx) & (y * y <= most_yy)
        count, sum_xy = where(kept, count + 1, count), where(kept, sum_xy + x * y, sum_xy)
        sum_x, sum_xx = where(kept, sum_x + x, sum_x), where(kept, sum_xx + x * x, sum_xx)
        sum_y, sum_yy = where(kept, sum_y + y, sum_y), where(kept, sum_yy + y * y, sum_yy)
    shift_x, shift_y = sum_x / count, sum_y / count
    xx, xy, yy = sum_xx - sum_x * shift_x, sum_xy - sum_x * shift_y, sum_yy - sum_y * shift_y
    # What cancellation leaves of a constant variable's scatter is rounding, and must count as none.
    xx, yy = where(TOLERANCE * sum_xx < xx, xx, 0), where(TOLERANCE * sum_yy < yy, yy, 0)
    return centre_x + shift_x, centre_y + shift_y, xx, xy, yy


@subroutine
def coefficients(blocks: np.ndarray, node: Node, boxes: np.ndarray, start: int, partner: int) -> Lanes:
    """The a for which a * x + y is the discriminant, for the block that begins with variable `start`.

    NaN where there is none: the scatter is singular, or one of the two variables drops out.
    """
    gap_x = gap_y = xx = xy = yy = spread(0.0)
    for label in range(2):
        first, stop = _class_range(node, label)
        xs, ys = blocks[start // WIDTH][first:stop], blocks[partner // WIDTH][first:stop]
        mean_x, mean_y, own_xx, own_xy, own_yy = _class_moments(xs, ys, boxes[label], start, partner)
        gap_x, gap_y, xx, xy, yy = mean_x - gap_x, mean_y - gap_y, xx + own_xx, xy + own_xy, yy + own_yy
    weight_x, weight_y = yy * gap_x - xy * gap_y, xx * gap_y - xy * gap_x
    part_x, part_y = weight_x * weight_x * xx, weight_y * weight_y * yy
    both_count = (TOLERANCE**2 * part_x < part_y) & (TOLERANCE**2 * part_y < part_x)
    return where(both_count & (TOLERANCE * xx * yy < xx * yy - xy * xy), weight_x / weight_y, np.nan)

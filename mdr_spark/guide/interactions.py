"""The chi-square test of every pair of variables against the class.

Each group of each variable is a bit set of the node's rows, controls and cases in words of their own. A cell of a
pair's table is then the number of bits that two sets share.
"""

import math

import numpy as np

from mdr_spark.guide.chisquare import least_statistic, pearson, to_one_df
from mdr_spark.guide.lanes import WIDTH, count_shared_bits, load, spread, store, where
from mdr_spark.guide.nodes import NONE, Node
from mdr_spark.guide.sample import Sample, exceeds, rows_by_class
from mdr_spark.jit import kernel, subroutine

_NUMERIC_GROUPS = 3
_LEAST_FOR_THREE_GROUPS = 90


@kernel
def _numeric_cuts(sample: Sample, node: Node) -> np.ndarray:
    """cuts[2, variable]: the mean in a small node; otherwise the mean -+ SD / sqrt(3)."""
    values, rows, width = sample.values, rows_by_class(sample, node), len(sample.n_levels)
    sums, cuts = np.zeros((3, width), np.float64), np.zeros((2, width), np.float64)
    for row in rows:
        for variable in range(width):
            observed = not np.isnan(values[row, variable])
            sums[0, variable] += observed
            sums[1, variable] += values[row, variable] if observed else 0.0
    for variable in range(width):
        sums[1, variable] /= sums[0, variable]
    if node.size >= _LEAST_FOR_THREE_GROUPS:
        for row in rows:
            for variable in range(width):
                deviation = values[row, variable] - sums[1, variable]
                sums[2, variable] += 0.0 if np.isnan(deviation) else deviation * deviation
    for variable in range(width):
        reach = math.sqrt(sums[2, variable] / max(sums[0, variable] - 1.0, 1.0) / 3.0)
        cuts[0, variable], cuts[1, variable] = sums[1, variable] - reach, sums[1, variable] + reach
    return cuts


@subroutine
def _mark_groups(sample: Sample, node: Node, variable: int, cuts: np.ndarray, bits: np.ndarray, first: int) -> int:
    """Write the variable's groups into bits[word, first:], and return the column after the last that has rows."""
    rows, controls = rows_by_class(sample, node), node.size - node.cases
    levels, low, high = sample.n_levels[variable], cuts[0, variable], cuts[1, variable]
    missing, padding = levels if levels else _NUMERIC_GROUPS, -controls % 64
    for at in range(node.size):
        value = sample.values[rows[at], variable]
        group = value if levels else np.float64((value > low) + (value > high))
        position = np.uint32(at + (padding if at >= controls else 0))
        bits[position >> 6, np.uint32(first + (missing if np.isnan(value) else group))] |= 1 << (position & 63)
    end = first
    for column in range(first, first + missing + 1):
        filled = 0
        for word in range(len(bits)):
            moved = bits[word, column]
            bits[word, column] = 0
            bits[word, end] = moved
            filled |= moved
        end += filled != 0
    return end


@subroutine
def _cross(bits: np.ndarray, control_words: int, first: int, stop: int, end: int, sums: np.ndarray) -> None:
    """Cross groups first..stop with each later one. sums[0] gets cases**2 / size, and sums[1] the cells with rows."""
    for column in range(stop, end, WIDTH):
        squares = cells = spread(0.0)
        for group in range(first, stop):
            controls = cases = spread(0.0)
            for word in range(control_words):
                controls += count_shared_bits(load(bits, word, column), bits[word, group])
            for word in range(control_words, len(bits)):
                cases += count_shared_bits(load(bits, word, column), bits[word, group])
            size = controls + cases
            squares += where(size > 0, cases * cases / size, 0)
            cells += where(size > 0, 1, 0)
        store(sums, 0, column, squares)
        store(sums, 1, column, cells)


@kernel
def top_interaction(sample: Sample, node: Node, tests: np.ndarray, critical: float) -> tuple[int, int, float]:
    """The pair with the highest score above `critical`, the first of any that tie, and that score; else NONE."""
    width, columns = len(tests), WIDTH
    for variable in range(width):
        columns += max(sample.n_levels[variable], _NUMERIC_GROUPS) + 1
    control_words = (node.size - node.cases + 63) // 64
    bits = np.zeros((control_words + (node.cases + 63) // 64, columns), np.int64)
    cuts, starts = _numeric_cuts(sample, node), np.zeros(width + 1, np.int64)
    for variable in range(width):
        start = starts[variable]
        starts[variable + 1] = (
            _mark_groups(sample, node, variable, cuts, bits, start) if tests[variable].varies else start
        )

    sums = np.zeros((2, columns), np.float64)
    top_first, top_second, top_score = NONE, NONE, critical
    for first in range(width):
        if not tests[first].varies:
            continue
        _cross(bits, control_words, starts[first], starts[first + 1], starts[width], sums)
        for second in range(first + 1, width):
            squares = cells = 0.0
            for column in range(np.uint64(starts[second]), np.uint64(starts[second + 1])):
                squares += sums[0, column]
                cells += sums[1, column]
            statistic, df = pearson(squares, node), int(cells) - 1
            if df > 0 and statistic >= least_statistic(df, top_score):
                score = to_one_df(statistic, df)
                if exceeds(score, top_score):
                    top_first, top_second, top_score = first, second, score
    return top_first, top_second, top_score

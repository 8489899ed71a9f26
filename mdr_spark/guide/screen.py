"""Proof, without sorting, that none of eight projections can reach a given statistic.

Nearly every projection is far from significant, and showing that needs only rough quantiles. Each quantile is held in
a bracket: a value below it and one at or above it, with the cases and controls up to each. Those counts bound the
cells of the table, and so the statistic. A few passes narrow the brackets until the bound is low enough. The guesses
decide only how soon that happens; where it does not, the projections are sorted and tested exactly.
"""

import numpy as np

from mdr_spark.guide.lanes import Lanes, floor, load, spread, sqrt, store, where
from mdr_spark.guide.main_effects import MAX_GROUPS, quantile_count
from mdr_spark.guide.nodes import Node
from mdr_spark.jit import inlined, subroutine
from mdr_spark.vectors import larger, mask_bits, smaller

N_CUTS, N_FIELDS = MAX_GROUPS - 1, 8
# The fields of brackets[cut, field, lane]. At least RANK rows lie at or below the quantile.
_RANK, _GUESS, _LOW, _LOW_CASES, _LOW_CONTROLS, _HIGH, _HIGH_CASES, _HIGH_CONTROLS = range(N_FIELDS)
_QUARTILE_SDS = 1.75  # by Cantelli's inequality, no quartile is further from the mean
_SDS_PER_SHARE = 2.65  # of a normal distribution, between its quartiles
_OVERSHOOT = 1.4  # with it, two passes settle most normal projections, and four most log-normal ones
_PASSES_BEFORE_TIES = 3


@inlined
def _many_values(projected: np.ndarray, wanted: int) -> bool:
    """Whether each of the lanes `wanted` has too many distinct values for each to be a group."""
    first = second = third = fourth = spread(np.inf)
    found = spread(0.0)
    for row in range(len(projected)):
        value = load(projected, row, 0)
        new = (value < np.inf) & (value != first) & (value != second) & (value != third) & (value != fourth)
        fourth, third = where(new, third, fourth), where(new, second, third)
        second, first = where(new, first, second), where(new, value, first)
        found = where(new, found + 1, found)
        if mask_bits(found <= MAX_GROUPS) & wanted == 0:
            return True
    return False


@inlined
def _moments(projected: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    count = total = squares = spread(0.0)
    for row in range(len(projected)):
        value = load(projected, row, 0)
        seen = value < np.inf
        count, total = where(seen, count + 1, count), where(seen, total + value, total)
        squares = where(seen, squares + value * value, squares)
    return count, total, squares


@inlined
def _parts(node: Node, observed: Lanes) -> Lanes:
    return where(observed < node.size, quantile_count(node.size, np.int64(0)), quantile_count(node.size, node.size))


@inlined
def _open_brackets(projected: np.ndarray, node: Node, brackets: np.ndarray) -> tuple[Lanes, Lanes]:
    """Start from no rows and all rows. Returns the cases and the controls that are not missing."""
    controls, control_sum, control_squares = _moments(projected[: node.size - node.cases])
    cases, case_sum, case_squares = _moments(projected[node.size - node.cases :])
    observed = controls + cases
    mean = (control_sum + case_sum) / observed
    deviation = sqrt((control_squares + case_squares) / observed - mean * mean)
    parts = _parts(node, observed)
    for cut in range(N_CUTS):
        bracket = brackets[cut]
        store(bracket, _RANK, 0, smaller(floor((observed - 1) * (cut + 1) / parts) + 1, observed))
        store(bracket, _GUESS, 0, mean + deviation * _SDS_PER_SHARE * ((cut + 1) / parts - 0.5))
        store(bracket, _LOW, 0, mean - deviation * _QUARTILE_SDS)
        store(bracket, _HIGH, 0, mean + deviation * _QUARTILE_SDS)
        store(bracket, _LOW_CASES, 0, spread(0.0))
        store(bracket, _LOW_CONTROLS, 0, spread(0.0))
        store(bracket, _HIGH_CASES, 0, cases)
        store(bracket, _HIGH_CONTROLS, 0, controls)
    return cases, controls


@inlined
def _count_up_to(projected: np.ndarray, guesses: tuple[Lanes, Lanes, Lanes]) -> tuple[Lanes, Lanes, Lanes]:
    first = second = third = spread(0.0)
    for row in range(len(projected)):
        value = load(projected, row, 0)
        first = where(value < guesses[0], first + 1, first)
        second = where(value < guesses[1], second + 1, second)
        third = where(value < guesses[2], third + 1, third)
    return first, second, third


@inlined
def _move_end(bracket: np.ndarray, end: int, moves: Lanes, found: tuple[Lanes, Lanes, Lanes]) -> None:
    for field in range(3):
        store(bracket, end + field, 0, where(moves, found[field], load(bracket, end + field, 0)))


@inlined
def _rows_up_to(bracket: np.ndarray, end: int) -> Lanes:
    return load(bracket, end + 1, 0) + load(bracket, end + 2, 0)


@inlined
def _narrow(projected: np.ndarray, n_controls: int, brackets: np.ndarray) -> None:
    """Count the rows below each guess, narrow every bracket by every count, and guess again by interpolation."""
    guesses = load(brackets[0], _GUESS, 0), load(brackets[1], _GUESS, 0), load(brackets[2], _GUESS, 0)
    controls, cases = _count_up_to(projected[:n_controls], guesses), _count_up_to(projected[n_controls:], guesses)
    for cut in range(N_CUTS):
        bracket = brackets[cut]
        rank = load(bracket, _RANK, 0)
        for probe in range(N_CUTS):
            rows, found = cases[probe] + controls[probe], (guesses[probe], cases[probe], controls[probe])
            _move_end(bracket, _LOW, (rows < rank) & (_rows_up_to(bracket, _LOW) <= rows), found)
            _move_end(bracket, _HIGH, (rank <= rows) & (rows <= _rows_up_to(bracket, _HIGH)), found)
        low, below = load(bracket, _LOW, 0), _rows_up_to(bracket, _LOW)
        inside = _rows_up_to(bracket, _HIGH) - below
        share = (rank - below) / inside
        share += (0.5 - share) * _OVERSHOOT / sqrt(inside)  # aim past the quantile, so that the far end moves too
        store(bracket, _GUESS, 0, low + (load(bracket, _HIGH, 0) - low) * share)


@subroutine
def _close_on_ties(projected: np.ndarray, bracket: np.ndarray) -> None:
    """A bracket cannot be narrower than a run of equal values. But if that is all it holds, the cut ends the run."""
    low, high = load(bracket, _LOW, 0), load(bracket, _HIGH, 0)
    least, most, found = spread(np.inf), spread(-np.inf), spread(0.0)
    for row in range(len(projected)):
        value = load(projected, row, 0)
        inside = (low <= value) & (value < high)
        least, most = where(inside & (value < least), value, least), where(inside & (most < value), value, most)
        found = where(inside, found + 1, found)
    is_one_run = (most <= least) & (found > 0) & (_rows_up_to(bracket, _HIGH) - _rows_up_to(bracket, _LOW) <= found)
    store(bracket, _RANK, 0, where(is_one_run, _rows_up_to(bracket, _HIGH), load(bracket, _RANK, 0)))


@inlined
def _bound(node: Node, brackets: np.ndarray, cases: Lanes, controls: Lanes) -> Lanes:
    """The greatest statistic that the brackets allow; infinite unless every group surely has rows.

    A group's excess is its cases less their expected number, and the statistic sums excess**2 / rows.
    """
    share, observed = node.cases / node.size, cases + controls
    last_excess = cases * (1 - share) - controls * share
    total = last_excess * last_excess / larger(node.size - observed, spread(1.0))  # the missing values
    least_before = most_before = rows_before = spread(0.0)
    for cut in range(N_CUTS + 1):
        least, most, rank, rows = last_excess, last_excess, observed, observed
        if cut < N_CUTS:
            bracket = brackets[cut]
            rank = load(bracket, _RANK, 0)
            most_cases, most_controls = load(bracket, _HIGH_CASES, 0), load(bracket, _HIGH_CONTROLS, 0)
            least = larger(load(bracket, _LOW_CASES, 0), rank - most_controls) * (1 - share) - most_controls * share
            most = most_cases * (1 - share) - larger(load(bracket, _LOW_CONTROLS, 0), rank - most_cases) * share
            rows = most_cases + most_controls
        excess = larger(most - least_before, most_before - least)
        term = where(rows_before < rank, excess * excess / (rank - rows_before), np.inf)
        total += where(cut < _parts(node, observed), term, 0)
        least_before, most_before, rows_before = least, most, rows
    return total / (share * (1 - share))


@subroutine
def all_below(projected: np.ndarray, node: Node, lanes: int, limit: float, brackets: np.ndarray) -> bool:
    """True only if each of the first `lanes` projections is empty, or has every group and stays below `limit`."""
    cases, controls = _open_brackets(projected, node, brackets)
    wanted = mask_bits(cases + controls > 0) & ((1 << lanes) - 1)
    if not _many_values(projected, wanted):
        return False
    passes, size = 0, node.size
    while size > 1:  # sorting costs more a row in a larger node, so more passes are worth trying
        size, passes = size // 2, passes + 1
        _narrow(projected, node.size - node.cases, brackets)
        if passes > _PASSES_BEFORE_TIES:
            for cut in range(N_CUTS):
                _close_on_ties(projected, brackets[cut])
        if passes > 1 and mask_bits(_bound(node, brackets, cases, controls) < limit) & wanted == wanted:
            return True
    return False

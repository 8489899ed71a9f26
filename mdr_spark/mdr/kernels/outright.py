"""Scoring one combination at a time, by popcounts: single factors, given combinations, and the parts of a gain."""

import numpy as np

from mdr_spark.jit import lean_kernel, subroutine
from mdr_spark.mdr.kernels.shapes import MISSING, Model, Pieces, Rules, TopLists
from mdr_spark.mdr.kernels.toplists import admit, offer
from mdr_spark.mdr.score import excess_of, is_high_risk, score
from mdr_spark.vectors import count_ones, peek


@subroutine
def place_factor(model: Model, place: int, levels: np.ndarray) -> None:
    for level in range(MISSING):
        source, target = levels[level], model.levels[place, level]
        for word in range(len(source)):
            target[word] = source[word]


@subroutine
def _count_cells(model: Model, subset: int, pieces: Pieces) -> int:
    n_cells, mask = 1, model.mask
    for factor in range(len(model.n_levels)):
        if subset >> factor & 1:
            n_cells *= model.n_levels[factor]
    for cell in range(n_cells):
        digits, keep = cell, np.uint64(-1)
        for factor in range(len(model.n_levels)):
            if subset >> factor & 1:
                level = model.levels[factor, digits % model.n_levels[factor]]
                digits //= model.n_levels[factor]
                for word in range(len(mask)):
                    mask[word] = (mask[word] | keep) & level[word]
                keep = np.uint64(0)
        for slot in range(pieces.n_slots):
            model.counts[cell, slot] = 0
        for piece in range(len(pieces.slots)):
            count = 0
            for word in range(pieces.edges[piece], pieces.edges[piece + 1]):
                count += count_ones(peek(mask, word))
            model.counts[cell, pieces.slots[piece]] += count * pieces.weights[piece]
        for slot in range(2):
            model.counts[cell, pieces.n_slots + slot] = model.counts[cell, slot]
        for slot in range(2, pieces.n_slots):
            model.counts[cell, pieces.n_slots + (slot & 1)] += model.counts[cell, slot]
    return n_cells


@subroutine
def score_subset(model: Model, subset: int, pieces: Pieces, method: int, scores: np.ndarray) -> None:
    """Score, in every column, the factors of the model that the bits of `subset` choose."""
    n_cells, counts, total = _count_cells(model, subset, pieces), model.counts, pieces.n_slots
    for column in range(len(scores)):
        holds_out = column < len(scores) - 1
        controls = cases = tp = fp = 0
        for labelling in range(2):  # labels need the observed totals, so those take a pass of their own
            for cell in range(n_cells):
                b = counts[cell, total] - holds_out * counts[cell, 2 * column]
                a = counts[cell, total + 1] - holds_out * counts[cell, 2 * column + 1]
                if not labelling:
                    cases, controls = cases + a, controls + b
                elif is_high_risk(method, a, b, cases, controls):
                    tp, fp = tp + a, fp + b
        excess = excess_of(method, tp, fp, cases, controls)
        scores[column] = score(method, excess, cases, controls, pieces.totals[column, 1], pieces.totals[column, 0])


@subroutine
def gain_of(model: Model, pieces: Pieces, method: int, column: int, own: float, bar: float) -> float:
    """`own` less the best score of a sub-combination. It stops, with too high a value, once that is below `bar`."""
    gain, scores = own, model.scores[1]
    for subset in model.subsets:
        if gain < bar:
            break
        score_subset(model, subset, pieces, method, scores)
        gain = min(gain, own - scores[column])
    return gain


@lean_kernel
def score_outright(
    factors: tuple[np.ndarray, np.ndarray],
    combinations: np.ndarray,
    model: Model,
    pieces: Pieces,
    goal: tuple[int, Rules, TopLists],
    members: np.ndarray,
) -> None:
    """Offer each combination, a row of indices into `factors` (levels, numbers), with the model's required factors."""
    (levels, numbers), (method, rules, lists) = factors, goal
    order, n_free = len(model.n_levels), combinations.shape[1]
    for combination in range(len(combinations)):
        for index in range(n_free):
            members[index] = numbers[combinations[combination, index]]
            place_factor(model, order - n_free + index, levels[combinations[combination, index]])
        if admit(members, rules):
            score_subset(model, (1 << order) - 1, pieces, method, model.scores[0])
            for column in range(len(pieces.totals)):
                gain = gain_of(model, pieces, method, column, model.scores[0, column], lists.statistics[column, 0])
                offer(lists, column, gain, members)

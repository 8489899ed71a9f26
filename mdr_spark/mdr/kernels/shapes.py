"""The arrays that the kernels share. A pair of counts is always (controls, cases)."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

ROW_BITS = 512
"""Counts that one addition advances."""
ROW_WORDS = ROW_BITS // 64
GROUP = 32
"""Lanes scored at once."""
STRIPS = ROW_BITS // GROUP
"""A row has this many strips. A strip is one plane of one group."""
PLACE_OF_LANE = [lane % 16 // 4 * 8 + lane // 16 * 4 + lane % 4 for lane in range(GROUP)]
"""Where a group's lanes lie in a vector of counts, so that pairing two vectors takes the cheapest shuffle."""
LIST_STEP = 8
"""Carrier lists are padded to a multiple of this, and are never empty."""
MISSING = 3
"""A factor is four bit sets: its commonest level, the two others, and the samples with no call."""


@register_jitable
def layers_for(n_planes: int) -> int:
    """Rows that a sheet gives each sample. One keeps a sheet small, but nine planes would waste most of it."""
    return 3 if n_planes == 9 else 1


def groups_for(n_planes: int) -> int:
    """In one sheet."""
    return layers_for(n_planes) * STRIPS // n_planes


@register_jitable
def class_step_of_layers(n_layers: int) -> int:
    """From the controls' counts to the cases' in the table. Padded, since powers of two would share cache sets."""
    return n_layers * ROW_BITS + GROUP


@register_jitable
def class_step(n_planes: int) -> int:
    return class_step_of_layers(layers_for(n_planes))


ZEROS = 2 * class_step(9)
"""The table starts with a fold of zeros, which is what the column of all samples holds out."""


class Pieces(NamedTuple):
    """Samples in search order: runs of one fold, class and weight, each padded with at least one empty row.

    A column of results is a fold's training data or, last, all the samples.
    """

    edges: np.ndarray  # [piece + 1] in words of 64 samples
    slots: np.ndarray  # [piece] fold * 2 + class
    weights: np.ndarray  # [piece]
    stretches: np.ndarray  # [piece] the first of its stretch: up to 65,535 samples of one slot and weight
    n_slots: int
    totals: np.ndarray  # [column, 2]


class Lanes(NamedTuple):
    """Partners side by side. A partner is one factor, or two crossed.

    A plane is a bit for each sample and lane. Each level but the first has one, and so do missing calls, if any.
    """

    sheets: np.ndarray  # [sheet, layer, sample, word]; the strips of a sheet are [group, plane]
    n_groups: int  # in a sheet
    n_planes: int
    n_scored: int  # the planes, less that of missing calls
    members: np.ndarray  # [lane, 1 or 2] factor numbers; -1 in unused lanes
    first_member: np.ndarray  # [group] the lowest of those


class Carriers(NamedTuple):
    """For each piece, anchor, cell of the head and level, the samples that carry it."""

    rows: np.ndarray  # word offsets within a piece of a plane
    starts: np.ndarray  # [list + 1]
    by_slot: np.ndarray  # [anchor, cell, level][slot] weighted lengths
    sizes: np.ndarray  # [anchor, cell, column, level, 2] weighted lengths


class Head(NamedTuple):
    """The factors that a sweep holds fixed, and their counts against every lane."""

    cells: np.ndarray  # [cell, word]
    everyone: np.ndarray  # [1, level, word] the anchor that counts a head alone: its level 1 holds every sample
    is_counted: bool
    members: np.ndarray  # factor numbers, without the required ones
    carriers: Carriers  # a list for each cell
    counts: np.ndarray  # [group, cell, column, plane, lane, 2]
    scores: np.ndarray  # [group, column, lane]; zero unless ranking by gain


class Tally(NamedTuple):
    """What is known of one anchor against one group of lanes."""

    n_folds: int  # at least 1
    n_columns: int
    totals: np.ndarray  # [plane, level, class, lane] over the folds, in one cell of the head
    observed: np.ndarray  # [column, lane, 2] samples with a call for every member
    weights: np.ndarray  # [column, lane, 2] what a control and a case add to the excess
    excess: np.ndarray  # [column, lane]
    scales: np.ndarray  # [column, lane] the excess over this is at least the score
    bars: np.ndarray  # [column] just under the statistic that could enter the top list


class Workspace(NamedTuple):
    carriers: Carriers
    table: np.ndarray  # zeros, then [anchor, cell, level, fold, class, group, plane, lane]
    stage: np.ndarray  # [layer, list, strip, lane] the 16-bit counts of a stretch, where the table's are wider
    tally: Tally
    members: np.ndarray  # the combination in hand


class Model(NamedTuple):
    """One combination as bit sets, for scoring it and its sub-combinations outright."""

    levels: np.ndarray  # [factor, level, word]
    n_levels: np.ndarray  # [factor]
    subsets: np.ndarray  # bit masks of the proper sub-combinations, largest first
    mask: np.ndarray  # [word]
    counts: np.ndarray  # [cell, slot], then the totals of the two classes
    scores: np.ndarray  # [2, column]


class Anchors(NamedTuple):
    levels: np.ndarray  # [anchor, level, word]
    numbers: np.ndarray  # [anchor]
    first_lane: np.ndarray  # [anchor], ascending
    n_listed: int  # 2, or 3 with missing calls
    batch: int  # anchors counted together, as the table allows


class Gain(NamedTuple):
    """What ranking by gain needs in order to recheck a candidate."""

    model: Model
    levels: np.ndarray  # [factor, level, word] of the lanes' factors
    places: np.ndarray  # [lane, 1 or 2] into those
    floors: np.ndarray  # [anchor, column] the score of head and anchor


class Rules(NamedTuple):
    """Which combinations count. Arrays are indexed by factor number."""

    in_set: np.ndarray
    in_against: np.ndarray
    locus: np.ndarray  # positions on one line, chromosomes far apart
    min_distance: int


class TopLists(NamedTuple):
    """A heap for each column, with its worst entry first."""

    statistics: np.ndarray  # [column, entry]
    members: np.ndarray  # [column, entry, factor], ascending
    capacity: np.ndarray  # [column]
    is_open: np.ndarray  # [column]


class Search(NamedTuple):
    pieces: Pieces
    lanes: Lanes
    work: Workspace
    method: int
    rules: Rules
    lists: TopLists

"""The search loop: one head, a run of anchors, and every lane that each anchor may meet."""

from typing import Any, NamedTuple

import numpy as np

from mdr_spark.jit import lean_kernel, subroutine
from mdr_spark.mdr.kernels.adding import add_carriers
from mdr_spark.mdr.kernels.carriers import list_carriers
from mdr_spark.mdr.kernels.heads import count_head, score_head
from mdr_spark.mdr.kernels.outright import gain_of, place_factor, score_subset
from mdr_spark.mdr.kernels.pairs import PAIRS, earned_excess, load_group, load_pairs
from mdr_spark.mdr.kernels.scoring import Counted, add_up_excess, lane_score, observe
from mdr_spark.mdr.kernels.shapes import GROUP, MISSING, STRIPS, ZEROS, Head, Model, Search, class_step
from mdr_spark.mdr.kernels.toplists import admit, offer
from mdr_spark.mdr.score import MDR
from mdr_spark.vectors import larger, lowest_one, mask_bits, peek

_SLACK = 1e-5
"""The screen's relative margin. Its few float32 roundings add up to under 1e-6."""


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


@lean_kernel
def sweep(search: Search, head: Head, anchors: Anchors, gain: Gain | None) -> None:
    """Offer to the top lists every combination of the head, an anchor and a lane from that anchor's first."""
    pieces, lanes, work = search.pieces, search.lanes, search.work
    n_anchors, n_cells = len(anchors.numbers), len(head.cells)
    _lower_bars(search)
    if not head.is_counted:
        list_carriers(head.cells, head.everyone, np.int64(1), pieces, head.carriers)
    list_carriers(head.cells, anchors.levels, anchors.n_listed, pieces, work.carriers)
    if gain is not None:
        place = len(gain.model.n_levels) - lanes.members.shape[1] - 1
        for anchor in range(n_anchors):
            place_factor(gain.model, place, anchors.levels[anchor])
            score_subset(gain.model, (2 << place) - 1, pieces, search.method, gain.floors[anchor])
    for sheet in range(anchors.first_lane[0] // GROUP // lanes.n_groups, len(lanes.sheets)):
        if not head.is_counted:
            count_head(search, head, sheet)
            if gain is not None:
                score_head(search, head, sheet)
        for first in range(0, n_anchors, anchors.batch):
            size = min(anchors.batch, n_anchors - first)
            first_strip = (anchors.first_lane[first] // GROUP - sheet * lanes.n_groups) * lanes.n_planes
            wanted = (
                first * n_cells,
                size * n_cells,
                n_anchors * n_cells,
                anchors.n_listed,
                max(first_strip, 0) // STRIPS,
            )
            add_carriers(lanes.sheets[sheet], pieces, work.carriers, wanted, work)
            _screen(search, head, anchors, (first, size, sheet), gain)


@subroutine
def _lower_bars(search: Search) -> None:
    """Note the worst statistic in each top list, a little lowered. No score reaches 2, which closes a column."""
    lists = search.lists
    for column in range(search.work.tally.n_columns):
        bar = lists.statistics[column, 0] if lists.is_open[column] else 2.0
        search.work.tally.bars[column] = bar - abs(bar) * _SLACK


@subroutine
def _screen(search: Search, head: Head, anchors: Anchors, where: Any, gain: Gain | None) -> None:
    """Pass on the lanes that could enter a top list. A gain is at most the score less that of any sub-combination."""
    first_anchor, n_anchors, sheet = where
    _, lanes, work, method, _, lists = search
    tally, table, sizes, n_cells = work.tally, work.table, work.carriers.sizes, len(head.cells)
    n_planes, n_scored, first_group = lanes.n_planes, lanes.n_scored, sheet * lanes.n_groups
    anchor_step = n_cells * tally.n_folds * anchors.n_listed * 2 * class_step(n_planes)
    is_observed = False
    for in_batch in range(n_anchors):
        anchor = first_anchor + in_batch
        sizes_at = anchor * n_cells * tally.n_columns * anchors.n_listed * 2
        first_member = anchors.numbers[anchor]
        for member in head.members:
            first_member = min(first_member, member)
        start = max(first_group, anchors.first_lane[anchor] // GROUP)
        for group in range(start, first_group + lanes.n_groups):
            head_at = group * n_cells * tally.n_columns * n_planes * PAIRS
            table_at = ZEROS + in_batch * anchor_step + (group - first_group) * n_planes * GROUP
            next_at = table_at + n_planes * GROUP
            if group + 1 == first_group + lanes.n_groups:
                next_at = ZEROS + (in_batch + 1) * anchor_step + (start - first_group) * n_planes * GROUP
            counted = Counted(table_at, sizes_at, head_at, next_at, anchors.n_listed, n_planes, n_scored)
            if not is_observed:
                observe(table, sizes, head, counted, method, tally)
                is_observed = n_planes == n_scored  # lanes with no missing calls all have the same samples
            add_up_excess(table, sizes, head, counted, method, tally)
            for column in range(tally.n_columns):
                at, bar = column * GROUP, peek(tally.bars, column)
                earned = earned_excess(load_group(tally.excess, at), load_pairs(tally.observed, 2 * at), method != MDR)
                if gain is None:
                    passed = mask_bits(earned > load_group(tally.scales, at) * bar)
                else:
                    floors = load_group(head.scores, group * tally.n_columns * GROUP + at)
                    floors = larger(floors, gain.floors[anchor, column])
                    passed = mask_bits(earned > load_group(tally.scales, at) * (floors * (1 - _SLACK) + bar))
                # Without balance nearly every score is zero: only a lane that could win that tie is worth a look.
                if bar == 0 and min(first_member, lanes.first_member[group]) <= lists.members[column, 0, 0]:
                    passed = 2**GROUP - 1
                if passed:
                    _recheck(search, head, anchors, (anchor, group, column, passed), gain)
                    _lower_bars(search)
        is_observed &= anchors.n_listed < MISSING


@subroutine
def _recheck(search: Search, head: Head, anchors: Anchors, where: Any, gain: Gain | None) -> None:
    anchor, group, column, passed = where
    pieces, lanes, work, method, rules, lists = search
    members, n_fixed = work.members, len(head.members)
    while passed:
        in_group = lowest_one(passed)
        passed &= passed - 1
        lane = group * GROUP + in_group
        statistic = lane_score(method, work.tally, pieces, column, in_group)
        if lane < anchors.first_lane[anchor] or lanes.members[lane, 0] < 0 or statistic < lists.statistics[column, 0]:
            continue
        for index in range(n_fixed):
            members[index] = head.members[index]
        members[n_fixed] = anchors.numbers[anchor]
        for index in range(lanes.members.shape[1]):
            members[n_fixed + 1 + index] = lanes.members[lane, index]
        if not admit(members, rules):
            continue
        if gain is not None:
            place = len(gain.model.n_levels) - lanes.members.shape[1]
            place_factor(gain.model, place - 1, anchors.levels[anchor])
            for index in range(lanes.members.shape[1]):
                place_factor(gain.model, place + index, gain.levels[gain.places[lane, index]])
            statistic = gain_of(gain.model, pieces, method, column, statistic, lists.statistics[column, 0])
        offer(lists, column, statistic, members)

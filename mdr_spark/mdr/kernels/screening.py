"""Step 4: find the few lanes that could enter a top list, and score those exactly."""

from typing import Any

from mdr_spark.jit import inlined, subroutine
from mdr_spark.mdr.kernels.outright import gain_of, place_factor
from mdr_spark.mdr.kernels.pairs import PAIRS, earned_excess, load_group, load_pairs
from mdr_spark.mdr.kernels.scoring import Counted, add_up_excess, lane_score, observe
from mdr_spark.mdr.kernels.shapes import GROUP, MISSING, ZEROS, Anchors, Gain, Head, Search, Tally, class_step
from mdr_spark.mdr.kernels.toplists import admit, offer
from mdr_spark.mdr.score import MDR
from mdr_spark.vectors import larger, lowest_one, mask_bits, peek

_SLACK = 1e-5
"""The screen's relative margin. Its few float32 roundings add up to under 1e-6."""


@subroutine
def note_bars(search: Search) -> None:
    """Note the worst statistic in each top list, a little lowered. No score reaches 2, which closes a column."""
    lists = search.lists
    for column in range(search.work.tally.n_columns):
        bar = lists.statistics[column, 0] if lists.is_open[column] else 2.0
        search.work.tally.bars[column] = bar - abs(bar) * _SLACK


@subroutine
def screen(search: Search, head: Head, anchors: Anchors, where: Any, gain: Gain | None) -> None:
    """Score a batch of anchors against a sheet, from the table, and offer the lanes that could enter a top list."""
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
                passed = _contenders(tally, head, method, (anchor, group, column), gain)
                # Without balance nearly every score is zero: only a lane that could win that tie is worth a look.
                is_tied = peek(tally.bars, column) == 0
                if is_tied and min(first_member, lanes.first_member[group]) <= lists.members[column, 0, 0]:
                    passed = 2**GROUP - 1
                if passed:
                    _recheck(search, head, anchors, (anchor, group, column, passed), gain)
                    note_bars(search)
        is_observed &= anchors.n_listed < MISSING


@inlined
def _contenders(tally: Tally, head: Head, method: int, where: Any, gain: Gain | None) -> int:
    """A bit for each lane whose score could pass the bar. The bound leaves out the coverage, which is at most 1."""
    anchor, group, column = where
    at, bar = column * GROUP, peek(tally.bars, column)
    earned = earned_excess(load_group(tally.excess, at), load_pairs(tally.observed, column * PAIRS), method != MDR)
    if gain is None:
        return mask_bits(earned > load_group(tally.scales, at) * bar)
    # A gain is at most the score less that of any sub-combination.
    floors = larger(load_group(head.scores, group * tally.n_columns * GROUP + at), gain.floors[anchor, column])
    return mask_bits(earned > load_group(tally.scales, at) * (floors * (1 - _SLACK) + bar))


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

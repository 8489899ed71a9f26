"""Drives the sweep kernel: owns its buffers, and feeds it heads and anchors."""

from math import prod
from typing import NamedTuple

import numpy as np

from mdr_spark.mdr.arrangement import Arrangement
from mdr_spark.mdr.calls import distinct
from mdr_spark.mdr.kernels.shapes import (
    GROUP,
    LIST_STEP,
    MISSING,
    ZEROS,
    Anchors,
    Carriers,
    Gain,
    Head,
    Lanes,
    Model,
    Rules,
    Search,
    Tally,
    TopLists,
    Workspace,
    class_step,
)
from mdr_spark.mdr.kernels.sweep import sweep
from mdr_spark.mdr.sheets import Sheets
from mdr_spark.vectors import aligned

MAX_ANCHORS = 128
MAX_TABLE_BYTES = 32 * 2**20
"""Unless a single anchor needs more."""
_CACHE_SHARE_BYTES = 3 * 2**20
"""What one core keeps of the L3 cache when the others are busy."""


class Goal(NamedTuple):
    method: int
    by_gain: bool
    rules: Rules
    lists: TopLists


def new_model(arrangement: Arrangement, n_free: int, by_gain: bool) -> Model:
    """Room for one combination, with the required factors in place."""
    n_levels = np.array([*map(len, arrangement.required), *[MISSING] * n_free], np.int64)
    levels = np.zeros((len(n_levels), n_levels.max(), arrangement.n_words), np.uint64)
    for place, required in enumerate(arrangement.required):
        levels[place, : len(required)] = required
    subsets = sorted(range(1, 2 ** len(n_levels) - 1), key=lambda subset: (-subset.bit_count(), -subset))
    pieces = arrangement.pieces
    return Model(
        levels,
        n_levels,
        np.array(subsets if by_gain else [], np.int64),
        np.empty(arrangement.n_words, np.uint64),
        np.empty((n_levels.prod(), pieces.n_slots + 2), np.int64),
        np.empty((2, len(pieces.totals))),
    )


class Sweeper:
    """Lanes are counted from the end here: an anchor meets the last so many."""

    def __init__(self, arrangement: Arrangement, sheets: Sheets, goal: Goal) -> None:
        lanes = sheets.arranged(arrangement.samples)
        self._arrangement, self._n_lanes = arrangement, len(lanes.members)
        n_free, n_columns = goal.lists.members.shape[2], len(arrangement.pieces.totals)
        n_cells = prod(map(len, arrangement.required)) * 3 ** (n_free - lanes.members.shape[1] - 1)
        work, self._batches = _workspace(arrangement, lanes, n_cells, n_free)
        self._search = Search(arrangement.pieces, lanes, work, goal.method, goal.rules, goal.lists)
        self._head = Head(
            arrangement.present[None],
            np.stack([arrangement.present] * 2)[None],
            False,
            work.members,
            _carriers(arrangement, 1, n_cells),
            aligned((self._n_lanes * lanes.n_planes * n_cells * n_columns * 2,), arrangement.count_type),
            np.zeros((self._n_lanes // GROUP, n_columns, GROUP), np.float32),
        )
        self._gain = None
        if goal.by_gain:
            numbers, places = distinct(np.where(lanes.members < 0, lanes.members[-1, -1], lanes.members))
            self._gain = Gain(
                new_model(arrangement, n_free, by_gain=True),
                arrangement.levels(numbers),
                places,
                np.empty((MAX_ANCHORS, n_columns)),
            )

    def hold(self, numbers: np.ndarray, levels: list[np.ndarray]) -> None:
        """Fix the head for the sweeps that follow, none of which meets more lanes than the first."""
        self._head = self._head._replace(cells=self._arrangement.cells(levels), members=numbers, is_counted=False)
        if self._gain is not None:
            for place, factor in enumerate(levels, start=len(self._arrangement.required)):
                self._gain.model.levels[place, :MISSING] = factor[:MISSING]

    def sweep(self, numbers: np.ndarray, levels: np.ndarray, n_lanes: np.ndarray) -> None:
        first_lane = np.maximum(self._n_lanes - n_lanes, 0)
        n_listed = MISSING if self._arrangement.study.has_missing(numbers).any() else 2
        anchors = Anchors(levels, numbers, first_lane, n_listed, self._batches[n_listed])
        sweep(self._search, self._head, anchors, self._gain)
        self._head = self._head._replace(is_counted=True)


def _carriers(arrangement: Arrangement, n_anchors: int, n_lists: int) -> Carriers:
    pieces = arrangement.pieces
    all_lists = n_anchors * n_lists * len(pieces.slots)
    return Carriers(
        aligned((n_anchors * 64 * arrangement.n_words + all_lists * LIST_STEP + 64,), np.uint16),
        np.empty(all_lists + 1, np.int32),
        np.empty(n_anchors * n_lists * pieces.n_slots, np.int64),
        np.empty(n_anchors * n_lists * len(pieces.totals) * 2, arrangement.count_type),
    )


def _workspace(arrangement: Arrangement, lanes: Lanes, n_cells: int, n_free: int) -> tuple[Workspace, dict[int, int]]:
    """With the number of anchors that its table holds, by the number of levels that each lists."""
    pieces, count_type, n_columns = arrangement.pieces, arrangement.count_type, len(arrangement.pieces.totals)
    level_size = n_cells * pieces.n_slots * class_step(lanes.n_planes)
    # A longer batch reads the sheet less often, but pushes its own counts out of the cache. Pairs have few of those.
    balanced = min(3 * lanes.sheets[0].nbytes, max(3 * lanes.sheets[0, 0].nbytes, _CACHE_SHARE_BYTES))
    room = MAX_TABLE_BYTES if n_cells == 1 else min(balanced, MAX_TABLE_BYTES)
    n_levels = room // (level_size * np.dtype(count_type).itemsize)
    batches = {n_listed: min(max(n_levels // n_listed, 1), MAX_ANCHORS) for n_listed in (2, MISSING)}
    table = aligned((ZEROS + max(map(prod, batches.items())) * level_size,), count_type)
    table[:ZEROS] = 0
    excess_type = np.int32 if count_type == np.int16 else np.int64
    tally = Tally(
        pieces.n_slots // 2,
        n_columns,
        aligned((lanes.n_planes * MISSING * 2 * GROUP,), count_type),
        aligned((n_columns, GROUP, 2), count_type),
        aligned((n_columns, GROUP, 2), count_type),
        aligned((n_columns, GROUP), excess_type),
        aligned((n_columns, GROUP), np.float32),
        np.empty(n_columns, np.float32),
    )
    carriers = _carriers(arrangement, MAX_ANCHORS, n_cells * MISSING)
    stage = aligned((len(table) // pieces.n_slots,), np.int16)
    return Workspace(carriers, table, stage, tally, np.empty(n_free, np.int64)), batches

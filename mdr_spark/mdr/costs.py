"""What a search costs in time and memory. The constants were fitted on one Zen 5 core with AVX-512."""

from typing import NamedTuple

import numpy as np

from mdr_spark.mdr.arrangement import PIECE_ROWS
from mdr_spark.mdr.kernels.shapes import GROUP, class_step, groups_for, layers_for
from mdr_spark.mdr.lanes import LANES, LaneSpace
from mdr_spark.mdr.sweeping import MAX_ANCHORS, MAX_TABLE_BYTES
from mdr_spark.vectors import cpu_has

# Seconds for each:
_ADD_ROW = 0.4e-9  # carrier and sheet
_STREAM_ROW = 0.02e-9  # sample, anchor and sheet, to bring the sheet into the cache
_END_LIST = 17e-9  # list and sheet
_SCORE_CELL = 0.036e-9  # cell, column and lane
_LIST_SAMPLE = 0.012e-9  # sample and list
_ARRANGE_CALL = 0.1e-9  # call put in search order
_BUILD_ROW = 25e-9  # sample and plane of a block of lanes
_COUNT_CELL = 0.004e-9  # sample, cell and factor of a combination scored outright
_LABEL_SAMPLE = 30e-9  # sample and labelling
_START = 0.6e-3  # labelling of a task
_PREPARE_CALL = 0.5e-9  # call read, filtered and packed

_MISSING_SCORE = 0.8
"""The share that missing calls add to scoring."""
_LIST_BYTES = 32
RUN_SECONDS = 2.5
"""What any run spends on imports and its report."""
LEAST_SECONDS_PER_SAMPLE = 1e-13
"""Of one combination: below what even the rarest variants take."""


def cpu_slowdown() -> float:
    """Scales an estimate to this CPU. Plans never use it, so that they are the same everywhere."""
    return 1.0 if cpu_has("avx512f") else 2.2


def preparation_seconds(n_samples: int, n_factors: int) -> float:
    return n_samples * n_factors * _PREPARE_CALL


def fold_test_seconds(n_samples: int, order: int) -> float:
    return 1e-4 + n_samples * order * 5e-9


def description_seconds(n_samples: int, order: int, n_covariates: int) -> float:
    """One finalist's tables and tests. With covariates, its interaction test fits every sample."""
    return 3e-4 * 2.5 ** min(order - 1, 4) + n_samples * order * (1.2e-8 + 5e-8 * n_covariates)


class Workload(NamedTuple):
    """One labelling of one order."""

    n_samples: int
    n_folds: int
    n_cells: int
    any_missing: bool
    is_weighted: bool
    by_gain: bool

    @property
    def _count_bytes(self) -> int:
        return 2 if self.n_samples < (20_000 if self.is_weighted else 40_000) else 4

    @property
    def _n_pieces(self) -> int:
        return 2 * max(self.n_folds, 1) * (4 if self.is_weighted else 1) + self.n_samples // PIECE_ROWS

    def _n_planes(self, space: LaneSpace) -> int:
        return 3**space.width - 1 + self.any_missing

    def _n_lists(self, space: LaneSpace) -> int:
        return self.n_cells // 3 ** (space.width + 1) * (2 + self.any_missing)

    def start_seconds(self) -> float:
        return _START + self.n_samples * _LABEL_SAMPLE * (10 if self.is_weighted else 1)

    def block_seconds(self, space: LaneSpace) -> float:
        """Building one block of lanes."""
        arranging = LANES * _ARRANGE_CALL * (space.width == 1)
        return self.n_samples * (self._n_planes(space) * _BUILD_ROW + arranging)

    def anchor_seconds(self, space: LaneSpace) -> float:
        """Getting one anchor ready, for however many blocks."""
        return self.n_samples * (self._n_lists(space) * _LIST_SAMPLE + _ARRANGE_CALL * (space.prefix == 1))

    def sweep_seconds(self, space: LaneSpace, carrier_share: np.ndarray, n_lanes: np.ndarray) -> np.ndarray:
        """Anchors with these shares of carriers, against that many lanes each."""
        n_planes = self._n_planes(space)
        adding = self.n_samples * (carrier_share * _ADD_ROW + _STREAM_ROW)
        per_sheet = layers_for(n_planes) * (adding + self._n_lists(space) * self._n_pieces * _END_LIST)
        n_sheets = np.ceil(n_lanes / (groups_for(n_planes) * GROUP))
        per_lane = self.n_cells * (self.n_folds + 1) * _SCORE_CELL * (1 + self.any_missing * _MISSING_SCORE)
        scoring = n_lanes * per_lane * (self._count_bytes / 2) ** 2
        return n_sheets * per_sheet + scoring + (n_lanes > 0) * self.anchor_seconds(space)

    def outright_seconds(self, order: int) -> float:
        counting = self.n_cells * (self.n_samples * (order + 1) * _COUNT_CELL + self._n_pieces * _END_LIST)
        return counting + self.n_samples * order * _ARRANGE_CALL

    def block_bytes(self, space: LaneSpace) -> int:
        head_counts = self.n_cells // 3 ** (space.width + 1) * (self.n_folds + 1) * LANES * 2 * self._count_bytes
        rechecked = self.n_samples * LANES // 2 if self.by_gain and space.width == 1 else 0
        return self._n_planes(space) * (self.n_samples * LANES // 8 + head_counts) + rechecked

    def buffer_bytes(self, space: LaneSpace) -> int:
        """Beside the blocks: a batch of anchors with its lists and table, or one block on its way in."""
        each = self._n_lists(space) * 2 * max(self.n_folds, 1) * class_step(self._n_planes(space)) * self._count_bytes
        table = max(min(MAX_ANCHORS * each, MAX_TABLE_BYTES), each)
        lists = MAX_ANCHORS * self._n_lists(space) * self._n_pieces * _LIST_BYTES
        return table + lists + 3 * MAX_ANCHORS * self.n_samples

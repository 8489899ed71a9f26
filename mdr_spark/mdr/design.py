"""A study with its settings: what is to be searched. The driver and every worker derive the same one."""

from collections.abc import Iterable
from functools import cached_property
from math import comb, prod

import numpy as np

from mdr_spark.errors import UserError
from mdr_spark.mdr.adjustment import check_covariates
from mdr_spark.mdr.folds import check_folds
from mdr_spark.mdr.labelling import Labeller
from mdr_spark.mdr.lanes import LaneSpace
from mdr_spark.mdr.panel import make_panel
from mdr_spark.mdr.score import METHOD_CODES
from mdr_spark.mdr.study import MAX_CELLS, Study, check_size
from mdr_spark.mdr.sweeping import MAX_ANCHORS
from mdr_spark.settings.common import DEFAULT_MEGABYTES
from mdr_spark.settings.scan import MAX_FOLDS, MAX_ORDER, SearchSettings

LIBRARY_MEGABYTES = 280
"""A worker's memory before it holds any data: Python, pandas, Arrow and LLVM."""
_CHUNK_BYTES = 2**26
_MAX_STORED_CELLS = 3_000_000


class Design:
    def __init__(self, study: Study, settings: SearchSettings, megabytes: int = DEFAULT_MEGABYTES) -> None:
        self.study, self.settings = study, settings
        self.labeller = Labeller(study, settings)
        self.method = METHOD_CODES[settings.method]
        self._required_levels = dict(zip(study.required.tolist(), study.required_levels, strict=True))
        self.locus = study.locus
        self.panel = make_panel(study, settings.min_distance, max(4 * _CHUNK_BYTES // study.n_samples // 64, 2) * 64)
        self.data_bytes = max(megabytes - LIBRARY_MEGABYTES, 32) * 10**6
        self.cached_batches = max(self.data_bytes // 4 // (MAX_ANCHORS * study.n_samples // 2 + 1), 2)

    @cached_property
    def orders(self) -> tuple[int, ...]:
        """The orders to report."""
        if self.study.combinations.size:
            return tuple(np.unique((self.study.combinations >= 0).sum(axis=1)).tolist())
        return self.settings.order

    @cached_property
    def searched_orders(self) -> tuple[int, ...]:
        """Those, and the ones that a beam passes through."""
        steps = range(self._last_exhaustive, self.orders[-1]) if self.settings.beam else ()
        return tuple(sorted({*self.orders, *steps}))

    @property
    def _last_exhaustive(self) -> int:
        return max(self.settings.beam_after, len(self.study.required) + 1)

    def is_exhaustive(self, order: int) -> bool:
        return not self.settings.beam or order <= self._last_exhaustive

    def is_listed(self, order: int) -> bool:
        return bool(self.study.combinations.size) or self.n_free(order) < 2

    def n_free(self, order: int) -> int:
        """The members of a combination that compete."""
        return order - len(self.study.required)

    def lane_space(self, order: int) -> LaneSpace:
        """A beam extends its stems by any one factor."""
        n_factors = len(self.panel.numbers)
        if self.is_exhaustive(order):
            return LaneSpace.for_order(n_factors, self.n_free(order))
        return LaneSpace(n_factors, 1, 0)

    def n_cells(self, order: int) -> int:
        return prod(self._required_levels.values()) * 3 ** self.n_free(order)

    def shape(self, model: Iterable[int]) -> tuple[int, ...]:
        """The levels that each factor has room for in the model's table."""
        return tuple(self._required_levels.get(number, 3) for number in model)

    def with_required(self, members: np.ndarray) -> np.ndarray:
        required = np.broadcast_to(self.study.required, (*members.shape[:-1], len(self.study.required)))
        return np.sort(np.concatenate([members, required], axis=-1))

    def listed(self, order: int) -> np.ndarray:
        if self.study.combinations.size:
            return self.study.given(order)
        if self.n_free(order) == 0:
            return np.empty((1, 0), np.int64)
        return self.panel.numbers[: self.panel.n_leading, None]

    def n_combinations(self, order: int) -> int:
        """How many an exhaustive search chooses from, before --min-distance."""
        if self.is_listed(order):
            return len(self.listed(order))
        numbers, n_free = self.panel.numbers, self.n_free(order)
        one_sided = (int((~side[numbers]).sum()) for side in (self.study.in_set, self.study.in_against))
        return comb(len(numbers), n_free) - sum(comb(count, n_free) for count in one_sided)

    def capacity(self, order: int) -> np.ndarray:
        """`[is a permutation, column]`: how many leaders to keep."""
        settings, n_folds = self.settings, self.labeller.n_folds
        feeds_beam = order < self.orders[-1] and not self.is_exhaustive(order + 1)
        capacity = np.full((2, n_folds + 1), settings.beam if feeds_beam else 1, np.int64)
        capacity[0, n_folds] = max(capacity[0, n_folds], settings.top)
        return capacity

    def check(self) -> None:
        study, n_required = self.study, len(self.study.required)
        check_size(study.n_samples, len(self.panel.numbers))
        n_factors = len(self.panel.numbers) + n_required
        if self.orders[-1] > min(n_factors, MAX_ORDER):
            limit = f"only {n_factors} factors to combine" if n_factors < MAX_ORDER else f"at most {MAX_ORDER}"
            raise UserError(f"Order {self.orders[-1]} is too high: a model can have {limit}. Lower --order.")
        if self.orders[0] < n_required:
            raise UserError(
                f"--order counts the {n_required} required factors too, so it cannot start below {n_required}."
            )
        if self.n_cells(self.orders[-1]) > MAX_CELLS:
            raise UserError(
                f"A model of order {self.orders[-1]} would have {self.n_cells(self.orders[-1]):,} cells; the limit is "
                f"{MAX_CELLS:,}. Lower --order, or require fewer factors."
            )
        if self.labeller.n_folds > MAX_FOLDS:
            raise UserError(f"--fold-column has {self.labeller.n_folds} folds; the limit is {MAX_FOLDS}.")
        if self.settings.top * self.n_cells(self.orders[-1]) > _MAX_STORED_CELLS:
            most = _MAX_STORED_CELLS // self.n_cells(self.orders[-1])
            raise UserError(f"At order {self.orders[-1]}, --top can be at most {most:,}: every cell is stored.")
        if study.covariates.size:
            check_covariates(study.status, study.covariates)
        check_folds(study.status, self.labeller(0).folds)
        if self.settings.permutations:
            self.labeller(self.settings.repeats)  # refuses labels that no permutation could move

"""Cutting a search into tasks of about equal time that fit in memory.

A plan depends on the data and the settings alone, so that a resumed run finds the same tasks on any cluster.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, sqrt

import numpy as np

from mdr_spark.mdr.costs import RUN_SECONDS, Workload, description_seconds, preparation_seconds
from mdr_spark.mdr.design import Design
from mdr_spark.mdr.lanes import LANES, LaneSpace
from mdr_spark.mdr.panel import carrier_shares
from mdr_spark.mdr.ranking import Ranking
from mdr_spark.mdr.tasks import Extension, Listed, SearchTask, Tile

TASK_SECONDS = (0.5, 30.0)
_AIMED_TASKS = 64
_MAX_TASKS = 200_000
_SETUP_SHARE = 0.05
_LEAST_BLOCKS = {1: 16, 2: 4}
"""In a tile, by the width of a lane. Either is 32 sheets, beside which listing the carriers costs little."""


class Planner:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.shares = carrier_shares(design.study)[design.panel.numbers]
        repeats, permutations = design.settings.repeats, design.settings.permutations
        self.labellings = [each for each in (range(repeats), range(repeats, repeats + permutations)) if each]
        self._seconds = sum(
            len(labellings) * self._seconds_each(order, labellings)
            for order in design.searched_orders
            for labellings in self.labellings
        )
        self._task_seconds = max(
            float(np.clip(self._seconds / _AIMED_TASKS, *TASK_SECONDS)), self._seconds / _MAX_TASKS
        )

    def whole_seconds(self) -> float:
        """Of the search, and of the stages before and after it."""
        study, top = self.design.study, self.design.settings.top
        describing = sum(
            min(top, self.design.n_combinations(order))
            * description_seconds(study.n_samples, order, study.covariates.shape[1])
            for order in self.design.orders
        )
        return RUN_SECONDS + preparation_seconds(study.n_samples, len(self.shares)) + self._seconds + describing

    def exhaustive_tasks(self) -> list[SearchTask]:
        design = self.design
        return [
            task
            for labellings in self.labellings
            for order in reversed(design.searched_orders)
            if design.is_exhaustive(order)
            for task in (self._listed if design.is_listed(order) else self._tiles)(order, labellings)
        ]

    def extensions(self, order: int, beams: Ranking) -> list[SearchTask]:
        """Tasks that extend each column's own beam, so that no fold learns from its held-out samples."""
        beams = beams.where(beams.ranks() < self.design.settings.beam)
        edges = np.flatnonzero(np.diff(beams.labelling, prepend=-1, append=-1))
        tasks: list[SearchTask] = []
        for start, stop in pairwise(edges):
            labellings = range(beams.labelling[start], beams.labelling[start] + 1)
            load, space = self._load(order, labellings), self.design.lane_space(order)
            stems, index = np.unique(beams.members[start:stop], axis=0, return_inverse=True)
            columns = np.zeros((len(stems), load.n_folds + 1), bool)
            columns[index.ravel(), beams.column[start:stop]] = True
            for blocks in _cut(range(space.n_blocks), self._blocks_in_memory(load, space)):
                each = self._stem_seconds(load, space, blocks)
                for rows in _cut(range(len(stems)), ceil(self._task_seconds / each)):
                    tasks.append(Extension(order, labellings, blocks, stems[rows], columns[rows], each * len(rows)))
        return tasks

    def worker_bytes(self) -> int:
        """The most data that a task holds."""
        most = 0
        for order in self.design.searched_orders:
            if not self.design.is_listed(order):
                load, space = self._load(order, self.labellings[0]), self.design.lane_space(order)
                blocks = min(self._blocks_in_tile(load, space), space.n_blocks)
                most = max(most, load.buffer_bytes(space) + blocks * load.block_bytes(space))
        return most

    def _load(self, order: int, labellings: range) -> Workload:
        design = self.design
        return Workload(
            design.study.n_samples,
            design.labeller.n_folds if labellings.start < design.settings.repeats else 0,
            design.n_cells(order),
            bool(design.study.has_missing(design.panel.numbers).any()),
            bool(design.study.covariates.size),
            design.settings.rank == "gain",
        )

    def _seconds_each(self, order: int, labellings: range) -> float:
        design, load = self.design, self._load(order, labellings)
        if design.is_listed(order):
            return load.start_seconds() + len(design.listed(order)) * load.outright_seconds(order)
        space = self.design.lane_space(order)
        setup, blocks = load.start_seconds() + space.n_blocks * load.block_seconds(space), range(space.n_blocks)
        if not design.is_exhaustive(order):
            return setup + design.settings.beam * (1 + load.n_folds / 2) * self._stem_seconds(load, space, blocks)
        return setup + float(self._seconds_by_pivot(load, space, blocks).sum())

    def _seconds_by_pivot(self, load: Workload, space: LaneSpace, blocks: range) -> np.ndarray:
        """For each place in the panel, the time of the prefixes that end there, against these blocks."""
        places = np.arange(space.n_factors)
        n_lanes = np.maximum(blocks.stop * LANES - np.maximum(space.first_lane(places), blocks.start * LANES), 0)
        leads = places < self.design.panel.n_leading
        n_prefixes, carriers = leads.astype(float), leads * self.shares
        n_heads = np.where(places > 0, float(space.prefix > 1), 0)
        for step in range(space.prefix - 1):
            n_prefixes, carriers = _sums_before(n_prefixes), _sums_before(carriers)
            n_heads = _sums_before(n_heads) if step else n_heads
        each = load.sweep_seconds(space, carriers / np.maximum(n_prefixes, 1), n_lanes)
        return n_prefixes * each + n_heads * load.sweep_seconds(space, np.ones(1), n_lanes) / 2

    def _stem_seconds(self, load: Workload, space: LaneSpace, blocks: range) -> float:
        # A stem's head is counted in all samples, and then its anchor in the carriers.
        return float(load.sweep_seconds(space, 1 + self.shares.mean(), np.array(len(blocks) * LANES)))

    def _blocks_in_memory(self, load: Workload, space: LaneSpace) -> int:
        budget = self.design.data_bytes * (3 / 4 if space.prefix > 1 else 1)  # the rest caches anchors
        return max(int(budget - load.buffer_bytes(space)) // load.block_bytes(space), 1)

    def _blocks_in_tile(self, load: Workload, space: LaneSpace) -> int:
        """A tile pays once for each block, and once for each anchor. Balance the two, as far as memory allows."""
        one_block = float(load.sweep_seconds(space, self.shares.mean(), np.array(LANES)))
        n_anchors = self._task_seconds / one_block
        balanced = sqrt(n_anchors * load.anchor_seconds(space) / load.block_seconds(space))
        last_block = range(space.n_blocks - 1, space.n_blocks)
        divisible = self._task_seconds / self._seconds_by_pivot(load, space, last_block).max()
        wide_enough = max(balanced, _LEAST_BLOCKS[space.width])
        return max(int(min(self._blocks_in_memory(load, space), wide_enough, 4 * divisible)), 1)

    def _share_out(self, labellings: range, seconds_each: float) -> list[range]:
        return _cut(labellings, max(int(self._task_seconds / seconds_each), 1))

    def _listed(self, order: int, labellings: range) -> Iterator[SearchTask]:
        load = self._load(order, labellings)
        per_row = load.outright_seconds(order)
        for rows in _cut(range(len(self.design.listed(order))), ceil(self._task_seconds / per_row)):
            each = load.start_seconds() + len(rows) * per_row
            for some in self._share_out(labellings, each):
                yield Listed(order, some, rows, each * len(some))

    def _tiles(self, order: int, labellings: range) -> Iterator[SearchTask]:
        load, space = self._load(order, labellings), self.design.lane_space(order)
        for blocks in reversed(_cut(range(space.n_blocks), self._blocks_in_tile(load, space))):
            seconds = self._seconds_by_pivot(load, space, blocks)
            elapsed = np.append(0, seconds.cumsum())
            setup = load.start_seconds() + len(blocks) * load.block_seconds(space)
            n_tiles = ceil(elapsed[-1] / max(self._task_seconds, setup / _SETUP_SHARE))
            edges = np.maximum(np.searchsorted(elapsed, np.linspace(0, elapsed[-1], n_tiles + 1)), space.prefix - 1)
            for start, stop in pairwise(np.unique(edges).tolist()):
                each = setup + float(elapsed[stop] - elapsed[start])
                for some in self._share_out(labellings, each):
                    yield Tile(order, some, blocks, range(start, stop), each * len(some))


def _sums_before(values: np.ndarray) -> np.ndarray:
    return np.append(0, values[:-1].cumsum())


def _cut(whole: range, longest: int) -> list[range]:
    """Equal parts, as few as can be."""
    n_parts = ceil(len(whole) / longest)
    return [whole[len(whole) * part // n_parts : len(whole) * (part + 1) // n_parts] for part in range(n_parts)]

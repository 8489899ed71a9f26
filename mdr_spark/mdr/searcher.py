"""Runs search tasks."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import combinations

import numpy as np

from mdr_spark.mdr.arrangement import Arrangement
from mdr_spark.mdr.calls import ReadCalls, distinct
from mdr_spark.mdr.design import Design
from mdr_spark.mdr.kernels.outright import score_outright
from mdr_spark.mdr.kernels.shapes import Rules
from mdr_spark.mdr.lanes import LANES
from mdr_spark.mdr.ranking import empty_lists, joined, ranking_of
from mdr_spark.mdr.sheets import Sheets
from mdr_spark.mdr.sweeping import MAX_ANCHORS, Goal, Sweeper, new_model
from mdr_spark.mdr.tasks import Extension, Listed, SearchTask, Tile


def search(design: Design, read_calls: ReadCalls, task: SearchTask) -> dict[str, np.ndarray]:
    """Each column's leading combinations within the task, for each of its labellings."""
    study, settings = design.study, design.settings
    rules = Rules(study.in_set, study.in_against, design.locus, settings.min_distance)
    n_free, rankings = design.n_free(task.order), []
    search_one = _searcher(design, read_calls, task)
    for number in task.labellings:
        labelling = design.labeller(number)
        capacity = design.capacity(task.order)[int(number >= settings.repeats), : labelling.n_folds + 1]
        # A beam reaches one combination from as many stems as it has members.
        lists = empty_lists(capacity * (n_free if isinstance(task, Extension) else 1), n_free)
        goal = Goal(design.method, settings.rank == "gain", rules, lists)
        search_one(Arrangement(study, labelling, read_calls), goal)
        rankings.append(ranking_of(lists, number))
    return joined(rankings)._asdict()


def _searcher(design: Design, read_calls: ReadCalls, task: SearchTask) -> Callable[[Arrangement, Goal], None]:
    match task:
        case Tile():
            return partial(_search_tile, design, task, _sheets(design, read_calls, task))
        case Extension():
            return partial(_search_extension, design, task, _sheets(design, read_calls, task))
        case Listed():
            return partial(_search_listed, design, task)


def _sheets(design: Design, read_calls: ReadCalls, task: Tile | Extension) -> Sheets:
    members = design.panel.numbers[design.lane_space(task.order).members(task.blocks)]
    return Sheets(members, design.study, read_calls, design.data_bytes // 8 if len(task.labellings) > 1 else 0)


def _search_tile(design: Design, tile: Tile, sheets: Sheets, arrangement: Arrangement, goal: Goal) -> None:
    panel, space, sweeper = design.panel.numbers, design.lane_space(tile.order), Sweeper(arrangement, sheets, goal)
    pivots = range(tile.pivots.start, min(tile.pivots.stop, int(space.members(tile.blocks[-1:])[-1, 0])))

    @lru_cache(design.cached_batches if space.prefix > 1 else 0)
    def batch_levels(batch: int) -> np.ndarray:
        return arrangement.levels(panel[batch * MAX_ANCHORS : (batch + 1) * MAX_ANCHORS])

    for head, anchors in _prefixes(pivots, space.prefix, design.panel.n_leading):
        last = np.maximum(np.arange(anchors.start, anchors.stop), head[-1] if head else 0)
        n_lanes = tile.blocks.stop * LANES - space.first_lane(last)
        head_levels = [batch_levels(place // MAX_ANCHORS)[place % MAX_ANCHORS] for place in head]
        sweeper.hold(panel[list(head)], head_levels)
        for batch in range(anchors.start // MAX_ANCHORS, -(-anchors.stop // MAX_ANCHORS)):
            offset = batch * MAX_ANCHORS
            start, stop = max(anchors.start, offset), min(anchors.stop, offset + MAX_ANCHORS)
            numbers, levels = panel[start:stop], batch_levels(batch)[start - offset : stop - offset]
            sweeper.sweep(numbers, levels, n_lanes[start - anchors.start :])


def _prefixes(pivots: range, length: int, n_leading: int) -> Iterator[tuple[tuple[int, ...], range]]:
    """Each head, with the anchors that can precede it. The anchor is the first member, which has fewest carriers."""
    if length == 1:
        yield (), pivots
        return
    for pivot in pivots:
        for between in combinations(range(1, pivot), length - 2):
            head = (*between, pivot)
            yield head, range(min(head[0], n_leading))


def _search_listed(design: Design, task: Listed, arrangement: Arrangement, goal: Goal) -> None:
    listed = design.listed(task.order)[task.rows.start : task.rows.stop]
    model, members = new_model(arrangement, listed.shape[1], goal.by_gain), np.empty(listed.shape[1], np.int64)
    for first in range(0, len(listed), MAX_ANCHORS):
        numbers, places = distinct(listed[first : first + MAX_ANCHORS])
        factors, aim = (arrangement.levels(numbers), numbers), (goal.method, goal.rules, goal.lists)
        score_outright(factors, places, model, arrangement.pieces, aim, members)


def _search_extension(design: Design, task: Extension, sheets: Sheets, arrangement: Arrangement, goal: Goal) -> None:
    sweeper, n_lanes = Sweeper(arrangement, sheets, goal), np.array([len(task.blocks) * LANES])
    per_read = max(MAX_ANCHORS // task.stems.shape[1], 1)
    for first in range(0, len(task.stems), per_read):
        stems = task.stems[first : first + per_read]
        stem_levels = arrangement.levels(stems.ravel()).reshape(*stems.shape, -1, arrangement.n_words)
        for stem, levels, columns in zip(stems, stem_levels, task.columns[first:], strict=False):
            goal.lists.is_open[:] = columns
            sweeper.hold(stem[:-1], list(levels[:-1]))
            sweeper.sweep(stem[-1:], levels[-1:], n_lanes)

"""Lanes held sample by sample, as the kernels read them."""

from collections.abc import Iterator

import numpy as np

from mdr_spark.mdr.calls import ReadCalls, distinct, held_in_memory, words_for
from mdr_spark.mdr.kernels.bits import BLOCK_BITS, scatter_columns, split_levels
from mdr_spark.mdr.kernels.shapes import (
    GROUP,
    MISSING,
    PLACE_OF_LANE,
    ROW_BITS,
    ROW_WORDS,
    STRIPS,
    Lanes,
    groups_for,
    layers_for,
)
from mdr_spark.mdr.study import Study
from mdr_spark.vectors import aligned

_STRIP_OF_BIT, _LANE_OF_BIT = np.arange(ROW_BITS) % STRIPS, np.argsort(PLACE_OF_LANE).repeat(STRIPS)
"""Lanes are stored in the order that makes the counters unpack with no shuffle."""
_WORDS_AT_ONCE = 64
"""Of samples, so that their rows stay in cache while each of the eight words is written."""


class Sheets:
    """The lanes of one task. Labellings differ only in the order of the rows, so sheets that fit are made once."""

    def __init__(self, members: np.ndarray, study: Study, read_calls: ReadCalls, spare_bytes: int) -> None:
        """`members[lane, member]` are factor numbers. Unused lanes are added in front, to fill a sheet."""
        self._study, self._read_calls = study, read_calls
        width = members.shape[1]
        self._n_scored = 3**width - 1
        self._n_planes = self._n_scored + int(study.has_missing(members).any())
        self._shape = layers_for(self._n_planes), study.n_samples + 1, ROW_WORDS  # the last row is blank
        n_groups = groups_for(self._n_planes)
        padding = ((-len(members) % (n_groups * GROUP), 0), (0, 0))
        self._filled = np.pad(members, padding, mode="edge").reshape(-1, n_groups, GROUP, width)
        self._members = np.pad(members, padding, constant_values=-1)
        self._first_member = self._filled.reshape(-1, GROUP * width).min(axis=1)
        fit = len(self._filled) * np.prod(self._shape) * 8 <= spare_bytes
        self._kept = [sheet.copy() for sheet in self._in_study_order()] if fit else None

    def arranged(self, samples: np.ndarray) -> Lanes:
        """With a row for each of these samples, and a blank one for each -1."""
        n_sheets, n_groups = self._filled.shape[:2]
        sheets = aligned((n_sheets, self._shape[0], len(samples), ROW_WORDS), np.uint64)
        for sheet, source in zip(sheets, self._kept or self._in_study_order(), strict=True):
            np.take(source, samples, axis=1, out=sheet, mode="wrap")  # the default mode copies its output
        return Lanes(sheets, n_groups, self._n_planes, self._n_scored, self._members, self._first_member)

    def _in_study_order(self) -> Iterator[np.ndarray]:
        """Each sheet overwrites the one before."""
        sheet, read_calls = np.zeros(self._shape, np.uint64), self._read_calls
        if self._filled.shape[-1] > 1:  # crossed lanes use the same few factors sheet after sheet
            read_calls = held_in_memory(read_calls, distinct(self._filled)[0])
        for lanes in self._filled:
            used, places = distinct(lanes)
            self._fill(sheet, read_calls(used), self._study.commonest(used), places)
            yield sheet

    def _fill(self, sheet: np.ndarray, calls: np.ndarray, commonest: np.ndarray, lanes: np.ndarray) -> None:
        """`lanes[group, lane, member]` index the calls."""
        block, rows = aligned((BLOCK_BITS,), np.uint64), np.arange(self._study.n_samples, dtype=np.uint32) * ROW_WORDS
        for first in range(0, words_for(len(rows)), _WORDS_AT_ONCE):
            some = np.ascontiguousarray(calls[:, :, first : first + _WORDS_AT_ONCE])
            levels = np.empty((len(some), MISSING + 1, some.shape[2]), np.uint64)
            split_levels(some, commonest, np.full(some.shape[2], ~np.uint64(0)), levels)
            for layer, words in enumerate(sheet.reshape(len(sheet), -1)):
                group, plane = np.divmod(layer * STRIPS + _STRIP_OF_BIT, self._n_planes)
                bits = _level_of_lanes(levels, lanes[group % len(lanes), _LANE_OF_BIT], plane + 1)
                for word, strips in enumerate(bits.view(np.uint8).reshape(ROW_WORDS, 64, -1)):
                    scatter_columns(strips, rows[64 * first :], words[word:], block)


def _level_of_lanes(levels: np.ndarray, places: np.ndarray, level: np.ndarray) -> np.ndarray:
    if places.shape[1] == 1:
        return levels[places[:, 0], level]
    bits = levels[places[:, 0], level // 3] & levels[places[:, 1], level % 3]
    bits[level == 9] = np.bitwise_or.reduce(levels[places[level == 9], MISSING], axis=1)
    return bits

"""The last one or two members of each combination, which lie side by side in the bits of a row."""

from dataclasses import dataclass
from math import comb

import numpy as np

from mdr_spark.mdr.arrangement import Arrangement
from mdr_spark.mdr.calls import words_for
from mdr_spark.mdr.kernels.bits import BLOCK_BITS, scatter_columns, split_levels
from mdr_spark.mdr.kernels.shapes import GROUP, MISSING, PLACE_OF_LANE, ROW_BITS, ROW_WORDS, STRIPS, Lanes, layers_for
from mdr_spark.vectors import aligned

LANES = 512
"""A block of lanes, the unit that plans deal in."""
_STRIP_OF_BIT, _LANE_OF_BIT = np.arange(ROW_BITS) % STRIPS, np.argsort(PLACE_OF_LANE).repeat(STRIPS)
"""Lanes are stored in the order that makes the counters unpack with no shuffle."""
_WORDS_AT_ONCE = 64
"""Of samples, so that their rows stay in cache while each of the eight words is written."""


@dataclass(frozen=True)
class LaneSpace:
    """All tuples of `width` places in a panel that leave room for a prefix, in ascending order.

    They fill the blocks from the end, since the last lanes meet the most prefixes.
    """

    n_factors: int
    width: int
    prefix: int

    @classmethod
    def for_order(cls, n_factors: int, order: int) -> "LaneSpace":
        # A prefix meets about n / order single factors. Below 100, pairs fill the lanes better, at 4x the adding.
        width = 2 if order > 2 and n_factors < 100 * order else 1
        return cls(n_factors, width, order - width)

    @property
    def n_blocks(self) -> int:
        return -(-comb(self.n_factors - self.prefix, self.width) // LANES)

    def first_lane(self, pivots: np.ndarray) -> np.ndarray:
        """The first lane whose members all come after the pivot, the last member of a prefix."""
        later = self.n_factors - 1 - pivots
        return self.n_blocks * LANES - (later if self.width == 1 else later * (later - 1) // 2)

    def members(self, blocks: range) -> np.ndarray:
        """`[lane, member]` places in the panel; -1 in unused lanes."""
        lanes = np.arange(blocks.start * LANES, blocks.stop * LANES)
        starts = self.first_lane(np.arange(self.n_factors) - 1)
        first = np.searchsorted(starts, lanes, side="right") - 1
        members = np.stack([first, first + 1 + lanes - starts[first]][: self.width], axis=1)
        members[first < self.prefix] = -1
        return members


def build_lanes(members: np.ndarray, has_missing: np.ndarray, arrangement: Arrangement) -> Lanes:
    """Hold the lanes, given as factor numbers, sample by sample. Unused lanes are added in front, to fill a sheet."""
    members = members[members[:, 0] >= 0]
    width, n_words = members.shape[1], arrangement.n_words
    n_planes = 3**width - 1 + int(has_missing[members].any())
    n_layers = layers_for(n_planes)
    n_groups = n_layers * STRIPS // n_planes
    padding = ((-len(members) % (n_groups * GROUP), 0), (0, 0))
    filled = np.pad(members, padding, mode="edge").reshape(-1, n_groups, GROUP, width)
    sheets = aligned((len(filled), n_layers, 64 * n_words, ROW_WORDS), np.uint64)
    is_blank = arrangement.samples < 0
    # A sample that weighs nothing has no row, and lands in the last, which is blank.
    row_of_sample = np.full(arrangement.samples.max() + 1, len(is_blank) - 1, np.uint32)
    row_of_sample[arrangement.samples[~is_blank]] = np.flatnonzero(~is_blank)
    numbers = calls = np.empty(0)
    for sheet, lanes in zip(sheets, filled, strict=True):
        if not np.isin(lanes, numbers).all():  # crossed lanes use the same factors sheet after sheet
            numbers = np.unique(lanes if width == 1 else members)
            calls = arrangement.read_calls(numbers)
        used, places = np.unique(np.searchsorted(numbers, lanes), return_inverse=True)
        factors = calls if len(used) == len(calls) else calls[used], arrangement.commonest(numbers[used])
        _fill_sheet(sheet, *factors, places.reshape(lanes.shape), n_planes, row_of_sample * ROW_WORDS)
        sheet[:, is_blank] = 0
    members = np.pad(members, padding, constant_values=-1)
    first_member = np.where(members < 0, np.iinfo(np.int64).max, members).reshape(-1, GROUP * width).min(axis=1)
    return Lanes(sheets, n_groups, n_planes, 3**width - 1, members, first_member)


def _fill_sheet(
    sheet: np.ndarray, calls: np.ndarray, commonest: np.ndarray, lanes: np.ndarray, n_planes: int, rows: np.ndarray
) -> None:
    """`lanes[group, lane, member]` index the calls, and `rows` has the first word of each sample's row."""
    block = aligned((BLOCK_BITS,), np.uint64)
    for first in range(0, words_for(len(rows)), _WORDS_AT_ONCE):
        some = np.ascontiguousarray(calls[:, :, first : first + _WORDS_AT_ONCE])
        levels = np.empty((len(some), MISSING + 1, some.shape[2]), np.uint64)
        split_levels(some, commonest, np.full(some.shape[2], ~np.uint64(0)), levels)
        for layer, words in enumerate(sheet.reshape(len(sheet), -1)):
            group, plane = np.divmod(layer * STRIPS + _STRIP_OF_BIT, n_planes)
            bits = _level_of_lanes(levels, lanes[group % len(lanes), _LANE_OF_BIT], plane + 1)
            for word, strips in enumerate(bits.view(np.uint8).reshape(ROW_WORDS, 64, -1)):
                scatter_columns(strips, rows[64 * first :], words[word:], block)


def _level_of_lanes(levels: np.ndarray, places: np.ndarray, level: np.ndarray) -> np.ndarray:
    if places.shape[1] == 1:
        return levels[places[:, 0], level]
    bits = levels[places[:, 0], level // 3] & levels[places[:, 1], level % 3]
    bits[level == 9] = np.bitwise_or.reduce(levels[places[level == 9], MISSING], axis=1)
    return bits

"""The last one or two members of each combination, which lie side by side in the bits of a row."""

from dataclasses import dataclass
from math import comb

import numpy as np

LANES = 512
"""A block of lanes, the unit that plans deal in."""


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
        """`[lane, member]` places in the panel, of the lanes that are in use."""
        lanes = np.arange(blocks.start * LANES, blocks.stop * LANES)
        starts = self.first_lane(np.arange(self.n_factors) - 1)
        first = np.searchsorted(starts, lanes, side="right") - 1
        members = np.stack([first, first + 1 + lanes - starts[first]][: self.width], axis=1)
        return members[first >= self.prefix]

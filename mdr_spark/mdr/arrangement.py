"""Samples put in the order that the kernels count them in, and factors as bit sets in that order."""

import numpy as np

from mdr_spark.mdr.calls import BitPicker, ReadCalls, to_words, words_for
from mdr_spark.mdr.kernels.bits import split_levels
from mdr_spark.mdr.kernels.shapes import MISSING, Pieces
from mdr_spark.mdr.labelling import Labelling
from mdr_spark.mdr.study import Study

PIECE_ROWS = 4096
"""A piece of one plane is 256 kB: it and the next one stay in L2."""


class Arrangement:
    def __init__(self, study: Study, labelling: Labelling, read_calls: ReadCalls) -> None:
        self.study, self._read_calls = study, read_calls
        self.pieces, samples = _lay_out(labelling)
        self.present = to_words(samples >= 0)
        self.n_words = len(self.present)
        # Two int16 counts are weighed in one instruction; larger classes need int32.
        self.count_type = np.int16 if self.pieces.totals.max() < 2**15 else np.int32
        self.samples = samples
        high_bits = np.where(samples < 0, -1, samples + 64 * words_for(study.n_samples))
        self._pick = BitPicker(np.stack([samples, high_bits]))
        self.required = [
            to_words(codes[samples] == np.arange(n_levels)[:, None]) & self.present
            for codes, n_levels in zip(study.required_codes, study.required_levels, strict=True)
        ]

    def levels(self, numbers: np.ndarray) -> np.ndarray:
        """`[factor, level, word]`, with the commonest level first and missing calls last."""
        levels = np.empty((len(numbers), MISSING + 1, self.n_words), np.uint64)
        commonest = self.study.commonest(numbers)
        for first in range(0, len(numbers), 64):
            some = slice(first, first + 64)
            split_levels(self._pick(self._read_calls(numbers[some])), commonest[some], self.present, levels[some])
        return levels

    def cells(self, factors: list[np.ndarray]) -> np.ndarray:
        """`[cell, word]` of the required factors crossed with these."""
        cells = self.present[None]
        for levels in [*self.required, *(levels[:MISSING] for levels in factors)]:
            cells = (cells[:, None] & levels).reshape(-1, self.n_words)
        return cells


def _lay_out(labelling: Labelling) -> tuple[Pieces, np.ndarray]:
    """The pieces, and the sample in each of their rows, or -1."""
    slots, n_slots = 2 * labelling.folds.astype(np.int64) + labelling.status, 2 * max(labelling.n_folds, 1)
    n_weights = int(labelling.weights.max()) + 1
    keys = (slots * n_weights + labelling.weights).astype(np.uint16)  # NumPy sorts 16 bits by radix
    sizes = np.bincount(keys)
    rows, piece_keys, stretches = list[np.ndarray](), list[int](), list[int]()
    for key, members in zip(
        np.flatnonzero(sizes), np.split(np.argsort(keys, kind="stable"), sizes[sizes > 0].cumsum()[:-1]), strict=True
    ):
        if key % n_weights:
            for index, piece in enumerate(np.array_split(members, -(-len(members) // (PIECE_ROWS - 1)))):
                stretches.append(len(rows) - index % (2**16 // PIECE_ROWS))
                rows.append(np.concatenate([piece, np.full(64 - len(piece) % 64, -1)]))
                piece_keys.append(int(key))
    for slot in sorted(set(range(n_slots)) - {key // n_weights for key in piece_keys}):
        stretches.append(len(rows))
        rows.append(np.full(64, -1))  # the kernels clear a slot by counting it
        piece_keys.append(slot * n_weights)
    by_fold = np.bincount(slots, labelling.weights, n_slots).astype(np.int64).reshape(-1, 2)
    totals = by_fold.sum(axis=0) - np.vstack([by_fold[: labelling.n_folds], [0, 0]])
    edges = np.cumsum([0, *map(len, rows)]) // 64
    piece_slots, piece_weights = np.divmod(np.array(piece_keys, np.int64), n_weights)
    return Pieces(edges, piece_slots, piece_weights, np.array(stretches), n_slots, totals), np.concatenate(rows)

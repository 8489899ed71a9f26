"""Random streams. Each depends on the seed and its own numbers alone, so a task draws the same on any worker."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """No two share a number, since a cohort is often simulated and analysed with one seed."""

    SIMULATED_COHORT = 0
    SIMULATED_CALLS = 1
    FOLDS = 101
    PERMUTATION = 102
    ROUNDING = 103
    TEST_SET = 201
    PRUNING = 202
    BOOTSTRAP = 203
    IMPORTANCE = 204

    def generator(self, seed: int, *indices: int) -> np.random.Generator:
        return np.random.default_rng([seed, int(self), *indices])

"""Everything that a scan knows of its samples and factors, but the calls themselves."""

from typing import NamedTuple

import numpy as np

from mdr_spark.errors import UserError
from mdr_spark.mdr.contingency import MISSING

MAX_SAMPLES = 2_000_000
"""Weighted class totals must multiply exactly in float64."""
MAX_FACTORS = 5_000_000
MAX_CELLS = 3**8
_CHROMOSOME_SPAN = 2**36


class Study(NamedTuple):
    """Arrays only, so that workers can load it from a file. An empty array stands for a column not given.

    A factor's number is its place in input order.
    """

    status: np.ndarray  # [sample] 1 for a case
    level_counts: np.ndarray  # [factor, 3] samples with each code
    chromosome: np.ndarray  # [factor] a number for each chromosome; -1 where unknown
    position: np.ndarray  # [factor]
    is_snp: np.ndarray  # [factor]
    in_set: np.ndarray  # [factor]
    in_against: np.ndarray  # [factor]
    required: np.ndarray = np.empty(0, np.int64)  # factor numbers
    required_codes: np.ndarray = np.empty((0, 0), np.uint8)  # [required factor, sample]
    groups: np.ndarray = np.empty(0, np.int64)  # [sample]
    given_folds: np.ndarray = np.empty(0, np.int64)  # [sample]
    covariates: np.ndarray = np.empty((0, 0))  # [sample, column]
    combinations: np.ndarray = np.empty((0, 0), np.int64)  # [combination, member] ascending, then -1

    @property
    def n_samples(self) -> int:
        return len(self.status)

    @property
    def required_levels(self) -> list[int]:
        return [int(codes[codes != MISSING].max(initial=0)) + 1 for codes in self.required_codes]

    @property
    def locus(self) -> np.ndarray:
        """Positions on one line. A factor with no position gets a chromosome to itself."""
        own = self.chromosome.max(initial=0) + 1 + np.arange(len(self.chromosome))
        return np.where(self.chromosome < 0, own, self.chromosome) * _CHROMOSOME_SPAN + self.position

    def has_missing(self, numbers: np.ndarray) -> np.ndarray:
        return self.level_counts[numbers].sum(axis=-1) < self.n_samples

    def commonest(self, numbers: np.ndarray) -> np.ndarray:
        return self.level_counts[numbers].argmax(axis=-1)

    def given(self, order: int) -> np.ndarray:
        return self.combinations[(self.combinations >= 0).sum(axis=1) == order, :order]


def or_none(column: np.ndarray) -> np.ndarray | None:
    return column if column.size else None


def study_of_codes(codes: np.ndarray, status: np.ndarray, **columns: np.ndarray) -> Study:
    """A study of SNPs with no known positions, from `codes[factor, sample]`."""
    everywhere = np.ones(len(codes), bool)
    level_counts = np.stack([(codes == code).sum(axis=1) for code in range(3)], axis=1)
    nowhere = np.full(len(codes), -1)
    return Study(status, level_counts, nowhere, nowhere, everywhere, everywhere, everywhere)._replace(**columns)


def check_size(n_samples: int, n_factors: int) -> None:
    if n_samples > MAX_SAMPLES:
        raise UserError(f"A scan takes at most {MAX_SAMPLES:,} samples, not {n_samples:,}. Choose some with --samples.")
    if n_factors > MAX_FACTORS:
        raise UserError(
            f"A scan takes at most {MAX_FACTORS:,} factors, not {n_factors:,}. "
            "Choose some with --variants, --regions or --min-maf."
        )

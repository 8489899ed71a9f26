"""Whether a model's factors may only tag one untyped cause, which passes for an interaction."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mdr_spark.mdr.contingency import MISSING, tabulate
from mdr_spark.mdr.logistic import standardize

Locus = tuple[str, int]  # chromosome and position

LINKAGE_DISTANCE = 1_000_000
_CRITICAL_Z = 3.29  # two-sided p = 0.001
_MAX_DOSAGE = 2


def r_squared(pair: np.ndarray) -> float:
    """The squared correlation of two factors' codes, [2, sample], over the samples observed on both.

    NaN where one is constant, or has more than three levels, whose codes are no dosage.
    """
    return _correlation(tabulate(pair, np.zeros(pair.shape[1], np.uint8))[..., 0]) ** 2


def linked(codes: np.ndarray, status: np.ndarray, covariates: np.ndarray | None, loci: Sequence[Locus | None]) -> bool:
    """Whether any two of the factors in `codes`, [factor, sample], lie within 1 Mb or are significantly correlated."""
    pairs = combinations(range(len(codes)), 2)
    return any(_near(loci[a], loci[b]) or _correlated(codes[[a, b]], status, covariates) for a, b in pairs)


def _near(a: Locus | None, b: Locus | None) -> bool:
    return a is not None and b is not None and a[0] == b[0] and abs(a[1] - b[1]) <= LINKAGE_DISTANCE


def _correlated(pair: np.ndarray, status: np.ndarray, covariates: np.ndarray | None) -> bool:
    """Whether the pair is correlated in the population, beyond what the covariates explain.

    A true interaction correlates independent SNPs too: one way in cases, the other in controls, and so in any sample
    whose share of cases is not the population's. Linkage shows in the controls as in the whole, and not reversed in
    cases.
    """
    counts = tabulate(pair, status)

    def z_score(labels: list[int]) -> float:
        table, explained = counts[..., labels].sum(axis=-1), np.zeros((2, 2))
        if covariates is not None and table.any():
            samples = (pair != MISSING).all(axis=0) & np.isin(status, labels)
            explained = _explained(pair.compress(samples, axis=1), covariates[samples])
        return _correlation(table, explained) * np.sqrt(table.sum())

    in_all = z_score([0, 1])
    if not abs(in_all) > _CRITICAL_Z:
        return False
    in_controls, in_cases = (np.sign(in_all) * z_score([label]) for label in (0, 1))
    return bool(in_controls > _CRITICAL_Z and not in_cases < -_CRITICAL_Z)


def _explained(pair: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """The part of the dosages' sums of products that the covariates account for."""
    columns = standardize(covariates)
    mixed = columns @ pair.T.astype(np.float64)
    return mixed.T @ np.linalg.solve(columns @ columns.T + 1e-10 * len(covariates) * np.eye(len(mixed)), mixed)


def _correlation(table: np.ndarray, explained: np.ndarray | float = 0.0) -> float:
    """Pearson's r from the counts of two dosages, less what is explained. NaN where either has no variance left."""
    if max(table.shape) > _MAX_DOSAGE + 1:
        return np.nan
    dosages, counts, n_samples = np.indices(table.shape).reshape(2, -1), table.ravel(), table.sum()
    sums = dosages @ counts
    products = n_samples * ((dosages * counts) @ dosages.T) - np.outer(sums, sums)  # whole numbers, so exact
    left = products - n_samples * explained
    if np.any(left.diagonal() <= 1e-9 * products.diagonal()):
        return np.nan
    return float(left[0, 1] / np.sqrt(left[0, 0] * left[1, 1]))

"""What factors tell about the trait, in bits."""

import numpy as np
from scipy.special import xlogy

from mdr_spark.mdr.contingency import tabulate


def interaction_information(codes: np.ndarray, status: np.ndarray) -> float:
    """McGill's interaction information of the factors in `codes`, [factor, sample], with the trait.

    It is the sum of I(S; trait) over the subsets S of the factors, negated where S leaves out an odd number. Positive
    is synergy and negative redundancy. Of one factor it is the main effect, I(factor; trait). NaN where no sample is
    complete.
    """
    counts = tabulate(codes, status)
    n_samples = counts.sum()
    if n_samples == 0:
        return np.nan
    # One more level on each axis, the sum of the others, holds the table of every subset at once.
    for axis in range(len(codes)):
        counts = np.concatenate([counts, counts.sum(axis=axis, keepdims=True)], axis=axis)
    totals = counts.sum(axis=-1, keepdims=True)
    terms = xlogy(counts, counts / np.maximum(totals, 1)).sum(axis=-1)
    for _ in codes:
        terms = terms[:-1].sum(axis=0) - terms[-1]
    return float(terms / (n_samples * np.log(2)))

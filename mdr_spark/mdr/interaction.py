"""The likelihood-ratio test of a model's highest-order interaction."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit, logit, xlogy

from mdr_spark.mdr.contingency import cells_of, tabulate
from mdr_spark.mdr.logistic import CellsAndCovariates, Dense, fit_logistic, standardize

MAX_CELLS = 256  # the fit is cubic in the cells; this admits five SNPs
_SPARSE_BELOW = 5  # expected cases or controls in a cell
_MAX_SPARSE_SHARE = 0.3  # of the degrees of freedom; one rare cell of a SNP pair has less
_LEAST_VARIANCE = 1e-6  # of a cell that the lower terms fit perfectly
_STATISTIC_STEP = 2.0**-20  # rounding to it hides the last bits, which vary with the BLAS and its threads


@dataclass(frozen=True)
class _Cells:
    """The cells that hold samples, and orthonormal bases of the functions on them, each [function, cell]."""

    of_sample: np.ndarray
    cases: np.ndarray
    totals: np.ndarray
    lower_terms: np.ndarray
    interaction_terms: np.ndarray


def interaction_p_value(
    codes: np.ndarray, status: np.ndarray, covariates: np.ndarray | None = None, groups: np.ndarray | None = None
) -> float:
    """Test a free risk for every cell of `codes`, [factor, sample], against all lower-order terms and the covariates.

    This is the plain chi-squared test, unless sparse cells or groups would make that too small. NaN where there is
    nothing to test: one factor, one class, too many empty cells, or more than MAX_CELLS cells.
    """
    counts = tabulate(codes, status)
    if len(codes) < 2 or counts.size > 2 * MAX_CELLS or not counts.reshape(-1, 2).any(axis=0).all():
        return np.nan
    cell = cells_of(codes, counts.shape[:-1])
    observed = cell < counts.size // 2
    cells, status = _occupied_cells(cell[observed], counts), status[observed]
    degrees = len(cells.interaction_terms)
    if degrees == 0:
        return np.nan
    columns = np.empty((0, 0)) if covariates is None else standardize(covariates[observed])
    statistic, risk = _compare_adjusted(cells, status, Dense(columns)) if len(columns) else _compare(cells)
    if np.isnan(statistic):
        return np.nan
    residuals, variances = status - risk, np.bincount(cells.of_sample, risk * (1 - risk)) + _LEAST_VARIANCE
    contrasts = _contrasts(cells, variances)
    shares = np.square(contrasts).sum(axis=0) * variances
    if _is_sparse(cells, risk, shares):
        # Many small cells inflate the likelihood ratio, and one surprising cell the score statistic, but seldom both.
        statistic = min(statistic / _overfit(cells, shares), _score_statistic(cells, residuals, variances, 1 - shares))
    p_value = _tail(statistic, degrees)
    if groups is not None:
        scale, effective = _design_effect(contrasts, cells.of_sample, residuals, groups[observed])
        p_value = max(p_value, _tail(statistic / scale * effective / degrees, effective))
    return p_value


def _tail(statistic: float, degrees: float) -> float:
    statistic, degrees = np.round(np.array([max(statistic, 0), degrees]) / _STATISTIC_STEP) * _STATISTIC_STEP
    return float(chdtrc(degrees, statistic))


def _occupied_cells(cell: np.ndarray, counts: np.ndarray) -> _Cells:
    totals = counts.sum(axis=-1)
    occupied = totals.ravel() > 0
    levels = np.array(np.nonzero(totals))
    # Treatment coding: a term for each possible cell, in which level 0 stands for any level. Lower terms have a 0.
    terms = np.indices(totals.shape).reshape(totals.ndim, -1, 1)
    terms = terms[:, (terms == 0).any(axis=0).ravel()]
    design = ((terms == 0) | (terms == levels[:, None, :])).all(axis=0).astype(np.float64)
    strengths, basis = np.linalg.eigh(design.T @ design)
    spanned = strengths > 1e-8
    cases = counts[..., 1].ravel()[occupied]
    of_sample = (np.cumsum(occupied) - 1)[cell]
    return _Cells(of_sample, cases, totals.ravel()[occupied], basis.T[spanned], basis.T[~spanned])


def _start(cells: _Cells) -> np.ndarray:
    return cells.lower_terms.sum(axis=1) * logit(cells.cases.sum() / cells.totals.sum())


def _compare(cells: _Cells) -> tuple[float, np.ndarray]:
    """The statistic, and each sample's risk under the null. Without covariates the cells' counts are sufficient."""
    null = fit_logistic(Dense(cells.lower_terms), cells.cases, cells.totals, _start(cells))
    counts = np.array([cells.cases, cells.totals - cells.cases])
    statistic = null.deviance + 2 * xlogy(counts, counts / cells.totals).sum()
    return statistic if null.converged else np.nan, expit(null.log_odds)[cells.of_sample]


def _compare_adjusted(cells: _Cells, status: np.ndarray, covariates: Dense) -> tuple[float, np.ndarray]:
    design = CellsAndCovariates(Dense(cells.lower_terms), cells.of_sample, covariates)
    null = fit_logistic(design, status, 1, np.append(_start(cells), np.zeros(len(covariates.columns))))
    all_terms = Dense(np.vstack([cells.interaction_terms, cells.lower_terms]))
    start = np.append(np.zeros(len(cells.interaction_terms)), null.coefficients)
    full = fit_logistic(CellsAndCovariates(all_terms, cells.of_sample, covariates), status, 1, start)
    return null.deviance - full.deviance if null.converged else np.nan, expit(null.log_odds)


def _contrasts(cells: _Cells, variances: np.ndarray) -> np.ndarray:
    """Contrasts of the cells' residuals, [degree of freedom, cell], that the lower terms leave free.

    Under the null, with independent samples, they are uncorrelated and have variance 1.
    """
    deviations = np.sqrt(variances)
    return np.linalg.qr((cells.interaction_terms / deviations).T)[0].T / deviations


def _is_sparse(cells: _Cells, risk: np.ndarray, shares: np.ndarray) -> bool:
    """Whether the test rests on cells that expect few of a class. `shares` of the cells add up to its degrees."""
    cases = np.bincount(cells.of_sample, risk)
    sparse = np.round(np.minimum(cases, cells.totals - cases), 3) < _SPARSE_BELOW
    return np.round(shares[sparse].sum() / shares.sum(), 3) > _MAX_SPARSE_SHARE


def _overfit(cells: _Cells, shares: np.ndarray) -> float:
    """A divisor after Williams's: 1 + O(1 / cell size), largest where the test and the lower terms share tiny cells."""
    return 1 + (shares * (1 - shares) / cells.totals).sum() / shares.sum()


def _score_statistic(cells: _Cells, residuals: np.ndarray, variances: np.ndarray, leverages: np.ndarray) -> float:
    """Pearson's statistic, less the bias of fitted variances: it is to this test what the N - 1 is to a 2 x 2 table."""
    unbiased = variances / np.maximum(1 - leverages / cells.totals, _LEAST_VARIANCE)
    return np.square(_contrasts(cells, unbiased) @ np.bincount(cells.of_sample, residuals)).sum()


def _design_effect(
    contrasts: np.ndarray, cell: np.ndarray, residuals: np.ndarray, groups: np.ndarray
) -> tuple[float, float]:
    """Rao and Scott's second-order correction: the contrasts' mean variance given groups, and the effective degrees.

    Only products of two members of one group are estimated, so groups of one leave the test as it is.
    """
    group = np.unique(groups, return_inverse=True)[1]
    sums = np.array([np.bincount(group, contrast[cell] * residuals) for contrast in contrasts])
    own_products = Dense(contrasts).information(np.bincount(cell, residuals * residuals))
    variances = np.maximum(np.linalg.eigvalsh(np.eye(len(sums)) + sums @ sums.T - own_products), 1)
    return variances.mean(), variances.sum() ** 2 / (variances * variances).sum()

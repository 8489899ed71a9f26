"""Covariate adjustment: the residuals of a logistic null model, made countable as small integer weights."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from mdr_spark.errors import UserError
from mdr_spark.mdr.logistic import Dense, fit_logistic, standardize
from mdr_spark.streams import Stream

_RIDGE = 0.01  # makes the fit unique under separation and collinearity, and weighs less than one sample
_COEFFICIENT_STEP = 2.0**-14  # far below the standard error of a coefficient, far above the noise of a BLAS

# The weights that one class may take, cheapest for the kernel first.
_GRIDS = tuple(
    np.array(grid)
    for grid in (
        (0, 1),
        (0, 1, 2, 3),
        (0, 1, 2, 3, 4, 5),
        (0, 1, 2, 4, 6, 9),
        (0, 1, 2, 4, 8, 16),
        (0, 1, 3, 8, 22, 64),
    )
)
_GRID_SLACK = 1.005  # a cheaper grid may cost this factor in variance


def null_log_odds(status: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Each sample's log odds of being a case, given the covariates alone.

    Sorting and rounding follow, which a last bit could tip. So the coefficients are rounded, and summed in a fixed
    order without BLAS: equal covariates give equal values, on any number of threads.
    """
    columns = np.vstack([np.ones(len(status)), standardize(covariates)])
    start = np.zeros(len(columns))
    start[0] = logit((status.sum() + 0.5) / (len(status) + 1))
    fit = fit_logistic(Dense(columns), status, 1, start, _RIDGE)
    coefficients = np.round(fit.coefficients / _COEFFICIENT_STEP) * _COEFFICIENT_STEP
    log_odds = np.zeros(len(status))
    for coefficient, column in zip(coefficients, columns, strict=True):
        log_odds += coefficient * column
    return log_odds


def check_covariates(status: np.ndarray, covariates: np.ndarray) -> None:
    """Refuse covariates that leave nothing of the trait for the factors to explain."""
    if np.all((null_log_odds(status, covariates) > 0) == status):
        raise UserError(
            "The covariates alone tell every case from every control, so no factor can add to them. "
            "Drop from --covariates any that restates the trait or has a level for almost every sample."
        )


def sample_weights(status: np.ndarray, covariates: np.ndarray, seed_key: Sequence[int]) -> np.ndarray:
    """Integer weights whose expectation is proportional to 1 - p among cases, and to p among controls.

    p is the null model's risk. Each class has its own scale, and at most five weights beside 0, none above 64.
    """
    rng = Stream.ROUNDING.generator(*seed_key)
    log_odds = null_log_odds(status, covariates)
    weights = np.empty(len(status), np.int64)
    for label, sign in ((0, 1), (1, -1)):
        members = rng.permutation(np.flatnonzero(status == label))
        members = members[np.argsort(sign * log_odds[members], kind="stable")]
        residuals = expit(sign * log_odds[members])
        weights[members] = _round_systematically(residuals / residuals[-1], rng)
    return weights


def _round_systematically(ascending: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Scale values in (0, 1] to a grid, and round each up or down, carrying the error to the next.

    Rounding to the nearest would make risk strata, and leave the confounding within each. Here any run of risks keeps
    its total weight to within a step of the grid, however many samples it holds.
    """
    grid = _choose_grid(ascending)
    position = np.interp(ascending * grid[-1], grid, np.arange(len(grid)))
    below = np.floor(position)
    rounds_up = np.diff(np.floor(np.cumsum(position - below) + rng.random()), prepend=0) > 0
    return grid[below.astype(np.int64) + rounds_up]


def _choose_grid(values: np.ndarray) -> np.ndarray:
    """The cheapest grid among those that add least noise, which is measured by the expected square of a weight."""
    squares = np.array([np.interp(values, grid / grid[-1], (grid / grid[-1]) ** 2).sum() for grid in _GRIDS])
    return _GRIDS[np.argmax(squares <= _GRID_SLACK * squares.min())]

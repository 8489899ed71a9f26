"""Logistic regression on cell terms and covariates, which survives separation and collinear columns."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

_MAX_STEPS = 200
_TOLERANCE = 1e-9  # of the deviance still to be gained
_DAMPING = 1e-13  # relative to the information's trace: enough to solve a singular system, too little to slow the rest
_MAX_MOVE = 10.0  # in log odds; a longer step can land where the curvature has vanished


class Design(Protocol):
    """A design matrix X, known by its products."""

    def log_odds(self, coefficients: np.ndarray) -> np.ndarray:
        """X b."""

    def score(self, residuals: np.ndarray) -> np.ndarray:
        """X' r."""

    def information(self, variances: np.ndarray) -> np.ndarray:
        """X' diag(v) X."""


@dataclass(frozen=True)
class Dense:
    columns: np.ndarray  # [coefficient, row]

    def log_odds(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients @ self.columns

    def score(self, residuals: np.ndarray) -> np.ndarray:
        return self.columns @ residuals

    def information(self, variances: np.ndarray) -> np.ndarray:
        scaled = self.columns * np.sqrt(variances)
        return scaled @ scaled.T  # NumPy computes half of a matrix times its own transpose


@dataclass(frozen=True)
class CellsAndCovariates:
    """Terms that are constant within a cell, then covariates. A pass over the samples costs nothing for each term."""

    terms: Dense  # a row for each cell
    cell: np.ndarray  # of each sample
    covariates: Dense  # a row for each sample

    def log_odds(self, coefficients: np.ndarray) -> np.ndarray:
        of_terms, of_covariates = np.split(coefficients, [len(self.terms.columns)])
        return self.terms.log_odds(of_terms)[self.cell] + self.covariates.log_odds(of_covariates)

    def score(self, residuals: np.ndarray) -> np.ndarray:
        return np.concatenate([self._term_score(residuals), self.covariates.score(residuals)])

    def information(self, variances: np.ndarray) -> np.ndarray:
        mixed = np.array([self._term_score(column * variances) for column in self.covariates.columns])
        of_terms = self.terms.information(np.bincount(self.cell, variances))
        return np.block([[of_terms, mixed.T], [mixed, self.covariates.information(variances)]])

    def _term_score(self, values: np.ndarray) -> np.ndarray:
        return self.terms.score(np.bincount(self.cell, values))


class Fit(NamedTuple):
    coefficients: np.ndarray
    log_odds: np.ndarray
    deviance: float  # -2 log likelihood, and the penalty
    converged: bool


def standardize(covariates: np.ndarray) -> np.ndarray:
    """The columns of [sample, covariate] that vary, as rows with mean 0 and variance 1."""
    columns = np.ascontiguousarray(covariates.T, dtype=np.float64)
    columns = columns[np.ptp(columns, axis=1) > 0]
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.sqrt(np.mean(columns * columns, axis=1, keepdims=True))
    return columns


def fit_logistic(
    design: Design, cases: np.ndarray, totals: np.ndarray | int, start: np.ndarray, ridge: float = 0.0
) -> Fit:
    """Newton's method with step halving, for `cases` out of `totals` in each row.

    Under separation the coefficients grow without bound, but the deviance converges, and that is the test applied.
    """

    def evaluate(coefficients: np.ndarray) -> Fit:
        log_odds = design.log_odds(coefficients)
        deviance = 2 * (totals * np.logaddexp(0, log_odds) - cases * log_odds).sum()
        return Fit(coefficients, log_odds, deviance + ridge * (coefficients @ coefficients), converged=False)

    fit = evaluate(start)
    identity = np.eye(len(start))
    for _ in range(_MAX_STEPS):
        risk = expit(fit.log_odds)
        score = design.score(cases - totals * risk) - ridge * fit.coefficients
        information = design.information(totals * risk * (1 - risk))
        step = np.linalg.solve(information + (ridge + _DAMPING * (1 + information.trace())) * identity, score)
        if step @ score < _TOLERANCE:
            return fit._replace(converged=True)
        trial = evaluate(fit.coefficients + step)
        # The slack is for rounding in a sum over many samples, which can exceed the gain of the last step.
        while trial.deviance > fit.deviance * (1 + 1e-12) + _TOLERANCE or _overshoots(fit, trial):
            step /= 2
            trial = evaluate(fit.coefficients + step)
        fit = trial
    return fit


def _overshoots(fit: Fit, trial: Fit) -> bool:
    """Whether a row moves far while it is, or becomes, uncertain. Rows that stay beyond doubt may move freely."""
    before, after = (np.clip(each.log_odds, -2 * _MAX_MOVE, 2 * _MAX_MOVE) for each in (fit, trial))
    return np.abs(after - before).max() > _MAX_MOVE

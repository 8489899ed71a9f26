"""The bootstrap reliability of a tree's leaves, as reconstructed from the prose of Birjandi et al. (2016)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from mdr_spark.guide.fitting import Tree, fit_tree
from mdr_spark.guide.nodes import find_leaves
from mdr_spark.guide.sample import TOLERANCE, Sample
from mdr_spark.settings.tree import GuideSettings
from mdr_spark.streams import Stream

MOST_TOO_FEW = 3
"""With this many test samples or fewer, the variance ratio says nothing, and a leaf counts as unreliable."""

_FLATTENING, _CLIP = 0.05, 1e-6
_Z = ndtri(0.975)


def choose_test_rows(status: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of that share of the cases and of the controls."""
    random, is_test = Stream.TEST_SET.generator(seed), np.zeros(len(status), bool)
    for label in 0, 1:
        rows = random.permutation(np.flatnonzero(status == label))
        is_test[rows[: round(fraction * len(rows))]] = True
    return is_test


def fit_replicate(sample: Sample, settings: GuideSettings, seed: int, index: int) -> Tree:
    """A tree grown and pruned on one bootstrap sample of the rows."""
    random, n_rows = Stream.BOOTSTRAP.generator(seed, index), len(sample.status)
    return fit_tree(sample, settings, random, np.bincount(random.integers(n_rows, size=n_rows), minlength=n_rows))


def leaf_means(replicate: Tree, test_values: np.ndarray, test_leaf: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The replicate's share of case votes, and its mean probability, among the test rows of each original leaf.

    `test_leaf` numbers the original leaves that have test rows from 0.
    """
    reached, sizes = find_leaves(replicate.nodes, test_values), np.bincount(test_leaf)
    votes, probability = replicate.predicts_case[reached], replicate.probability[reached]
    return np.bincount(test_leaf, votes) / sizes, np.bincount(test_leaf, probability) / sizes


def class_cut(miss_cost: float) -> float:
    """The probability of a case above which calling it one costs least."""
    return 1 / (1 + miss_cost)


def classification_reliability(votes: np.ndarray, predicts_case: np.ndarray, miss_cost: float) -> np.ndarray:
    """The share of votes[replicate, leaf] that give each leaf the class that it has."""
    return ((votes > class_cut(miss_cost) * (1 + TOLERANCE)) == predicts_case).mean(axis=0)


def error_variance(probability: np.ndarray, n_test: np.ndarray) -> np.ndarray:
    """The sampling variance of the standard error of a binomial share."""
    return (1 + 2 * (n_test - 3) * probability * (1 - probability)) / (4 * n_test**2)


def worst_case(probability: np.ndarray) -> np.ndarray:
    return expit(_FLATTENING * logit(np.clip(probability, _CLIP, 1 - _CLIP)))


def prediction_reliability(probability: np.ndarray, n_test: np.ndarray) -> np.ndarray:
    """That variance over its worst case. High is bad."""
    enough = np.maximum(n_test, MOST_TOO_FEW)
    return error_variance(probability, enough) / error_variance(worst_case(probability), enough)


def beats_chance(tp: int, fn: int, tn: int, fp: int) -> bool:
    """Whether predicted and true classes go together, by a one-sided chi-square test at 5%."""
    margins = (tp + fn) * (tn + fp) * (tp + fp) * (tn + fn)
    return (tp * tn - fp * fn) * math.sqrt(tp + fn + tn + fp) > float(ndtri(0.95)) * math.sqrt(margins)


class Interval(NamedTuple):
    low: np.ndarray
    high: np.ndarray


def wilson_interval(cases: np.ndarray, n_test: np.ndarray) -> Interval:
    centre = cases + _Z**2 / 2
    reach = _Z * np.sqrt(cases * (n_test - cases) / n_test + _Z**2 / 4)
    low, high = (centre - reach) / (n_test + _Z**2), (centre + reach) / (n_test + _Z**2)
    return Interval(np.where(cases > 0, low, 0.0), np.where(cases < n_test, high, 1.0))


def percentile_interval(replicates: np.ndarray) -> Interval:
    return Interval(*np.percentile(replicates, [2.5, 97.5], axis=0))

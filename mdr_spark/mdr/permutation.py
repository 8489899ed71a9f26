"""Permuted labels that respect groups and covariates, and the p-values that come of them."""

from collections.abc import Mapping

import numpy as np

from mdr_spark.errors import UserError
from mdr_spark.mdr.adjustment import null_log_odds
from mdr_spark.streams import Stream

# A risk stratum holds about this many units, unless more have the very same risk, and spans at most so much log odds.
# Smaller strata would keep a true signal in the permuted labels; wider ones would lose the covariates' effect.
_STRATUM_UNITS = 32
_STRATUM_WIDTH = 0.5


class Permuter:
    """Draws labels that are as likely as the observed ones if no factor matters. The counts of both classes are kept.

    A sample without a group is a group of one. A group of one class trades labels, whole, with others of its size. A
    mixed group, such as a matched set, keeps its count of cases, which move within it. With covariates, labels move
    only between like risks.
    """

    def __init__(self, status: np.ndarray, groups: np.ndarray | None, covariates: np.ndarray | None, seed: int) -> None:
        group = np.arange(len(status)) if groups is None else np.unique(groups, return_inverse=True)[1]
        risk = np.zeros(len(status)) if covariates is None else null_log_odds(status, covariates)
        self._seed = seed
        # From here on the samples stand group by group, each group in order of risk.
        self._samples = np.lexsort((risk, group))
        self._group, risk = group[self._samples], risk[self._samples]
        self._status = status[self._samples].astype(np.int8)
        sizes, cases = np.bincount(group), np.bincount(group[status == 1], minlength=group.max() + 1)
        self._starts = np.cumsum(sizes) - sizes
        mixed_cases = np.where(cases < sizes, cases, 0)
        group_risk = self._summarize(risk, sizes, mixed_cases)
        self._between = _Shuffle(_risk_strata(sizes * (len(status) + 1) + mixed_cases, group_risk))
        self._mixed = np.flatnonzero(mixed_cases[self._group])
        self._within = _Shuffle(_risk_strata(self._group[self._mixed], risk[self._mixed]))
        if not self._can_move():
            raise UserError(
                "No permutation can change a label: each group is all cases or all controls, and none has a match of "
                "the other class in size and covariates. Keep one sample of each group, or drop --permutations."
            )

    def labels(self, index: int) -> np.ndarray:
        """The status of each sample in permutation `index`."""
        rng = Stream.PERMUTATION.generator(self._seed, index)
        shift = self._starts[self._between.draw(rng)] - self._starts
        traded = self._status[np.arange(len(self._status)) + shift[self._group]]
        traded[self._mixed] = traded[self._mixed[self._within.draw(rng)]]
        labels = np.empty_like(traded)
        labels[self._samples] = traded
        return labels

    def _summarize(self, risk: np.ndarray, sizes: np.ndarray, mixed_cases: np.ndarray) -> np.ndarray:
        """The one figure of a group's risks that says most about its labels.

        For a group of one class it is the mean. For one with c cases, it is how far the c highest stand above the rest.
        """
        is_top = np.arange(len(risk)) >= (self._starts + sizes - mixed_cases)[self._group]
        rest = np.bincount(self._group, risk * ~is_top) / (sizes - mixed_cases)
        top = np.bincount(self._group, risk * is_top) / np.maximum(mixed_cases, 1)
        return np.where(mixed_cases > 0, top - rest, rest)

    def _can_move(self) -> bool:
        return len(self._mixed) > 0 or self._between.varies(self._status[self._starts])


class _Shuffle:
    """Uniform permutations that keep every unit in its stratum."""

    def __init__(self, strata: np.ndarray) -> None:
        self._strata = strata.astype(np.min_scalar_type(strata.max(initial=0)))  # narrow keys get a radix sort
        self._places = np.argsort(self._strata, kind="stable")

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        shuffled = rng.permutation(len(self._strata))
        sources = np.empty_like(shuffled)
        sources[self._places] = shuffled[np.argsort(self._strata[shuffled], kind="stable")]
        return sources

    def varies(self, values: np.ndarray) -> bool:
        """Whether any stratum holds two different values."""
        return bool(np.any((np.diff(self._strata[self._places]) == 0) & (np.diff(values[self._places]) != 0)))


def _risk_strata(kind: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Number the strata of units of one kind and like risk. Equal risks are never parted."""
    order = np.lexsort((risk, kind))
    kind, risk = kind[order], risk[order]
    new_kind = _changes(kind)
    rank = _run_starts(new_kind | _changes(risk)) - _run_starts(new_kind)
    new_stratum = new_kind | _changes(rank // _STRATUM_UNITS) | _changes(np.floor(risk / _STRATUM_WIDTH))
    strata = np.empty(len(order), np.int64)
    strata[order] = np.cumsum(new_stratum)
    return strata


def _changes(values: np.ndarray) -> np.ndarray:
    return np.diff(values, prepend=values[:1]) != 0


def _run_starts(is_start: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.arange(len(is_start)) * is_start)


def p_values(
    statistics: Mapping[int, np.ndarray], null: Mapping[int, np.ndarray]
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each order, its models' p-values against its own null, and those corrected across the orders by min-p.

    `statistics[order]` holds the statistics of the order's top models, the best among them. `null[order][i]` is the
    best statistic of permutation i. The observed maxima are ranked together with the permuted ones, which makes the
    test exact.
    """
    maxima = {order: np.sort(np.append(null[order], np.max(observed))) for order, observed in statistics.items()}
    permuted = [_extremity(null[order], _count_at_least(maxima[order], null[order]), maxima[order]) for order in maxima]
    most_extreme = np.sort(np.max(permuted, axis=0))
    result = {}
    for order, observed in statistics.items():
        rank = 1 + _count_at_least(np.sort(null[order]), observed)
        corrected = 1 + _count_at_least(most_extreme, _extremity(observed, rank, maxima[order]))
        result[order] = rank / len(maxima[order]), corrected / len(maxima[order])
    return result


def _count_at_least(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    return len(ascending) - np.searchsorted(ascending, values, side="left")


def _extremity(values: np.ndarray, ranks: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Larger for a smaller rank, and at equal ranks for more standard deviations above its order's mean.

    Every order has a permutation of rank 1. Left tied, they would keep the corrected p-value of even the plainest
    signal near (number of orders) / (1 + N).
    """
    standardized = (values - maxima.mean()) / maxima.std() if maxima[0] < maxima[-1] else 0.0
    return np.arctan(standardized) / 4 - ranks

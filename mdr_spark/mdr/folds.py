"""Cross-validation folds: stratified by class, with groups dealt whole."""

import numpy as np

from mdr_spark.errors import UserError
from mdr_spark.streams import Stream

_CLASSES = ((1, "cases"), (0, "controls"))


def deal_folds(
    status: np.ndarray, n_folds: int, seed: int, repeat: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each sample's fold, from 0. Raises UserError unless every fold gets both classes."""
    rng = Stream.FOLDS.generator(seed, repeat)
    _check_enough(status, n_folds, groups)
    if groups is None:
        return _deal_samples(status, n_folds, rng)
    folds = _deal_groups(status, n_folds, np.unique(groups, return_inverse=True)[1], rng)
    _check_classes(status, folds, n_folds, "The groups are too few or too uneven: lower --folds.")
    return folds


def check_folds(status: np.ndarray, folds: np.ndarray) -> None:
    """Refuse given folds, numbered from 0, that cross-validation cannot use."""
    n_folds = int(folds.max()) + 1
    if n_folds < 2:
        raise UserError("The fold column has one value, which leaves nothing to train on. Give at least two folds.")
    _check_classes(status, folds, n_folds, "Put cases and controls in every fold, or drop --fold-column.")


def _check_enough(status: np.ndarray, n_folds: int, groups: np.ndarray | None) -> None:
    for label, name in _CLASSES:
        members = status == label
        count = np.count_nonzero(members) if groups is None else len(np.unique(groups[members]))
        if count < n_folds:
            units = name if groups is None else f"groups with {name}"
            fix = f"Lower --folds to {count} or less" if count >= 2 else "Cross-validation needs at least two"
            raise UserError(f"There are fewer {units} ({count}) than folds ({n_folds}). {fix}.")


def _check_classes(status: np.ndarray, folds: np.ndarray, n_folds: int, fix: str) -> None:
    for label, name in _CLASSES:
        lacking = np.count_nonzero(np.bincount(folds[status == label], minlength=n_folds) == 0)
        if lacking:
            raise UserError(f"There are no {name} in {lacking} of the {n_folds} folds. {fix}")


def _deal_samples(status: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    deck = np.concatenate([rng.permutation(np.flatnonzero(status == label)) for label, _ in _CLASSES])
    folds = np.empty(len(status), np.int64)
    folds[deck] = np.arange(len(status)) % n_folds
    return folds


def _deal_groups(status: np.ndarray, n_folds: int, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each group, large ones first, to the fold that has least of what the group brings.

    Groups with equal counts of cases and controls are of one kind and are dealt together, so the loop stays short.
    """
    counts = np.bincount(2 * groups + status, minlength=2 * (groups.max() + 1)).reshape(-1, 2)
    _, first, kind, n_of_kind = np.unique(
        counts[:, 0] * (len(status) + 1) + counts[:, 1], return_index=True, return_inverse=True, return_counts=True
    )
    shares = counts[first] / counts.sum(axis=0)
    members = np.split(np.argsort(kind, kind="stable"), np.cumsum(n_of_kind)[:-1])
    # Without the jitter, groups that all differ in size would fall the same way in every repeat.
    size = shares.sum(axis=1) * rng.uniform(0.5, 1, len(shares))
    loads = np.zeros((n_folds, 2))
    fold_of_group = np.empty(len(counts), np.int64)
    for index in np.argsort(-size, kind="stable"):
        share = shares[index]
        taken = _fill_lowest((loads * share).sum(axis=1) / (share * share).sum(), n_of_kind[index])
        fold_of_group[members[index]] = rng.permutation(np.repeat(np.arange(n_folds), taken))
        loads += taken[:, None] * share
    return fold_of_group[groups]


def _fill_lowest(levels: np.ndarray, count: int) -> np.ndarray:
    """How many of `count` units each level gets when each unit goes to the lowest level, and raises it by one."""
    waterline = np.min((count + np.cumsum(np.sort(levels))) / np.arange(1, len(levels) + 1))
    taken = np.floor(np.maximum(waterline - levels, 0)).astype(np.int64)
    taken[np.argsort(levels + taken, kind="stable")[: count - taken.sum()]] += 1
    return taken

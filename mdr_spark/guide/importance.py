"""GUIDE's importance scores (Loh and Zhou 2021): 1 is what a variable scores by chance."""

import numpy as np

from mdr_spark.guide.fitting import Grower
from mdr_spark.guide.growth import grow
from mdr_spark.guide.sample import Sample
from mdr_spark.settings.tree import GuideSettings
from mdr_spark.streams import Stream

_SCORING_TREE = {"max_depth": 4, "main_level": 0.10, "pair_level": 0.20, "linear": False, "linear_first": False}


def raw_importance(sample: Sample, settings: GuideSettings) -> np.ndarray:
    """Each variable's sum of sqrt(size) * score over the splits of a shallow, unpruned tree."""
    counts = len(sample.status), int(sample.status.sum())
    rules = Grower.of(settings, *counts).rules(*counts)._replace(**_SCORING_TREE)  # type: ignore[arg-type]
    scores = np.zeros(len(sample.n_levels))
    grow(sample._replace(lists=sample.lists.copy()), rules, scores)
    return scores


def chance_importance(sample: Sample, settings: GuideSettings, seed: int, index: int) -> np.ndarray:
    """The same under one permutation of the outcome."""
    status, lists = Stream.IMPORTANCE.generator(seed, index).permutation(sample.status), sample.lists.copy()
    lists[0] = np.argsort(status, kind="stable")
    return raw_importance(sample._replace(status=status, lists=lists), settings)


def scaled_importance(raw: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """`raw` over the mean of by_chance[permutation]. A variable that never scores, such as a constant, gets 0."""
    chance = by_chance.mean(axis=0)
    return np.divide(raw, chance, out=np.zeros(len(raw)), where=chance > 0)

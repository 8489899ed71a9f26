"""The second stage: exact cell counts and errors of the few finalists, sample by sample and without the kernels."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mdr_spark.mdr.call_rates import call_rate_advantage
from mdr_spark.mdr.calls import ReadCalls, codes_from_planes
from mdr_spark.mdr.confusion import cell_ratios, confusion_of, high_risk_cells
from mdr_spark.mdr.contingency import count_cells
from mdr_spark.mdr.design import Design
from mdr_spark.mdr.information import interaction_information
from mdr_spark.mdr.interaction import interaction_p_value
from mdr_spark.mdr.linkage import linked, r_squared
from mdr_spark.mdr.study import or_none

Arrays = dict[str, np.ndarray]


class FoldTests(NamedTuple):
    """Folds of one order, each with the model that won it."""

    order: int
    repeats: np.ndarray
    folds: np.ndarray
    models: np.ndarray  # [fold, member] factor numbers, with the required ones
    seconds: float


class Descriptions(NamedTuple):
    """Models of one order, to be fitted to all the samples."""

    order: int
    models: np.ndarray
    seconds: float


def evaluate(design: Design, read_calls: ReadCalls, task: FoldTests | Descriptions) -> Arrays:
    """Each array has a row for each model of the task."""
    evaluator = _Evaluator(design, read_calls, task.models)
    if isinstance(task, FoldTests):
        rows = list(map(evaluator.test, map(tuple, task.models), task.repeats, task.folds))
    else:
        rows = list(map(evaluator.describe, map(tuple, task.models)))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


class _Evaluator:
    def __init__(self, design: Design, read_calls: ReadCalls, models: np.ndarray) -> None:
        self._design, study = design, design.study
        competing = np.setdiff1d(models, study.required)
        self._codes = dict(zip(study.required, study.required_codes, strict=True))
        self._codes.update(zip(competing, codes_from_planes(read_calls(competing), study.n_samples), strict=True))
        # Finalists share many of their factors and pairs, and a model often wins several folds.
        self._labelling, self._by_fold = cache(design.labeller), cache(self._count_by_fold)
        self._information = cache(lambda model: interaction_information(self._stack(model), study.status))
        self._r_squared = cache(lambda pair: r_squared(self._stack(pair)))

    def test(self, model: tuple[int, ...], repeat: int, fold: int) -> dict[str, object]:
        by_fold = self._by_fold(model, repeat)
        training = by_fold.sum(axis=0) - by_fold[fold]
        high_risk = high_risk_cells(self._design.method, training)
        return {"train": confusion_of(training, high_risk), "test": confusion_of(by_fold[fold], high_risk)}

    def describe(self, model: tuple[int, ...]) -> dict[str, object]:
        design, study, codes = self._design, self._design.study, self._stack(model)
        covariates, pairs = or_none(study.covariates), list(combinations(model, 2))
        counts = self._count(model, study.status, 2, None)
        weighted = counts if covariates is None else self._count(model, study.status, 2, design.labeller.weights)
        high_risk = high_risk_cells(design.method, weighted)
        own = self._score(weighted)
        snps = [place for place, number in enumerate(model) if study.is_snp[number]]
        return {
            "counts": counts,
            "high_risk": high_risk,
            "ratios": cell_ratios(design.method, weighted),
            "confusion": confusion_of(counts, high_risk),
            "accuracy": confusion_of(weighted, high_risk).accuracy(design.method),
            "score": own,
            "gain": own - self._best_part(model) if design.settings.rank == "gain" else np.nan,
            "call_rate_advantage": call_rate_advantage(design.method, own, counts, study.status),
            "p_interaction": interaction_p_value(codes, study.status, covariates, or_none(study.groups)),
            "information": self._information(model) if pairs else np.nan,
            "factor_information": [self._information((number,)) for number in model],
            "pair_information": [self._information(pair) for pair in pairs],
            "pair_r_squared": [self._r_squared(pair) if study.is_snp[list(pair)].all() else np.nan for pair in pairs],
            "linked": linked(codes[snps], study.status, covariates, [self._locus(model[place]) for place in snps]),
        }

    def _locus(self, number: int) -> tuple[str, int] | None:
        study = self._design.study
        return None if study.chromosome[number] < 0 else (str(study.chromosome[number]), int(study.position[number]))

    def _stack(self, model: tuple[int, ...]) -> np.ndarray:
        return np.stack([self._codes[number] for number in model])

    def _count(self, model: tuple[int, ...], slots: np.ndarray, n_slots: int, weights: np.ndarray | None) -> np.ndarray:
        return count_cells(self._stack(model), self._design.shape(model), slots, n_slots, weights)

    def _count_by_fold(self, model: tuple[int, ...], repeat: int) -> np.ndarray:
        status, weights, folds, n_folds = self._labelling(repeat)
        return self._count(model, 2 * folds + status, 2 * n_folds, weights).reshape(-1, n_folds, 2).swapaxes(0, 1)

    def _score(self, cells: np.ndarray) -> float:
        method, (controls, cases) = self._design.method, self._design.labeller.totals
        return confusion_of(cells, high_risk_cells(method, cells)).score(method, cases, controls)

    def _best_part(self, model: tuple[int, ...]) -> float:
        status, weights = self._design.study.status, self._design.labeller.weights
        parts = (part for size in range(1, len(model)) for part in combinations(model, size))
        return max((self._score(self._count(part, status, 2, weights)) for part in parts), default=0.0)

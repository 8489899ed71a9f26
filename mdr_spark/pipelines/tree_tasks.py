"""The stages of a tree job. Workers load the samples from the scratch folder, so no task carries them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from mdr_spark.engines.engine import Engine
from mdr_spark.engines.folder import Folder
from mdr_spark.engines.stage import Arrays, Stage
from mdr_spark.guide.fitting import N_FOLDS, Tree, fit_tree
from mdr_spark.guide.importance import chance_importance, raw_importance, scaled_importance
from mdr_spark.guide.nodes import split_counts
from mdr_spark.guide.pruning import Curve
from mdr_spark.guide.reliability import fit_replicate, leaf_means
from mdr_spark.guide.sample import Sample
from mdr_spark.settings.tree import TreeSettings
from mdr_spark.streams import Stream

_TRAINING, _TEST = "training.npz", "test.npz"
_TASK_SECONDS = 0.25
_SECONDS_PER_VALUE, _SECONDS_PER_PAIR = 2.5e-8, 3e-9  # of a row in one tree; only for sizing tasks


class Replicates(NamedTuple):
    votes: np.ndarray  # [replicate, leaf with test samples]
    probabilities: np.ndarray
    uses: np.ndarray  # bool [replicate, variable]


@dataclass(frozen=True)
class _Work:
    """All that travels to a worker."""

    scratch: Folder
    settings: TreeSettings

    def tree(self, _: int) -> Arrays:
        sample = self._sample()
        tree = fit_tree(sample, self.settings, Stream.PRUNING.generator(self.settings.seed))
        fitted = {"nodes": tree.nodes, "predicts_case": tree.predicts_case, "probability": tree.probability}
        return fitted | {"chosen": np.array(tree.chosen)} | (tree.curve._asdict() if tree.curve else {})

    def importance(self, indices: range) -> Arrays:
        """Index 0 is the real outcome, and the rest are permutations of it."""
        sample, settings = self._sample(), self.settings
        scores = [
            chance_importance(sample, settings, settings.seed, index) if index else raw_importance(sample, settings)
            for index in indices
        ]
        return {"scores": np.array(scores)}

    def replicates(self, indices: range) -> Arrays:
        sample, test, found = self._sample(), self.scratch.load(_TEST), []
        for index in indices:
            tree = fit_replicate(sample, self.settings, self.settings.seed, index)
            uses = split_counts(tree.nodes, len(sample.n_levels)) > 0
            found.append((*leaf_means(tree, test["values"], test["leaf"]), uses))
        return dict(zip(Replicates._fields, map(np.array, zip(*found, strict=True)), strict=True))

    def _sample(self) -> Sample:
        return Sample(**self.scratch.load(_TRAINING))


class TreeStages:
    """Runs the stages on one training sample."""

    def __init__(self, sample: Sample, settings: TreeSettings, engine: Engine, scratch: Folder) -> None:
        scratch.save(_TRAINING, sample._asdict())
        self._work, self._engine = _Work(scratch, settings), engine
        n_rows, width = sample.values.shape
        per_pair = 0 if settings.splits == "univariate" else _SECONDS_PER_PAIR
        self._tree_seconds = n_rows * width * (_SECONDS_PER_VALUE + width * per_pair)
        self._pruned_seconds = self._tree_seconds * (1 if settings.no_prune else N_FOLDS + 1)

    def tree(self) -> Tree:
        (fitted,) = self._engine.run(Stage("tree", 1, self._work.tree, [self._pruned_seconds]), self._work.scratch)
        curve = Curve(*(fitted[name] for name in Curve._fields)) if "alpha" in fitted else None
        return Tree(fitted["nodes"], fitted["predicts_case"], fitted["probability"], curve, int(fitted["chosen"]))

    def importance(self) -> np.ndarray | None:
        if not (count := self._work.settings.importance_permutations):
            return None
        scores = self._in_batches("importance", self._work.importance, count + 1, self._tree_seconds / 2)["scores"]
        return scaled_importance(scores[0], scores[1:])

    def replicates(self, test_values: np.ndarray, test_leaf: np.ndarray) -> Replicates:
        self._work.scratch.save(_TEST, {"values": test_values, "leaf": test_leaf})
        count = self._work.settings.replicates
        return Replicates(**self._in_batches("replicates", self._work.replicates, count, self._pruned_seconds))

    def _in_batches(self, name: str, work: Callable[[range], Arrays], count: int, seconds: float) -> Arrays:
        size = max(int(_TASK_SECONDS / seconds), 1)
        size = min(size, -(-count // 8))  # however quick they are, several workers get a share
        n_tasks = -(-count // size)
        stage = Stage(name, n_tasks, partial(_run_batch, work, count, size), [size * seconds] * n_tasks)
        return _join(self._engine.run(stage, self._work.scratch))


def _run_batch(work: Callable[[range], Arrays], count: int, size: int, task: int) -> Arrays:
    return work(range(task * size, min((task + 1) * size, count)))


def _join(results: Iterable[Arrays]) -> Arrays:
    parts = list(results)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

"""A GUIDE tree as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_datetime64_any_dtype, is_numeric_dtype
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mdr_spark.errors import UserError
from mdr_spark.estimators.binary import BinaryClassifier
from mdr_spark.guide.fitting import check_width, fit_tree, make_sample
from mdr_spark.guide.nodes import MAX_LEVELS, find_leaves
from mdr_spark.inputs.predictor import Predictor
from mdr_spark.pipelines.tree_data import Variable, level_counts, recode
from mdr_spark.pipelines.tree_nodes import describe_nodes
from mdr_spark.settings.tree import GuideSettings
from mdr_spark.streams import Stream

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}  # held as objects


class GuideClassifier(BinaryClassifier):
    """A GUIDE classification tree for two classes, pruned by ten-fold cross-validation.

    The parameters are the flags of `mdr-spark tree`; `miss_cost` is the cost of missing `classes_[1]`. NaN is a missing
    value. A DataFrame's category and text columns are categorical, as are those whose names or positions are in
    `categorical`. `random_state` deals the pruning folds.

    After `fit`, `nodes_` is the tree as the table `tree_nodes`, and `levels_` has the levels of each categorical
    column, by its position.
    """

    def __init__(
        self,
        *,
        miss_cost: float = 1.0,
        min_leaf: int = 5,
        splits: str = "all",
        priors: str = "estimated",
        max_depth: int | None = None,
        no_prune: bool = False,
        prune_se: float = 0.5,
        categorical: Sequence[str | int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.miss_cost = miss_cost
        self.min_leaf = min_leaf
        self.splits = splits
        self.priors = priors
        self.max_depth = max_depth
        self.no_prune = no_prune
        self.prune_se = prune_se
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        settings = GuideSettings.from_mapping({each.name: getattr(self, each.name) for each in fields(GuideSettings)})
        self.levels_ = self._find_levels(X)
        values, y = self._validated(self._coded(X), y, reset=True)
        status = self._learn_classes(y)
        check_width(values.shape[1], settings)
        variables = self._variables(values)
        random = Stream.PRUNING.generator(self._seed())
        self.tree_ = fit_tree(make_sample(values, status, level_counts(variables)), settings, random)
        nodes = describe_nodes(self.tree_, variables, (str(self.classes_[0]), str(self.classes_[1])))
        self.nodes_ = nodes.drop(columns=["n_test", "test_cases"])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class that costs least, which under unequal costs need not be the more probable."""
        leaves = self._leaves(X)
        return self.classes_[self.tree_.predicts_case[leaves].astype(int)]

    def predict_proba(self, X: Any) -> np.ndarray:
        leaves = self._leaves(X)
        return np.column_stack([1 - self.tree_.probability[leaves], self.tree_.probability[leaves]])

    def apply(self, X: Any) -> np.ndarray:
        """The `node_id` of each row's leaf."""
        leaves = self._leaves(X)
        return self.tree_.nodes["id"][leaves]

    def _leaves(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "tree_")
        return find_leaves(self.tree_.nodes, self._validated(self._coded(X), reset=False))

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _find_levels(self, X: Any) -> dict[int, list[Any]]:
        named = [] if self.categorical is None else np.atleast_1d(np.array(self.categorical, object)).tolist()
        if not (named or isinstance(X, pd.DataFrame)):
            return {}
        frame, levels = pd.DataFrame(X), {}
        if unknown := [each for each in named if each not in frame.columns and each not in range(frame.shape[1])]:
            raise UserError(f"`categorical` names {unknown}, which X has not among its column names or positions.")
        positions = {frame.columns.get_loc(each) if each in frame.columns else each for each in named}
        for position, (name, column) in enumerate(frame.items()):
            if is_datetime64_any_dtype(column.dtype):
                raise UserError(f"Column {name!r} holds dates. Turn them into numbers, such as an age, or drop it.")
            if position in positions or not (is_numeric_dtype(column.dtype) or infer_dtype(column) in _NUMBERS):
                levels[position] = _levels_of(name, column)
        return levels

    def _coded(self, X: Any) -> Any:
        """X with each level replaced by its code."""
        if not self.levels_:
            return X
        frame = pd.DataFrame(X)
        values = np.empty(frame.shape)
        for position, (_, column) in enumerate(frame.items()):
            if position in self.levels_:
                values[:, position] = recode(_categories(column), self.levels_[position])
            else:
                values[:, position] = column.to_numpy(np.float64, na_value=np.nan)
        return pd.DataFrame(values, columns=frame.columns)

    def _variables(self, values: np.ndarray) -> list[Variable]:
        names = getattr(self, "feature_names_in_", [f"x{position}" for position in range(values.shape[1])])
        levels = {position: list(map(str, each)) for position, each in self.levels_.items()}
        n_missing = np.isnan(values).sum(axis=0)
        return [Variable(name, levels.get(position), n_missing[position]) for position, name in enumerate(names)]


def _categories(column: pd.Series) -> Predictor:
    codes, levels = column.factorize()
    return Predictor(np.where(codes < 0, np.nan, codes), list(levels))


def _levels_of(name: Any, column: pd.Series) -> list[Any]:
    levels = _categories(column).levels or []
    if len(levels) > MAX_LEVELS:
        raise UserError(
            f"Column {name!r} has {len(levels):,} levels, and a categorical predictor can have at most {MAX_LEVELS:,}. "
            "Merge its rare levels, or drop it."
        )
    return sorted(levels, key=str)

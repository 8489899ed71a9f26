"""A scan's working files. Workers read the study and the calls from scratch; the driver never holds the calls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mdr_spark.engines.engine import Engine
from mdr_spark.engines.folder import Folder
from mdr_spark.engines.stage import Arrays, Stage
from mdr_spark.genotypes.cohort import Calls, Cohort
from mdr_spark.mdr.analysis import Work
from mdr_spark.mdr.calls import BitPicker, words_for
from mdr_spark.mdr.costs import preparation_seconds
from mdr_spark.mdr.design import Design
from mdr_spark.mdr.study import Study
from mdr_spark.settings.scan import ScanSettings

_STUDY, _SAMPLE_ROWS = "study.npz", "sample-rows.npz"
_ROWS_AT_ONCE = 512


def study_of(cohort: Cohort) -> Study:
    factors = cohort.factors
    located = factors["chromosome"].notna() & factors["position"].notna()
    optional = {"groups": cohort.groups, "given_folds": cohort.given_folds, "covariates": cohort.covariates}
    if cohort.combinations:
        given = sorted({tuple(sorted(members)) for members in cohort.combinations})
        longest = max(map(len, given))
        optional["combinations"] = np.array([members + (-1,) * (longest - len(members)) for members in given])
    return Study(
        cohort.status,
        factors[["n0", "n1", "n2"]].to_numpy(np.int64),
        np.where(located, pd.factorize(factors["chromosome"])[0], -1),
        factors["position"].fillna(0).to_numpy(np.int64),
        factors["maf"].notna().to_numpy(),
        factors["in_set"].to_numpy(bool, copy=True),
        factors["in_against"].to_numpy(bool, copy=True),
        np.flatnonzero(factors["required"]),
        cohort.required_codes,
        **{name: column for name, column in optional.items() if column is not None},
    )


@dataclass
class Staging:
    """Travels to workers as a folder and settings. What it loads there, it loads once."""

    scratch: Folder
    settings: ScanSettings

    def __getstate__(self) -> dict[str, Any]:
        return {"scratch": self.scratch, "settings": self.settings}

    @cached_property
    def design(self) -> Design:
        return Design(Study(**self.scratch.load(_STUDY)), self.settings, self.settings.memory)

    def prepare(self, design: Design, cohort: Cohort, engine: Engine) -> None:
        """Copy the cohort's calls to scratch, as bit planes in search order."""
        self.design = design
        self.scratch.save(_STUDY, design.study._asdict())
        self.scratch.save(_SAMPLE_ROWS, {"rows": cohort.sample_rows})
        seconds = [preparation_seconds(design.study.n_samples, len(chunk)) for chunk in design.panel.chunks]
        engine.run(Stage("packing", len(seconds), partial(self._pack, cohort.calls), seconds), self.scratch)

    def run_stage(self, engine: Engine, name: str, work: Work, tasks: Sequence[Any]) -> Iterable[Arrays]:
        stage = Stage(name, len(tasks), partial(self._run, work, tasks), [task.seconds for task in tasks])
        return engine.run(stage, self.scratch)

    def read_calls(self, numbers: np.ndarray) -> np.ndarray:
        chunks, rows = self._places[numbers].T
        planes = np.empty((len(numbers), 2, words_for(self.design.study.n_samples)), np.uint64)
        breaks = np.flatnonzero((np.diff(chunks) != 0) | (np.diff(rows) != 1)) + 1
        runs = list(pairwise([0, *breaks, len(numbers)]))
        for chunk in np.unique(chunks):
            with self.scratch.open_input(_chunk_name(chunk)) as file:
                for start, stop in (run for run in runs if chunks[run[0]] == chunk):
                    file.seek(rows[start] * planes[0].nbytes)
                    if file.readinto(planes[start:stop].view(np.uint8).ravel()) != planes[start:stop].nbytes:
                        raise OSError(f"{self.scratch}/{_chunk_name(chunk)} is cut short. Delete that folder.")
        return planes

    @cached_property
    def _places(self) -> np.ndarray:
        """`[factor, (chunk, row)]`"""
        places = np.zeros((len(self.design.study.level_counts), 2), np.int64)
        for chunk, numbers in enumerate(self.design.panel.chunks):
            places[numbers] = np.column_stack([np.full(len(numbers), chunk), np.arange(len(numbers))])
        return places

    def _pack(self, calls: Calls, chunk: int) -> Arrays:
        numbers = self.design.panel.chunks[chunk]
        bits = 2 * self.scratch.load(_SAMPLE_ROWS)["rows"] + np.arange(2)[:, None]
        planes = np.empty((len(numbers), 2, words_for(bits.shape[1])), np.uint64)
        in_file_order, pick = np.argsort(numbers), BitPicker(bits)
        for first in range(0, len(numbers), _ROWS_AT_ONCE):
            rows = in_file_order[first : first + _ROWS_AT_ONCE]
            packed = calls.read(numbers[rows])
            for start in range(0, len(rows), 64):
                planes[rows[start : start + 64]] = pick(packed[start : start + 64])
        self.scratch.write_bytes(_chunk_name(chunk), planes.data.cast("B"))
        return {}

    def _run(self, work: Work, tasks: Sequence[Any], index: int) -> Arrays:
        return work(self.design, self.read_calls, tasks[index])


def _chunk_name(chunk: int) -> str:
    return f"calls/{chunk}.bin"

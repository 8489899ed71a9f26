"""CPU time of one pruned GUIDE tree, which is eleven grown ones, beside R's rpart with ten-fold cross-validation.

    python -m benchmarks.tree [TABLE --outcome COLUMN] [--large 100000]

TABLE's training part is timed, with a missed case costing 2. Both programs get the same rows and leaves of at least 5.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import Command, in_turns, machine, peer, print_table, run
from mdr_spark.guide.fitting import fit_tree, make_sample
from mdr_spark.guide.reliability import fit_replicate
from mdr_spark.guide.sample import Sample
from mdr_spark.inputs.table import read_table
from mdr_spark.pipelines.tree_data import encode, level_counts, read_tree_data
from mdr_spark.settings.tree import GuideSettings, TreeSettings

SMALL, WIDTH = 1120, 30
SPLITS = "all", "univariate"
RPART = """
library(rpart); given <- commandArgs(TRUE); rows <- read.csv(given[1])
coded <- grepl("^f", names(rows)); rows[coded] <- lapply(rows[coded], factor); repeats <- as.integer(given[2])
seconds <- system.time(for (i in 1:repeats) rpart(f ~ ., rows, cp = 0, xval = 10, minbucket = 5))
cat((seconds[[1]] + seconds[[2]]) / repeats)
"""


def clinical(size: int) -> Sample:
    """18 measurements and 12 categories, 5% missing; main effects and an interaction."""
    random = np.random.default_rng(0)
    values = np.hstack([random.lognormal(0, 0.4, (size, 18)).round(2), random.integers(4, size=(size, 12))])
    log_odds = 2 * values[:, 0] + values[:, 1] * values[:, 2] + (values[:, 20] == 0) - 5
    values[random.random(values.shape) < 0.05] = np.nan
    return make_sample(values, random.logistic(size=size) < log_odds, np.repeat([0, 4], [18, 12]))


def noise(size: int) -> Sample:
    """The slowest kind of data: nothing is significant, so every node tests every pair, and all are numeric."""
    random = np.random.default_rng(0)
    return make_sample(random.normal(size=(size, WIDTH)), random.random(size) < 0.5, np.zeros(WIDTH, int))


def training_part(path: str, outcome: str) -> Sample:
    data = read_tree_data(read_table(path), TreeSettings.from_mapping({"outcome": outcome}))
    variables, values = encode(data.predictors, ~data.is_test)
    return make_sample(values[~data.is_test], data.status[~data.is_test], level_counts(variables))


def seconds_each(fit: Callable[[int], object], repeats: int) -> float:
    begun = time.process_time()
    for index in range(repeats):
        fit(index)
    return (time.process_time() - begun) / repeats


def time_guide(file: str, splits: str, repeats: int) -> None:
    """Runs in a process of its own, so that its peak memory is its own."""
    sample, settings = Sample(**np.load(file)), GuideSettings(splits=splits, miss_cost=2)
    fit_replicate(noise(50), settings, 0, 0)  # load the kernels
    print(seconds_each(lambda index: fit_replicate(sample, settings, 0, index), repeats))
    print(seconds_each(lambda index: fit_tree(sample, settings, np.random.default_rng(index)), repeats))


def guide_command(file: Path, splits: str, repeats: int) -> Command:
    call = f"from benchmarks.tree import time_guide; time_guide({str(file)!r}, {splits!r}, {repeats})"
    return [sys.executable, "-c", call]


def compare(name: str, sample: Sample, folder: Path) -> Iterator[list[str]]:
    repeats = max(30_000 // len(sample.status), 1)
    names = [f"{'f' if levels else 'x'}{index}" for index, levels in enumerate(sample.n_levels)]
    pd.DataFrame(sample.values, columns=names).assign(f=sample.status).to_csv(folder / "rows.csv", index=False)
    np.savez(folder / "rows.npz", **sample._asdict())
    command = [peer("Rscript"), "-e", RPART.strip().replace("\n", "; "), folder / "rows.csv", repeats]
    rpart, guides = in_turns(command, [partial(guide_command, folder / "rows.npz", each, repeats) for each in SPLITS])
    theirs, shape = float(rpart.output.split()[0]), "{:,} x {}".format(*sample.values.shape)
    yield [name, shape, "rpart", "", f"{theirs:.3g}", f"{rpart.peak_megabytes:.0f}"]
    for splits, costs in zip(SPLITS, guides, strict=True):
        seconds = np.array([cost.output.split()[:2] for cost in costs], float).mean(axis=0)
        times = [f"{each:.3g} ({each / theirs:.2f}x)" for each in seconds]
        yield [name, shape, f"GUIDE, {splits}", *times, f"{costs[0].peak_megabytes:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?")
    parser.add_argument("--outcome", default="Diabetes")
    parser.add_argument("--large", type=int, default=100_000)
    given = parser.parse_args()
    run([sys.executable, "-c", "from benchmarks.tree import *; fit_replicate(noise(50), GuideSettings(), 0, 0)"])
    samples = [(Path(given.table).name, training_part(given.table, given.outcome))] if given.table else []
    samples += [(make.__name__, make(size)) for size in (SMALL, given.large) for make in (clinical, noise)]
    print(f"{machine()}. CPU seconds for one pruned tree, and their ratio to rpart's.\n")
    with TemporaryDirectory() as folder:
        print_table(
            ["Data", "Size", "Program", "A bootstrap replicate", "The rows themselves", "Peak MB"],
            (row for name, sample in samples for row in compare(name, sample, Path(folder))),
        )


if __name__ == "__main__":
    main()

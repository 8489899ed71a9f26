"""How near the scan's kernel is to the machine's limit: `python -m benchmarks.limit`.

The limit is the time of the additions that the design cannot avoid, alone and with every row in the L1 cache.
"""

import time
from collections.abc import Iterator
from math import comb
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from numba import njit

import mdr_spark
from benchmarks.cohorts import Bench, Shape
from benchmarks.measure import Stopwatch, machine, peer, print_table, run
from benchmarks.scan import BIOBANK, TARGETS
from mdr_spark.mdr import sweeping
from mdr_spark.mdr.kernels.counters import COUNTER_WORDS, add_two_steps, deposit, new_counter
from mdr_spark.mdr.kernels.shapes import LIST_STEP, ROW_BITS, ROW_WORDS
from mdr_spark.mdr.lanes import LaneSpace
from mdr_spark.vectors import aligned

N_ROWS, N_LISTED, N_PASSES = 256, 2048, 100_000


@njit
def add_rows(sheet: np.ndarray, rows: np.ndarray, table: np.ndarray) -> None:
    counter = new_counter()
    for _ in range(N_PASSES):
        for at in range(0, N_LISTED, 2 * LIST_STEP):
            counter = add_two_steps(counter, sheet, np.int64(0), rows, at)
    deposit(counter, table, np.int64(0), (np.int64(1), np.bool_(False)))


def seconds_a_row() -> float:
    sheet, rows = aligned((N_ROWS, ROW_WORDS), np.uint64), aligned((N_LISTED,), np.uint16)
    rows[:] = np.random.default_rng(0).integers(N_ROWS, size=N_LISTED) * ROW_WORDS
    times = []
    for _ in range(10):
        begun = time.process_time()
        add_rows(sheet, rows, aligned((ROW_BITS,), np.int16))
        times.append(time.process_time() - begun)
    return min(times) / (N_PASSES * N_LISTED) * ROW_WORDS / COUNTER_WORDS


def rows_needed(prefix: Path, shape: Shape) -> float:
    """Each combination adds its rarest member's carriers, for each plane of its lane."""
    run([peer("plink1.9"), "--bfile", prefix, "--freqx", "--nonfounders", "--out", prefix])
    counts = pd.read_csv(f"{prefix}.frqx", sep="\t")[["C(HOM A1)", "C(HET)", "C(HOM A2)"]]
    order = int(shape.order)
    carriers = np.sort(counts.sum(axis=1) - counts.max(axis=1)).tolist()
    n_planes = 3 ** LaneSpace.for_order(shape.snps, order).width - 1
    added = sum(count * comb(shape.snps - 1 - place, order - 1) for place, count in enumerate(carriers))
    return added * n_planes / ROW_BITS


def kernel_seconds(prefix: Path, shape: Shape) -> float:
    with patch.object(sweeping, "sweep", Stopwatch(sweeping.sweep)) as kernel:
        mdr_spark.scan(f"{prefix}.bed", order=shape.order, threads=1, quiet=True)
    return kernel.seconds


def shares(bench: Bench) -> Iterator[tuple[str, ...]]:
    for shape in (*TARGETS, BIOBANK._replace(snps=6000)):
        narrow = shape._replace(snps=8)
        kernel_seconds(bench.cohort(narrow), narrow)  # loads the kernel
        kernel, each = kernel_seconds(bench.cohort(shape), shape), seconds_a_row()
        least = each * rows_needed(bench.cohort(shape), shape)
        yield str(shape), f"{each * 1e9:.2f} ns", f"{least:.1f} s", f"{kernel:.1f} s", f"{least / kernel:.0%}"


if __name__ == "__main__":
    print(machine(), end="\n\n")
    with TemporaryDirectory() as scratch:
        print_table(("Work", "A row from L1", "Limit", "Kernel", "Share of the limit"), shares(Bench(Path(scratch))))

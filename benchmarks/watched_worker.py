"""Spark's Python daemon, with a stopwatch on the scan's kernels. Each worker keeps its totals in a file."""

import os
from pathlib import Path

from pyspark.daemon import manager

from benchmarks.measure import Stopwatch
from mdr_spark.engines.engine import Ledger
from mdr_spark.mdr import sweeping

kernel, tasks = Stopwatch(sweeping.sweep), Stopwatch(Ledger.commit)


def commit(*arguments: object) -> None:
    tasks(*arguments)
    accounts = "".join(Path("/proc/self", each).read_text() for each in ("status", "io"))
    times = f"kernel: {kernel.seconds}\ntasks: {tasks.seconds}\n"
    Path(os.environ["WORKER_ACCOUNTS"], str(os.getpid())).write_text(accounts + times)


if __name__ == "__main__":
    sweeping.sweep, Ledger.commit = kernel, commit
    manager()

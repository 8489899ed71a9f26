"""A pair scan of 488,000 samples x 20,000 SNPs with 1% missing, through Spark and on threads.

python -m benchmarks.biobank [REPEATS]      repeats of the cross-validation lengthen the scan; 4 by default
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cohorts import Bench
from benchmarks.measure import machine, print_table
from benchmarks.scan import BIOBANK

SHAPE = BIOBANK._replace(missing_rate=0.01)
WHOLE_ARRAY = SHAPE._replace(snps=805_000)


def figures(bench: Bench, repeats: int) -> Iterator[tuple[str, str]]:
    accounts = bench.folder / "accounts"
    accounts.mkdir()
    watching = {
        "PYSPARK_SUBMIT_ARGS": "--conf spark.python.daemon.module=benchmarks.watched_worker pyspark-shell",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "WORKER_ACCOUNTS": str(accounts),
    }
    threads = bench.scan(SHAPE, "--repeats", repeats)
    spark = bench.run(SHAPE, "--repeats", repeats, "--master", "local[*]", environment=watching)

    def of_workers(key: str) -> list[float]:
        return [float(re.findall(rf"^{key}:\s*(\S+)", file.read_text(), re.M)[0]) for file in accounts.iterdir()]

    core_seconds = spark.wall_seconds * os.cpu_count()
    yield "Wall time on threads", f"{threads.wall_seconds:.0f} s"
    yield "Wall time on Spark, its start included", f"{spark.wall_seconds:.0f} s"
    yield "Spark's throughput against the threads'", f"{threads.wall_seconds / spark.wall_seconds:.0%}"
    yield "Peak memory of a Spark worker", f"{max(of_workers('VmHWM')) * 1024 / 1e6:.0f} MB"
    yield "Peak memory of the thread engine, all threads", f"{threads.peak_megabytes:.0f} MB"
    yield "Read by Spark's workers", f"{sum(of_workers('rchar')) / 1e9:.1f} GB"
    yield "Kernel's share of the tasks' time", f"{sum(of_workers('kernel')) / sum(of_workers('tasks')):.0%}"
    yield "Kernel's share of all core time", f"{sum(of_workers('kernel')) / core_seconds:.0%}"
    hours = core_seconds / repeats * WHOLE_ARRAY.work / SHAPE.work / 3600
    yield f"Projection by pairs to {WHOLE_ARRAY.snps:,} SNPs, one repeat", f"{hours:.0f} core-hours"


if __name__ == "__main__":
    print(machine(), end="\n\n")
    with TemporaryDirectory() as scratch:
        print_table((str(SHAPE), "Measured"), figures(Bench(Path(scratch)), int(sys.argv[1]) if sys.argv[1:] else 4))

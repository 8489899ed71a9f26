"""Both jobs, small and large, through the command, Python and Spark: `python -m benchmarks.interfaces`."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import mdr_spark
from benchmarks.cohorts import Bench, Shape
from benchmarks.measure import PRODUCT, machine, print_table, run
from benchmarks.report import patients


def timings(folder: Path, job: str, path: object, **settings: object) -> Iterator[str]:
    """Python is timed in a process that has already imported the package and loaded the kernels."""
    flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
    call = getattr(mdr_spark, job)
    call(str(path), quiet=True, **settings)
    begun = time.perf_counter()
    call(str(path), quiet=True, **settings)
    yield f"{time.perf_counter() - begun:.1f} s"
    for engine in [], ["--master", "local[*]"]:
        cost = run([*PRODUCT, job, path, *flags, *engine, "--out", mkdtemp(dir=folder), "--quiet"])
        yield f"{cost.wall_seconds:.1f} s"


def rows(bench: Bench) -> Iterator[list[str]]:
    for shape in Shape(120, 3000, "1-3", missing_rate=0.02), Shape(40_000, 7000, "2", "0.01-0.5", 0.005):
        bed = f"{bench.cohort(shape)}.bed"
        yield [f"{shape}, {shape.missing_rate:.1%} missing", *timings(bench.folder, "scan", bed, order=shape.order)]
    for count, replicates in (800, 500), (20_000, 20):
        patients(count).to_csv(table := bench.folder / f"{count}.csv", index=False)
        seconds = timings(bench.folder, "tree", table, outcome="disease", replicates=replicates)
        yield [f"Tree, {count:,} x 30, {replicates} replicates", *seconds]


if __name__ == "__main__":
    print(machine(), end="\n\n")
    with TemporaryDirectory() as scratch:
        print_table(("Wall time on all cores", "Python", "Command", "Command on Spark"), rows(Bench(Path(scratch))))

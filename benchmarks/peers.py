"""The rates of two scanners that have no cross-validation, in combinations x samples per CPU-second."""

import shutil

import numpy as np

from benchmarks.cohorts import Bench, Shape
from benchmarks.measure import peer, run

_FIUNCHO_WIDTHS = {2: (8, 1000, 4000), 3: (8, 60, 300), 4: (8, 20, 70), 5: (8, 14, 36)}


def plink_rate(bench: Bench) -> float:
    """The best of three runs."""
    shape = Shape(2000, 16_384, "2")
    files = ["--bfile", bench.cohort(shape), "--out", bench.folder / "plink", "--allow-no-sex"]
    command = [peer("plink1.9"), *files, "--fast-epistasis", "boost", "--threads", 1]
    return shape.work / min(run(command).cpu_seconds for _ in range(3))


def fiuncho_rate(bench: Bench, order: int) -> float | None:
    """Of its scan alone: three widths tell that from starting and from reading text. None if it is not on the PATH."""
    if not shutil.which("fiuncho"):
        return None
    shapes, seconds = [Shape(snps, 16_384, str(order)) for snps in _FIUNCHO_WIDTHS[order]], []
    for prefix in map(bench.cohort, shapes):
        run([peer("plink1.9"), "--bfile", prefix, "--recode", "transpose", "--allow-no-sex", "--out", prefix])
        command = ["fiuncho", "-t", 1, "-o", order, f"{prefix}.tped", f"{prefix}.tfam", bench.folder / "fiuncho.txt"]
        seconds.append(min(run(command).cpu_seconds for _ in range(2)))
    return 1 / np.linalg.solve([(1, shape.snps, shape.work) for shape in shapes], seconds)[2]

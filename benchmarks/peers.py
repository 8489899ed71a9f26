"""Two scanners that have no cross-validation. A rate is combinations x samples per CPU-second."""

import re
import shutil
import sys
from collections.abc import Callable
from statistics import mean
from typing import NamedTuple

from benchmarks.cohorts import Bench, Shape
from benchmarks.measure import Command, Cost, peer, run

_FIUNCHO_WIDTHS = {"2": 4000, "3": 300, "4": 70, "5": 36}


class Peer(NamedTuple):
    name: str
    shape: Shape
    words: Command
    seconds: Callable[[Cost], float]

    def command(self) -> Command:
        return self.words

    def rate(self, costs: list[Cost]) -> float:
        return self.shape.work / mean(map(self.seconds, costs))


def plink(bench: Bench) -> Peer:
    shape = Shape(2000, 16_384, "2")
    files = ["--bfile", bench.cohort(shape), "--out", bench.folder / "plink", "--allow-no-sex"]
    command = [peer("plink1.9"), *files, "--fast-epistasis", "boost", "--threads", 1]
    return Peer("PLINK", shape, command, lambda cost: cost.cpu_seconds)


def fiuncho(bench: Bench, order: str) -> list[Peer]:
    """Its scan alone, without its reading of text. Left out if it is not on the PATH."""
    if not shutil.which("fiuncho"):
        return []
    shape = Shape(_FIUNCHO_WIDTHS[order], 16_384, order)
    prefix = bench.cohort(shape)
    run([peer("plink1.9"), "--bfile", prefix, "--recode", "transpose", "--allow-no-sex", "--out", prefix])
    command = ["fiuncho", "-t", 1, "-o", order, f"{prefix}.tped", f"{prefix}.tfam", bench.folder / "fiuncho.txt"]
    return [Peer("Fiuncho", shape, command, _by_its_own_clock)]


def _by_its_own_clock(cost: Cost) -> float:
    stated = re.search(r"Thread 0: ([\d.]+)s", cost.output)
    return float(stated[1]) if stated else sys.exit("Only Fiuncho's `Benchmark` build states the time of its scan.")

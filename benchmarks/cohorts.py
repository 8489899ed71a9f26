"""Simulated cohorts, and the product's scan of them."""

from functools import cache
from math import comb
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import numpy as np
import pandas as pd

import mdr_spark
from benchmarks.measure import PRODUCT, Command, Cost, Environment, run


class Shape(NamedTuple):
    snps: int
    samples: int
    order: str
    maf: str = "0.05-0.5"
    missing_rate: float = 0.0

    @property
    def work(self) -> int:
        """Combinations x samples."""
        low, _, high = self.order.partition("-")
        return self.samples * sum(comb(self.snps, order) for order in range(int(low), int(high or low) + 1))

    def __str__(self) -> str:
        return f"Order {self.order}, {self.snps:,} x {self.samples:,}"


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cohort = cache(self._cohort)

    def _cohort(self, shape: Shape) -> Path:
        prefix = Path(mkdtemp(dir=self.folder), "cohort")
        sizes = {name: getattr(shape, name) for name in ("snps", "samples", "maf", "missing_rate")}
        mdr_spark.simulate(out=prefix, case_fraction=0.2, effect=1.5, seed=shape.snps, quiet=True, **sizes)
        return prefix

    def phenotypes(self, shape: Shape) -> Path:
        """The trait with a three-level factor, and three covariates that each shift by half an SD in cases."""
        prefix, rng = self.cohort(shape), np.random.default_rng(0)
        fam = pd.read_csv(f"{prefix}.fam", sep=r"\s+", header=None)
        table = pd.DataFrame(
            {"IID": fam[1], "sick": fam[5] - 1, "smoking": rng.choice(["never", "past", "now"], len(fam))}
        )
        table[["c1", "c2", "c3"]] = rng.normal(table[["sick"]] / 2, 1, (len(fam), 3))
        table.to_csv(prefix.with_suffix(".csv"), index=False)
        return prefix.with_suffix(".csv")

    def command(self, shape: Shape, *options: object) -> Command:
        out = mkdtemp(dir=self.folder)
        return [
            *PRODUCT,
            "scan",
            f"{self.cohort(shape)}.bed",
            "--order",
            shape.order,
            "--out",
            out,
            "--quiet",
            *options,
        ]

    def run(self, shape: Shape, *options: object, environment: Environment = None) -> Cost:
        return run(self.command(shape, *options), environment)

    def compiled(self, shape: Shape, *options: object, environment: Environment = None) -> Command:
        """The command, after a narrow scan with the same options has compiled what they need."""
        self.run(shape._replace(snps=8), *options, environment=environment)
        return self.command(shape, *options)

    def scan(self, shape: Shape, *options: object) -> Cost:
        return run(self.compiled(shape, *options))

"""Case-control cohorts with a planted interaction.

SNPs are independent and in Hardy-Weinberg equilibrium in the population. The planted ones are drawn given each
sample's class, by Bayes' rule from a penetrance table, so any class ratio costs the same.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
from scipy.special import expit, logit

from mdr_spark.mdr.contingency import MISSING
from mdr_spark.settings.simulate import Design
from mdr_spark.streams import Stream

QUADS = np.array(list(product((0, 1, 2, MISSING), repeat=4)), np.uint8)
"""The 256 ways in which four samples can be called. One random number draws all four."""

_AUTOSOMES = 22
_DRAWS = 2**16
_DOSAGES = np.arange(3.0)


@dataclass(frozen=True)
class Simulation:
    """A cohort whose calls are drawn on demand, SNP by SNP. Calls count the minor allele."""

    status: np.ndarray
    mafs: np.ndarray
    planted_calls: dict[int, np.ndarray]
    missing_rate: float
    seed: int

    @property
    def planted(self) -> tuple[int, ...]:
        return tuple(self.planted_calls)

    def codes(self) -> np.ndarray:
        """All calls, as uint8[SNPs, samples] with 255 for a missing one."""
        rows = [QUADS[self.quads(snp)].ravel()[: len(self.status)] for snp in range(len(self.mafs))]
        return np.array(rows)

    def quads(self, snp: int) -> np.ndarray:
        """One SNP's calls, as a row of `QUADS` for every four samples."""
        rng = Stream.SIMULATED_CALLS.generator(self.seed, snp)
        n_quads = -(-len(self.status) // 4)
        if snp in self.planted_calls:
            calls = np.resize(self.planted_calls[snp], 4 * n_quads)
            calls[rng.random(len(calls)) < self.missing_rate] = 3
            return np.ravel_multi_index(tuple(calls.reshape(-1, 4).T), (4,) * 4).astype(np.uint8)
        shares = np.append(hardy_weinberg(self.mafs[snp]) * (1 - self.missing_rate), self.missing_rate)
        # The random offset rounds each quad's share of the draws without bias.
        ends = np.floor(np.cumsum(_outer([shares] * 4)) * _DRAWS + rng.uniform(1e-6, 1 - 1e-6)).astype(np.int64)
        quad_of_draw = np.repeat(np.arange(256, dtype=np.uint8), np.diff(ends, prepend=0))
        return quad_of_draw.take(rng.integers(0, _DRAWS, n_quads, np.uint16))


def simulate_cohort(design: Design, seed: int = 0) -> Simulation:
    rng = Stream.SIMULATED_COHORT.generator(seed)
    status = rng.permutation(np.arange(design.samples) < design.cases).astype(np.int8)
    mafs = rng.uniform(*design.maf, design.snps)
    if design.model == "null":
        return Simulation(status, mafs, {}, design.missing_rate, seed)
    planted = _on_different_chromosomes(design, rng)
    mafs[planted] = _planted_maf(design)
    risk, population = penetrance(design).ravel(), _population(design).ravel()
    cells = np.empty(design.samples, np.int64)
    for label, weights in enumerate((population * (1 - risk), population * risk)):
        cells[status == label] = rng.choice(len(weights), int((status == label).sum()), p=weights / weights.sum())
    calls = (row.astype(np.uint8) for row in np.unravel_index(cells, (3,) * design.order))
    return Simulation(status, mafs, dict(zip(planted, calls, strict=True)), design.missing_rate, seed)


def penetrance(design: Design) -> np.ndarray:
    """The risk of each genotype combination, an axis a planted SNP, with the design's prevalence and effect."""
    if design.model == "xor":
        return _pure_epistasis(design)
    order = design.order
    scores = {
        "threshold": _outer([_DOSAGES > 0] * order),
        "multiplicative": _outer([_DOSAGES / 2] * order),
        "additive": reduce(np.add.outer, [_DOSAGES / 2 / order] * order),
        "null": np.zeros((3,) * order),
    }
    log_odds, population = np.log(design.effect) * scores[design.model], _population(design)
    base = _solve(lambda base: (population * expit(base + log_odds)).sum(), design.prevalence, -50, 50)
    return expit(base + log_odds)


def hardy_weinberg(maf: float) -> np.ndarray:
    return np.array([(1 - maf) ** 2, 2 * maf * (1 - maf), maf**2])


def chromosomes(n_snps: int) -> np.ndarray:
    """The chromosome of each SNP: 22 runs of equal length."""
    return np.arange(n_snps) * _AUTOSOMES // max(n_snps, _AUTOSOMES) + 1


def _pure_epistasis(design: Design) -> np.ndarray:
    """Each SNP's term has mean zero, so averaging over any one SNP leaves the prevalence: no lower order shows."""
    term = (_DOSAGES == 1) - hardy_weinberg(_planted_maf(design))[1]
    contrast, mean = _outer([term] * design.order), design.prevalence
    high, low = contrast.max(), contrast.min()
    scale = _solve(
        lambda scale: logit(mean + scale * high) - logit(mean + scale * low),
        np.log(design.effect),
        0,
        min((1 - mean) / high, mean / -low),
    )
    return mean + scale * contrast


def _solve(rising: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Bisection: importing scipy.optimize would take longer than a small simulation does."""
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return low


def _on_different_chromosomes(design: Design, rng: np.random.Generator) -> list[int]:
    """So that the planted model is not flagged as linked."""
    of_snp = chromosomes(design.snps)
    chosen = np.sort(rng.choice(of_snp[-1], design.order, replace=False)) + 1
    return [int(rng.choice(np.flatnonzero(of_snp == chromosome))) for chromosome in chosen]


def _planted_maf(design: Design) -> float:
    return design.planted_maf or design.maf[1]


def _population(design: Design) -> np.ndarray:
    return _outer([hardy_weinberg(_planted_maf(design))] * design.order)


def _outer(vectors: Iterable[np.ndarray]) -> np.ndarray:
    return reduce(np.multiply.outer, vectors)

"""The scan's speed targets: whole commands, beside PLINK 1.9 and Fiuncho in the same run.

python -m benchmarks.scan [SECTION ...]      sections: orders, long, options, start, threads, avx2, biobank, estimates
"""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.cohorts import Bench, Shape
from benchmarks.measure import PRODUCT, Command, Environment, in_turns, machine, print_table, run
from benchmarks.peers import Peer, fiuncho, plink

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt"}
Row = tuple[str, str, str]


PAIRS, TRIPLES = Shape(30_000, 16_384, "2"), Shape(1000, 16_384, "3")
PAPER, BIOBANK = Shape(77, 897, "2-5"), Shape(20_000, 488_000, "2", "0.01-0.25")
PANEL = Shape(53, 1578, "1-3", missing_rate=0.01)
TARGETS = {PAIRS: 60, TRIPLES: 24, Shape(200, 16_384, "4"): 4, Shape(80, 16_384, "5"): 1.2}


def against_peers(bench: Bench, shape: Shape, peers: list[Peer], environment: Environment = None) -> str:
    command = bench.compiled(shape, environment=environment)
    cost, theirs = in_turns(command, [each.command for each in peers], environment)
    ours, rates = shape.work / cost.cpu_seconds, map(Peer.rate, peers, theirs)
    ratios = (f"{ours / rate:.2f}x {each.name} ({rate / 1e9:.1f} G)" for each, rate in zip(peers, rates, strict=True))
    return f"{cost.cpu_seconds:.1f} s, {ours / 1e9:,.0f} G: {', '.join(ratios)}"


def against_plain(bench: Bench, shape: Shape, command: Command) -> str:
    bench.compiled(shape)
    cost, [plain] = in_turns(command, [partial(bench.command, shape)])
    return f"{cost.cpu_seconds / mean(each.cpu_seconds for each in plain):.2f}x the time"


def with_missing(bench: Bench, shape: Shape) -> Row:
    return "... with 1% missing", "1.6x", against_plain(bench, shape, bench.compiled(shape._replace(missing_rate=0.01)))


def orders(bench: Bench) -> Iterator[Row]:
    for shape, target in TARGETS.items():
        yield str(shape), f"{target}x", against_peers(bench, shape, [plink(bench), *fiuncho(bench, shape.order)])
        yield with_missing(bench, shape)
    yield f"{PAPER} (the paper's job)", "25 s", f"{bench.scan(PAPER).cpu_seconds:.1f} CPU-seconds"
    yield with_missing(bench, PAPER)


def long(bench: Bench) -> Iterator[Row]:
    """Scans in which starting up is a small part."""
    for shape, snps in (PAIRS, 70_000), (TRIPLES, 1700):
        wide, peers = shape._replace(snps=snps), [plink(bench), *fiuncho(bench, shape.order)]
        yield str(wide), f"{TARGETS[shape]}x", against_peers(bench, wide, peers)


def options(bench: Bench) -> Iterator[Row]:
    for shape in (PAIRS, TRIPLES):
        joined = ("--phenotypes", bench.phenotypes(shape), "--trait", "sick")
        for name, target, flags in (
            ("`mdr`", "1.5x", ("--method", "mdr")),
            ("`mdr-e`", "1.5x", ("--method", "mdr-e")),
            ("`--rank gain`", "1.5x", ("--rank", "gain")),
            ("an environmental factor", "1.5x", (*joined, "--factors", "smoking")),
            ("`--covariates`", "2.5x", (*joined, "--covariates", "c1,c2,c3")),
            ("one permutation as well", "2x", ("--permutations", 1)),
        ):
            yield f"Order {shape.order}, {name}", target, against_plain(bench, shape, bench.compiled(shape, *flags))


def start(bench: Bench) -> Iterator[Row]:
    yield "`--help`", "0.5 s", f"{run([*PRODUCT, '--help']).wall_seconds:.2f} s"
    uncompiled = {"NUMBA_CACHE_DIR": mkdtemp(dir=bench.folder)}
    for name, target in (("first scan, compilation included", "25 s"), ("once compiled", "5 s")):
        yield f"{PANEL}: {name}", target, f"{run(bench.command(PANEL), uncompiled).wall_seconds:.1f} s"
    yield "... with 1,000 permutations", "30 s", f"{bench.scan(PANEL, '--permutations', 1000).wall_seconds:.1f} s"


def threads(bench: Bench) -> Iterator[Row]:
    shape = PAIRS._replace(snps=50_000)
    one, [two] = in_turns(bench.compiled(shape, "--threads", 1), [partial(bench.command, shape, "--threads", 2)])
    speed = one.wall_seconds / mean(each.wall_seconds for each in two)
    yield f"{shape}: two threads against one", "1.8x", f"{speed:.2f}x"


def avx2(bench: Bench) -> Iterator[Row]:
    environment = AVX2 | {"NUMBA_CACHE_DIR": mkdtemp(dir=bench.folder)}
    yield f"{PAIRS}, compiled for AVX2", "25x", against_peers(bench, PAIRS, [plink(bench)], environment)


def biobank(bench: Bench) -> Iterator[Row]:
    yield f"{BIOBANK}, MAF 0.01-0.25", "125x", against_peers(bench, BIOBANK, [plink(bench)])
    yield with_missing(bench, BIOBANK)


def estimates(bench: Bench) -> Iterator[Row]:
    for shape in (*TARGETS, PAPER, BIOBANK._replace(snps=6000)):
        printed = run(bench.command(shape, "--dry-run")).output
        seconds = float(re.findall(r"([\d,]+) core-seconds", printed)[0].replace(",", ""))
        yield f"{shape}: `--dry-run`", "0.5-2x", f"{seconds / bench.scan(shape).cpu_seconds:.2f}x the time taken"


SECTIONS = {section.__name__: section for section in (orders, long, options, start, threads, avx2, biobank, estimates)}

if __name__ == "__main__":
    print(machine(), end="\n\n")
    with TemporaryDirectory() as scratch:
        shared = Bench(Path(scratch))
        rows = (row for name in sys.argv[1:] or SECTIONS for row in SECTIONS[name](shared))
        print_table(("Work (SNPs x samples)", "Target", "Measured"), rows)

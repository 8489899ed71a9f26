"""What every benchmark needs: the cost of a command, the machine's name, and a table to print."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import NamedTuple

PRODUCT = [sys.executable, "-m", "mdr_spark"]


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    output: str


_STOPWATCH = """
import os, sys, time
begun = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", usage.ru_utime + usage.ru_stime, time.perf_counter() - begun, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)
"""


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Cost:
    """CPU time covers the command and the children that it waited for; memory is that of the largest of them."""
    # Through a small process, since Linux never reports a child's peak memory as less than its parent's.
    words = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)]
    done = subprocess.run(words, stdout=PIPE, stderr=STDOUT, text=True, env={**os.environ, **(environment or {})})
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    return Cost(*map(float, figures.split()), output)


class Stopwatch:
    """Stands in for a function, and adds up the CPU time that its callers' threads spend in it."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function, self.seconds = function, 0.0

    def __call__(self, *arguments: object) -> None:
        begun = time.thread_time()
        self.function(*arguments)
        self.seconds += time.thread_time() - begun


def peer(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This benchmark times {name} beside the product. Put it on the PATH.")


def machine() -> str:
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "CPU")
    vectors = "AVX-512" if get_host_cpu_features().get("avx512f") else "no AVX-512"
    return f"{model} ({get_host_cpu_name()}, {vectors}), {os.cpu_count()} cores"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

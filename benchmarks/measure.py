"""What every benchmark needs: the cost of a command, the machine's name, and a table to print."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from typing import NamedTuple

PRODUCT = [sys.executable, "-m", "mdr_spark"]
Command, Environment = Sequence[object], Mapping[str, str] | None
_TURN_SECONDS = 0.25
"""Long enough that refilling the caches costs next to nothing."""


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


def run(command: Command, environment: Environment = None) -> Cost:
    """CPU time covers the command and the children that it waited for; memory is that of the largest of them."""
    return next(filter(None, _turns(command, environment, None)))


def in_turns(
    command: Command, references: Sequence[Callable[[], Command]], environment: Environment = None
) -> tuple[Cost, list[list[Cost]]]:
    """The cost of a command, and the costs of each reference, which is run again and again until the command ends.

    One runs while the others are stopped. A shared machine's speed drifts from second to second, and this way all of
    them meet the same drift.
    """
    costs: list[list[Cost]] = [[] for _ in references]
    running = {index: _turns(reference(), None, _TURN_SECONDS) for index, reference in enumerate(references)}
    subject = _turns(command, environment, _TURN_SECONDS)
    while not (cost := next(subject)):
        for index, reference in enumerate(references):
            if index not in running:
                running[index] = _turns(reference(), None, _TURN_SECONDS)
            if finished := next(running[index]):
                costs[index].append(finished)
                del running[index]
    for index, turns in running.items():
        costs[index].append(next(filter(None, turns)))
    return cost, costs


def _turns(command: Command, environment: Environment, seconds: float | None) -> Iterator[Cost | None]:
    """None after each turn that leaves the command unfinished, and then its cost."""
    # Through a small process, since Linux never reports a child's peak memory as less than its parent's.
    words, paused = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)], 0.0
    variables = {**os.environ, **(environment or {})}
    with Popen(words, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True, env=variables, process_group=0) as process:
        try:
            while process.returncode is None:
                try:
                    printed, _ = process.communicate(timeout=seconds)
                except TimeoutExpired:
                    os.killpg(process.pid, signal.SIGSTOP)
                    stopped = time.perf_counter()
                    yield None
                    paused += time.perf_counter() - stopped
                    os.killpg(process.pid, signal.SIGCONT)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    output, _, figures = printed.rstrip().rpartition("\n")
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    cpu_seconds, wall_seconds, peak_megabytes = map(float, figures.split())
    yield Cost(cpu_seconds, wall_seconds - paused, peak_megabytes, output)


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

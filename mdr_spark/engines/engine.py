"""What both engines share: a task's result is committed to scratch, and a committed task never runs again."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mdr_spark.engines.folder import Folder
from mdr_spark.engines.progress import Progress
from mdr_spark.engines.stage import Arrays, Stage

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_LOADED_AT_ONCE = 16


@dataclass(frozen=True)
class Ledger:
    """A stage's function and the folder of its results: all that a worker needs."""

    run: Callable[[int], Arrays]
    folder: Folder

    def commit(self, task: int) -> None:
        self.folder.save(f"{task}.npz", self.run(task))

    def holds(self, task: int) -> bool:
        return self.folder.exists(f"{task}.npz")

    def results(self, count: int) -> Iterator[Arrays]:
        """A few at a time: enough to hide an object store's latency, and never all in the driver's memory."""
        with ThreadPoolExecutor(_LOADED_AT_ONCE) as loaders:
            for first in range(0, count, _LOADED_AT_ONCE):
                names = [f"{task}.npz" for task in range(first, min(count, first + _LOADED_AT_ONCE))]
                yield from (map if self.folder.is_local else loaders.map)(self.folder.load, names)

    def committed(self) -> list[int]:
        return [int(name.removesuffix(".npz")) for name in self.folder.names() if name.endswith(".npz")]


class Engine(ABC):
    name: str
    spark: "SparkSession | None"
    """The session, where tasks or tables need one."""

    def __init__(self, spark: "SparkSession | None" = None, quiet: bool = True) -> None:
        self.spark = spark
        self.quiet = quiet

    @property
    @abstractmethod
    def workers(self) -> int:
        """How many tasks run at once."""

    def run(self, stage: Stage, scratch: Folder) -> Iterator[Arrays]:
        """Run the tasks that scratch lacks. The results come in task order, and are loaded as they are used."""
        costs = stage.costs()
        ledger = Ledger(stage.run, scratch / _folder_name(stage))
        committed = ledger.committed()
        pending = np.setdiff1d(np.arange(stage.count), np.array(committed, np.int64))
        if stage.count:
            with Progress(stage.name, costs, committed, self.quiet) as progress:
                if len(pending):
                    self._execute(ledger, pending, progress)
        return ledger.results(stage.count)

    @abstractmethod
    def _execute(self, ledger: Ledger, pending: np.ndarray, progress: Progress) -> None:
        """Commit every pending task, or raise."""


def _folder_name(stage: Stage) -> str:
    """Work that is cut into other tasks has other costs, so results of another plan are never taken for its own."""
    label = re.sub(r"\W+", "-", stage.name, flags=re.ASCII)
    return f"{label}-{stage.count}-{zlib.crc32(stage.name.encode() + stage.costs().astype('<f4').tobytes()):08x}"

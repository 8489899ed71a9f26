"""A stage: numbered tasks that can run in any order, anywhere, any number of times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Stage:
    """The tasks must not depend on the number of workers, so that a run can resume on a cluster of another size."""

    name: str
    """Shown in the progress display. It also names the stored results, so no two stages of a run share it."""
    count: int
    run: Callable[[int], Arrays]
    """Pure, small and picklable. Large inputs go to the scratch folder, and workers load them from there."""
    seconds: Sequence[float] | np.ndarray | None = None
    """The estimated cost of each task (default: one second). Stored results count only under the same costs."""

    def costs(self) -> np.ndarray:
        return np.ones(self.count) if self.seconds is None else np.maximum(np.asarray(self.seconds, float), 1e-6)

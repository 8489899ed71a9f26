"""Numba options for every kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

_SHARED: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_SHARED, "no_cpython_wrapper": True, "_nrt": False}


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, **_SHARED, **options)(function)
        with suppress(RuntimeError):  # no cache folder is writable, as on some executors
            dispatcher.enable_caching()
        return dispatcher

    return compile_lazily


kernel = _compiler()
"""Compile a function that Python calls. It releases the GIL, and is cached on disk."""

lean_kernel = _compiler(_nrt=False)
"""A kernel that allocates nothing, and so needs no reference counts."""

subroutine: Any = njit(**_INNER)
"""Compile a function that only kernels call and that allocates nothing: no wrappers, no reference counts."""

inlined: Any = njit(**_INNER, forceinline=True)
"""A subroutine that LLVM must inline, so that its vectors stay in registers."""

pasted: Any = njit(inline="always")
"""A function that Numba copies into its callers. Unlike a subroutine, it may return a view of an array."""

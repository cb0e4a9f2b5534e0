"""Compiled loops for large inputs. Each repeats a formula in `families/`, and is tested against it.

A kernel that meets anything unusual returns None, and the plain formula takes over, errors
included. Nothing here is imported for a small problem, which would only wait for the compiler.
"""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    # "contract" allows fused multiply-adds. Full fastmath would delete the checks for NaN.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        return numba.njit(**options)(function)

"""Work through chunks on as many threads as the user's settings allow.

The kernels release the GIL and start no threads of their own. That makes them safe under
joblib, Dask and fork, which numba's own threading layers are not.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any


@cache
def _native_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def thread_count() -> int:
    """The tightest of numba's limit and those of OpenMP and BLAS, as threadpoolctl sees them."""
    import numba

    return min([numba.get_num_threads(), *(pool["num_threads"] for pool in _native_pools().info())])


def map_chunks[T, R](
    function: Callable[[T], R], chunks: Iterable[T], threaded: bool
) -> Iterator[R]:
    """Results in order, so that they do not depend on the number of threads."""
    threads = thread_count() if threaded else 1
    if threads == 1:
        yield from map(function, chunks)
        return
    # Executor.map would take every chunk at once, and hold every result.
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for chunk in chunks:
            running.append(pool.submit(function, chunk))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

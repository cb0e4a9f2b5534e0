"""numba's disk cache, made optional: whatever is wrong with it costs only a compilation."""

import pickle
from contextlib import suppress
from typing import Any
from zlib import crc32

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code raises no error. It crashes the process, or gives wrong numbers."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(compiled))
        return crc32(content), content

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, content = saved
        if crc32(content) != checksum:
            raise ValueError("The cached kernel is damaged.")
        return super().rebuild(context, pickle.loads(content))


class _Forgiving(FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise nearly anything
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # the index is written first, and may now name an older kernel's file

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


def cached(compiled: Any) -> Any:
    """As `cache=True` does, for a function from `numba.njit`."""
    # There may be no folder to write in, or no dispatcher under NUMBA_DISABLE_JIT.
    with suppress(RuntimeError, OSError, AttributeError):
        compiled._cache = _Forgiving(compiled.py_func)
    return compiled

"""A kernel runs, whatever state numba's disk cache is in."""

import errno
import os
import shutil

import numba
import pytest

from bayesnb._speed.kernels import kernel

pytestmark = pytest.mark.slow


def double(x):
    return 2 * x


def run():
    """Call the kernel as a new process would, and say whether it came from the cache."""
    fresh = kernel(double)
    assert fresh(21) == 42
    return bool(fresh.stats.cache_hits)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeros": lambda content: bytes(len(content)),
    # In a data file this is machine code, and the file still unpickles.
    "a hole": lambda content: content[:128] + bytes(256) + content[384:],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_replaced(folder, suffix, damage):
    assert [run(), run()] == [False, True]
    (path,) = folder.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [run(), run()] == [False, True]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES, errno.EROFS])
@pytest.mark.parametrize("suffixes", [("nbi", "nbc"), ("nbc",)])
def test_files_that_cannot_be_written(monkeypatch, code, suffixes):
    def replace(source, target, original=os.replace):
        if target.endswith(suffixes):
            raise OSError(code, os.strerror(code))
        original(source, target)

    monkeypatch.setattr(os, "replace", replace)
    assert [run(), run()] == [False, False]


def test_a_folder_that_is_lost_after_import(folder):
    fresh = kernel(double)
    shutil.rmtree(folder)
    folder.touch()
    assert fresh(21) == 42


def test_no_folder_at_all(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "makedirs", refuse)
    assert [run(), run()] == [False, False]

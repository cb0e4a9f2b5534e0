"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write. On success it replaces `path`; on failure `path` is as it was."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is not an ordinary file.")
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():  # a private file stays private
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as written:  # Windows syncs only a writable handle
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)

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
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"Cannot write {path}: it is read-only.")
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
        # The user knows nothing of the draft, so an error about it names their own path.
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        about_draft = draft.name in f"{error.filename} {error}"
        if error.errno is None or not (full or about_draft):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
    finally:
        if draft.exists():  # on a read-only disk, even removing nothing is an error
            draft.unlink()

"""Writes that leave either the whole new file or the old one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

from exactca.model.errors import InputError

FilePath = str | os.PathLike[str]


def require_writable(path: FilePath) -> None:
    """Refuses now, rather than after a long search, a file that cannot be written."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; give a file name")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def require_distinct(*paths: FilePath | None) -> None:
    """Refuses one file in two roles, since writing it for one would destroy it for the other."""
    for one, other in combinations([Path(path).resolve() for path in paths if path is not None], 2):
        if one == other or (one.exists() and other.exists() and one.samefile(other)):
            raise InputError(f"{one} is named for two purposes; give each its own file")


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():  # never replace a device or a pipe
            with open(path, "wb") as file:
                yield file
            return
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)

"""A proof that waits on disk."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator


class Spool:
    """A Blob in a file with no name, which lasts as long as anything refers to it."""

    def __init__(self, chunks: Iterable[bytes] = ()) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.file.writelines(chunks)
        self.file.flush()

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    def chunks(self) -> Iterator[bytes]:
        at = 0
        while self.file.seek(at) < self.size:
            chunk = self.file.read(1 << 20)
            at += len(chunk)
            yield chunk

"""On a first run, a second core compiles the engine's kernels while this one compiles the rest.

The two meet in the cache: whichever needs a kernel later loads it from there.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event

from exactca.runtime.children import Child, python


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, held: ExitStack, certify: bool) -> None:
        self._held, self._certify, self._has_started = held, certify, False

    def on_start(self, _: object) -> None:
        if not self._has_started:
            self._has_started = True
            folder = [self._held.enter_context(tempfile.TemporaryDirectory())] * self._certify
            self._held.enter_context(Child(python(__name__, *folder)))

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def compiling_ahead(certify: bool) -> Iterator[None]:
    with ExitStack() as held, event.install_listener("numba:compile", _FirstCompile(held, certify)):
        yield


if __name__ == "__main__":
    from exactca.prove.deciding import decide

    proof = f"{sys.argv[1]}/proof" if sys.argv[1:] else None
    decide("3^7", 11, engine="backtrack:route=columns", jobs=1, certificate=proof)

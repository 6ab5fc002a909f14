"""Child processes that never outlive their parent.

A child shares a new process group with a guard, which waits on a pipe from the parent and then
kills the group. The system closes that pipe however the parent ends, so this needs no help from
the child, holds for the child's own children, and is not tied to the thread that started it.
The group is not the terminal's, so Ctrl-C reaches the parent alone. Windows has no guard: there
a child survives a parent that is killed outright.
"""

import os
import subprocess
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import psutil

from exactca.model.errors import SelfCheckError
from exactca.runtime.clock import Clock

Stream = IO[bytes] | int | None

# A group with a suspended member gets SIGHUP when it is orphaned; the guard must survive that.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; echo; read line; kill -s KILL 0"]
_POLL_SECONDS = 0.005


def python(module: str, *arguments: str) -> list[str]:
    """The command that runs a module of this very copy of exactca, whatever the working folder."""
    root = str(Path(__file__).parents[2])
    start = (
        f"import runpy, sys; {root!r} in sys.path or sys.path.insert(0, {root!r}); "
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    return [sys.executable, "-P", "-c", start, *arguments]


def failure(name: str, code: int, errors: bytes) -> Exception:
    """Why a child ended with this exit code and these words on its standard error."""
    if code == -9 or b"MemoryError" in errors or b"bad_alloc" in errors:
        return MemoryError()  # the system kills a process when memory runs out
    last = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return SelfCheckError(f"{name} ended with exit code {code}: {last}")


class Child:
    """A running command. Give it `tempfile.TemporaryFile()` streams, which leave nothing behind.

    It ends with `close`, with its `with` block, or when nothing refers to it any more. A command
    that cannot be started raises OSError.
    """

    def __init__(
        self,
        command: Sequence[str],
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.DEVNULL,
        stderr: Stream = subprocess.DEVNULL,
    ) -> None:
        started: list[subprocess.Popen[bytes]] = []
        self._end = weakref.finalize(self, _end, started, os.getpid())
        group, flags = None, 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            started.append(_start_guard())
            group = started[0].pid
        try:
            self.process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                process_group=group,
                creationflags=flags,
            )
        except BaseException:
            self.close()
            raise
        started.append(self.process)

    def wait(self, clock: Clock) -> int:
        """The exit code. Raises OutOfTime, with the child still running, when the clock ends."""
        while self.process.poll() is None:
            clock.tick()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_POLL_SECONDS)
        return self.process.returncode

    def suspend(self) -> None:
        """Takes the CPU from the child and from all that it started, until `resume`."""
        _for_family(self.process, psutil.Process.suspend)

    def resume(self) -> None:
        _for_family(self.process, psutil.Process.resume)

    def close(self) -> None:
        """Kills the child and all that it started."""
        self._end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _start_guard() -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    guard = subprocess.Popen(_GUARD, stdin=pipe, stdout=pipe, process_group=0)
    if guard.stdout is not None:
        guard.stdout.readline()  # its trap is set
    return guard


def _for_family(process: subprocess.Popen[bytes], act: Callable[[psutil.Process], None]) -> None:
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            head = psutil.Process(process.pid)
            for member in [head, *head.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    act(member)


def _end(started: list[subprocess.Popen[bytes]], owner: int) -> None:
    if os.getpid() != owner:  # a forked copy of the parent is leaving
        return
    for process in started:
        with process:  # closes its pipes, which sets the guard off, and waits
            if process.args is not _GUARD:
                _for_family(process, psutil.Process.kill)

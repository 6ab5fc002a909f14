"""Times a whole process, as a user meets it. Linux and macOS only."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from typing import NamedTuple

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Timing(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float

    @property
    def fields(self):
        return json.loads(self.output)


def timed(command, limit=None):
    """A command that passes `limit` seconds is killed."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output)
        timer = threading.Timer(limit or threading.TIMEOUT_MAX, process.kill)
        timer.daemon = True
        timer.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        timer.cancel()
        output.seek(0)
        megabytes = usage.ru_maxrss * _MAXRSS_UNIT / 1e6
        return Timing(output.read(), seconds, usage.ru_utime + usage.ru_stime, megabytes)


def exactca(*arguments):
    return timed([sys.executable, "-m", "exactca", *arguments, "--json"])


def warm_up():
    """Fills the kernel cache, which a user does once."""
    with tempfile.TemporaryDirectory() as folder:
        proof = ["--certificate", f"{folder}/proof", "--time-limit", 0]
        exactca("solve", "3^6", "-t", 3, *proof)
        exactca("solve", "3^9", *proof)
        exactca(
            "decide", "3^5", "-t", 3, "--rows", 32, "--engine", "backtrack:route=gluing", *proof
        )
        exactca("decide", "2^5", "--rows", 5, "--engine", "backtrack:off=all", *proof)
        exactca("solve", "3^30", "--time-limit", 3)

"""How many cores a call may use."""

import os
import sys

from exactca.model.errors import InputError

MAX_JOBS = 1024


def core_count(jobs: int | None) -> int:
    """The user's choice, or else the cores that this process may run on."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"the number of jobs is {jobs}; choose from 1 to {MAX_JOBS}")
    return jobs

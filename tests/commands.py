"""The program in a process of its own, as a user runs it."""

import json
import subprocess
import sys
import time


def start(*arguments, **options):
    command = [sys.executable, "-m", "exactca", *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


def run(*arguments, **options):
    process = start(*arguments, **options)
    output, errors = process.communicate()
    assert "Traceback" not in errors, errors
    return process.returncode, output, errors


def fields(*arguments):
    code, output, errors = run(*arguments, "--json")
    assert code == 0, errors
    return json.loads(output)


def wait_until(condition):
    """The limit only ends a test that hangs; it allows for compiling on a slow machine."""
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)

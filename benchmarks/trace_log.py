"""Times `exactca trace` on logs of growing length, against the twelve rules of examples/store.

Usage: python benchmarks/trace_log.py [--csv] [EVENTS...]
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

RULES = Path(__file__).parents[1] / "examples" / "store" / "store.rules"


def events(count):
    """A correct run of ten producers and ten consumers. Every item is new."""
    rng, store, made = random.Random(0), deque(), 0
    while store or made < count // 2:
        if made < count // 2 and (not store or (len(store) < 6 and rng.random() < 0.5)):
            made += 1
            store.append((f"p{rng.randrange(10)}", made))
            yield {"event": "produce", "by": store[-1][0], "item": made}
        else:
            maker, item = store.popleft()
            yield {"event": "consume", "by": f"c{rng.randrange(10)}", "maker": maker, "item": item}


def measure(count, log):
    with log.open("w", newline="") as file:
        if log.suffix == ".csv":
            writer = csv.DictWriter(file, ["event", "by", "maker", "item"])
            writer.writeheader()
            writer.writerows(events(count))
        else:
            file.writelines(json.dumps(event) + "\n" for event in events(count))
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    command = [sys.executable, "-m", "exactca", "trace", RULES, log]
    answer = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{time.monotonic() - began:5.1f} s wall, {cpu:5.1f} s CPU, "
        f"{after.ru_maxrss // 1024:4} MB: {answer.splitlines()[0]}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="*", type=int, default=[250_000, 500_000, 1_000_000])
    parser.add_argument("--csv", action="store_true", help="write CSV in place of JSON Lines")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for count in options.events:
            measure(count, Path(folder, "log.csv" if options.csv else "log.jsonl"))

"""Times `solve` on covering numbers, and `classify` on published class counts."""

import argparse
import csv
from pathlib import Path

from timing import exactca, warm_up

SMALL = [
    *((f"3^{k}", 2) for k in range(5, 11)),
    ("4^6", 2),
    *((f"2^{k}", 3) for k in range(5, 15)),
    ("2^6", 4),
    ("2^7", 4),
    ("3^5", 3),
    ("3^1 2^6", 3),
]
OUT_OF_REACH = [("3^21", 2), ("3^21", 3), ("5^40", 3)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="holds data/class_counts.csv")
    shared = parser.parse_args().shared
    warm_up()
    for problems, limit in ((SMALL, 60), (OUT_OF_REACH, 5)):
        for levels, t in problems:
            timing = exactca("solve", levels, "-t", t, "--jobs", 1, "--time-limit", limit)
            bounds = "{status} {lower}..{upper}".format(**timing.fields)
            print(f"solve {levels:8} t={t}  {bounds:18} {timing.seconds:5.2f} s", flush=True)
    with (shared / "data" / "class_counts.csv").open() as file:
        for line in csv.DictReader(file):
            n, t, v = (line[key] for key in "Ntv")
            expected = [int(count) for count in line["classes_for_k_from_t_upward"].split()]
            timings = [
                exactca("classify", f"{v}^{k}", "-t", t, "--rows", n, "--jobs", 1)
                for k in range(int(t), int(t) + len(expected))
            ]
            counts = [timing.fields["classes"] for timing in timings]
            verdict = "as published" if counts == expected else f"DIFFERENT: {counts}"
            seconds = sum(timing.seconds for timing in timings)
            print(
                f"classify N={n} t={t} v={v}: {verdict}, {seconds:.1f} s for the line", flush=True
            )


if __name__ == "__main__":
    main()

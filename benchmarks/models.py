"""Solves and certifies the standard constrained models, and compares with the best known sizes.

python benchmarks/models.py DATA [-t 3] [--time-limit 60] [--only NAME...]
"""

import argparse
import csv
import tempfile
from pathlib import Path

from timing import exactca


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-t", default="2")
    parser.add_argument("--time-limit", default="60")
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--only", nargs="*", help="names of models, or of their folders")
    arguments = parser.parse_args()
    with open(arguments.data / "best_known_sizes.csv") as file:
        known = {row["model"]: int(row[f"best_t{arguments.t}"]) for row in csv.DictReader(file)}
    count = optimal = as_small = 0
    for name, best in known.items():
        model = next(arguments.data.glob(f"models/*/{name}.model"))
        if arguments.only and not {name, model.parent.name} & set(arguments.only):
            continue
        options = [
            "-t",
            arguments.t,
            "--time-limit",
            arguments.time_limit,
            "--jobs",
            arguments.jobs,
        ]
        with tempfile.TemporaryDirectory() as folder:
            run = exactca("solve", model, *options, "--certificate", Path(folder, "proof"))
        result = run.fields
        count += 1
        optimal += (result["status"], result["evidence"]) == ("optimal", "certified")
        as_small += result["upper"] <= best
        print(
            f"{name:15} {result['lower']:5} {result['upper']:5}  known {best:5}  "
            f"{result['evidence']:9} {run.seconds:5.1f} s {run.megabytes:5.0f} MB ",
            result["lower_reason"][:70],
            flush=True,
        )
    print(f"{count} models: {optimal} certified optimal, {as_small} no larger than the known size")


if __name__ == "__main__":
    main()

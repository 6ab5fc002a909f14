"""Times certified sequence covering numbers, and compares `sequence generate` with the greedy
sizes in Table 3 of Kuhn, Higdon, Lawrence, Kacker and Lei's method."""

import argparse
import tempfile
from pathlib import Path

from timing import exactca

NUMBERS = [*((3, events) for events in range(4, 11)), (4, 5), (4, 6)]
EXAMPLE = Path(__file__).parents[1] / "examples" / "sequences" / "laptop.events"

# Events: rows at strength 3 and 4. A figure that is illegible in our copy is replaced by the one
# above it, which is no larger.
TABLE_3 = {
    **{5: (8, 29), 6: (10, 38), 7: (12, 50), 8: (12, 56), 9: (12, 68), 10: (14, 72)},
    **{11: (14, 78), 12: (16, 86), 13: (16, 86), 14: (16, 100), 15: (18, 108), 16: (18, 112)},
    **{17: (20, 118), 18: (20, 122), 19: (22, 128), 20: (22, 134), 21: (22, 134), 22: (22, 140)},
    **{23: (24, 146), 24: (24, 146), 25: (24, 152), 26: (24, 158), 27: (26, 160), 28: (26, 162)},
    **{29: (26, 166), 30: (26, 166), 40: (32, 198), 50: (34, 214), 60: (38, 238), 70: (40, 250)},
    80: (42, 264),
}


def numbers(folder):
    proof = f"{folder}/proof"
    for strength, events in [*NUMBERS, (3, EXAMPLE)]:
        options = "-t", strength, "--certificate", proof, "--time-limit", 600
        solved, checked = exactca("sequence", "solve", events, *options), exactca("check", proof)
        print(
            f"{checked.fields['statement']:24} {solved.fields['evidence']} in "
            f"{solved.seconds:5.1f} s ({solved.cpu_seconds:.1f} CPU); check {checked.seconds:.1f}",
            flush=True,
        )


def sizes(counts, seconds):
    for events in counts:
        for strength, published in zip((3, 4), TABLE_3[events], strict=True):
            timing = exactca(
                "sequence", "generate", events, "-t", strength, "--time-limit", seconds
            )
            rows = timing.fields["upper"]
            print(
                f"t={strength} n={events:2}: {rows:3} rows, published {published:3}  "
                f"{timing.seconds:4.1f} s ({timing.cpu_seconds:.1f} CPU) {timing.megabytes:4.0f} MB"
                + ("" if rows < published else "  NOT BEATEN"),
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="*", choices=TABLE_3, default=list(TABLE_3))
    parser.add_argument("--seconds", type=float, default=30, help="for each size")
    parser.add_argument("--no-proofs", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        exactca("sequence", "generate", 5, "-t", 4, "--time-limit", 1)  # fills the kernel cache
        exactca("sequence", "solve", 8, "-t", 3, "--certificate", f"{folder}/proof")
        if not arguments.no_proofs:
            numbers(folder)
    sizes(arguments.events, arguments.seconds)


if __name__ == "__main__":
    main()

"""Time every feature through the page, the command and Python, and say which targets are met.

Run `python benchmarks/everything.py`, or some of it with `--parts clicks class`. Each part has a fresh
server on 127.0.0.1. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import time

from speed import classroom, clicks, features, start

PARTS = {
    "start": start.measure,
    "clicks": clicks.measure,
    "class": classroom.measure_class,
    "memory": classroom.measure_memory,
    "features": features.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=2, help="how often starts and clicks are repeated")
    parser.add_argument("--nodes", type=int, nargs="+", default=[8, 50], help="for the clicks; at least 8")
    parser.add_argument("--seed", type=int, default=0, help="of the graphs and their data")
    options = parser.parse_args()
    verdicts = []
    for part in options.parts:
        began = time.perf_counter()
        print(f"\n{part.upper()}")
        for row in PARTS[part](options):
            verdict = {True: "met", False: "MISSED", None: ""}[row.met]
            print(f"{row.name:<48}{row.figure:>26}  {verdict:<7}{row.target}".rstrip(), flush=True)
            verdicts.append(row.met)
        print(f"({time.perf_counter() - began:.0f} s)")
    print(f"\nTargets met: {verdicts.count(True)}. Missed: {verdicts.count(False)}.")
    return int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main())

"""The long run of the simulation, for `make soak`. A violation names its seed, which repeats it."""

import argparse
import itertools
import sys
from collections import Counter
from multiprocessing import Pool

from .referee import ViolationError
from .trial import Trial


def attempt(seed):
    trial = Trial(seed)
    try:
        return trial.run()
    except ViolationError as error:
        print(f"Seed {seed}: {error}", flush=True)
        return Counter(jobs=trial.counts["jobs"], violations=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    counts, seeds = Counter(violations=0), itertools.count(arguments.first_seed)
    with Pool(arguments.processes) as pool:
        while counts["jobs"] < arguments.jobs:
            for found in pool.map(attempt, list(itertools.islice(seeds, min(100, arguments.jobs))), chunksize=5):
                counts.update(found, seeds=1)
    for name, count in sorted(counts.items(), key=str):
        print(f"{count:>12,}  {name}")
    return bool(counts["violations"])


if __name__ == "__main__":
    sys.exit(main())

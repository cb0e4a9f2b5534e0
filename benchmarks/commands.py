"""Whole commands on public files, beside another version of bayesnb.

Usage: python benchmarks/commands.py FOLDER [CHECKOUT]

FOLDER holds the files that `JOBS` names. CHECKOUT is the other version's source, such as a `git
worktree`. The two take turns, and each time is the best of `ROUNDS`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3

# The training file, its target, and the file to predict.
JOBS = [
    ("adult.csv", "income", "adult.csv"),
    ("letter.csv", "class", "letter.csv"),
    ("banking77_train.csv", "category", "banking77_test.csv"),
    ("medical_sparse.arff", "Class-4-753_0", None),
]


def seconds(checkout, folder, arguments):
    """In a new process, which runs in `folder`."""
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "bayesnb", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start


def compare(folders, command, path, *options):
    """`folders` has a working folder for each checkout, where its own model is saved."""
    arguments = [command, *(["model.nc"] if command == "predict" else []), path, *options]
    rounds = [[seconds(*place, arguments) for place in folders.items()] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    cells = [f"{time:.1f} s" for time in best]
    print(
        f"| {command} {path.name} | {' | '.join(cells)} | {best[-1] / best[0]:.1f}× |", flush=True
    )


def main(data, other=None):
    checkouts = [Path(__file__).resolve().parent.parent, *([other] if other else [])]
    with tempfile.TemporaryDirectory() as root:
        folders = {checkout: tempfile.mkdtemp(dir=root) for checkout in checkouts}
        for training, target, new in JOBS:
            options = ["--target", target, "--save", "model.nc"]
            compare(folders, "fit", next(data.rglob(training)), *options)
            if new:
                compare(folders, "predict", next(data.rglob(new)), "--output", "predictions.csv")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))

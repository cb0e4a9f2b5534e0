"""Run the lessons, or only those whose numbers are given. With --save, store their outputs."""

import argparse
import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

LESSONS = sorted(Path(__file__).parent.glob("*.ipynb"))


def number_of(path):
    return int(path.stem.split("_")[0])


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    # With a backend set from outside, the kernel would store no figures.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    NotebookClient(notebook, timeout=600, record_timing=False).execute(env=environment)
    return notebook


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, metavar="NUMBER")
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    for number in arguments.numbers:
        if number not in map(number_of, LESSONS):
            parser.error(f"there is no lesson {number}")
    for lesson in LESSONS:
        if arguments.numbers and number_of(lesson) not in arguments.numbers:
            continue
        print(lesson.name)
        executed = execute(lesson)
        if arguments.save:
            nbformat.write(executed, lesson)


if __name__ == "__main__":
    main()

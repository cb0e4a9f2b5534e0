"""Run the lessons. With --save, store their outputs. Usage: python notebooks/run.py [--save]"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

LESSONS = sorted(Path(__file__).parent.glob("*.ipynb"))


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    NotebookClient(notebook, timeout=600, record_timing=False).execute(env=environment)
    return notebook


if __name__ == "__main__":
    for lesson in LESSONS:
        print(lesson.name)
        executed = execute(lesson)
        if "--save" in sys.argv:
            nbformat.write(executed, lesson)

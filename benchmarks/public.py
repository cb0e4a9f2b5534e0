"""The public tables that the benchmarks share.

A folder holds CSV files, and an index.json that gives each one's `name`, `group` ("tabular" or
"text"), `label` column and `categorical` columns. Its subfolder `more` may hold further tables.
"""

import json

import pandas as pd


def read_tables(folder):
    """Each table's name, rows and labels."""
    for entry in json.loads((folder / "index.json").read_text()):
        if entry["group"] == "tabular":
            strings = dict.fromkeys(entry["categorical"], str)
            path = folder / entry["name"]
            X = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=strings)
            y = X.pop(entry["label"]).to_numpy()
            yield path.stem, X, y


def read_all_tables(folder):
    yield from read_tables(folder)
    if (folder / "more").is_dir():
        yield from read_tables(folder / "more")

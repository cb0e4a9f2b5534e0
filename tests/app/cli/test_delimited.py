"""CSV and TSV output, held to pandas's."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from bayesnb.app.cli import delimited


def written(frames, separator):
    file = io.StringIO(newline="")
    delimited.write(iter(frames), file, separator, exact=True)
    return file.getvalue()


@pytest.mark.parametrize("separator", [",", "\t"])
def test_the_text_is_that_of_pandas(separator):
    columns = {
        'a "name", quoted': ["x,y", 'say "no"', "two\nlines", "a\tb", None, "", "編號"],
        "whole": np.arange(-3, 4),
        "truth": np.arange(7) > 3,
        "number": [0.0, 1.0, np.nan, 0.1, 1 / 3, -2.5, 1e22],
    }
    frame = pd.DataFrame(columns)
    expected = frame.to_csv(sep=separator, index=False, lineterminator="\n")
    assert written([frame[:0], frame[:3], frame[3:]], separator) == expected


def test_numbers_read_back_exactly():
    numbers = np.exp(np.random.default_rng(0).uniform(-740, 0, 1000))
    _, *rows = csv.reader(io.StringIO(written([pd.DataFrame({"p": numbers})], ",")))
    assert [float(cell) for (cell,) in rows] == numbers.tolist()

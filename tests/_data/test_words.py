import uuid
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesnb import BayesianNB, Text
from bayesnb._data import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("बहुत अच्छा।", ["बहुत", "अच्छा"]),
        ("I give it 5!", ["I", "give", "it", "5"]),
        ("很好吃，ok", ["很", "好", "吃", "很好", "好吃", "ok"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก", "ดีม", "มา", "าก"]),
        ("good👍🏽❤️❤ 🇫🇷", ["good", "👍🏽", "❤", "❤", "🇫🇷"]),
        ("cafe\u0301 caf\u00e9 좋은 날", ["café", "café", "좋은", "날"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words.split_words(text) == expected


@given(st.text(st.characters(codec="ascii")))
def test_the_short_cut_for_ascii_finds_the_same_words(text):
    assert words.split_words(text) == words.split_words(f"{text} é")[:-1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f"the parcel came on day {i}" for i in range(9)], True),
        ([f"这家店的菜非常好吃，送餐速度也很快，下次还来{i}" for i in range(9)], True),
        (["I strongly agree with this", "I do not agree at all"] * 5, False),
        ([f"Mr. John Smith {i}" for i in range(9)], False),
        ([f"https://example.org/a/long/path/to/page?id={i}" for i in range(9)], False),
        (pd.date_range("2020", periods=9).strftime("%a %b %d %H:%M:%S UTC %Y"), False),
        (pd.date_range("2020", periods=9).strftime("%Y年%m月%d日 %H时%M分%S秒"), False),
        ([str(uuid.UUID(int=7**40 + i)) for i in range(9)], False),
    ],
)
def test_sentences_are_long_and_mostly_distinct(cells, expected):
    counts = pd.Series(cells).value_counts()
    assert words.are_sentences(counts.index, counts) == expected


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        (Text(), {"i", "5", "👍", "अच्छा", "好", "吃", "好吃"}),
        (Text(stop_words=["i", "好"]), {"5", "👍", "अच्छा", "吃", "好吃"}),
        (Text(ngram_range=(2, 2)), {"i 5", "5 👍", "अच्छा 好", "好 吃"}),
        (Text(token_pattern=r"[0-9]"), {"5"}),
    ],
)
def test_texts_vocabulary(family, expected):
    model = BayesianNB(family).fit([["I 5👍"], ["अच्छा 好吃"]], [0, 1])
    assert set(model.estimates()["level"].dropna()) == expected


def test_stopping_early_gives_the_answer_of_measuring_every_cell():
    rng = np.random.default_rng(0)
    pieces = ["a ", "a", "word ", "12 ", "好吃好吃", "é "]
    answers = []
    for _ in range(300):
        chosen = rng.choice(pieces, rng.integers(1, 4))
        cells = ["".join(rng.choice(chosen, rng.integers(0, 14))).strip() for _ in range(8)]
        counts = rng.permutation([0, 1, 1, 1, 1, 1, 2, 3])
        mean_length = np.average([words._length(cell) for cell in cells], weights=counts)
        answers.append(words.are_sentences(cells, counts))
        assert answers[-1] == (mean_length >= 1 - 1e-9)
    assert 50 < sum(answers) < 250
    assert words.are_sentences(["a b c d e"] * 7, [1] * 7)  # the shortest that there can be


@pytest.mark.parametrize(("cell", "expected", "most"), [("go " * 52, True, 10), ("id", False, 0)])
def test_only_enough_cells_are_measured(cell, expected, most):
    with patch.object(words, "_length", wraps=words._length) as length:
        assert words.are_sentences([f"{cell}{i}" for i in range(100)], [1] * 100) == expected
    assert length.call_count <= most

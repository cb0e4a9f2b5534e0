"""What counts as a word in any script, and which columns of strings hold sentences."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

SENTENCE_WORDS = 5
SENTENCE_CHARACTERS = 20  # in a script without spaces

# Chinese and Japanese, and the scripts of South-East Asia, which Unicode's line breaking calls SA.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}]&&\w]"
_TOKEN = regex.compile(
    rf"""(?V1x)
      (?P<unspaced> {_UNSPACED}+ )
    | (?= [\p{{Extended_Pictographic}}\p{{Regional_Indicator}}] ) \X  # an emoji, however long
    | [\p{{L}}\p{{N}}_] [\w--{_UNSPACED}]*  # a word: \w takes in vowel signs and accents
    """
)
_ASCII_WORD = re.compile(r"\w+")
_CHARACTER = regex.compile(r"\X")
_ONE_UNSPACED = regex.compile(f"(?V1){_UNSPACED}")
_LETTERED = regex.compile(r"\p{L}\S*")  # from a word's first letter to the next space


def split_words(text: str, pairs: bool = True) -> list[str]:
    """The words and emoji. A script without spaces gives its characters, and adjacent `pairs`.

    >>> split_words("I ate 好吃 👍")
    ['I', 'ate', '好', '吃', '好吃', '👍']
    """
    if text.isascii():  # the same result, four times as fast
        return _ASCII_WORD.findall(text)
    tokens: list[str] = []
    # U+FE0F only asks for an emoji to be drawn in colour.
    for match in _TOKEN.finditer(unicodedata.normalize("NFC", text.replace("\ufe0f", ""))):
        if match["unspaced"]:
            characters = _CHARACTER.findall(match[0])
            tokens += characters
            tokens += map("".join, pairwise(characters) if pairs else ())
        else:
            tokens.append(match[0])
    return tokens


def are_sentences(cells: Sequence[str], counts: Sequence[float] | np.ndarray) -> bool:
    """Whether a column is free text, from its distinct `cells` and how many rows hold each.

    Sentences are mostly distinct, and long on average. Bare numbers are not counted as words,
    so a timestamp is short.
    """
    rows = np.asarray(counts, dtype=float)
    if 2 * np.count_nonzero(rows) <= rows.sum() or not rows.any():
        return False
    return bool(np.average([_length(cell) for cell in cells], weights=rows) >= 1 - 1e-9)


def _length(cell: str) -> float:
    """As a share of the shortest sentence."""
    unspaced = not cell.isascii() and 2 * len(_ONE_UNSPACED.findall(cell)) >= len(cell)
    words = len(_LETTERED.findall(cell)) / SENTENCE_WORDS
    return max(words, len(cell) / SENTENCE_CHARACTERS) if unspaced else words

"""Three views of a text, each a bag of hashed tokens: its words, its pairs of words, and pieces.

    "not good"   words    not, good
                 pairs    (start) not, not good
                 pieces   " no", "not", "ot ", " not", "not ", " go", "goo", …

Pairs catch negation and phrases. The pieces, which are character 3-grams and 4-grams, catch
inflections and misspellings. In them all digits are alike, so that a new telephone number looks
like the old ones. Punctuation and symbols, such as "?" and "£", are read as a second run of words.

A token is known only by its hash (feature hashing), which bounds a model's size and keeps sentences
out of it. Saved models hold the hashes, so they must never change.
"""

import zlib
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from bayesnb._data.words import TokenisedTexts, is_symbol
from bayesnb._util.arrays import Array, count_pairs

VIEWS = ("words", "word pairs", "word pieces")
WORDS, PAIRS, PIECES = range(len(VIEWS))
PIECE_LENGTHS = (3, 4)
# A token's id is its view's number, followed by this many bits. Words use them all, so that two
# hardly ever collide.
VIEW_BITS = 28
BUCKET_BITS = 20  # for pairs and pieces: a million buckets, as in scikit-learn's HashingVectorizer
N_IDS = len(VIEWS) << VIEW_BITS
GOLDEN_RATIO = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2⁶⁴/φ, the multiplier of Fibonacci hashing


def view_of(ids: Array) -> Array:
    return ids >> VIEW_BITS


def count_tokens(texts: list[str], words: TokenisedTexts, n_views: int) -> list[sparse.csr_array]:
    """For each of the first `n_views`: (texts, ids), how often each text has each token."""
    runs = runs_of(texts, words, n_views)
    by_run = [_count_in_run(run, len(texts), n_views) for run in runs]
    return [reduce(add, of_view) for of_view in zip(*by_run, strict=True)]


def runs_of(texts: list[str], words: TokenisedTexts, n_views: int) -> list[TokenisedTexts]:
    """The texts' words, and then their symbols. A user's own tokens have one view, and no more."""
    return [words] if n_views == 1 else [words, _symbols(texts)]


def _symbols(texts: list[str]) -> TokenisedTexts:
    characters = _code_points("".join(texts))
    in_use = np.flatnonzero(np.bincount(characters)).tolist()
    symbols = [point for point in in_use if is_symbol(chr(point))]
    places = np.flatnonzero(np.isin(characters, symbols))
    rows = np.searchsorted(np.cumsum(list(map(len, texts))), places, side="right")
    return TokenisedTexts(
        rows, np.searchsorted(symbols, characters[places]), list(map(chr, symbols))
    )


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def _count_in_run(run: TokenisedTexts, n_texts: int, n_views: int) -> Iterator[sparse.csr_array]:
    for by_word in _tokens_by_word(run, n_views):
        rows = np.repeat(run.rows, np.diff(by_word.indptr))
        yield count_pairs(rows, by_word.indices, (n_texts, N_IDS)).astype(np.int32)


def parts_of_words(run: TokenisedTexts, n_views: int, ids: Array) -> sparse.csr_array:
    """(words, ids): how many of each token came from each distinct word. A pair is half each's."""
    by_view = _tokens_by_word(run, n_views)
    sources = [(tokens, run.codes) for tokens in by_view]
    if n_views > 1:
        previous = np.where(_is_first_word(run), run.codes, np.roll(run.codes, 1))
        sources[PAIRS] = by_view[PAIRS] / 2, run.codes
        sources.append((by_view[PAIRS] / 2, previous))
    parts = sparse.csr_array((len(run.words), len(ids)))
    for tokens, words in sources:
        occurrences, token_ids = tokens.tocoo().coords
        cells = words[occurrences], np.searchsorted(ids, token_ids)
        parts += sparse.csr_array((tokens.data, cells), shape=parts.shape)
    return parts


def _tokens_by_word(tokens: TokenisedTexts, n_views: int) -> list[sparse.csr_array]:
    """For each view: (occurrences of words, ids), with a 1 for each token that the word gives.

    A pair is listed under its second word.
    """
    encoded = (word.encode(errors="surrogatepass") for word in tokens.words)
    hashes = np.fromiter(map(zlib.crc32, encoded), np.uint64, len(tokens.words))[tokens.codes]
    one_each = np.arange(len(hashes) + 1)
    words = _indicators(hashes % (1 << VIEW_BITS), one_each)
    if n_views == 1:
        return [words]
    previous = np.roll(hashes, 1)
    previous[_is_first_word(tokens)] = 0  # which marks the start of a text
    pairs = _indicators(_ids(PAIRS, [previous, hashes]), one_each)
    return [words, pairs, _pieces(tokens.words)[tokens.codes]]


def _is_first_word(tokens: TokenisedTexts) -> Array:
    return np.diff(tokens.rows, prepend=-1) > 0


def _pieces(words: list[str]) -> sparse.csr_array:
    """(words, ids): the character n-grams of each word, with a space at either end of it."""
    characters = _code_points("".join([f" {word} " for word in words])).astype(np.uint64)
    characters[(characters >= ord("0")) & (characters <= ord("9"))] = ord("0")
    ends = np.cumsum([len(word) + 2 for word in words], dtype=np.intp)
    word_at = np.repeat(np.arange(len(words)), np.diff(ends, prepend=0))

    # Both are (characters, lengths): the piece that starts at each character, and whether it fits.
    following = [np.roll(characters, -offset) for offset in range(max(PIECE_LENGTHS))]
    ids = np.column_stack([_ids(PIECES, following[:length]) for length in PIECE_LENGTHS])
    fits = np.arange(len(characters))[:, None] + PIECE_LENGTHS <= ends[word_at, None]
    pieces_so_far = np.cumsum(fits.sum(axis=1))
    return _indicators(ids[fits], np.append(0, pieces_so_far[ends - 1]))


def _ids(view: int, parts: Sequence[Array]) -> Array:
    """The ids of tokens that are each a sequence of numbers. Arithmetic wraps around at 2⁶⁴."""
    hashes = np.full(len(parts[0]), len(parts), dtype=np.uint64)
    for part in parts:
        hashes = (hashes + part) * GOLDEN_RATIO
        hashes ^= hashes >> 32
    buckets = (hashes * GOLDEN_RATIO) >> (64 - BUCKET_BITS)
    return buckets + (view << VIEW_BITS)


def _indicators(ids: Array, row_starts: Array) -> sparse.csr_array:
    entries = np.ones(len(ids), dtype=np.int32), ids.astype(np.int32), row_starts.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(row_starts) - 1, N_IDS))

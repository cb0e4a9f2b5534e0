"""A column of raw text: a Multinomial over the words seen in training."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Table, Target, cells
from bayesnb._data.tokeniser import Split, Tokeniser
from bayesnb._data.unseen import UnseenCells, chance_of_unseen
from bayesnb._data.words import TokenisedTexts, split_words
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha
from bayesnb._util.arrays import Array, count_pairs
from bayesnb._util.errors import listing, show
from bayesnb._util.tags import saved
from bayesnb.families.block import Context
from bayesnb.families.column import Kind
from bayesnb.families.factor import Factor
from bayesnb.families.family import Family
from bayesnb.families.multinomial import MultinomialBlock
from bayesnb.families.shared.alpha import by_level, listed_levels
from bayesnb.families.shared.level_counts import ColumnCounts, LevelCounts, spread_over, tally


@saved("Text")
@dataclass(frozen=True, eq=False, repr=False)
class Text(Family[LevelCounts]):
    """Raw text, as a bag of words with a Dirichlet prior.

    It is a `Multinomial` over the words seen in training. Any
    other word is ignored, and so is a missing text. Each column has a separate vocabulary. Apart
    from `alpha` and the default tokens, the arguments are those of scikit-learn's
    `CountVectorizer`.

    Parameters
    ----------
    alpha : float, "evidence", Prior or mapping, optional
        Each word's pseudo-count, in place of the model's `alpha`. It may be keyed by word, or by
        class and then by word, which puts those words in the vocabulary.
    analyzer : {"word", "char", "char_wb"} or callable, default "word"
        Whether the tokens are words, characters, or characters within words. A callable turns a
        text into its list of tokens.
    ngram_range : (int, int), default (1, 1)
        The shortest and longest runs of tokens to count. (1, 2) adds pairs of words.
    lowercase : bool, default True
        Whether to ignore case.
    stop_words : "english" or list of str, optional
        Words to leave out. It needs `analyzer="word"`.
    strip_accents : {"ascii", "unicode"}, optional
        How to remove accents. By default they are kept.
    token_pattern : str, optional
        A regular expression for one token. It needs `analyzer="word"`. By default the tokens are
        whole words in any script, and emoji. A script without spaces, such as Chinese or Thai,
        gives its characters and adjacent pairs.

    Examples
    --------
    >>> from bayesnb import BayesianNB, Text
    >>> texts = [["Win a free prize"], ["Free money now"], ["Lunch at noon?"]]
    >>> model = BayesianNB(Text()).fit(texts, ["spam", "spam", "ham"])
    >>> model.predict([["a free prize"], ["at lunch"]]).tolist()
    ['spam', 'ham']
    """

    alpha: Alpha | None = None
    analyzer: str | Callable[[str], list[str]] = "word"
    ngram_range: Sequence[int] = (1, 1)
    lowercase: bool = True
    stop_words: str | Sequence[str] | None = None
    strip_accents: str | None = None
    token_pattern: str | None = None
    separable: ClassVar[bool] = False
    kind: ClassVar[Kind] = "words"
    is_text: ClassVar[bool] = True

    def partition(self, positions: Array) -> list[Array]:
        """One column to a group."""
        return list(positions[:, None])

    @property
    def has_default_tokens(self) -> bool:
        """Whether its tokens are single words, as `split_words` finds them."""
        is_words = self.analyzer == "word" and self.token_pattern is None
        return is_words and tuple(self.ngram_range) == (1, 1)

    def tokeniser(self) -> Tokeniser:
        return Tokeniser.shared(replace(self, alpha=None), self._make_split)

    def _make_split(self) -> Split:
        """The function that splits a text into its words."""
        if replace(self, alpha=None) == Text():  # which spares the slow import
            return lambda text: split_words(text.lower())
        from sklearn.feature_extraction.text import CountVectorizer

        sizes = np.asarray(self.ngram_range)
        if sizes.shape != (2,) or sizes.dtype.kind != "i" or not 1 <= sizes[0] <= sizes[1]:
            raise ValueError(f"ngram_range must be like (1, 2), not {show(self.ngram_range)}.")
        if self.analyzer != "word" and (self.stop_words or self.token_pattern):
            raise ValueError("stop_words and token_pattern need analyzer='word'.")
        options = {name: value for name, value in vars(self).items() if name != "alpha"}
        if self.token_pattern is None:  # longer n-grams hold the pairs of characters already
            options["tokenizer"] = partial(split_words, pairs=sizes[1] == 1)
        return CountVectorizer(**options).build_analyzer()

    def read(self, table: Table, positions: Array) -> TokenisedTexts:
        return self.tokeniser().tokens(read_texts(table, positions[0]))

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        """Count each word in each class, as if the words were one column's levels."""
        tokens = self.read(table, positions)
        counts = tally(tokens.codes, len(tokens.words), target[tokens.rows])
        return LevelCounts((tuple(tokens.words),), counts)

    def blocks(self, statistics: LevelCounts, context: Context) -> list["TextBlock"]:
        listed = listed_levels(self.alpha)
        self._check_listed(listed)
        words, counts = statistics.column(0)
        if listed:
            words = tuple(sorted({*words, *listed}))
            counts = spread_over(statistics.column(0), words)
        return [TextBlock(self, context, words, counts, listed)] if words else []

    def _check_listed(self, listed: Iterable[object]) -> None:
        """Refuse a key of `alpha` that could never be counted, such as "Free" under `lowercase`."""
        split = self.tokeniser().split
        has_users_analyzer = not isinstance(self.analyzer, str)  # whose tokens could be anything
        for word in listed:
            is_possible = isinstance(word, str) and (has_users_analyzer or word in split(word))
            if not is_possible:
                raise ValueError(
                    f"alpha names {show(word)}, which is never one of this Text's words."
                )


def read_texts(table: Table, position: int) -> list[str]:
    """A column's cells, with "" for a missing value."""
    texts = pd.Series(table.values(position)).to_numpy(dtype=object, na_value="").tolist()
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(
                f"{table.name(position)} holds the {type(text).__name__} {show(text)}, but Text "
                "takes strings (str). Convert the column, or choose another family."
            )
    return texts


def count_words(column: ColumnCounts) -> ColumnCounts:
    """From each class's counts of whole texts to its counts of their words."""
    texts, text_counts = column
    rows, codes, words = Text().tokeniser().tokens(list(texts))
    limits.check_parameters(len(text_counts), len(words))
    shape = (len(texts), len(words))
    words_in_texts = count_pairs(rows, codes, shape)
    word_counts = text_counts @ words_in_texts
    used = word_counts.any(axis=0)  # a `category` may declare a text that no row holds
    return tuple(compress(words, used)), word_counts[:, used]


class TextBlock(MultinomialBlock):
    """One column, whose `encode` turns the texts into counts of the vocabulary's `words`."""

    def __init__(
        self,
        family: Text,
        context: Context,
        words: Sequence[str],
        counts: Array,
        listed: Collection[object],
    ) -> None:
        self.words = np.array(words, dtype=object)
        is_listed = np.array([word in listed for word in words])
        super().__init__(family, context, counts, np.arange(len(words)), is_listed)

    def labels(self) -> tuple[Array, Array]:
        columns = np.repeat(self.context.columns.to_numpy(dtype=object), len(self.words))
        return columns, self.words

    def alpha_by_level(self, alpha: Alpha) -> Array:
        return by_level(alpha, self.words.tolist(), self.context)

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(self.words.tolist(), range(len(self.words)), strict=True))

    def encode(self, table: Table) -> sparse.csr_array:
        tokens = self.family.read(table, self.positions)
        places = cells.recode(tokens.codes, tokens.words, self._places)
        known = places >= 0
        table.unseen.append((self.positions[0], np.count_nonzero(~known)))
        if not known.all():
            table.unseen_cells.append(self._unseen(tokens, known, len(table)))
        shape = (len(table), len(self.words))
        return count_pairs(tokens.rows[known], places[known], shape).astype(float)

    def unseen_once(self, table: Table) -> Array:
        rows, codes, words = self.family.read(table, self.positions)
        is_unseen = np.array([word not in self._places for word in words], dtype=bool)[codes]
        cells, times = np.unique((rows * len(words) + codes)[is_unseen], return_counts=True)
        return np.bincount(cells[times == 1] // max(len(words), 1), minlength=len(table))

    def lengths(self, table: Table) -> Array:
        return np.bincount(self.family.read(table, self.positions).rows, minlength=len(table))

    def _unseen(self, tokens: TokenisedTexts, known: Array, n_rows: int) -> UnseenCells:
        """The texts whose words are mostly unseen, with the commonest such word as the example."""
        lengths = np.bincount(tokens.rows, minlength=n_rows)
        new_words = np.bincount(tokens.rows[~known], minlength=n_rows)
        commonest = np.bincount(tokens.codes[~known]).argmax()
        return UnseenCells(
            self.positions[0],
            unseen=int(np.count_nonzero(2 * new_words > lengths)),
            missing=int(np.count_nonzero(lengths == 0)),
            chance=min(2 * self._chance_of_unseen_word, 1),  # by Markov's inequality
            example=tokens.words[commonest],
        )

    @cached_property
    def _chance_of_unseen_word(self) -> float:
        return chance_of_unseen(self.data[0].sum(axis=0))

    def decode(self, x: sparse.csr_array) -> pd.DataFrame:
        """Each row's words, shuffled so that they are not in alphabetical order."""
        occurrences = np.repeat(self.words[x.indices], x.data)
        row_ends = np.cumsum(x.sum(axis=1))
        documents = np.split(occurrences, row_ends[:-1])
        separator = " " if self.family.analyzer == "word" else ""
        rng = np.random.default_rng(0)
        return pd.DataFrame({0: [separator.join(rng.permutation(words)) for words in documents]})

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        words = self.family.read(table, self.positions).words
        if not words:
            no_contribution = np.zeros(len(self.classes))
            return [Factor(self.context.columns[0], None, no_contribution, skipped="missing")]
        unseen = listing((word for word in words if word not in self._places), most=4)
        return [
            replace(factor, value=unseen) if factor.skipped else factor
            for factor in super().factors(table, estimate)
        ]

"""A column of raw text: a Multinomial over the words seen in training."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, compress
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Table, Target, cells
from bayesnb._data.unseen import UnseenCells, chance_of_unseen
from bayesnb._data.words import split_words
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha
from bayesnb._util.arrays import Array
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

    `alpha` overrides the model's, and may be keyed by word, which puts those words in the
    vocabulary. The other arguments are those of scikit-learn's `CountVectorizer`. Without a
    `token_pattern`, the tokens are words in any script and emoji; a script without spaces, such as
    Chinese, gives its characters and adjacent pairs.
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
        return list(positions[:, None])

    def tokeniser(self) -> Callable[[str], list[str]]:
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

    def tokenise(self, texts: Iterable[object], what: str) -> tuple[Array, Array, list[str]]:
        """For each word in the texts, its row and its code; and the sorted words."""
        split, documents = self.tokeniser(), []
        for text in pd.Series(texts).to_numpy(dtype=object, na_value=""):
            if not isinstance(text, str):
                raise ValueError(
                    f"{what} holds the {type(text).__name__} {show(text)}, but Text takes strings "
                    "(str). Convert the column, or choose another family."
                )
            documents.append(split(text))
        row = np.repeat(np.arange(len(documents)), [len(tokens) for tokens in documents])
        tokens = list(chain.from_iterable(documents))
        vocabulary = sorted(set(tokens))
        places = {word: i for i, word in enumerate(vocabulary)}
        return row, np.array([places[word] for word in tokens], dtype=np.intp), vocabulary

    def read(self, table: Table, positions: Array) -> tuple[Array, Array, list[str]]:
        return self.tokenise(table.values(positions[0]), table.name(positions[0]))

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        row, codes, words = self.read(table, positions)
        return LevelCounts((tuple(words),), tally(codes, len(words), target[row]))

    def blocks(self, statistics: LevelCounts, context: Context) -> list["TextBlock"]:
        listed, split = listed_levels(self.alpha), self.tokeniser()
        for word in listed:
            if not isinstance(word, str) or (
                isinstance(self.analyzer, str) and word not in split(word)
            ):
                raise ValueError(
                    f"alpha names {show(word)}, which is never one of this Text's words."
                )
        column = statistics.column(0)
        words = tuple(sorted({*column[0], *listed})) if listed else column[0]
        counts = spread_over(column, words) if listed else column[1]
        return [TextBlock(self, context, words, counts, listed)] if words else []


def count_words(column: ColumnCounts) -> ColumnCounts:
    """From each class's counts of whole texts to its counts of their words."""
    texts, counts = column
    row, codes, words = Text().tokenise(texts, "A column of sentences")
    limits.check_parameters(len(counts), len(words))
    uses = sparse.csr_array((np.ones(len(row)), (row, codes)), shape=(len(texts), len(words)))
    totals = counts @ uses
    used = totals.any(axis=0)  # a `category` may declare a text that no row holds
    return tuple(compress(words, used)), totals[:, used]


class TextBlock(MultinomialBlock):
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
        return np.repeat(self.context.columns.to_numpy(dtype=object), len(self.words)), self.words

    def alpha_by_level(self, alpha: Alpha) -> Array:
        return by_level(alpha, self.words.tolist(), self.context)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    def encode(self, table: Table) -> sparse.csr_array:
        row, codes, words = self.family.read(table, self.positions)
        word = cells.recode(codes, words, self._places)
        known, shape = word >= 0, (len(table), len(self.words))
        table.unseen.append((self.positions[0], np.count_nonzero(~known)))
        if not known.all():
            example = words[np.bincount(codes[~known]).argmax()]
            table.unseen_cells.append(self._unseen(row, known, len(table), example))
        return sparse.csr_array((np.ones(known.sum()), (row[known], word[known])), shape=shape)

    def _unseen(self, row: Array, known: Array, n_rows: int, example: str) -> UnseenCells:
        """The texts whose words are mostly unseen, given each word's row and if it is known."""
        lengths = np.bincount(row, minlength=n_rows)
        new_words = np.bincount(row[~known], minlength=n_rows)
        return UnseenCells(
            self.positions[0],
            unseen=int(np.count_nonzero(2 * new_words > lengths)),
            blank=int(np.count_nonzero(lengths == 0)),
            chance=min(2 * self._chance_of_unseen_word, 1),  # by Markov's inequality
            example=example,
        )

    @cached_property
    def _chance_of_unseen_word(self) -> float:
        return chance_of_unseen(self.data[0].sum(axis=0))

    def decode(self, x: sparse.csr_array) -> pd.DataFrame:
        rows = np.split(np.repeat(self.words[x.indices], x.data), np.cumsum(x.sum(axis=1))[:-1])
        space, shuffle = (
            " " * (self.family.analyzer == "word"),
            np.random.default_rng(0).permutation,
        )
        return pd.DataFrame({0: [space.join(shuffle(words)) for words in rows]})

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        factors, words = (
            super().factors(table, estimate),
            self.family.read(table, self.positions)[2],
        )
        unseen = listing((word for word in words if word not in self._places), most=4)
        if not words:
            return [
                Factor(self.context.columns[0], None, np.zeros(len(self.classes)), skipped="blank")
            ]
        return [replace(each, value=unseen) if each.skipped else each for each in factors]

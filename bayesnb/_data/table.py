"""`Table`: one view of a DataFrame, an array, a sparse matrix or a list of rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse, sparray

from bayesnb._data import cells
from bayesnb._data.unseen import UnseenCells, warn_if_mostly_unseen
from bayesnb._util import limits
from bayesnb._util.arrays import Array, all_within, spans, to_sparse
from bayesnb._util.errors import listing, nearest, show, warn
from bayesnb._util.threads import thread_count

type Rows = pd.DataFrame | ArrayLike | sparray  # X, as users give it

LARGE_CELLS = 5_000_000  # below this, NumPy has finished before numba has loaded
CHUNK_CELLS = 2_000_000
DENSE_FROM_SPARSE = 100  # columns


@dataclass(slots=True)
class Table:
    """Rows of input. Families ask it for their columns, by position, in the form they need."""

    data: Any
    columns: pd.Index
    kinds: Array
    large: bool  # whether the whole job, not this chunk, is worth a kernel, and numba is there
    notes: list[tuple[str, int]] = field(default_factory=list)
    unseen: list[tuple[Array | int, int | np.integer]] = field(
        default_factory=list
    )  # where, how many
    unseen_cells: list[UnseenCells] = field(default_factory=list)
    unknown: Array | None = None  # (rows, columns): blanks that were left out, and not left empty

    @classmethod
    def of(cls, X: Any, columns: pd.Index | None = None, model: str = "BayesianNB") -> "Table":
        """Wrap X. With a fitted model's `columns`, match X's to them."""
        data = _as_data(X)
        if columns is not None and _is_dicts(X) and data.columns.isin(columns).all():
            data = data.reindex(columns=columns)  # no key is mistyped, so the rest are unknown
        if columns is not None:
            data = _match(data, columns, model)
        elif isinstance(data, pd.DataFrame):
            columns = data.columns
        else:
            columns = pd.RangeIndex(data.shape[1])
        size = data.nnz if issparse(data) else data.size
        large = size >= LARGE_CELLS and find_spec("numba") is not None
        table = cls(data, columns, _kinds(data, columns), large)
        return table.given_as(X) if _is_dicts(X) else table

    def given_as(self, dicts: Sequence[Mapping]) -> "Table":
        """The same table, knowing that its rows were dicts, which may leave columns out."""
        names = self.columns.tolist()
        return replace(
            self, unknown=np.array([[name not in row for name in names] for row in dicts])
        )

    def without_cells(self, hidden: Array) -> "Table":
        """The same dense table, with the cells where `hidden` is true made unknown."""
        if isinstance(self.data, pd.DataFrame):
            data = self.data.mask(hidden)
        else:
            data = np.where(hidden, np.nan, self.data)
        unknown = hidden if self.unknown is None else hidden | self.unknown
        return replace(self, data=data, kinds=_kinds(data, self.columns), unknown=unknown)

    def __len__(self) -> int:
        return self.data.shape[0]

    @property
    def sparse(self) -> bool:
        return issparse(self.data)

    @property
    def index(self) -> pd.Index:
        return self.data.index if isinstance(self.data, pd.DataFrame) else pd.RangeIndex(len(self))

    @property
    def threads(self) -> int:
        return thread_count() if self.large else 1

    def name(self, position: int) -> str:
        return f"Column {show(self.columns[position])}"

    def rows(self, which: slice | Array) -> "Table":
        if isinstance(self.data, pd.DataFrame):
            data = self.data.iloc[which]
        elif self.sparse and isinstance(which, slice):
            data = _sparse_view(self.data, which)
        else:
            data = self.data[which]
        unknown = None if self.unknown is None else self.unknown[which]
        return replace(self, data=data, unknown=unknown)

    def quiet(self) -> "Table":
        """For a second look at rows whose warnings have been counted."""
        return replace(self, notes=[], unseen=[], unseen_cells=[])

    def without_kernels(self) -> "Table":
        """For work that kernels would not speed up."""
        return replace(self, large=False)

    def chunks(self, most: int = 1 << 16) -> Iterator[tuple[slice, "Table"]]:
        if not self.sparse:
            most = min(most, max(CHUNK_CELLS // len(self.columns), 1024))
        if len(self) <= most:
            return iter([(slice(0, len(self)), self)])
        return ((rows, self.rows(rows)) for rows in spans(len(self), most))

    def unchecked_numbers(self, positions: Array) -> Array:
        """(rows, columns) with NaN for blanks, as a view where possible, for the kernels."""
        block = self._select(positions)
        if self.sparse:
            if len(positions) > DENSE_FROM_SPARSE:
                raise TypeError(
                    f"Sparse input would have to be made dense for {len(positions):,} columns. "
                    "Use Multinomial or Bernoulli for them, or pass X.toarray()."
                )
            block = block.toarray()
        elif isinstance(block, pd.DataFrame):
            for position in positions[self.kinds[positions] == cells.LABEL]:
                for level in self.levels(position)[1]:
                    if isinstance(level, str):
                        raise ValueError(
                            f"{self.name(position)} holds strings (str {show(level)}), but its "
                            "family takes numbers (int or float). Convert it with pd.to_numeric, "
                            "or fit it as Categorical."
                        )
            block = _frame_numbers(block)
        return block if block.dtype in ("f8", "f4", "i8", "i4", "u1", "i1") else block.astype("f8")

    def numbers(self, positions: Array) -> Array:
        """(rows, columns) of float64, with NaN for blanks."""
        x = self.unchecked_numbers(positions).astype(np.float64, copy=False)
        return self._bounded(x, x, positions)

    def unchecked_sparse(self, positions: Array) -> csr_array:
        block = self._select(positions)
        if self.sparse:
            return block
        if isinstance(block, pd.DataFrame) and all(
            isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in block.dtypes
        ):
            return csr_array(block.sparse.to_coo())
        return to_sparse(self.unchecked_numbers(positions))

    def sparse_numbers(self, positions: Array) -> csr_array:
        """float64, with each cell stored at most once, and NaN for blanks. It may be a view."""
        x = self.unchecked_sparse(positions).astype(np.float64, copy=False)
        if not x.has_canonical_format:
            x = x.copy()
            x.sum_duplicates()
        return self._bounded(x.data, x, positions)

    def _bounded[X](self, values: Array, x: X, positions: Array) -> X:
        if not all_within(values, -limits.MAGNITUDE, limits.MAGNITUDE):
            self.refuse(np.abs(values) > limits.MAGNITUDE, x, positions, _TOO_LARGE)
        return x

    def values(self, position: int) -> Any:
        if not isinstance(self.data, pd.DataFrame):
            return (
                self.unchecked_numbers(np.array([position]))[:, 0]
                if self.sparse
                else (self.data[:, position])
            )
        column = self.data.iloc[:, position]
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array

    def blanks(self) -> Array:
        """(rows, columns): which cells of a dense table are blank."""
        return np.asarray(pd.isna(self.data))

    def levels(self, position: int) -> tuple[Array, list[Any]]:
        return cells.factorize(self.values(position), self.name(position))

    def refuse(self, bad: Array, x: Any, positions: Array, message: str) -> None:
        """Name the first bad cell of x, which is dense or sparse, if there is one."""
        if not bad.any():
            return
        if issparse(x):
            column, value = x.indices[bad.argmax()], x.data[bad.argmax()]
        else:
            column, value = np.nonzero(bad)[1][0], x[bad][0]
        raise ValueError(f"{self.name(positions[column])} holds {value:g}. {message}")

    def note(self, message: str, rows: Any) -> None:
        """Count rows towards a warning. Chunks share the notes, so that it is given once."""
        if rows:
            self.notes.append((message, int(rows)))

    def count_unseen(self) -> Array:
        """For each column, how many levels or words the blocks have found no parameter for."""
        counts = np.zeros(len(self.columns), dtype=int)
        for positions, count in self.unseen:
            np.add.at(counts, positions, count)
        return counts

    def give_warnings(self) -> None:
        by_column = defaultdict(list)
        for chunk in self.unseen_cells:
            by_column[chunk.position].append(chunk)
        for position in sorted(by_column):
            warn_if_mostly_unseen(self.columns[position], by_column[position], len(self))
        totals: Counter[str] = Counter()
        for message, rows in self.notes:
            totals[message] += rows
        for message, rows in totals.items():
            warn(f"In {rows:,} of {len(self):,} rows, {message}", rows, message)

    def _select(self, positions: Array) -> Any:
        if len(positions) == len(self.columns):
            return self.data
        contiguous = positions[-1] - positions[0] + 1 == len(positions)
        which = slice(positions[0], positions[-1] + 1) if contiguous else positions
        return (self.data.iloc if isinstance(self.data, pd.DataFrame) else self.data)[:, which]


_TOO_LARGE = (
    f"Infinity and values past ±{limits.MAGNITUDE:g} are refused: rescale the column, or make "
    "the cell blank (NaN)."
)


def _is_dicts(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)


def _as_data(X: Any) -> Any:
    if hasattr(X, "to_pandas"):  # Arrow and Polars
        X = X.to_pandas()
    if _is_dicts(X):
        X = pd.DataFrame(X)
    if isinstance(X, pd.DataFrame):
        if not X.columns.is_unique:
            twice = X.columns[X.columns.duplicated()].unique()
            raise ValueError(f"More than one column is called {listing(twice)}. Rename them.")
        if any(isinstance(dtype, pd.ArrowDtype) for dtype in X.dtypes):
            X = X.apply(cells.without_views)
    elif isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data)
    elif not issparse(X):
        X = cells.as_array(X, "X")
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2D table with rows of equal length, got {X.ndim}D input. Reshape your "
            "data: [row] for one row, or frame[[name]] or array.reshape(-1, 1) for one column."
        )
    if X.shape[1] == 0:
        raise ValueError(
            f"Found 0 feature(s) (shape={X.shape}) while a minimum of 1 is required. Give X a "
            "column."
        )
    if issparse(X):
        X = csr_array(X)
        if X.dtype == bool and not X.has_canonical_format:  # True stored twice is still True
            X = X.copy()
            X.sum_duplicates()
        return X
    if isinstance(X, np.ndarray) and X.dtype.kind not in "fiub":
        return pd.DataFrame(X, dtype=object if X.dtype.kind == "O" else None).rename_axis(
            columns=_POSITIONS
        )
    return X


_POSITIONS = "position in the array"  # marks a frame whose columns have no names of their own


def _match(data: Any, columns: pd.Index, model: str) -> Any:
    if isinstance(data, pd.DataFrame) and data.columns.name != _POSITIONS:
        if data.columns.equals(columns):
            return data
        missing = columns[~columns.isin(data.columns)]
        if missing.empty:
            return data.iloc[:, data.columns.get_indexer(columns)]
        fitted_by_name = not columns.equals(pd.RangeIndex(len(columns)))
        if fitted_by_name and not data.columns.equals(pd.RangeIndex(data.shape[1])):
            others = data.columns[~data.columns.isin(columns)]
            hint = f" {nearest(missing[0], others)}" if len(others) else ""
            raise ValueError(
                f"X lacks the column(s) {listing(missing)}, which the model was fitted on. Add "
                f"them, blank if unknown.{hint}"
            )
    if data.shape[1] != len(columns):
        raise ValueError(
            f"X has {data.shape[1]} features, but {model} is expecting {len(columns)} features "
            f"as input: {listing(columns)}."
        )
    return data


def _kinds(data: Any, columns: pd.Index) -> Array:
    if not isinstance(data, pd.DataFrame):
        plain = data.dtype.kind in "fiu"
        return np.full(len(columns), cells.NUMBER if plain else cells.dtype_kind(data.dtype))
    dtypes = data.dtypes.tolist()
    known = {dtype: cells.dtype_kind(dtype) for dtype in set(dtypes)}
    kinds = np.array([known[dtype] for dtype in dtypes])
    for position in np.flatnonzero(kinds >= cells.OBJECT):
        column, what = data.iloc[:, position], f"Column {show(columns[position])}"
        if kinds[position] == cells.OTHER and column.notna().any():
            raise TypeError(
                f"{what} holds {column.dtype} values, such as {column.dropna().iloc[0]}, which "
                "have no family. Leave it out, or derive numbers or strings from it."
            )
        kinds[position] = cells.value_kind(column.to_numpy(dtype=object), what)
    return kinds


def _frame_numbers(frame: pd.DataFrame) -> Array:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(frame.dtypes)):
        return frame.to_numpy()
    x = np.full(frame.shape, np.nan, order="F")
    for j, (_, column) in enumerate(frame.items()):
        present = column.notna().to_numpy()
        x[present, j] = column[present].to_numpy(dtype=np.float64) if present.any() else ()
    return x


def _sparse_view(matrix: csr_array, rows: slice) -> csr_array:
    """The rows without a copy, which both slicing and the constructor would make."""
    pointers = matrix.indptr[rows.start : rows.stop + 1]
    stored = slice(pointers[0], pointers[-1])
    view = csr_array((len(pointers) - 1, matrix.shape[1]), dtype=matrix.dtype)
    view.data, view.indices = matrix.data[stored], matrix.indices[stored]
    view.indptr = pointers - pointers[0]
    return view

"""Dask DataFrames and arrays: a result for each partition, merged in a tree; lazy prediction."""

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import batched, islice
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._data.table import Rows
from bayesnb._data.target import Labels, SampleWeights

type Lazy = Any  # a Dask collection, or one of its partitions


def is_dask(X: object) -> bool:
    return type(X).__module__.startswith("dask")


def _partitions(X: Lazy) -> list[Lazy]:
    # Optimising could fuse X's partitions and y's differently, and then they would not pair up.
    if not hasattr(X, "npartitions") or X.ndim > 2:
        raise ValueError("Expected a 2D table. Reshape your data to rows and columns.")
    if hasattr(X, "chunks"):
        whole_rows = X if X.numblocks[1:] in ((), (1,)) else X.rechunk({1: -1})
        return list(whole_rows.to_delayed(optimize_graph=False).ravel())
    return X.to_delayed(optimize_graph=False)


def _known_lengths(X: Lazy) -> tuple[int, ...] | None:
    return X.chunks[0] if hasattr(X, "chunks") and not np.isnan(X.shape[0]) else None


def _alongside(X: Lazy, values: Lazy, name: str) -> list[Lazy]:
    """y, the weights or the groups, cut to match X's partitions."""
    import dask

    partitions, lengths = _partitions(X), _known_lengths(X)
    if values is None or np.isscalar(values):
        return [values] * len(partitions)
    if is_dask(values) and not _known_lengths(values):
        if len(own := _partitions(values)) != len(partitions):
            raise ValueError(
                f"X has {len(partitions)} partitions but {name} has {len(own)}. Take both from one "
                "Dask DataFrame, or repartition them alike."
            )
        return own
    lengths = lengths or dask.compute(*(dask.delayed(len)(partition) for partition in partitions))
    if len(values) != sum(lengths):
        raise ValueError(f"X has {sum(lengths):,} rows but {name} has {len(values):,}.")
    if is_dask(values):
        return _partitions(values.rechunk({0: lengths}))
    values = np.array(values, dtype=object) if isinstance(values, list) else np.asarray(values)
    return np.split(values, np.cumsum(lengths)[:-1])


def map_reduce[T](
    function: Callable[..., T],
    merge: Callable[[T, T], T],
    X: Rows,
    y: Labels,
    weights: SampleWeights,
    groups: Lazy = None,
    starts: Iterable[int] | None = None,
) -> T:
    """`function(X, y, weights)` of each partition, merged in order, in a tree.

    With `starts`, it also gets the partition's groups, and the next of those numbers.
    """
    import dask

    # Left to itself, Dask would take apart any dataclass that the function holds.
    of_partition = dask.delayed(function, traverse=False)
    pair = dask.delayed(reduce, traverse=False)
    arguments = [_partitions(X), _alongside(X, y, "y"), _alongside(X, weights, "sample_weight")]
    if starts is not None:
        arguments += [_alongside(X, groups, "groups"), list(islice(starts, len(arguments[0])))]
    level = [of_partition(*piece) for piece in zip(*arguments, strict=True)]
    while len(level) > 1:
        level = [pair(merge, list(two)) for two in batched(level, 2)]
    return level[0].compute()


def lazily(predict: Callable[[Rows], Lazy], X: Lazy) -> Lazy:
    """`predict` on each partition, as a Dask array or DataFrame."""
    import dask
    import dask.array as da
    import dask.dataframe as dd

    no_rows = X._meta if not hasattr(X, "chunks") else np.empty((0, X.shape[1]))
    empty, lengths = predict(no_rows), _known_lengths(X)
    function = dask.delayed(predict, traverse=False)
    partitions = [function(partition) for partition in _partitions(X)]
    if isinstance(empty, pd.DataFrame):
        if lengths:  # number an array's rows across partitions
            ends = np.cumsum(lengths)
            partitions = [
                p.set_axis(pd.RangeIndex(e - n, e))
                for p, e, n in zip(partitions, ends, lengths, strict=True)
            ]
        return dd.from_delayed(partitions, empty, getattr(X, "divisions", None), verify_meta=False)
    shapes = [(n, *empty.shape[1:]) for n in lengths or [np.nan] * len(partitions)]
    arrays = [
        da.from_delayed(partition, shape, empty.dtype)
        for partition, shape in zip(partitions, shapes, strict=True)
    ]
    return da.concatenate(arrays)

"""The kernel for `splitting.split_leaves`. It adds whole numbers, so the two agree exactly."""

import numpy as np

from bayesnb._speed.kernels import kernel
from bayesnb._util.arrays import Array


def split_leaves(
    growing: tuple[Array, ...], bounds: Array, candidates: Array, uniforms: Array, max_features: int
) -> tuple[Array, ...]:
    """The fields of `Splits`, given those of `GrowingRows`."""
    n_leaves = len(bounds)
    choices = np.full((n_leaves, 3), -1)  # the input, the cut and the middle
    weights = np.zeros((n_leaves, 2), np.int64)
    impurities = np.zeros((n_leaves, 2))
    # The room to work in is made here, since each allocation in a kernel is slow to compile.
    scratch = np.empty((4, np.diff(bounds).max()), np.int64)
    results = (choices, weights, impurities)
    _split_leaves(*growing, bounds, candidates, uniforms, max_features, scratch, *results)
    return *choices.T, weights, impurities


@kernel
def _split_leaves(
    ranks: Array,
    is_binary: Array,
    labels: Array,
    all_rows: Array,
    all_weights: Array,
    bounds: Array,
    candidates: Array,
    uniforms: Array,
    max_features: int,
    scratch: Array,
    choices: Array,
    child_weights: Array,
    impurities: Array,
) -> None:
    run_stops = scratch[0]
    run_weights = scratch[1]
    for leaf in range(len(bounds)):
        rows = all_rows[bounds[leaf, 0] : bounds[leaf, 1]]
        weights = all_weights[bounds[leaf, 0] : bounds[leaf, 1]]

        n_runs = 0
        run_weight = 0
        for i in range(len(rows)):
            run_weight += weights[i]
            if i + 1 == len(rows) or labels[rows[i]] != labels[rows[i + 1]]:
                run_stops[n_runs] = i + 1
                run_weights[n_runs] = run_weight
                n_runs += 1
                run_weight = 0

        least_impurity = np.inf
        n_competing = 0
        for candidate in range(candidates.shape[1]):
            j = candidates[leaf, candidate]
            low = high = ranks[j, rows[0]]
            if is_binary[j]:  # the first different value settles its range
                for i in range(len(rows)):
                    rank = ranks[j, rows[i]]
                    if rank != low:
                        low, high = min(low, rank), max(low, rank)
                        break
            else:
                for i in range(len(rows)):
                    low = min(low, ranks[j, rows[i]])
                    high = max(high, ranks[j, rows[i]])
            if low == high:
                continue
            cut = low + int(uniforms[leaf, candidate] * (high - low))

            left = right = left_squares = right_squares = run_start = 0
            for run in range(n_runs):
                on_left = 0
                for i in range(np.uint64(run_start), np.uint64(run_stops[run])):
                    on_left += weights[i] * (ranks[j, rows[i]] <= cut)
                on_right = run_weights[run] - on_left
                left += on_left
                right += on_right
                left_squares += on_left * on_left
                right_squares += on_right * on_right
                run_start = run_stops[run]
            of_left = (left * left - left_squares) / left
            of_right = (right * right - right_squares) / right

            if of_left + of_right < least_impurity:
                least_impurity = of_left + of_right
                choices[leaf, 0], choices[leaf, 1] = j, cut
                child_weights[leaf, 0], child_weights[leaf, 1] = left, right
                impurities[leaf, 0], impurities[leaf, 1] = of_left, of_right
            n_competing += 1
            if n_competing == max_features:
                break

        if n_competing:
            column = ranks[choices[leaf, 0]]
            n_left = _partition(column, choices[leaf, 1], rows, weights, scratch[2], scratch[3])
            choices[leaf, 2] = bounds[leaf, 0] + n_left


@kernel
def _partition(
    column: Array, cut: int, rows: Array, weights: Array, right_rows: Array, right_weights: Array
) -> int:
    """Each row is written to both sides, since the processor could not predict a branch."""
    n_left = n_right = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint64(n_left)] = right_rows[np.uint64(n_right)] = row
        weights[np.uint64(n_left)] = right_weights[np.uint64(n_right)] = weights[i]
        goes_left = int(column[row] <= cut)
        n_left += goes_left
        n_right += 1 - goes_left
    for i in range(n_right):
        rows[np.uint64(n_left + i)] = right_rows[i]
        weights[np.uint64(n_left + i)] = right_weights[i]
    return n_left

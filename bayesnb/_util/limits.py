"""Sizes past which work is refused before it allocates. docs/guide.md states them."""

from collections.abc import Iterable

from bayesnb._util.errors import show

CLASSES = 10_000
LEVELS = 100_000  # in one categorical column
PARAMETERS = 100_000_000
MCMC_PARAMETERS = 10_000
DRAWS = 10_000_000  # in all chains together
DRAWN_VALUES = 250_000_000  # 2 GB of draws handed to the user at once
CELL_CHARACTERS = 10_000_000  # in one cell of a text file
MAGNITUDE = 1e100  # sums of squares stay far from overflow


def check_parameters(n_classes: int, per_class: int) -> None:
    if n_classes * per_class > PARAMETERS:
        raise ValueError(
            f"{n_classes:,} classes with {per_class:,} parameters each is past the limit of "
            f"{PARAMETERS:,} parameters. Use fewer classes, columns, levels or words."
        )


def check_levels(sizes: Iterable[int], columns: Iterable[object]) -> None:
    for size, column in zip(sizes, columns, strict=True):
        if size > LEVELS:
            raise ValueError(
                f"Column {show(column)} has {size:,} levels or more, past the limit of {LEVELS:,}. "
                "Leave it out if it is an identifier, or declare it Text."
            )


def check_drawn_values(size: int, what: str, remedy: str) -> None:
    if size > DRAWN_VALUES:
        raise ValueError(
            f"{what} would take {size * 8 / 1e9:.1f} GB of memory, past the limit of "
            f"{DRAWN_VALUES * 8 / 1e9:g} GB. {remedy}"
        )

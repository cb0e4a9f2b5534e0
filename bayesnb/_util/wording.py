"""Numbers and labels, as a reader should see them."""

import numpy as np
from rich.cells import cell_len, set_cell_size

from bayesnb._util.errors import printable


def counted(number: float, noun: str) -> str:
    """Such as "1 row" and "2 classes"."""
    if round(number) != 1:
        noun += "es" if noun.endswith("s") else "s"
    return f"{number:,.0f} {noun}"


def clipped(value: object, most: int) -> str:
    """The middle goes, since long labels often differ only at one end."""
    text = str(value)
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def short(value: object, most: int = 24) -> str:
    """A user's value as a label, cut to the width of `most` letters."""
    text = printable(value)
    if cell_len(text) <= most:
        return text
    return set_cell_size(text, most - 1).rstrip() + "…"


def quoted(value: object) -> str:
    """A user's label within a sentence."""
    return f"'{clipped(value, 160)}'" if isinstance(value, str) else str(value)


def in_words(names: list[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 2 more"."""
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def class_name(label: object) -> str:
    """A bare 0 or 1 would read as a quantity."""
    return quoted(label) if isinstance(label, str) else f"class {label}"


def figure(value: float, digits: int = 4) -> str:
    """A number to so many significant digits. A large one is written out, as in "12,346"."""
    if np.isnan(value):
        return "undefined"
    if np.isinf(value):
        return "infinite"
    if 10**digits - 1 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def score(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1000 else figure(value)


def chance(value: float) -> str:
    """A probability. Rounding must not turn a near certainty into a certainty."""
    if value < 0.001:
        return "< 0.001"
    if value > 0.999:
        return "> 0.999"
    return score(value)


def chances(lower: float, upper: float) -> str:
    """An interval of probabilities, whose ends may round alike."""
    if chance(lower) == chance(upper):
        return chance(lower)
    return f"{chance(lower)} to {chance(upper)}"


def percent(proportion: float) -> str:
    """A proportion as a percentage, which is 0% or 100% only if it is exactly that."""
    if np.isnan(proportion):
        return "undefined"
    if 0 < proportion < 0.001:
        return "< 0.1%"
    if 0.999 < proportion < 1:
        return "> 99.9%"
    return f"{proportion:.1%}"

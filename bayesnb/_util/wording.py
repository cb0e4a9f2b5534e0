"""Numbers as a reader should see them."""

import numpy as np


def counted(number: float, noun: str) -> str:
    """Such as "1 row" and "2 classes"."""
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else plural}"


def clipped(value: object, most: int) -> str:
    """The middle goes, since long labels often differ only at one end."""
    text = str(value)
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def quoted(value: object) -> str:
    """A user's label within a sentence."""
    return f"'{clipped(value, 160)}'" if isinstance(value, str) else str(value)


def in_words(names: list[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 2 more"."""
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def class_name(label: object) -> str:
    """A bare 0 or 1 would read as a quantity."""
    return quoted(label) if isinstance(label, str) else f"class {label}"


def figure(value: float, digits: int = 4) -> str:
    if not np.isfinite(value):
        return "undefined" if np.isnan(value) else "infinite"
    return f"{value:,.0f}" if 10**digits - 1 <= abs(value) < 1e15 else f"{value:.{digits}g}"


def score(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1000 else figure(value)


def chance(value: float) -> str:
    """A probability. Rounding must not turn a near certainty into a certainty."""
    return "< 0.001" if value < 0.001 else "> 0.999" if value > 0.999 else score(value)


def chances(lower: float, upper: float) -> str:
    """An interval of probabilities, whose ends may round alike."""
    return " to ".join(dict.fromkeys([chance(lower), chance(upper)]))


def percent(share: float) -> str:
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "< 0.1%" if share < 0.5 else "> 99.9%"
    return "undefined" if np.isnan(share) else f"{share:.1%}"

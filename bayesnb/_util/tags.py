"""The fixed names under which classes are saved, so that the code can change around old files."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

CLASSES: dict[str, type] = {}
TAGS: dict[type, str] = {}
_FIELD_TAGS: dict[type, list[str]] = {}


def saved[C: type](tag: str, field_tags: str = "") -> Callable[[C], C]:
    """Let a class be saved as `tag`, and its fields, in order, as the words of `field_tags`.

    A family needs no `field_tags`: its fields are its arguments, whose names are fixed already.
    """

    def register(cls: C) -> C:
        if tag in CLASSES and CLASSES[tag] is not cls:
            raise ValueError(f"The tag {tag!r} is taken.")
        CLASSES[tag] = cls
        TAGS[cls] = tag
        _FIELD_TAGS[cls] = field_tags.split()
        return cls

    return register


def field_names(cls: Any) -> dict[str, str]:
    """Each field's name in the code, by its tag in a file."""
    names = [field.name for field in fields(cls)]
    return dict(zip(_FIELD_TAGS[cls] or names, names, strict=True))

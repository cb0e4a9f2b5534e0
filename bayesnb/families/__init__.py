"""The families: how cells become statistics, and which distribution those update.

`family.py` and `block.py` say what a family provides, and `poisson.py` is a short, whole example.
Every file here is imported, so a new family needs no registering.
"""

from importlib import import_module
from pkgutil import iter_modules

from bayesnb._util import tags
from bayesnb.families.family import Family

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

# What `from bayesnb import …` and the command's --family offer.
FAMILIES = {
    tag: cls for tag, cls in tags.CLASSES.items() if issubclass(cls, Family) and cls.offered
}

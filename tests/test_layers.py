"""The order of the layers, and what keeps them apart."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import bayesnb
from bayesnb.families import FAMILIES
from tests.support import CASES

ROOT = Path(bayesnb.__file__).parent
LAYERS = [
    "_version",
    "_util",
    "_data",
    "distributions",
    "_speed",
    "families",
    "model",
    "bridges.coordinates",
    "decisions",
    "inspection",
    "evaluation",
    "population",
    "generative",
    "seminaive",
    "bridges",
    "estimators",
    "datasets",
    "explorer",
    "plots",
    "app",
    "__main__",
]
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_bytes())
    )
    for path in ROOT.rglob("*.py")
}
PACKAGE = "bayesnb"  # which offers the public names of every layer, and so belongs to none


def imports(tree):
    """The package's modules that this imports anywhere: in functions, or only for types, too."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "A relative import would not be counted."
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                found.add(submodule if submodule in MODULES else node.module)
    return found & MODULES.keys()


GRAPH = {name: imports(tree) for name, tree in MODULES.items()}


def layer(module):
    """The place of the longest name in `LAYERS` that the module lies within."""
    within = [name for name in LAYERS if f"{module}.".startswith(f"bayesnb.{name}.")]
    return LAYERS.index(max(within, key=len))


def nodes(*layers):
    trees = [
        tree for name, tree in MODULES.items() if name != PACKAGE and name.split(".")[1] in layers
    ]
    return [node for tree in trees for node in ast.walk(tree)]


def test_every_kind_of_import_is_counted():
    source = """
import bayesnb.decisions
if TYPE_CHECKING:
    from bayesnb.model.base import Model
def later():
    from bayesnb.model import naive
"""
    expected = {"bayesnb.decisions", "bayesnb.model.base", "bayesnb.model.naive"}
    assert imports(ast.parse(source)) == expected


def test_a_layer_imports_only_earlier_ones():
    pairs = [(a, b) for a in GRAPH for b in GRAPH[a] if PACKAGE not in (a, b)]
    assert [(a, b) for a, b in pairs if layer(b) > layer(a)] == []


def test_no_imports_form_a_cycle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES)


def test_presentation_uses_no_private_member_of_another_object():
    found = [n for n in nodes("explorer", "plots", "app") if isinstance(n, ast.Attribute)]
    private = [n for n in found if n.attr.startswith("_") and not n.attr.startswith("__")]
    assert [ast.unparse(n) for n in private if ast.unparse(n.value) != "self"] == []


def test_every_family_has_a_case():
    assert {type(case.family) for case in CASES.values()} == set(FAMILIES.values())

"""Sphinx's settings. `build.py` gathers the sources, and then starts Sphinx with these."""

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.util.logging import getLogger

import bayesnb
from docs.site.reference import escape_plain_text, head_closing_remarks

project = "bayesnb"
release = bayesnb.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]

myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_fence_as_directive = ["math"]
myst_heading_anchors = 4

nb_execution_mode = "off"  # each page that is to be run says so itself
nb_execution_in_temp = True
nb_execution_timeout = 600
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_merge_streams = True

default_role = "literal"
autodoc_typehints = "none"  # the docstrings give the types in words
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
smartquotes = False  # quotation marks in docstrings are Python's
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"bayesnb {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_math_renderer = "mathml"

# latex2mathml lacks `aligned`, and its \bar is too small to see.
LATEX_SYNONYMS = {"{aligned}": "{split}", r"\bar ": r"\overline ", r"\bar{": r"\overline{"}


def mathml(node, display):
    latex = node.astext()
    for written, understood in LATEX_SYNONYMS.items():
        latex = latex.replace(written, understood)
    markup = convert(latex, display=display)
    if "\\" in markup or "<mi>&</mi>" in markup:
        getLogger(__name__).warning("latex2mathml cannot draw %s", latex, location=node)
    # It takes \sim for a letter, which gets no space around it.
    return markup.replace("<mi>&#x0007E;</mi>", "<mo>&#x0223C;</mo>")


def inline_math(translator, node):
    translator.body.append(mathml(node, "inline"))
    raise nodes.SkipNode


def block_math(translator, node):
    translator.body.append(f'<div class="formula">{mathml(node, "block")}</div>')
    raise nodes.SkipNode


def setup(app):
    # Browsers draw MathML themselves, so the site needs no script from the network.
    app.add_html_math_renderer("mathml", (inline_math, None), (block_math, None))
    # Napoleon, which reads the NumPy style, comes between these two, at 500.
    app.connect("autodoc-process-docstring", head_closing_remarks, priority=400)
    app.connect("autodoc-process-docstring", escape_plain_text, priority=600)

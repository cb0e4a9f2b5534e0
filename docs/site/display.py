"""How results look. This is the hidden first cell of every page that the build runs."""

import matplotlib.pyplot as plt
import pandas as pd
import sklearn
from IPython import get_ipython
from IPython.core.pylabtools import print_figure
from IPython.display import Image, display
from matplotlib.artist import Artist
from matplotlib.figure import Figure


def _show_once(figure):
    """A notebook would show a returned figure twice: as the result, and as an open figure."""
    display(Image(print_figure(figure, dpi=130)))
    plt.close(figure)


get_ipython().run_line_magic("matplotlib", "inline")
_formatter = get_ipython().display_formatter.ipython_display_formatter
_formatter.for_type(Figure, _show_once)
# Matplotlib and ArviZ return these beside the figure, and they say nothing more.
_formatter.for_type(Artist, lambda _: None)
_formatter.for_type_by_name("arviz_plots.plot_collection", "PlotCollection", lambda _: None)
pd.set_option("display.max_rows", 12, "display.min_rows", 8, "display.precision", 3)
sklearn.set_config(display="text")

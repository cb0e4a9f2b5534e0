import shutil

import matplotlib.pyplot as plt
import pytest
from matplotlib import font_manager

from bayesnb import plots
from bayesnb.plots import style


@pytest.mark.parametrize("others", [[], ["DejaVu Serif"]])
def test_an_unreadable_font_is_skipped(tmp_path, monkeypatch, request, others):
    (tmp_path / "Hiragino.ttc").touch()
    (tmp_path / "PingFang.ttc").write_bytes(b"ttcf" + bytes(100))
    for name in others:
        shutil.copy(font_manager.findfont(name), tmp_path / "wqy.ttf")
    paths = [str(path) for path in (tmp_path / "Heiti-gone.ttc", *tmp_path.iterdir())]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", font_manager.fontManager.ttflist[:])
    style._cjk_font.cache_clear()
    request.addfinalizer(style._cjk_font.cache_clear)
    figure = plots.prior_posterior({"white": 7, "red": 3})
    plt.close(figure)
    assert figure.axes[0].xaxis.label.get_fontfamily() == ["sans-serif", *others]

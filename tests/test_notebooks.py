import re

import pytest

from notebooks.run import LESSONS, execute


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_draws_without_warnings(path):
    cells = [cell for cell in execute(path).cells if cell.cell_type == "code"]
    assert [o.text for cell in cells for o in cell.outputs if o.get("name") == "stderr"] == []
    figures = [cell for cell in cells if re.search(r"plots\.(?!explorer)|\.plot[_(]", cell.source)]
    assert figures
    assert all(any("image/png" in o.get("data", {}) for o in cell.outputs) for cell in figures)

"""Tests that give the model doubtful input on purpose, and the warning that each must get past."""

import pytest

WILD = "In the training rows"
EXPECTED_WARNINGS = {
    "test_float32_with_constant_and_outlying_columns": WILD,
    "test_leave_one_out_survives_an_outlier": WILD,
    "test_it_equals_a_plain_fit_on_the_other_rows": WILD,
    "test_awkward_tables_give_finite_answers": WILD,
    "test_codes": ".*unseen in training",
    "test_memory_does_not_grow_with_the_rows": "X does not have valid feature names",
}


def pytest_collection_modifyitems(items):
    for item in items:
        message = EXPECTED_WARNINGS.get(getattr(item, "originalname", None))
        if message:
            item.add_marker(pytest.mark.filterwarnings(f"ignore:{message}"))

"""Every form of ARFF that Weka's description allows gives the values that were written."""

import random
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bayesnb import BayesianNB, BayesNBWarning, Multinomial, read_table
from bayesnb.app.reading.formats.weka import Arff

PLAIN = "@relation r\n@attribute a {x,y}\n@attribute n numeric\n@data\nx,1.5\ny,?\n"


def parsed(text):
    return Arff(Path("t.arff"), text.split("\n"))


def columns(source):
    return pa.Table.from_batches(source.batches(3)).to_pydict()


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("{x,y}", "{x,y} % a comment, with 'a quote"),
        ("x,1.5", "x,1.5 % a comment"),
        ("x,1.5", "x,1.5%comment"),
        ("x,1.5", "x\t1.5"),
        ("x,1.5", "  x   1.5,"),
        ("x,1.5", '"x", 15e-1, {1}'),
        ("x,1.5", "{1 1.5}"),
        ("y,?", "{0 'y', 1 ?}, {1.0}"),
        ("a {x,y}", "a{x,y}"),
        ("{x,y}", "{ 'x', 'y' }"),
        ("@attribute a ", "\t@ATTRIBUTE\t'a'\t"),
        ("@relation r", "% title\n\n\t@Relation\t'r s'"),
        ("numeric", "REAL[0,2]"),
        ("@data", "@DATA % rows\n\n% more"),
    ],
)
def test_other_ways_to_write_one_table(read, plain, other):
    expected = pd.DataFrame({"a": pd.Categorical(["x", "y"]), "n": [1.5, np.nan]})
    table = read(PLAIN.replace(plain, other), "t.arff")
    pd.testing.assert_frame_equal(table.assign(n=np.asarray(table.n)), expected)


def test_a_name_may_hold_the_name_of_a_type(read):
    table = read(PLAIN.replace("a {", "'start date known' {"), "t.arff")
    assert table["start date known"].cat.categories.tolist() == ["x", "y"]


def test_escapes_and_a_quoted_question_mark(read):
    levels = r"""'it\'s', "a\\b\tc", '5\%', '?', '\101'"""
    rows = levels.replace(", ", "\n")
    table = read(f"@relation r\n@attribute a {{{levels}}}\n@data\n{rows}\n", "t.arff")
    assert table.a.tolist() == ["it's", "a\\b\tc", "5%", "?", "A"]


def test_a_comment_after_many_levels(read):
    levels = ",".join(f"level{i}" for i in range(3000))
    table = read(PLAIN.replace("{x,y}", f"{{x,y,{levels}}} % comment"), "t.arff")
    assert len(table.a.cat.categories) == 3002


def test_a_declared_date_is_left_out_whatever_its_format(read):
    content = PLAIN.replace("numeric", "date 'yyyyMMdd'").replace("1.5", "20200131")
    with pytest.warns(BayesNBWarning, match="'n', because it holds dates"):
        assert list(read(content, "t.arff")) == ["a"]


def test_a_relational_attribute_can_be_dropped(read):
    content = PLAIN.replace("numeric", "relational\n@attribute f numeric\n@end n")
    with pytest.raises(ValueError, match=r"'n' holds relational values.*--drop n"):
        read(content, "t.arff")
    assert read(content, "t.arff", drop="n").a.tolist() == ["x", "y"]


def test_weights_follow_their_rows(read):
    with pytest.warns(BayesNBWarning, match="1 row with a weight of 0.*sample_weight"):
        table = read(PLAIN + "?,2,{3}\nx,3,{0}\n{1 4},{0.25}\n", "t.arff", target="a")
    assert table.attrs["weights"] == (1, 1, 0.25)


def test_sparse_rows_stay_sparse(read):
    header = "".join(f"@attribute w{j} numeric\n" for j in range(2000))
    rows = [f"{{{i % 2000} 2}}" for i in range(20_000)]
    tracemalloc.start()
    source = parsed(header + "@data\n" + "\n".join(rows))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert source.cells.nnz == 20_000
    assert peak < 20_000 * 2000 * 8 / 20

    table = read(PLAIN.replace("y,?", "{0 y}\n{}\n{0 y, 1 3}"), "t.arff", target="a")
    assert table.n.array.sp_values.tolist() == [1.5, 3]
    for family in (None, Multinomial()):
        sparse = BayesianNB(family).fit(table[["n"]], table.a)
        dense = BayesianNB(family).fit(table[["n"]].sparse.to_dense(), table.a)
        assert_allclose(sparse.predict_proba(table[["n"]]), dense.predict_proba(table[["n"]]))


@pytest.mark.parametrize(
    ("plain", "wrong", "message"),
    [
        ("x,1.5", "x", "line 5: the row has 1 values for 2"),
        ("x,1.5", "z,1.5", "line 5: 'z' is not among the levels of 'a'"),
        ("x,1.5", "x,1_5", "line 5: '1_5' is not a number"),
        ("x,1.5", "'x,1.5", "line 5: a quote is not closed"),
        ("x,1.5", "x,1.5,{-1}", "line 5: the weight '-1' is negative"),
        ("x,1.5", "{2 1}", "line 5: '2' is not an index from 0 to 1"),
        ("x,1.5", "{1 1, 1 2}", "line 5: the index 1 comes twice"),
        ("x,1.5", "{1 1", "line 5: a sparse row needs pairs"),
        ("{x,y}", "{x,y", "line 2: the levels of 'a' do not end"),
        ("n numeric", "my n numeric", "line 3: 'n' is not a type"),
        ("@data\n", "", "line 4: 'x' is not @relation"),
    ],
)
def test_a_fault_is_named_with_its_line(read, plain, wrong, message):
    with pytest.raises(ValueError, match=message):
        read(PLAIN.replace(plain, wrong), "t.arff")


TEXTS = st.text("ab1 ,%{}?'\"\\\t\n@é好", max_size=6)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.just(0.0)
SEPARATORS = st.sampled_from([",", ", ", " , ", "\t", " "])
LINE_ENDS = st.sampled_from(["", " ", " % it's {a, comment", "\n", "\n% a line"])


def written(draw, value):
    if value is None:
        return "?"
    if isinstance(value, float):
        return repr(value)
    if value.isalnum() and draw(st.booleans()):
        return value
    quote = draw(st.sampled_from("'\""))
    escaped = value.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", "\\n")
    return quote + escaped + quote


@st.composite
def tables(draw):
    """A file's text, its columns and its weights."""
    names = draw(st.lists(TEXTS, min_size=1, max_size=4, unique=True))
    weights = draw(st.lists(st.sampled_from([1.0, 1.0, 0.5, 7.0]), min_size=1, max_size=5))
    lines = ["@relation r"]
    content = {}
    zeros = {}
    for name in names:
        kind = draw(st.sampled_from(["numeric", "string", "nominal"]))
        values = NUMBERS if kind == "numeric" else TEXTS
        zeros[name] = 0.0 if kind == "numeric" else ""
        if kind == "nominal":
            levels = draw(st.lists(TEXTS, min_size=1, max_size=3, unique=True))
            kind = "{" + draw(SEPARATORS).join(written(draw, level) for level in levels) + "}"
            values = st.sampled_from(levels)
            zeros[name] = levels[0]
        lines.append(f"@attribute {written(draw, name)} {kind}")
        content[name] = [draw(values | st.none()) for _ in weights]
    lines.append("@data")
    for i, weight in enumerate(weights):
        cells = [written(draw, content[name][i]) for name in names]
        line = draw(SEPARATORS).join(cells)
        if draw(st.booleans()):
            stored = [j for j, name in enumerate(names) if content[name][i] != zeros[name]]
            line = "{" + ", ".join(f"{j} {cells[j]}" for j in stored) + "}"
        lines.append(line if weight == 1 else f"{line}, {{{weight}}}")
    return "\n".join(line + draw(LINE_ENDS) for line in lines), content, weights


@settings(max_examples=200)
@given(tables())
def test_whatever_is_written_is_read_back(table):
    text, content, weights = table
    source = parsed(text)
    assert columns(source) == content
    assert weights == ([1] * len(weights) if source.weights is None else source.weights.tolist())


SEED = """@relation r
@attribute 'a b' {x, 'y z'}
@attribute n real
@attribute s string
@attribute d date "yyyy"
@attribute y {p,q}
@data
x,1.5,'it\\'s',2020,p % comment
{0 'y z', 1 2, 4 q}, {2}
?,?,?,?,q
"""


def mutated(rng):
    text = SEED
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text))
        new = rng.choice([*"{}'\"\\%,?\n\t\0 -é9", "", "@data", "@end", "1e999", "nan", "{}"])
        text = text[:at] + new + text[at + rng.choice([0, 1, 1, 8]) :]
    return text


@pytest.mark.filterwarnings("ignore::bayesnb.BayesNBWarning")
def test_a_damaged_file_gives_a_table_or_one_short_line(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "t.arff"
    messages = []
    for _ in range(400):
        path.write_text(mutated(rng), encoding="utf-8")
        try:
            read_table(path, target="y")
        except ValueError as error:
            assert type(error) is ValueError
            messages.append(str(error).replace(str(path), ""))
    assert 100 < len(messages) < 380
    assert all(len(message) < 300 and "\n" not in message for message in messages)

import json

import numpy as np
import pandas as pd
import pytest

from genbound import InputError
from genbound.tables.options import Form
from genbound.tables.schema import read_new_rows
from genbound.tables.table import read_again

HEADER = "size,code,day,label,colour\n"
ROWS = "1.5,007,13/01/1970,yes,red\n2.5,A,14/01/1970,no,blue\n3.5,B,15/01/1970,no,red\n"
FIRST = {"size": [1.5], "code": ["007"], "day": [31.0], "colour": ["red"]}


@pytest.fixture
def new(read, saved):
    def new(content, training=HEADER + ROWS, target="4", form=None):
        schema = json.loads(json.dumps(read(training, target).schema))
        return read_new_rows(saved(content, "new"), schema, form)

    return new


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "1.5,007,01/02/1970,,red\n",
        "Colour;more;day;code;size\nred;1;1970-02-01;007;1,5\n".encode("utf-16"),
        pd.DataFrame({**FIRST, "day": pd.to_datetime(["1970-02-01"])}).to_parquet(),
    ],
    ids=["as in training", "another dialect", "another format"],
)
def test_one_row_is_read_by_name_with_the_kinds_of_training(new, content):
    assert new(content).X.to_dict("list") == FIRST


@pytest.mark.parametrize("content", ["a\tb\n1.250\t3\n", 'a,b\n"1,250",3\n'])
def test_after_decimal_commas_in_training_a_doubtful_number_is_not_guessed(new, content):
    training = "a\tb\tlabel\n1.250,5\t1\tx\n2,5\t2\ty\n"
    with pytest.raises(InputError, match="--decimal"):
        new(content, training, "label")
    assert new(content, training, "label", Form(decimal=",")).X["a"][0] in (1250, 1.25)


def test_no_row_is_dropped(new):
    rows = new(HEADER + ",,,,\n2,,,,\n,,,,\nNA,,,,Total\n")
    np.testing.assert_array_equal(rows.X["size"], [np.nan, 2, np.nan, np.nan])
    assert rows.X[["code", "day"]].isna().all(axis=None)
    assert "missing in 2 rows, first in data row 1" in rows.notes[0]


def test_a_file_of_one_column(new):
    training = "the size,label\n1,a\n2,b\n"
    np.testing.assert_array_equal(
        new("the size\n1,5\n\n2\n", training, "2").X.T, [[1.5, np.nan, 2]]
    )


def test_identifiers_play_no_part_in_a_new_file(new):
    content = "size\n" + "".join(f"{i}\n" for i in range(50))
    assert new(content, "id,size,label\n1,1,a\n2,2,b\n", "3").X["size"].tolist() == [*range(50)]


@pytest.mark.parametrize(
    "content",
    [
        "1.5,007,01/02/1970,?,red\n",
        "1.5 007 01/02/1970 red\n",
        "1.5,007,01/02/1970,yes,red,more\n",
        "a,b,c,d\n1.5,007,01/02/1970,red\n",
    ],
)
def test_without_a_header_in_training_columns_match_by_position(new, content):
    assert new(content, ROWS).X.to_numpy().tolist() == [[1.5, "007", 31.0, "red"]]


def test_an_empty_last_column_is_not_taken_for_the_target(new):
    rows = new("1.5,007,01/02/1970,red,\n", ROWS.replace("\n", ",\n"))
    assert rows.X.to_numpy().tolist() == [[1.5, "007", 31.0, "red"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1 2:5\n", [0, 5, 0]),
        ("2:5 3:1\n", [0, 5, 1]),
        ("0 1:2 9:1\n", [2, 0, 0]),
        ("1,2,3\n", [1, 2, 3]),
        ("y,a,b,c\n0,1,2,3\n", [1, 2, 3]),
    ],
)
def test_new_sparse_rows_have_the_width_of_training(new, content, expected):
    rows = new(content, "1 1:1\n0 3:1\n", "1")
    assert rows.X.toarray().tolist() == [expected]
    assert bool(rows.notes) == ("9:" in content or "y" in content)


@pytest.mark.parametrize(
    ("content", "how", "message"),
    [
        ("size,day\n1,\n", {}, "lacks 2 columns that the model needs: 'code', 'colour'"),
        (ROWS, {}, "It has no header"),
        (HEADER + "big,A,,,red\n", {}, "'size' should hold numbers, but data row 1 has 'big'"),
        (HEADER + "1,A,soon,,red\n", {}, "'day' holds dates, but data row 1 has 'soon'"),
        (HEADER + "1,A,,red\n" + ROWS, {}, "Line 2 has 4 cells"),
        (HEADER, {}, "no rows"),
        ("1,A\n", {"training": ROWS}, "needs the same 5 columns"),
        ("1 1:1\n", {}, "trained on a table"),
        ("1 0:1\n", {"training": "1 1:1\n0 3:1\n", "target": "1"}, "from 0"),
        (
            "1,2\n",
            {"training": "1 1:1\n0 3:1\n", "target": "1", "form": Form(header="no")},
            "needs 3",
        ),
    ],
)
def test_what_does_not_match_is_named(new, content, how, message):
    with pytest.raises(InputError, match=message):
        new(content, **how)


def test_a_file_is_read_again_with_the_same_flags(read, saved):
    content = "a:b:c:g:label\n1.234:1:1:p:1\n2:2:2:q:2\n"
    flags = {"sep": ":", "decimal": ",", "drop": ["b"], "text": ["c"], "task": "regression"}
    table = read(content, groups="g", **flags)
    again = read_again(saved(content), json.loads(json.dumps(table.schema)))
    assert again.X.to_dict("list") == {"a": [1234, 2], "c": ["1", "2"]}
    assert (again.task, again.groups.tolist()) == ("regression", ["p", "q"])
    assert again.schema == table.schema


@pytest.mark.parametrize(
    "edit",
    [
        lambda schema: None,
        lambda schema: {**schema, "target": 4},
        lambda schema: {**schema, "options": {"header": "maybe"}},
        lambda schema: {**schema, "columns": {**schema["columns"], "features": []}},
        lambda schema: json.loads(json.dumps(schema).replace("%d/%m", "%Q")),
        lambda schema: json.loads(json.dumps(schema).replace('"code"', '"size"')),
    ],
)
@pytest.mark.parametrize("reader", [read_again, read_new_rows])
def test_an_edited_schema_is_refused(read, saved, edit, reader):
    with pytest.raises(InputError, match="description of the columns is damaged"):
        reader(saved(HEADER + ROWS), edit(read(HEADER + ROWS).schema))

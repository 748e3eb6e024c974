import re

import numpy as np
import pandas as pd
import pytest

from genbound import InputError

N = 40
RNG = np.random.default_rng(0)
BASE = {"x": RNG.normal(size=N), "label": ["a"] * 20 + ["b"] * 20}


def csv(**columns):
    return pd.DataFrame({**columns, **BASE}).to_csv(index=False)


def with_labels(cells, times=10):
    return "a,label\n" + "".join(f"1.5,{cell}\n" for cell in cells) * times


@pytest.mark.parametrize(
    ("cells", "labels", "note"),
    [
        (["None", "NA"], ["None", "NA"], "'NA' counts as a class"),
        (["None", "1", "2"], ["None", "1", "2"], "'None' counts as a class"),
        (["1", "3.0", "+2"], [1, 3, 2], ""),
        (["1", "1.0", "2"], [1, 1, 2], "'1', '1.0' count as one class"),
        (["1.1", "1.10", "2"], ["1.1", "1.10", "2"], "'1.1', '1.10' differ only in spelling"),
        (["yes", "Yes", "no"], ["yes", "Yes", "no"], "'yes', 'Yes' differ only in spelling"),
        (["yes", "yes\u200b", "'yes'"], ["yes", "yes\u200b", "'yes'"], "differ only in spelling"),
        ([" yes", "yes ", "no"], ["yes", "yes", "no"], ""),
        (["1", "NA"], ["1", "NA"], "'NA' counts as a class"),
        (["0", "1", "NA"], [0, 1], "10 rows without a label, first data row 3.*--text 'label'"),
        (["0.5", "1.5"], [0.5, 1.5], ""),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"], ""),
    ],
)
def test_labels(read, cells, labels, note):
    table = read(with_labels(cells))
    assert (table.task, table.y.tolist()) == ("classification", labels * 10)
    assert re.search(note or "^$", " ".join(table.notes))


def test_a_file_that_is_cut_short_in_its_last_label_is_noted(read):
    notes = read(with_labels(["sick", "well"], times=20)[:-2]).notes
    assert notes == ("Labels that stand in one row only, and count as classes: 'wel'.",)


def test_text_keeps_labels_as_they_are_written(read):
    cells = ["NA", "1", "1.0"]
    assert read(with_labels(cells), text=["label"]).y.tolist() == cells * 10


def test_the_task_follows_the_target_unless_it_is_given(read):
    assert read(with_labels(np.arange(30) / 8)).task == "regression"
    assert read(with_labels(range(30), times=1)).task == "regression"
    assert "--task regression" in read(with_labels(range(30))).notes[0]
    scores = read(with_labels([3, 4, "None"]), task="regression")
    assert (scores.y.dtype, scores.n_unlabeled) == (float, 10)
    codes = [f"1.{i}" for i in range(1, 30)]
    for cells in (range(200), codes):
        with pytest.raises(InputError, match=r"classes or quantities. Pass --task"):
            read(with_labels(cells))
    assert read(with_labels(codes), task="classification").y.tolist() == codes * 10


def test_a_typed_label_is_found_among_the_labels(read):
    numbers, words = read(with_labels([1, -1])), read(with_labels(["Yes", "1"]))
    assert [numbers.label(text) for text in ("+1", "-1.0", "x")] == [1, -1, "x"]
    assert [words.label(text) for text in ("yes", "1", "x")] == ["Yes", "1", "x"]


def test_a_name_wins_over_a_column_number(read):
    table = read("a,1,c\nx,p,u\ny,q,v\n", "1", header="yes")
    assert table.y.tolist() == ["p", "q"]
    assert "name of column 2. For column 1, give its name, 'a'" in table.notes[0]
    assert read("a,1,c\nx,p,u\ny,q,v\n", "3", header="yes").y.tolist() == ["u", "v"]


def test_a_target_may_share_its_name_with_a_label(read):
    assert read("000,free,win,spam\n1,2,3,spam\n4,5,6,ham\n", "spam").y.tolist() == ["spam", "ham"]


@pytest.mark.parametrize(
    "columns",
    [
        *({name: RNG.normal(size=N)} for name in ("id", "customerID", "ID_number", "userid", "")),
        *({"first": 0.5, name: RNG.normal(size=N)} for name in ("patient_nbr", "subject#", "MRN")),
        {"Unnamed: 0": np.arange(N) * 3},
        {"first": 0.5, "shuffled": RNG.permutation(N) + 1000},
        {"name": [f"n{i}" for i in range(N)]},
        {"case": np.arange(N) ** 2},
        {"Sample code": RNG.choice(10**6, N, replace=False)},
    ],
)
def test_identifiers_are_left_out_unless_kept(read, columns):
    name = list(columns)[-1] or "column 1"
    table = read(csv(**columns))
    assert name not in table.X
    assert table.left_out[name] == "identifier"
    assert f"{name!r}: an identifier, so left out" in table.notes[0]
    assert name in read(csv(**columns), keep=[name]).X


def test_a_serial_number_comes_first_in_a_file_without_a_header(read):
    content = csv(a=RNG.choice(10**6, N, replace=False)).partition("\n")[2]
    assert list(read(content, "3").X) == ["column 2"]


def test_what_other_columns_hold_never_selects_among_them(read):
    """Here each column is all different, or not, by chance. The rows must not get to choose."""
    words = {f"t{i}": [f"w{k}" for k in RNG.choice(1200, N)] for i in range(100)}
    counts = {f"n{i}": RNG.choice(1200, N) for i in range(100)}
    names = {name: RNG.choice(10**6, N) for name in ("acid", "COVID", "body mass index", "Idaho")}
    columns = {**names, **words, **counts, "blank": ""}
    assert 20 < sum(len(set(column)) == N for column in words.values()) < 80
    assert list(read(csv(**columns)).X) == [*columns, "x"]


def test_the_index_of_a_data_frame_is_left_out(read):
    frame = pd.DataFrame(BASE)
    for content in (
        frame.set_axis([np.arange(N) % 7, np.arange(N) % 5]).to_csv(),
        frame.set_axis(pd.Index(np.arange(N) % 7, name="key")).to_parquet(),
    ):
        assert list(read(content).X) == ["x"]


def test_a_column_that_may_name_a_patient_is_kept_and_suggests_groups(read):
    table = read(csv(Patient=np.arange(N) // 2))
    assert "Patient" in table.X
    assert "--groups" in table.notes[0]


def test_an_identifier_that_repeats_suggests_groups(read):
    content = csv(patient_id=np.arange(N) // 2)
    assert "--groups" in read(content).notes[0]
    table = read(content + "99,0.5,\n", groups="Patient_ID")
    assert table.groups.tolist() == [str(i // 2) for i in range(N)]
    assert list(table.X) == ["x"]
    assert "--groups" not in " ".join(table.notes)


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        ([1, 2, 3, "unknown"] * 10, "numbers mixed with text"),
        (["3 kg", "4.5 kg"] * 20, "with letters or units"),
        (["red", "Red"] * 20, "differ only in spelling"),
        ([f"It was {i}" for i in range(N)], "free text"),
        (np.arange(N) ** 2, "rise with every row"),
        ("", "empty"),
    ],
)
def test_doubtful_columns_are_kept_and_noted(read, cells, note):
    table = read(csv(first=0.5, odd=cells))
    assert "odd" in table.X
    assert note in table.notes[0]


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]
)
@pytest.mark.parametrize(("time", "fraction"), [("", 0), (" %H:%M", 0.25)])
def test_dates_become_days(read, layout, time, fraction):
    days = pd.date_range("1970-01-02 06:00", periods=N - 1).strftime(layout + time)
    table = read(csv(when=[*days, ""]))
    np.testing.assert_array_equal(table.X["when"], [*(np.arange(1, N) + fraction), np.nan])
    assert "days since 1970" in table.notes[0]


def test_columns_can_be_dropped_or_kept_as_text(read):
    table = read("zip,b,label\n007,(3),x\n3.0,4,y\n,5,y\n", drop=["2"], text=["zip"])
    assert table.X.fillna("gap").to_dict("list") == {"zip": ["007", "3", "gap"]}


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (csv(), {"target": "lable"}, "no column 'lable'. Did you mean 'label'"),
        (csv(), {"target": "4"}, "from 1 to 2"),
        (csv(), {"drop": ["label"]}, "--drop names the target"),
        (csv(), {"groups": "label"}, "--groups names the target"),
        (csv(), {"drop": ["x"]}, "No column is left"),
        (csv(), {"task": "regression"}, "data row 1 has 'a'.*--task classification"),
        (csv(g=["p", ""] * 20), {"groups": "g"}, "group .* missing in data row 2"),
        (csv() + "-inf,a\n", {}, "'x' holds an infinite value in data row 41"),
        (csv() + "oops,a\n", {}, "data row 41 has 'oops'.*--text 'x'"),
        (csv(a=["(3)", "4"] * 20), {}, r"data row 1 has '\(3\)'"),
        (csv(d=["01/02/2024", "03/04/2024"] * 20), {}, "day first or the month first.*--drop"),
        (csv(d=["2024-01-31"] * 39 + ["2024-02-31"]), {}, "data row 40 has '2024-02-31'"),
        (with_labels([*np.arange(30) / 8, "oops"]), {}, "data row 31 has 'oops'"),
        (with_labels([f"{i / 8} kg" for i in range(30)]), {}, "has '0.0 kg'.*--task class"),
        (with_labels(["?"]), {}, "holds no label"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_cannot_be_used_is_named(read, content, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, **flags)

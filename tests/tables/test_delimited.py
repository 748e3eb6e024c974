import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

from genbound import InputError

HEADER = "size,colour,label\n"
ROWS = "1.5,rosé,yes\n,None,no\n-2e3,?,yes\n1234.5,rosé,no\n"
CLEAN = HEADER + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def assert_is_the_clean_table(table):
    size, colour = (column for _, column in table.X.items())
    np.testing.assert_array_equal(size, [1.5, np.nan, -2000, 1234.5])
    assert colour.fillna("gap").tolist() == ["rosé", "None", "gap", "rosé"]
    assert table.y.tolist() == ["yes", "no", "yes", "no"]


FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(a=CLEAN),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "utf-32": CLEAN.encode("utf-32"),
    "accent apart": CLEAN.replace("é", "e\u0301", 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n").rstrip(),
    "lines of spaces": " \n" + CLEAN.replace("\n", "\n  \n"),
    "rows of separators": ",,\n" + CLEAN.replace("no\n", "no\n,,\n,\n"),
    "padding": CLEAN.replace(",", " , "),
    "padding before quotes": CLEAN.replace(",rosé", ', "rosé"'),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "empty column in the header": CLEAN.replace("label", "label,"),
    "empty column in the rows": HEADER + ROWS.replace("\n", ",\n"),
    "quotes": CLEAN.replace("rosé", '"rosé"').replace("size", '"size"'),
    "another case": CLEAN.replace("label", "Label"),
    **{repr(sep): CLEAN.replace(",", sep) for sep in ";\t|"},
    "runs of spaces": CLEAN.replace("\n,", "\n?,").replace(",", " \t ").replace("\n", " \n "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "NumPy's header": "# " + CLEAN,
    "NumPy's header with spaces": "# " + CLEAN.replace("\n,", "\nnan,").replace(",", " "),
    "decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("1234.5", '"1234,5"'),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": GERMAN.replace("1234", "1.234").replace("-2e3", "-2.000"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "money and percent": CLEAN.replace("-2e3", "\u2212$2000").replace("1.5", "150%"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table_read_alike(read, form):
    table = read(FORMS[form])
    assert_is_the_clean_table(table)
    assert list(table.X.columns) == ["size", "colour"]
    assert table.notes == ()


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN.encode("cp1252"), "read as cp1252"),
        ("Wines, by size\n\n" + CLEAN, "1 line above the table, starting with 'Wines by size'"),
        ("Wines,,\nExported:,today\n,,\n" + CLEAN, "2 lines above"),
        ("# one, two, three\n# four\n" + CLEAN, "2 lines above"),
        ("Inputs,,\n" + CLEAN, "1 line above"),
        ("Inputs,,Outcome\n" + CLEAN, "1 line above"),
        ("```csv\n" + CLEAN + "```\n", "Comment lines"),
        (CLEAN + "Total,,2\n", "row of totals"),
        (CLEAN + "3,red,\n4,red,?\n", "2 rows without a label, first data row 5"),
    ],
)
def test_what_is_guessed_or_passed_over_is_noted(read, content, note):
    table = read(content)
    assert_is_the_clean_table(table)
    assert note in " ".join(table.notes)


@pytest.mark.parametrize("above", ["", "|a comment\n", "A title,,\n", "# a, b\n"])
def test_without_a_header_the_first_row_is_data(read, above):
    assert_is_the_clean_table(read(above + ROWS, "3"))
    assert_is_the_clean_table(read(above.replace(",", ";") + GERMAN.partition("\n")[2], "3"))


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("a;label\n1.234;x\n999;y\n", {"decimal": ","}, "'1.234' could have a decimal mark"),
        ("a\tlabel\n1,234\tx\n999\ty\n", {"decimal": "."}, "data row 1 has '1,234'.*--decimal"),
        ("a:label\n1234:x\n999:y\n", {"sep": ":"}, "one column, 'a:label'. Pass --sep"),
        ("a,label\n1234,、\n999,y\n".encode("shift-jis"), {"encoding": "sjis"}, r"2\).*--encoding"),
    ],
)
def test_a_flag_settles_each_doubt(read, content, flags, message):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **flags).X["a"].tolist() == [1234, 999]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_character_that_the_sample_cuts_does_not_change_the_encoding(read, monkeypatch, encoding):
    content = "a,label\n1,\U0001f600\n2,é\n".encode(encoding)
    for size in range(8, len(content) + 2):
        monkeypatch.setattr("genbound.tables.formats.source._ENCODING_SAMPLE_BYTES", size)
        table = read(content)
        assert (table.y.tolist(), table.facts["encoding"]) == (["\U0001f600", "é"], encoding)


def test_a_late_byte_of_another_encoding_asks_for_the_flag(read, monkeypatch):
    monkeypatch.setattr("genbound.tables.formats.source._ENCODING_SAMPLE_BYTES", len(HEADER))
    with pytest.raises(InputError, match=r"not utf-8 text \(line 2\).*--encoding"):
        read(CLEAN.encode("cp1252"))
    assert_is_the_clean_table(read(CLEAN.encode("cp1252"), encoding="cp1252"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,label\n1,、\n2,y\n".encode("shift-jis"), "not cp1252 text.*--encoding"),
        (b"\xef\xbb\xbf" + CLEAN.encode("cp1252"), "not utf-8-sig text.*--encoding"),
        (CLEAN.encode("utf-16")[:-1], "not utf-16 text.*--encoding"),
        (b"\xef\xbb\xbf", "is empty"),
        (b"", "is empty"),
    ],
    ids=["Shift JIS", "false mark", "cut short", "only a mark", "empty"],
)
def test_undecodable_text_gets_one_message_whatever_is_installed(
    read, monkeypatch, caplog, content, message
):
    # bs4 would fail on this stand-in for chardet, if it asked.
    monkeypatch.setattr("bs4.dammit.chardet_module", object(), raising=False)
    with pytest.raises(InputError, match=message):
        read(content)
    assert not caplog.records


def test_a_header_of_numbers(read):
    rows = "".join(f"{i % 3}.5,{i % 7}.5,{'ab'[i % 2]}\n" for i in range(20))
    assert list(read("400,410,label\n" + rows).X) == ["400", "410"]
    assert list(read("0,1,2\n" + rows, "2").X) == ["0", "1"]
    with pytest.raises(InputError, match=r"Line 1 could be a header or data.*--header"):
        read("400,410,kind\n" + rows, "3")
    assert len(read("400,410,kind\n" + rows, "3", header="yes").y) == 20
    assert len(read("400,410,kind\n" + rows, "3", header="no").y) == 21


def test_a_name_may_start_as_a_comment_does(read):
    assert list(read("# of rooms,label\n1,a\n2,b\n").X) == ["# of rooms"]
    assert list(read("# rooms,a,label\n1,1,a\n2,2,b\n", drop=["# rooms"]).X) == ["a"]


def test_row_names_as_r_writes_them(read):
    table = read('"size" "label"\n"a" 1.5 "x y"\n"b" 2.5 "z"\n')
    assert table.X.to_dict("list") == {"size": [1.5, 2.5]}
    assert table.y.tolist() == ["x y", "z"]


def test_skip_names_the_top_of_the_table(read):
    assert_is_the_clean_table(read("1,2,3\n4,5,6\n" + CLEAN, skip=2))


def test_a_quoted_cell_may_hold_separators_quotes_and_line_ends(read):
    assert read('a,label\n"x,\n""y""",1\nz,0\n').X["a"].tolist() == ['x,\n"y"', "z"]


def test_late_rows_are_read_as_carefully_as_the_first(read):
    content = "a,b,label\n" + "1.25,,yes\n2.25,,no\n" * 60_000
    table = read(content + "NA,word,no\n")
    assert table.X.isna().sum().tolist() == [1, 120_000]
    assert table.X["b"].iloc[-1] == "word"
    with pytest.raises(InputError, match="Line 120002 has 2 cells"):
        read(content + "1,no\n")
    with pytest.raises(InputError, match="Line 120002 has a quote"):
        read(content + '1,,"no\n2,,yes\n')


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (CLEAN + "1,red\n", {}, "Line 6 has 2 cells, but the table has 3 columns"),
        (CLEAN + "\n1,red,no,4\n", {}, "Line 7 has 4 cells"),
        ("A title\n" + CLEAN + "#4,red\n", {}, "Line 7 has 2 cells"),
        (HEADER + "1,red\n" + ROWS, {}, "Line 2 has 2 cells"),
        ("1,red\n" + ROWS, {"target": "3"}, "Line 1 has 2 cells"),
        ("size,colour,more,label\n" + ROWS, {}, "Line 1 has 4 cells"),
        ("a b label\n1 2 x\n3 y\n4 5 x\n", {}, "Line 3 has 2 cells"),
        (CLEAN + '1,red,"no\n2,red,yes\n', {}, "Line 6 has a quote"),
        (CLEAN + '1,"red,no\n2,"red,yes\n', {}, "Line 6 has a quote"),
        (CLEAN + CLEAN, {}, "Data row 5 repeats the header"),
        ("a,b,label\ncm,kg,\n1,2,x\n3,4,y\n", {}, "Line 2 has words .* units"),
        ("a,a,label\n1,2,3\n", {}, "repeats 'a'"),
        (ROWS, {}, "no header, so give a number from 1 to 3"),
        (HEADER, {}, "no rows"),
        ("", {}, "is empty"),
        (",,\n", {}, "is empty"),
        (CLEAN, {"skip": 9}, "is empty below --skip"),
        (CLEAN, {"skip": -1}, "0 or more"),
        (CLEAN, {"sep": "ab"}, "one ASCII character"),
        (CLEAN, {"encoding": "nope"}, "no encoding called"),
        (CLEAN, {"encoding": "zip"}, "no encoding called"),
        (CLEAN, {"encoding": "ascii"}, r"not ascii text \(line 2\)"),
        (CLEAN + "1,a\0,no\n", {}, "line 6 holds a NUL byte"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "damaged gzip"),
        (zipped(a=CLEAN, b=CLEAN), {}, "holds 'a', 'b'"),
    ],
    ids=lambda value: "zip" if isinstance(value, bytes) else None,
)
def test_what_cannot_be_read_is_named(read, content, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, **flags)


PLAIN = "site,a,label\np,1.5,2\nq,2.5,3\np,3.5,2\n"


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (
            PLAIN + "Total,7.5,7\nAverage,2.5,2.3\n",
            "2 rows of totals at the end: 'Total', 'Average'",
        ),
        (PLAIN + "#end of file\n", "Comment lines"),
        (PLAIN + "\x1a", ""),
        ("Label\n" + PLAIN, "Passed over 1 line"),
        ("site,a,label\nr1,p,1.5,2\nr2,q,2.5,3\nr3,p,3.5,2\n", "taken for a row name"),
    ],
    ids=["totals", "comment", "DOS", "title", "R"],
)
def test_layout_around_the_rows_is_left_out(read, content, note):
    table = read(content)
    assert (table.X.equals(read(PLAIN).X), table.y.tolist()) == (True, [2, 3, 2])
    assert note in " ".join(table.notes)


def test_a_last_row_with_a_category_named_like_a_total_stays(read, monkeypatch):
    monkeypatch.setattr("genbound.tables.formats.grid._CELLS_PER_BLOCK", 4)
    rows = "grade label\nAverage x\nGood y\nGood x\nPoor y\nAverage x\n"
    assert len(read(rows).y) == 5


def test_a_header_may_be_written_as_a_comment(read):
    assert read("#label,a\nx,1\ny,2\n").y.tolist() == ["x", "y"]

from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.tables import read_table

X, Y = [1.5, 2, 3.25], [-0.5, 10, 7.125]


def read(tmp_path, content, covariates=(), column=None):
    path = tmp_path / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, "y", covariates, column)


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1.5,-0.5\n2,10\n3.25,7.125\n",
        "\ufeffX , Y\r\n1.5, -0.5\r\n2, 1e1\r\n3.25, 7.125",
        "x\ty\r1.5\t−0.5\r2\t１０\r3.25\t7.125\r",
        "x;y\n1,5;-0,5\n2;10\n3,25;7,125\n;\n;\n",
        "sep=;\nx;y;\n1,5;-0,5;\n2;10;\n3,25;7,125;\n",
        '"x","y"\n"1,5","-0,5"\n"2","10"\n"3,25","7,125"\n',
        "  x      y\n1.5   -0.5\n  2     10\n3.25 7.125\n",
        "Trial 7,\nRows,3\n,\nx,y\n1.5,-0.5\n\n2,10\n   \n3.25,7.125\n\n",
        ',y,note,x\n0,-0.5,"a, b",1.5\n1,10,"two\nlines",2\n2,7.125,,3.25\n',
        "x,y,größe\n1.5,-0.5,é\n2,10,ü\n3.25,7.125,ß\n".encode("cp1252"),
        "x\ty\n1.5\t-0.5\n2\t10\n3.25\t7.125\n".encode("utf-16"),
    ],
)
def test_every_spelling_gives_the_same_columns(tmp_path, content):
    table = read(tmp_path, content, ["x"])
    assert (list(table.columns["x"]), list(table.columns["y"])) == (X, Y)


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("-0.5\n10\n7.125\n", "1"),
        ("body mass\n-0.5\n10\n7.125\n", "body mass"),
        ("größe\n-0,5\n10\n7,125\n".encode("cp1252"), "größe"),
        ('"mass, kg"\n-0,5\n10,0\n7,125\n', "mass, kg"),
        ("Report of 2024\n\nhours\n-0.5\n10\n7.125\n", "hours"),
        ("# Exported: 2024-01-02\nhours\n-0.5\n10\n7.125\n", "hours"),
        ("hours,remarks\n-0.5,ok\n10,ok\n7.125,\n", "hours"),
        (",hours\n0,-0.5\n1,10\n2,7.125\n", "hours"),
    ],
)
def test_a_lone_numeric_column_is_the_observation(tmp_path, content, header):
    table = read(tmp_path, content)
    assert (list(table.observed), table.headers["y"]) == (Y, header)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("1,5\n2,25\n", "row 1: '1,5' may be one number with a decimal comma"),
        ("y, kg\n1,5\n2,25\n", "row 2: '1,5' may be one number"),
        ("y\n1,234\n12,500\n", "row 2: the comma in '1,234' may be a decimal comma or a thousands"),
        ("x;y\n1;980\n2;1.234\n", "row 3: the point in '1.234' may be a thousands separator"),
        ("y\n1,5\n1.234\n", "row 3, column 'y': '1.234' does not go with the decimal mark"),
        ("x;y\n1,5;1.234\n", "row 2, column 'y': '1.234' does not go"),
        ("x,y\n1,5,2,5\n", "row 2: there are 4 cells for 2 columns"),
        ("y,x,z\n1,2,3\n4,5\n", "row 3: a value is missing, as '4 5' does not fill the 3 columns"),
        ("y\n1\nNA\n", "row 3, column 'y': the value is missing"),
        ("y\n1\nnan\n", "row 3, column 'y': the value is missing"),
        ("x,y\n1,2.5\n2,\n3,4.5\n", "row 3, column 'y': the value is missing"),
        ("NA\n1\n2\n", "row 1, column '1': the value is missing"),
        ("<0.5\n1\n2\n", "row 1, column '1': '<0.5' is not a plain number"),
        ("hours\nabout 5\n1\n2\n", "row 2, column 'hours': 'about 5' is not"),
        ("y\n1\nyes\n", "code two groups as 0 and 1"),
        ("y\n1\ninf\n", "row 3, column 'y': 'inf' is not"),
        ("y\n1\n1e999\n", "too large"),
        ("y\n1\n10²\n", "'10²' is not"),
        ("y\n1\n1_000\n", "'1_000' is not"),
        ("id,y\na,1\nb,2\nTotal,3\n", "row 4: the last row is marked 'Total'"),
        ('y,note\n1,"open\n2,b\n3,c\n', "row 2: a quotation mark is never closed"),
        ("a,b\n1.5,2\n", "the columns are 'a', 'b'; choose the observed one with --column"),
        ("id,answer\n1,yes\n2,no\n3,no\n", "choose the observed one with --column"),
        ("[1.5, 2, 3]\n", "put each on a line of its own"),
        ("c(1.5,2,3)\n", "put each on a line of its own"),
        ("y,y\n1.5,2\n", "2 columns are named 'y'"),
        ("y\n", "no rows"),
        ("", "no rows"),
        (b"PK\x03\x04\x00\x00\x01\xff\x00\x00\x00", "not a text file"),
    ],
)
def test_doubtful_files_are_refused_with_place_and_cause(tmp_path, content, says):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, content)
    assert says in str(refusal.value)
    assert "data.csv" in str(refusal.value)


def test_whole_numbers_under_two_names_are_two_columns(tmp_path):
    assert list(read(tmp_path, "x,y\n1,5\n2,25\n").observed) == [5, 25]


def test_a_column_is_chosen_by_name_or_position(tmp_path):
    assert list(read(tmp_path, "y,Dose level\n1.5,2\n", column="dose_level").observed) == [2]
    assert list(read(tmp_path, "1.5,2\n2.5,3\n", column="2").observed) == [2, 3]
    assert list(read(tmp_path, "y,σ\n1.5,2\n", ["sigma"]).columns["sigma"]) == [2]


def test_rows_keep_their_numbers_and_skipped_rows_are_named(tmp_path):
    table = read(tmp_path, "Title\n\ny\n1\n\n-2\n-3\n")
    assert table.notes == (
        "The header is row 3; the text above it was skipped.",
        "Blank rows were skipped, at row 5; check that no value is missing there.",
    )
    with pytest.raises(InputError, match=r"row 6, column 'y': -2 is negative \(and likewise in 1 more row\)"):
        table.require(table.observed > 0, "y", "is negative")


def test_a_fault_far_down_a_long_file_is_found(tmp_path):
    with pytest.raises(InputError, match="row 3002, column 'y': '1,5'"):
        read(tmp_path, "y\n" + "1.5\n" * 3000 + "1,5\n")


def test_a_workbook_is_read_from_the_sheet_with_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the trial"])
    sheet = book.create_sheet("Results")
    for row in [[], [None, "Title"], [None, "x", "y"], *([None, x, y] for x, y in zip(X, Y, strict=True))]:
        sheet.append(row)
    book.save(tmp_path / "book.XLSX")
    table = read_table(tmp_path / "book.XLSX", "y", ["x"])
    assert (list(table.observed), list(table.rows)) == (Y, [4, 5, 6])
    with pytest.raises(InputError, match="any of the sheets"):
        read_table(tmp_path / "book.XLSX", "z")


def test_an_error_cell_is_not_a_blank_row(tmp_path):
    book = openpyxl.Workbook()
    for cell in ["y", 1, "#DIV/0!"]:
        book.active.append([cell])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="row 3, column 'y': '#DIV/0!'"):
        read_table(tmp_path / "book.xlsx", "y")


def test_an_empty_first_value_is_named(tmp_path):
    assert "at row 2" in read(tmp_path, 'y\n""\n1\n2\n').notes[0]


def test_unreadable_paths_are_refused(tmp_path):
    (tmp_path / "fake.xlsx").write_text("y\n1\n")
    for name, says in [("fake.xlsx", "not a workbook"), ("absent.csv", "No such file"), ("", "directory")]:
        with pytest.raises(InputError, match=says):
            read_table(tmp_path / name, "y")


@pytest.mark.parametrize(
    "data",
    [
        Y,
        np.array(Y)[:, None],
        [Fraction(-1, 2), 10, "7.125"],
        pd.Series(Y, name="hours", index=[5, 6, 7]),
        pd.DataFrame({"who": list("abc"), "hours": Y}),
        {"x": X, "y": Y},
        np.rec.fromarrays([X, Y], names="x,y"),
    ],
)
def test_data_in_memory(data):
    assert list(read_table(data, "y").observed) == Y


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ([1, None], "row 2, column '1': the value is missing"),
        (np.ma.array([1.0, 2.0], mask=[False, True]), "row 2, column '1': the value is missing"),
        (pd.DataFrame({"y": pd.array([1, None], dtype="Int64")}), "row 2, column 'y': the value is missing"),
        ([1 + 2j], "not a plain number"),
        (np.ones((3, 2)), "no column is named 'y'"),
        ([[1], [2, 3]], "differ in length"),
        ([], "no rows"),
        (3.0, "give a path"),
    ],
)
def test_bad_data_in_memory(data, says):
    with pytest.raises(InputError, match=says):
        read_table(data, "y")


def test_columns_must_be_equally_long():
    with pytest.raises(InputError, match="'y' has 2 rows, 'x' has 3 rows"):
        read_table({"x": X, "y": [1, 2]}, "y", ["x"])

"""The same table, as people really save it."""

import gzip

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.tables import TableOptions, read_study
from solverbench_analysis.tables.spelling import notation_of

LONG = "algorithm,instance,cost\nA,x,1.5\nB,x,2000.25\nA,y,-3\nB,y,4\n"
WIDE = "instance,A,B\nx,1.5,2000.25\ny,-3,4\n"
VALUES = {("A", "x"): 1.5, ("B", "x"): 2000.25, ("A", "y"): -3, ("B", "y"): 4}


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def german(text):
    return text.replace(",", ";").replace(".", ",")


FORMS = {
    "plain": str,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": german,
    "thousands points": lambda text: german(text).replace("2000", "2.000"),
    "thousands commas": lambda text: text.replace("2000.25", '"2,000.25"'),
    "thousands spaces": lambda text: text.replace("2000", "2\u202f000"),
    "quoted decimal commas": each_line(lambda line: ",".join(f'"{c}"' for c in german(line).split(";"))),
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs and decimal commas": lambda text: german(text).replace(";", "\t"),
    "aligned": lambda text: text.replace(",", "    "),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "sep line": lambda text: "sep=;\n" + german(text),
    "titles": lambda text: 'Results, May 2024\n"Our ""best"" runs"\nMachine:,3\n\n' + text,
    "title as wide as the table": lambda text: "Author:,Bob,3\nRuns,May,2024\n\n" + text,
    "padded title": lambda text: "Table 3;;\n;;\n" + german(text),
    "empty rows": each_line(lambda line: line + "\n\n,,\n  "),
    "spaces": each_line(lambda line: " " + line.replace(",", " ,\u00a0") + " "),
    "trailing separators": each_line(lambda line: line + ",,"),
    "margin": each_line(lambda line: "," + line),
    "upper-case header": lambda text: text.replace("instance", "INSTANCE").replace("algorithm", "Algorithm"),
    "comments": lambda text: "# seed 1, gcc, -O2\n" + text + "# done, at last\nSource: our own runs\n",
    "header again": lambda text: text + text.splitlines()[0] + "\n",
    "units": lambda text: text.replace("\n", "\n,-,(km)\n", 1),
    "total": lambda text: text + "Total,,2002.75\n",
    "minus sign": lambda text: text.replace("-", "−"),
    "row numbers": lambda text: "".join(f"{at or ''},{row}\n" for at, row in enumerate(text.splitlines())),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", [LONG, WIDE], ids=["long", "wide"])
def test_the_way_of_saving_changes_nothing(read, cells, table, form):
    if (table, form) == (WIDE, "row numbers"):
        table += "z,5,6\nw,7,8\n"
    found = cells(read(FORMS[form](table), metric="cost"), "cost")
    assert {key: value for key, value in found.items() if key[1] not in "zw"} == VALUES


def test_compressed_text(read, write, cells):
    assert cells(read(write(gzip.compress(WIDE.encode()), "table.csv.gz"))) == VALUES


def test_a_table_from_r_has_no_heading_over_its_row_names(read, cells):
    assert cells(read('"A" "B"\n"x" 1.5 2000.25\n"y" -3 4\n')) == VALUES


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number + 2, 1, row)
        return tmp_path / "book.xlsx"

    return workbook


def test_the_sheet_with_a_table_is_found_and_rows_keep_their_numbers(read, refusal, workbook, cells):
    rows = [["Table 1"], ["instance", "A", "B"], ["x", 1.5, "2000,25"], [], ["y", -3, 4]]
    assert cells(read(workbook(notes=[["Read me"]], data=rows))) == VALUES
    rows[-1][1] = "oops"
    assert 'sheet "data": row 7, column "A": "oops" is not a number' in refusal(workbook(data=rows))


def test_one_of_several_sheets_must_be_chosen(read, refusal, workbook, cells):
    path = workbook(best=[["A", "B"], [1, 2]], mean=[["A", "B"], [3, 4]])
    assert "--metric from best, mean" in refusal(path)
    assert 'no sheet "worst"' in refusal(path, sheet="worst")
    assert cells(read(path, sheet="Mean")) == {("A", "1"): 3, ("B", "1"): 4}


def test_parquet_and_data_frames(read, tmp_path, cells):
    frame = pd.Series(VALUES, name="cost").rename_axis(["solver", "problem"]).reset_index()
    frame.astype({"solver": "category", "cost": "Float64"}).to_parquet(tmp_path / "long.parquet")
    assert cells(read(tmp_path / "long.parquet"), "cost") == VALUES
    wide = frame.pivot(index="problem", columns="solver", values="cost")
    assert cells(read_study(wide, TableOptions(direction="minimize"))) == VALUES


def test_names_that_look_like_numbers_or_gaps_stay_names(read):
    study = read(
        "cost,algorithm,instance\n1,None,4.1\n2,NA,4.1\n3,None,4.10\n4,NA,4.10\n5,None,007\n6,NA,007\n"
    )
    assert study.protocol.algorithms == ("None", "NA")
    assert study.protocol.instances == ("4.1", "4.10", "007")


def test_a_slip_of_case_is_one_name_but_two_complete_names_are_two(read):
    slip = read("solver,problem,cost\nils,x,1\nILS,y,2\nILS,z,3\nsa,x,1\nsa,Y,2\nsa,z,3\n")
    assert (slip.protocol.algorithms, len(slip.protocol.instances)) == (("ILS", "sa"), 3)
    assert read("instance,a,A\nx,1,2\n").protocol.algorithms == ("a", "A")


@pytest.mark.parametrize(
    "table", ['instance,A,B\nx,"7,542",426\ny,1,2\n', "instance;A;B\nx;7.542;426\ny;1;2\n"], ids=[",", "."]
)
def test_a_mark_that_could_be_either_is_asked_about(read, refusal, cells, table):
    assert 'row 2, column "A"' in refusal(table) and "--decimal" in refusal(table)
    assert {cells(read(table, decimal=mark))["A", "x"] for mark in ".,"} == {7542, 7.542}


def test_other_columns_settle_a_doubtful_mark(read):
    study = read("instance;best known;A;B\nx;7.500;7.521,4;7.600,5\ny;8.000;8.001,5;8.100,0\n")
    assert study.protocol.best_known == {"x": 7500, "y": 8000}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG + "A,z,1,5\n", "row 6 has 4 cells, but the header in row 1 has 3"),
        (LONG + "A,z,1\n" * 300 + "A,z,1,5\n", "row 306 has 4 cells"),
        (LONG + 'A,"z,1\n', "row 6 opens a quote"),
        ("instance;A;B\nx;1,5;2,5\ny;3.5;4,5\n", 'row 3, column "A": "3.5" does not fit the decimal comma'),
        ("instance,A,A\nx,1,2\n", 'columns 2, 3 are all headed "A"'),
        ("x,1.5,2\ny,3,4\n", "row 1 holds the number 1.5 where a header is expected"),
        ("algorithm,instance,cost\n", "no row below the header"),
        ("", "no table"),
        (WIDE.encode("utf-16"), "not UTF-8"),
        (WIDE.replace("x", "é").encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(refusal, table, message):
    assert message in refusal(table)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff", "a.csv.gz", "properties", "properties.xz"])
def test_a_file_that_is_not_what_its_name_says_is_refused(refusal, write, name):
    assert name in refusal(write(WIDE, name))


@given(
    st.lists(st.floats(allow_nan=False), min_size=1, max_size=8),
    st.sampled_from([(",", "."), ("\t", "."), (";", ",")]),
)
def test_every_float_reads_back_exactly(values, marks):
    separator, decimal = marks
    texts = [repr(value).replace(".", decimal) for value in values]
    notation = notation_of(texts, separator)
    assert [notation.number(text) for text in texts] == values


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_stated(read, refusal, encoding):
    table = WIDE.replace("x", "café").encode(encoding)
    assert "--encoding" in refusal(table)
    assert read(table, encoding=encoding).protocol.instances == ("café", "y")


def test_a_file_beside_the_table_has_its_own_encoding_and_takes_the_decimal_mark(read, refusal, write):
    table = "instance;A;B\ncafé;7600;7700\n".encode("utf-16")
    best = write("café;7.542\n", "best.csv")
    assert '--encoding "best.csv=' in refusal(table, best_known=best, encoding="utf-16")
    stated = {"best_known": best, "encoding": "utf-16,best.csv=utf8"}
    assert "--decimal" in refusal(table, **stated)
    assert read(table, decimal=",", **stated).protocol.best_known == {"café": 7542}


@pytest.mark.parametrize("name", ["ansi-ish", "hex"])
def test_an_unknown_encoding_is_refused(refusal, name):
    assert f'"{name}" is not an encoding' in refusal(WIDE, encoding=name)

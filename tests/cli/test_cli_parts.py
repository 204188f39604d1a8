"""Folders, files without a header, missing cells, and the limits of the reader."""

import gzip
import itertools
import json
import os
import sys

import numpy as np
import pytest

from tests.cli.test_cli_reading import (
    CLEAN,
    ROWS,
    ColumnNames,
    Reader,
    cli_files,
    parquet,
    read,
    save,
)

main = pytest.importorskip("fastroc.cli.main").main
pytestmark = pytest.mark.usefixtures("_in_empty_folder")


def test_patterns_are_expanded():
    save("y,p\n1,0.9\n0,0.25\n", "run/a.csv")
    save("y,p\n", "run/b.csv")
    save("y,p\n1,0.5\n", "run/c.csv")
    assert read("run/*.csv") == ROWS
    with pytest.raises(ValueError, match="given twice"):
        read("run/*.csv", "./run/a.csv")


def test_a_folder_stands_for_its_data_files():
    save("y,p\n1,0.9\n", "run/day=1/part-0")
    parquet("run/day=1/part-1.parquet", y=[0], p=[0.25])
    parquet("run/day=1/part-2.parquet", y=np.int8([]), p=np.float32([]))
    save("y,p\n1,0.5\n", "run/day=2/part-0.csv")
    for name in ("_SUCCESS", "empty.csv", "empty.jsonl", "empty.csv.gz", "empty.parquet"):
        save("", f"run/{name}")
    save(gzip.compress(b""), "run/nothing.csv.gz")
    for name in (".part-0.crc", "_temporary/0.csv", "report.html"):
        save("y,p\n0,7\n", f"run/{name}")
    assert read("run") == read("r*") == ROWS
    with pytest.raises(ValueError, match="given twice"):
        read("run", "run/day=2")


def test_a_folder_without_rows_is_refused():
    save("", "run/_SUCCESS")
    with pytest.raises(ValueError, match="run: this folder has no data files"):
        read("run")
    save("", "run/part-0")
    with pytest.raises(ValueError, match="run: there is no row in any file"):
        read("run")
    save("\n" * 200 + CLEAN, "run/part-1")  # It only starts like an empty one.
    with pytest.raises(ValueError, match="part-1: no line has the columns"):
        read("run")


@pytest.mark.usefixtures("_any_batch_size")
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|", " ", " \t "])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n \n"])
def test_no_header(separator, ending):
    text = "\ufeff" + CLEAN.partition("\n")[2].replace(",", separator).replace("\n", ending)
    assert read(save(text), label="2", score="3", has_header=False) == ROWS
    if "," not in separator:
        assert read(save(text.replace(".", ",")), label="2", score="3", has_header=False) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,p\n1,0.5\n", "row 1 of column '1' has the label 'y'"),
        ("Title\n1 0.5\n0 0.1\n", "row 1 does not have the other rows' 2 cells: 'Title'"),
        ("1,0.5\n0,0.1\n0,0,2\n", "row 3 does not have the other rows' 2 cells"),
        ("1\n0\n", "there is no column '2'"),
    ],
)
def test_no_header_drops_no_line(text, message):
    with pytest.raises(ValueError, match=message):
        read(save(text), label="1", score="2", has_header=False)


@pytest.mark.usefixtures("_any_batch_size")
def test_missing_cells_are_dropped_in_every_format():
    files = [
        save("y,p,other\n,1,a\n1,NaN,a\n1,0.9,\n0, ,a\n#N/A,1,a\n0,-nan,a\n1,NA,a\n"),
        parquet(y=[1, np.nan, 0, None, 1], p=[None, 1, 0.25, 1, np.nan]),
        save('{"y": 1}\n{"y": 0, "p": null}\n{"y": 0, "p": NaN}\n{"y": 1, "p": 0.5}', "a.jsonl"),
    ]
    assert read(*files, drop_missing=True) == ROWS
    reader = Reader(files, ColumnNames("y", ["p"]), drop_missing=True)
    list(reader)
    assert (reader.dropped, list(reader.rows_by_path.values())) == (13, [1, 1, 1])


@pytest.mark.usefixtures("_any_batch_size")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,p\n1,\n0,1\n1,\n1,high\n", "row 4 of column 'p' has 'high'"),
        ("y,p\n1,\n0,inf\n", "row 2 of column 'p' has an infinite value"),
        ("y,p\n1,\n0,\n", "all 2 have a missing cell"),
    ],
)
def test_other_faults_are_not_dropped(text, message):
    with pytest.raises(ValueError, match=message):
        read(save(text), drop_missing=True)


def test_an_empty_cell_between_tabs_shifts_no_column():
    file = save("1\t0.9\t7\n1\t\t7\n0\t0.25\t7\n1\t0.5\t7\n")
    assert read(file, label="1", score="2", has_header=False, drop_missing=True) == ROWS


@pytest.mark.parametrize("separator", ", ")
def test_mixed_line_endings_lose_no_character(separator):
    lines = [separator.join(cells) for cells in (("p", "y"), ("12", "1"), ("-3", "0"), ("45", "1"))]
    for endings in itertools.product(["\n", "\r", "\r\n"], repeat=3):
        text = "".join(map(str.__add__, lines, (*endings, ""), strict=True))
        assert read(save(text))[1] == [12, -3, 45], endings


def test_na_may_name_a_group_or_the_positive_class():
    file = save("y,p,g\nNA,1,NA\nEU,2,\nEU,3,nan\nEU,4,x\n")
    (batch,) = Reader([file], ColumnNames("y", ["p"], groups=["g"]), "NA", drop_missing=True)
    assert (batch.positive.tolist(), batch.keys["g"].to_pylist()) == ([True, False], ["NA", "x"])


@pytest.mark.skipif(sys.platform != "linux", reason="others forbid such names")
def test_odd_paths_never_read_another_file():
    save("y,p\n0,0\n", "a/b[1].csv")
    assert read(save(CLEAN, "a\\b.csv")) == ROWS
    with pytest.raises(ValueError, match="backslash"):
        read(save(CLEAN, "a\\b[1].csv"))
    with pytest.raises(ValueError, match="path is not in UTF-8"):
        read(save(CLEAN, os.fsdecode(b"caf\xe9.csv")))


def test_limits_are_named():
    with pytest.raises(ValueError, match="'y', 'Y' differ only in case"):
        read(save('{"y": 0, "Y": 0.1}', "a.jsonl"), score="Y")
    with pytest.raises(ValueError, match="20,001 columns, and text files may have 20,000"):
        read(save("y,p" + ",x" * 19_999 + "\n1,1" + ",1" * 19_999))
    with pytest.raises(ValueError, match="a line has over 16 MB"):
        read(save(CLEAN + "d" * (cli_files._LONGEST_LINE + 9) + ",1,1\n"))


def test_a_pattern_skips_scratch_folders_and_an_empty_frame_has_no_rows():
    for name in ("a.csv", "_temporary/a.csv"):
        save("y,p\n1,0.9\n0,0.25\n1,0.5\n", f"run/{name}")
    save('""\n', "run/b.csv")
    assert read("run") == read("run/*") == read("run/**/*.csv") == read("run/_temp*/a.csv") == ROWS


def clusters_of(folder, capsys):
    status = main(["evaluate", folder, "--label=y", "--score=p", "--cluster=c", "--json"])
    output = capsys.readouterr()
    return json.loads(output.out)["clusters"] if status == 0 else output.err


def test_an_id_is_one_cluster_as_a_whole_number_and_as_a_float(capsys):
    save("y,p,c\n1,0.9,7\n0,0.2,12345678901\n1,0.1,7.5\n", "run/a.csv")
    save("y,p,c\n0,0.3,7.0\n1,0.4,12345678901.0\n", "run/b.csv")
    parquet("run/c.parquet", y=[0, 1], p=[0.6, 0.7], c=[7.0, 12345678901.0])
    assert clusters_of("run", capsys) == 3


def test_a_cluster_named_nan_is_missing(capsys):
    save("y,p,c\n1,0.9,7\n0,0.2,nan\n", "run/a.csv")
    assert "row 2 of column 'c'" in clusters_of("run", capsys)

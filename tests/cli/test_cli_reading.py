"""Files in, checked rows out: every form gives the clean file's rows, or names what is wrong."""

import gzip
import json
import os
from decimal import Decimal

import numpy as np
import pytest

pytest.importorskip("duckdb")
pa = pytest.importorskip("pyarrow")
import pyarrow.parquet as pq  # noqa: E402

from fastroc.cli import files as cli_files  # noqa: E402
from fastroc.cli.rows import ColumnNames, Reader, join_keys  # noqa: E402

CLEAN = "id,y,p\na,1,0.9\nb,0,0.25\nc,1,0.5\n"
ROWS = [True, False, True], [0.9, 0.25, 0.5]
PAST_THE_SNIFFER = 30_000

pytestmark = pytest.mark.usefixtures("_in_empty_folder")


def save(content, name="a.csv"):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def parquet(name="a.parquet", **columns):
    pq.write_table(pa.table(columns), name)
    return name


def read(*files, label="y", score="p", pos_label=None, **options):
    batches = list(Reader(files, ColumnNames(label, [score]), pos_label, **options))
    scores = [value for batch in batches for value in batch.scores[score].tolist()]
    return np.concatenate([batch.positive for batch in batches]).tolist(), scores


def zstd(text):
    return pa.compress(text.encode(), "zstd", asbytes=True)


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'y,p\n1,"0,9"\n0,"0,25"\n1,"0,5"\n',
    "byte-order mark": "\ufeffy,p\n1,0.9\n0,0.25\n1,0.5\n",
    "byte-order mark and quotes": '\ufeff"y","p"\n"1","0.9"\n"0","0.25"\n"1","0.5"\n',
    "a title with a comma": "Model A, test set\ny,p\n1,0.9\n0,0.25\n1,0.5\n",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line endings": CLEAN.replace("\n", "\r\n", 2),
    "CRLF after the header": CLEAN.replace("\n", "\r\n").replace("\r", "", 1),
    "title with another ending": "Title\n" + CLEAN.replace("\n", "\r\n", 2),
    "Excel's title of two lines": '"Test\nset",,\r\n' + CLEAN.replace("\n", "\r\n"),
    "Excel's name of two lines": CLEAN.replace("\n", "\r\n").replace("id", '"case\nid"'),
    "no final newline": CLEAN[:-1],
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "lines of spaces": CLEAN.replace("\n", "\n \t \n"),
    "empty rows": ",,\n" + CLEAN.replace("\n", "\n,,\n"),
    "title": "Predictions\n\n" + CLEAN,
    "title with a comma": "Predictions, second run, final\n" + CLEAN,
    "title naming a column": "y,by model,May\n" + CLEAN,
    "title of two lines": '"Predictions\nof May",,\n' + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header spelling": CLEAN.replace("id,y,p", "ID, Y , P"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "separator after every line": CLEAN.replace("\n", ",\n"),
    "separator after the header": CLEAN.replace("p\n", "p,\n"),
    "separator after the rows": "y,p\n1,0.9,\n0,0.25,\n1,0.5,\n",
    "unnamed index": CLEAN.removeprefix("id"),
    "text with quotes and lines": CLEAN.replace("b,", '"b,\n""b""",'),
    "true and false": "y,p\nTrue,0.9\nFALSE,0.25\ntrue,0.5\n",
    "labels as decimals": "y,p\n1.0,0.9\n0.0,0.25\n1,0.5\n",
    "numpy.savetxt": "# y,p\n"
    + "".join(f"{y:.18e},{p:.18e}\n" for y, p in zip(*ROWS, strict=True)),
    "minus one": "y,p\n+1,0.9\n-1,0.25\n1,0.5\n",
    "number spellings": "y,p\n1,9E-01\n0,.25\n1,+0.50\n",
    "spaces": CLEAN.replace(",", " "),
    "aligned by spaces and tabs": "Second run\n\n  y   p\r\n  1 \t0.9 \n\n  0\t0.25\n  1   0.5",
    "tabs above spaces": "y\tp\n1 0.9\n0\t\t0.25\n1\t0.5\n",
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces and quotes": '"case id" "y" "p"\n"a b" 1 0.9\n"" 0 0.25\n"c" "1" 0.5\n',
    "numpy.savetxt with spaces": "# y p\n1 0.9\n0 0.25\n1 0.5\n",
    "title naming both columns": "Scores y and p\n" + CLEAN,
    "a line of 3 MB": CLEAN.replace("a,", "a" * 3_000_000 + ","),
    "CRLF after a name of two lines": 'y,p,"case\nid"\r\n1,0.9,a\r\n0,0.25,b\r\n1,0.5,c\r\n',
    "a row that starts with #": CLEAN.replace("b,", "#N/A,"),
}


@pytest.mark.usefixtures("_any_batch_size")
@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_rows(form):
    assert read(save(FORMS[form])) == ROWS


def test_other_formats_give_the_clean_rows():
    records = [{"Y": y, "p": p, "more": [1]} for y, p in zip(*ROWS, strict=True)]
    lines = "\r\n\r\n".join(map(json.dumps, records))
    nested = [{"p": [1], "y": {"p": 2}}] * 3
    decimals = [Decimal(str(p)) for p in ROWS[1]]
    for file in [
        save(gzip.compress(FORMS["title"].encode()), "A.CSV.GZ"),
        save(zstd(FORMS["tabs"]), "a.tsv.zst"),
        save("\ufeff" + lines, "a.jsonl"),
        save(gzip.compress(lines.encode()), "a.ndjson.gz"),
        save(json.dumps(records, indent=1), "a.json"),
        parquet("part-0", nested=nested, P=ROWS[1], y=ROWS[0]),
        parquet("text.pq", y=pa.array(["1", "0", "1"]).dictionary_encode(), p=decimals),
        parquet("wide.pq", y=pa.array([1, 0, 1], pa.decimal128(38, 18)), p=decimals),
    ]:
        assert read(file) == ROWS, file


FAULTS = {
    "y,p\n1,0.9\n0,0.1\n1,\n": "row 3 of column 'p' has no value",
    "y,p\n1,0.9\n0,0.1\n ,0.5\n": "row 3 of column 'y' has no value",
    "id,y,p\na,1,0.9\nb,,\n": "row 2 of column 'y' has no value",
    "y,p\n1,0.9\n0,0.1\n1,high\n": "row 3 of column 'p' has 'high', which is not a number",
    "y,p\n1,90%\n": "'90%', which is not a number",
    "y,p\n1,1_000\n": "'1_000', which is not a number",
    'y,p\n1,"1,234.5"\n': "'1,234.5', which is not a number",
    "y,p\n1,0.9\n0,NaN\n": "row 2 of column 'p' has NaN",
    "y,p\n1,0.9\n0,1e999\n": "row 2 of column 'p' has an infinite value",
    "y,p\n1,1\n1,0.5\n0,9007199254740993\n": "no 64-bit type holds exactly",
    'y,p\n1,7\n0,8\n1,"1,234"\n': "row 3 of column 'p' has an ambiguous number ('1,234')",
    "y;p\n1;987\n0;1.234\n": "row 2 of column 'p' has an ambiguous number ('1.234')",
    "y;p\n1;0,5\n1;0,5\n0;1.234\n": "row 3 of column 'p' has a point in '1.234'",
    'y,p\n1,0.5\n0,"1,234"\n': "row 2 of column 'p' has a comma in '1,234'",
    "y,p\n1,0.9\n0,0.1\n2,0.5\n": "row 3 of column 'y' has a third class ('2')",
    "y,p\n0.9,1\n": "are --label and --score swapped?",
    "y,p\nyes,0.9\nno,0.1\n": "name the positive class with --pos-label",
    "y,p\n1,0.9\n2,0.1\n": "name the positive class with --pos-label",
    "y,p\n1,0.9\n#N/A,0.1\n": "row 2 of column 'y' has a missing value ('#N/A')",
    "y,p,id\n1,0.9,a\n0,0.1,b\n1,0.5\n": "row 3 does not have the header's 3 cells",
    "y,p\n1,0.9,\n0,0,1\n": "row 2 does not have the header's 2 cells",
    "y,p\n1,0.9\n0,0,1\n": "row 2 does not have the header's 2 cells: '0,0,1'",
    'y,p\n1,0.9\n"0,0.1\n1,0.5\n': "line 3 has a quote that is stray or never closed",
    'y,p,id\n1,0.9,a\n0,0.1,"b\n1,0.5,c\n': "line 3 has a quote that is stray or never closed",
    'y,p\n1,0.9\n0,"0.1"x\n': "line 3 has a quote that is stray",
    'y,p\n \n"0,0.1\n1,0.5\n': "line 2 has fewer cells",
    'y,p,id\n \n0,0.1,"b\n1,0.5,c\n': "line 2 has fewer cells",
    'y,p,id\n1,0.9,"a\nb"\n0,0.1\n': "line 3 has fewer cells than the header",
    'y,p,id\n1,0.9,a\r\n0,0.1,"b\n1,0.5,"c"\n': "or has a stray quote",
    "y,p\n1,0.9\r\n0,0.1,,4\n": "row 2 does not have the header's 2 cells: '0,0.1,'",
    "0,0.1\ny,p\n1,0.9\n": "line 1 looks like data but is above the header",
    "Title\r\nMay\ry,p\n1,0.9\r\n0,0.1\n": "mixes kinds of line ending",
    "Title\nid;y;score\na;1;0,5\n": "there is no column 'p'. The columns are 'id', 'y', 'score'.",
    "Title\nlabel,score\n1,0.5\n": "there is no column 'y'. The columns are 'label', 'score'.",
    "y p\n1 0.5\n0\n": "row 2 does not have the header's 2 cells: '0'",
    "1,0.5\n0,0.2\n": "add --no-header",
    "1 0.5\n0 0.2\n": "add --no-header",
    'y,p\n1,0.9\n0,"0.1': "line 3 has a quote",
    'y,p\n \n0,"0.1"5\n': "line 2 has fewer cells",
    "y,p\n1,NA\n": "leave such rows out with --drop-missing",
    "y,p\n1,nan\n": "leave such rows out with --drop-missing",
    "y,p,p\n1,0.5,0.1\n": "more than one column matches 'p'",
    "y:p\n1:0.5\n": "the nearest is 'y:p'. Separate cells by a comma",
    '"Model A\n' + CLEAN: "close every quote",
    CLEAN + CLEAN: "row 4 of column 'y' has the header again",
    "y,p\n1e99999999999999999999,1\n": "name the positive class",
    "y,p\n": "there is a header but no rows",
    "": "the file is empty",
    CLEAN.encode("utf-16"): "not UTF-8",
}


@pytest.mark.usefixtures("_any_batch_size")
@pytest.mark.parametrize("content", FAULTS)
def test_faults_name_the_file_and_the_cause(content):
    with pytest.raises(ValueError, match=r"^a\.csv: .*$") as caught:
        read(save(content))
    assert FAULTS[content] in str(caught.value)


def test_faults_in_other_formats():
    long = "y,p\n" + "".join(f"1,{row}\n" for row in range(100_000))
    altered = gzip.compress(long.encode(), 0).replace(b"1,99999", b"0,99999")
    array = '[{"y": 1, "p": 2}, {"y": 0, "p": 1},\n'
    for file, message in [
        (save(altered, "altered.csv.gz"), "damaged"),
        (save(CLEAN, "plain.csv.gz"), "not compressed as its name says"),
        (save(array, "cut.json"), "never closed"),
        (save(zstd(array), "cut.json.zst"), "never closed"),
        (save('{"y": {"0": 1}, "p": {"0": 1}}', "by_column.json"), "a nested value"),
        (parquet("null.parquet", y=[1, 0], p=[0.5, None]), "row 2 of column 'p' has no value"),
        (parquet("nan.parquet", y=[1, np.nan], p=[1, 2]), "row 2 of column 'y' has a missing"),
        (parquet("list.parquet", y=[1], p=[[0.1, 0.9]]), "which is not a number"),
        (parquet("other.parquet", y=[1], q=[1]), "The columns are 'y', 'q'"),
        (save(b"PAR1 and no more of it", "cut.parquet"), "magic bytes"),
        (save('{"y": 1, "p": 1}\n{"y": 0}\n', "key.jsonl"), "row 2 of column 'p' has no value"),
        (save('{"y": 1, "p": 1}\n{"y": 0, "p', "cut.jsonl"), "Malformed JSON"),
        (save("", "empty.jsonl"), "there are no rows"),
        (save(gzip.compress(long.encode())[:-999], "cut.csv.gz"), "damaged"),
        (save(zstd(long)[:-999], "cut.csv.zst"), "damaged"),
        (save(long.encode() + b"1,\xe9\n", "late.csv"), "not UTF-8"),
        ("absent.csv", "no such file"),
        ("absent*.csv", "no such file"),
    ]:
        with pytest.raises(ValueError, match=f"^[^\n]*{message}[^\n]*$") as caught:
            read(file)
        assert str(caught.value).startswith(f"{file}: ")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused():
    os.mkfifo("pipe")
    with pytest.raises(ValueError, match="pipe or a device"):
        read("pipe")


@pytest.mark.usefixtures("_any_batch_size")
def test_a_later_cell_settles_an_ambiguous_one():
    assert read(save("y;p\n1;1,234\n0;2\n0;3\n1;0,500\n"))[1] == [1.234, 2, 3, 0.5]
    assert read(save("y;p\n1;1.234\n0;2\n0;3\n1;0.500\n"))[1] == [1.234, 2, 3, 0.5]
    assert read(save("y,p\n1,1.234\n"))[1] == [1.234]


def test_a_late_line_of_spaces_loses_and_repeats_no_row(monkeypatch):
    monkeypatch.setattr(cli_files, "BATCH_ROWS", 10_000)
    rows = [f"1,{row},{'x' * 100}\n" for row in range(300_000)]
    rows.insert(-5, " \n")
    assert read(save("y,p,id\n" + "".join(rows)))[1] == list(range(300_000))


def test_pos_label():
    words = save("y,p\nYes,0.9\nno,0.25\nyes ,0.5\n")
    assert read(words, pos_label="yes") == ROWS
    assert read(parquet(y=[2.0, 1.0, 2.0], p=ROWS[1]), pos_label="2") == ROWS
    with pytest.raises(ValueError, match=r"no row has --pos-label 'y'.* holds 'Yes', 'no'"):
        read(words, pos_label="y")
    with pytest.raises(ValueError, match=r"b\.csv: row 1 of column 'y' has a third class"):
        read(words, save("y,p\nmaybe,1\n", "b.csv"), pos_label="yes")


def test_a_bad_weight_or_group_names_its_column():
    file = save("y,p,w,g\n1,0.9,1,a\n0,0.1,-2,\n")
    with pytest.raises(ValueError, match="row 2 of column 'w' has a negative weight"):
        list(Reader([file], ColumnNames("y", ["p"], "w")))
    other = save("y,sample_weight,w\n1,0.9,-1\n", "b.csv")
    with pytest.raises(ValueError, match="row 1 of column 'w' has a negative weight"):
        list(Reader([other], ColumnNames("y", ["sample_weight"], "w")))
    with pytest.raises(ValueError, match="row 2 of column 'g' has no value"):
        list(Reader([file], ColumnNames("y", ["p"], groups=["g"])))


def test_groups_are_the_same_in_every_format():
    files = [parquet(y=[1, 0], p=[1, 2], g=[7, 8]), save("y,p,g\n1,1, 7\n0,1,007\n1,1,NA\n")]
    batches = Reader(files, ColumnNames("y", ["p"], groups=["g"]))
    names, codes = join_keys([batch.keys["g"] for batch in batches])
    assert [names[code] for code in codes] == ["7", "8", "7", "007", "NA"]


def test_a_weight_may_be_rounded():
    file = save(f"y,p,w\n1,0.9,{10**30}\n")
    (batch,) = Reader([file], ColumnNames("y", ["p"], "w"))
    assert batch.weights.tolist() == [1e30]


def test_scores_are_not_rounded():
    big = [2**53, 2**53 + 1]
    assert read(save(f"y,p\n0,{big[0]}\n1,{big[1]}.0\n"))[1] == big
    assert read(save(f'{{"y": 0, "p": {2**64 - 1}}}', "a.jsonl"))[1] == [2**64 - 1]
    assert read(parquet(y=[0, 1], p=big))[1] == big
    narrow = parquet("narrow.parquet", y=[1], p=np.float32([0.7]))
    (batch,) = Reader([narrow], ColumnNames("y", ["p"]))
    assert batch.scores["p"].dtype == "f4"
    assert read(narrow, save("y,p\n1,0.7\n"))[1] == [float(np.float32(0.7)), 0.7]


def test_names_are_not_sql():
    name = "p\"'); DROP TABLE x; -- ?"
    quoted = '"' + name.replace('"', '""') + '"'
    for file in [
        save(f"y,{quoted}\n1,0.5\n", "it's; --.csv"),
        save(json.dumps({"y": 1, name: 0.5}), "it's; --.jsonl"),
        parquet("it's; --.parquet", **{"y": [1], name: [0.5]}),
    ]:
        assert read(file, score=name) == ([True], [0.5])


def test_columns_that_differ_only_in_case_stay_apart():
    for file in [
        save("y,P,p\n1,1,2\n"),
        save('{"y": 1, "P": 1, "p": 2}', "a.jsonl"),
        parquet(y=[1], P=[1], p=[2]),
    ]:
        assert [read(file, score=name)[1] for name in "Pp"] == [[1], [2]]


# DuckDB's defaults get each of the following wrong without an error.


def test_a_ragged_last_row_does_not_hide_the_others():
    with pytest.raises(ValueError, match="row 4 does not have"):
        read(save(CLEAN + "d,0,0.1,extra\n"))
    with pytest.raises(ValueError, match="row 4 does not have"):
        read(save(CLEAN + "d,0"))


def test_a_fraction_after_many_whole_numbers():
    whole = PAST_THE_SNIFFER
    for files in [
        [save("y,p\n" + "0,1\n" * whole + "1,0.6\n")],
        [save('{"y": 0, "p": 1}\n' * whole + '{"y": 1, "p": 0.6}\n', "a.jsonl")],
        [parquet(y=[0] * whole, p=[1] * whole), parquet("b.parquet", y=[1], p=[0.6])],
    ]:
        assert read(*files)[1] == [1] * whole + [0.6]
    with pytest.raises(ValueError, match=f"row {whole + 1} of column 'y' has a fraction"):
        read(save("y,p\n" + "0,1\n" * whole + "0.6,1\n"))


def test_a_spreadsheet_error_is_no_comment():
    with pytest.raises(ValueError, match="row 2 of column 'p' has '#N/A'"):
        read(save("p,y\n0.9,1\n#N/A,0\n0.5,1\n"))


def test_a_second_file_in_another_order():
    assert read(save("y,p\n1,0.9\n0,0.25\n"), save("p;y\n0,5;1\n", "b.csv")) == ROWS


def test_brackets_in_a_name_are_no_pattern():
    save("y,p\n0,0\n", "p1.csv")
    parquet("p1.parquet", y=[0], p=[0])
    assert read(save(CLEAN, "p[1].csv")) == read("p[1]*.csv") == ROWS
    assert read(parquet("p[1].parquet", y=ROWS[0], p=ROWS[1])) == ROWS


def test_a_folder_name_is_no_column():
    lines = "\n".join(json.dumps({"y": y, "p": p}) for y, p in zip(*ROWS, strict=True))
    assert read(save(CLEAN, "y=1/a.csv")) == ROWS
    assert read(save(lines, "y=1/a.jsonl")) == ROWS
    assert read(parquet("y=1/a.parquet", y=ROWS[0], p=ROWS[1])) == ROWS


def test_extensions_do_not_install_themselves():
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert cli_files.connect().execute(query).fetchall() == [("false",), ("false",)]

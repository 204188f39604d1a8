"""The page of `--report`, read as a browser would parse it."""

import base64
import os
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn import metrics

from fastroc.cli.main import main

pytest.importorskip("duckdb")
pytest.importorskip("matplotlib")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.usefixtures("frame")

NEW = "a.parquet --label y --score new --report out.html"


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.attributes, self.tables, self.pictures, self.text = [], set(), [], [], ""
        self.feed(Path("out.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(dict(attrs))
        if tag == "img":
            svg = base64.b64decode(dict(attrs)["src"].removeprefix("data:image/svg+xml;base64,"))
            self.pictures.append("".join(ElementTree.fromstring(svg).itertext()))
        elif tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])

    def handle_data(self, data):
        self.text += data + "\n"
        if self.tags[-1:] in (["th"], ["td"]) and data.strip():
            self.tables[-1][-1].append(data)

    def table_with(self, heading):
        head, *rows = [table for table in self.tables if heading in table[0]][-1]
        return pd.DataFrame(rows, columns=head)


def test_the_page_in_order(frame, summary):
    frame.assign(old=frame.old.mask(frame.index < 7).rank(pct=True)).to_parquet("a.parquet")
    result = summary(f"{NEW} --score old --group g --cluster g --drop-missing")
    page = Page()
    parts = [
        f"“new” has the highest AUC of 2 models, {result['models'][0]['roc_auc']:.4f}\n",
        "Its lead over “old” is statistically significant",
        *("\nModels\n", "\nOperating point\n", "\nCurves\n", "\nCalibration and gains\n"),
        *("\nDeciles\n", "\nSlices\n", "a.parquet (593 rows)", "593 used, 7 dropped"),
    ]
    places = [page.text.index(part) for part in parts]
    assert places == sorted(places)
    assert ["new" in picture for picture in page.pictures] == [True, True, False, True]
    assert "log axis" not in page.text


@pytest.mark.parametrize("lower", [False, True])
def test_deciles_and_slices_agree_with_pandas(frame, summary, lower):
    frame["g"] %= 3
    frame.assign(new=-frame.new if lower else frame.new).to_parquet("a.parquet")
    summary(f"{NEW} --group g --top 200 {'--lower-is-positive new' * lower}")
    page = Page()
    positives = frame.y.groupby(pd.qcut(-frame.new, 10, labels=False)).sum()
    deciles = page.table_with("decile")
    assert deciles.positives.astype(int).tolist() == positives.tolist()
    recall = positives.cumsum() / positives.sum()
    np.testing.assert_allclose(deciles["recall so far"].astype(float), recall, atol=5e-5)
    frame["flagged"] = frame.new.rank(ascending=False) <= 200
    expected = [metrics.recall_score(part.y, part.flagged) for _, part in frame.groupby("g")]
    np.testing.assert_allclose(page.table_with("recall").recall.astype(float), expected, atol=5e-5)


def test_a_small_limit_gets_a_log_axis_and_a_tie_no_winner(frame, run):
    frame.assign(old=frame.new.round(2)).to_parquet("a.parquet")
    run(f"{NEW} --score old --best recall --at-most fpr=0.01")
    assert "log axis" in Page().text
    assert "no clear lead" in Page().text


def test_users_text_stays_text(frame):
    name, group = '<script>"$a_$&amp;', "</table><img src=x>\x07"
    frame.rename(columns={"new": name}).assign(g=group).to_parquet("a&lt.parquet")
    options = ["--label=y", f"--score={name}", "--score=old", "--group=g", "--report=out.html"]
    assert main(["evaluate", "a&lt.parquet", *options]) == 0
    page = Page()
    assert "script" not in page.tags
    assert page.attributes == {"lang", "charset", "name", "content", "class", "alt", "src"}
    assert [name in picture for picture in page.pictures] == [True] * 3
    assert all(text in page.text for text in (name, repr(group), "a&lt.parquet"))


@pytest.mark.parametrize(
    ("change", "options", "text"),
    [
        ({"y": 0}, "--group g", "The AUC is undefined"),
        ({"y": 1}, "--score old", "The AUC is undefined"),
        ({"new": 1}, "--top 1 --group g", "it flags nothing"),
        ({"new": 1, "old": 0.5}, "--score old --weight w", "no clear lead"),
        ({}, "--score old --max-bins 4 --threshold 0.3 --lower-is-positive old", "not be tested"),
    ],
)
def test_edge_cases_still_get_a_page(frame, run, change, options, text):
    frame.assign(**change).to_parquet("a.parquet")
    run(f"{NEW} {options}")
    assert text in Page().text
    assert "nan" not in Page().text


def test_no_file_is_lost(frame, run, monkeypatch, capsys):
    frame.to_csv("out.html")
    before = Path("out.html").read_bytes()
    assert "also read" in run(f"./out.html {NEW}", status=1)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    assert main(["evaluate", *NEW.split()]) == 1
    out, err = capsys.readouterr()
    assert "600 rows" in out
    assert "out.html: cannot save it: No space left" in err
    assert Path("out.html").read_bytes() == before
    assert sorted(os.listdir()) == ["a.parquet", "out.html"]

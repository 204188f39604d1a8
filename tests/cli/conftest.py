import json

import pytest

from fastroc.cli.main import main


@pytest.fixture
def frame(rng, tmp_path, monkeypatch):
    """The rows of a.parquet, in a folder of their own."""
    pd = pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fastroc.cli.files.BATCH_ROWS", 128)
    y = rng.integers(2, size=600)
    frame = pd.DataFrame({"y": y, "old": rng.normal(y / 2).round(1), "new": rng.normal(y)})
    frame["w"], frame["g"] = rng.integers(4, size=600) / 4, rng.integers(30, size=600)
    frame.to_parquet("a.parquet")
    return frame


@pytest.fixture
def run(capsys):
    def run(arguments, status=0):
        assert main(["evaluate", *arguments.split()]) == status
        out, err = capsys.readouterr()
        assert (out if status else err) == ""
        return err if status else out

    return run


@pytest.fixture
def summary(run):
    return lambda arguments: json.loads(run(f"{arguments} --json"), parse_constant=pytest.fail)


@pytest.fixture(params=[2, None], ids=["small batches", "one batch"])
def _any_batch_size(request, monkeypatch):
    if request.param:
        monkeypatch.setattr("fastroc.cli.files.BATCH_ROWS", request.param)


@pytest.fixture
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

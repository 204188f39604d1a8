"""Time fastroc beside other libraries, and write the tables and the chart."""

import argparse
import importlib.util
import json
import shutil
import sys
from pathlib import Path

from benchmarks import data, report

ROOT = Path(__file__).parents[1]
BEGIN, END = "<!-- results: begin -->\n", "<!-- results: end -->\n"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add, modes = parser.add_argument, parser.add_mutually_exclusive_group()
    modes.add_argument("--quick", action="store_true", help="the main cases, in about a minute")
    modes.add_argument("--smoke", action="store_true", help="everything, on tiny inputs")
    add("-k", metavar="WORDS", help='pytest\'s filter, such as "auc-1M and not torch"')
    add("--labels", type=Path, help="your own labels: .npy, or text with one number a line")
    add("--scores", type=Path, help="your own scores, saved likewise")
    add("--publish", action="store_true", help="put the results of a full run into docs/")
    add("--reuse", action="store_true", help="time nothing: report the last such run again")
    options = parser.parse_args()
    for needed in ("pytest_benchmark", "sklearn", "matplotlib"):
        if not importlib.util.find_spec(needed):
            parser.error(f'{needed} is missing. Run: pip install ".[bench]"')
    if bool(options.labels) != bool(options.scores):
        parser.error("--labels and --scores go together.")
    if options.publish and (options.quick or options.smoke or options.k or options.labels):
        parser.error("Only a full run can be published.")
    if options.labels:
        try:
            data.load(options.labels, options.scores)
        except (OSError, ValueError, EOFError) as error:
            parser.error(f"Cannot use these labels and scores: {error}")
    return options


def run(options: argparse.Namespace, mode: str, results: Path) -> int:
    import pytest

    suite = ROOT / "benchmarks"
    arguments = [f"{suite / 'test_speed.py'}", f"--mode={mode}", f"--benchmark-json={results}"]
    if options.labels:
        arguments += [f"--labels={options.labels}", f"--scores={options.scores}"]
    else:
        arguments.insert(1, f"{suite / 'test_costs.py'}")
    arguments += ["-q", "-rfE", "--tb=short", "--disable-warnings", "--benchmark-quiet"]
    arguments += ["-k", options.k or ""]
    return int(pytest.main(arguments))


def main() -> int:
    options = parse()
    from benchmarks.chart import draw

    mode = "quick" if options.quick else "smoke" if options.smoke else "full"
    name = "own" if options.labels else f"{mode}-filtered" if options.k else mode
    folder = ROOT / ".benchmarks" / name
    results, chart = folder / "results.json", folder / "benchmarks.png"
    status = 0
    if not options.reuse:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        status = run(options, mode, results)
    if not results.exists() or not results.stat().st_size:
        sys.exit("Nothing was timed.")

    record = json.loads(results.read_text())
    tables = report.markdown(record)
    (folder / "benchmarks.md").write_text(tables, encoding="utf-8")
    draw(record, chart)
    print(f"\n{tables}\nWritten to {folder}")
    if options.publish:
        if not record["run"]["passed"]:
            sys.exit("Not published: the run failed or was cut short.")
        publish(report.markdown(record, targets=False), chart)
    return status


def publish(tables: str, chart: Path) -> None:
    page = ROOT / "docs" / "benchmarks.md"
    text = page.read_text(encoding="utf-8")
    before, after = text[: text.index(BEGIN)], text[text.index(END) :]
    image = "![fastroc beside other libraries](images/benchmarks.png)"
    page.write_text(f"{before}{BEGIN}\n{image}\n\n{tables}\n{after}", encoding="utf-8")
    (page.parent / "images").mkdir(exist_ok=True)
    shutil.copyfile(chart, page.parent / "images" / chart.name)
    print(f"Published to {page}")


if __name__ == "__main__":
    sys.exit(main())

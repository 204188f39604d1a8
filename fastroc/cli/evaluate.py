"""`fastroc evaluate`: read the files, ask the library, and print its answers."""

import argparse
import sys
import warnings

from fastroc import UndefinedMetricWarning
from fastroc.cli import report, summary
from fastroc.cli.rows import Columns, read_rows


def run(args: argparse.Namespace) -> None:
    if args.plot:  # A missing extra shows before a long read, not after it.
        from fastroc import plot
    columns = Columns(args.label, list(dict.fromkeys(args.score)), args.weight, args.group)
    batches = read_rows(args.files, columns, args.pos_label)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")  # Other libraries' deprecations are no notes on the data.
        warnings.simplefilter("always", UserWarning)
        if args.max_bins:
            results = summary.in_bins(batches, columns, args.max_bins, args.threshold)
        else:
            results = summary.in_memory(batches, columns, args.threshold)
        answers = summary.summarize(results, columns, args.threshold)
    answers["notes"] += dict.fromkeys(str(warning.message) for warning in caught)
    text = report.as_json(answers) if args.json else report.as_text(answers)
    encoding = sys.stdout.encoding or "utf-8"  # It may lack the letters of a name.
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    if args.plot:
        from matplotlib.figure import Figure  # Unlike pyplot, it needs no display.

        ranked = {model["name"]: results.evaluations[model["name"]] for model in answers["models"]}
        figure = Figure(figsize=(10, 4.5), layout="constrained")
        left, right = figure.subplots(1, 2)
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):  # In notes.
            plot.roc(ranked, ax=left, mark=results.points)
            plot.precision_recall(ranked, ax=right, mark=results.points)
        figure.savefig(args.plot, dpi=150)

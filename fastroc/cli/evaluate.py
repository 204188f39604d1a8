"""`fastroc evaluate`: read the files, ask the library, and print its answers."""

import argparse
import sys
import warnings

from fastroc import UndefinedMetricWarning
from fastroc.cli import report, summary
from fastroc.cli.rows import Columns, read_rows


def run(args: argparse.Namespace) -> None:
    if args.group is not None and args.max_bins:
        raise ValueError(
            "--group needs every row, which --max-bins does not keep. Use one of them."
        )
    if args.plot is not None:
        from fastroc.cli import figure

        figure.check_path(args.plot)  # Before a long read, not after it.
    columns = Columns(args.label, list(dict.fromkeys(args.score)), args.weight, args.group)
    if not all(name.strip() for name in columns.names()):  # It would match an unnamed index.
        raise ValueError("a column's name is empty. See --label, --score, --weight and --group.")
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
    if args.plot is not None:
        ranked = {model["name"]: results.evaluations[model["name"]] for model in answers["models"]}
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            figure.save(args.plot, ranked, results.points)  # The notes have those warnings.

"""`fastroc evaluate`: read the files, print their summary, and save what was asked for."""

import argparse
import json
import math
import os
import shutil
import sys
import warnings
from contextlib import suppress

from fastroc import UndefinedMetricWarning
from fastroc.cli import summary, tables
from fastroc.cli.rows import ColumnNames, Reader


def run(args: argparse.Namespace) -> None:
    if args.plot or args.report:  # A missing extra shows before a long read, not after it.
        from fastroc.cli import figures, page
    columns = ColumnNames(args.label, args.score, args.weight, args.group, args.cluster)
    reader = Reader(args.files, columns, args.pos_label, not args.no_header, args.drop_missing)
    for output in filter(None, [args.plot, args.report]):
        if os.path.exists(output) and any(os.path.samefile(output, p) for p in reader.rows_by_path):
            raise ValueError(f"{output}: this file is also read. Save under another name.")
    rule = summary.Rule(args.threshold, args.top, args.best, args.at_most, args.at_least)
    directions: summary.Directions = {
        name: "lower" if name in args.lower_is_positive else "higher" for name in args.score
    }
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")  # The summary's own notes name options, not arguments.
        warnings.simplefilter("always", UndefinedMetricWarning)
        if args.max_bins:
            results = summary.in_bins(reader, directions, rule, args.max_bins)
        else:
            results = summary.in_memory(reader, directions, rule)
        answers = summary.summarize(results, reader, rule)
    answers["notes"] += dict.fromkeys(str(warning.message) for warning in caught)
    text = as_json(answers) if args.json else tables.as_text(answers, results)
    try:
        with warnings.catch_warnings(action="ignore"):  # The notes say what is undefined.
            if args.report:
                html = page.as_html(answers, results, reader)
                _save(args.report, html.encode("utf-8", "backslashreplace"))
            if args.plot:
                _save(args.plot, figures.curves(answers, results, args.plot[-3:].lower()))
    finally:  # A full disk must not lose the numbers, nor a closed pipe the files.
        encoding = sys.stdout.encoding or "utf-8"  # It may lack the letters of a name.
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def as_json(answers: summary.Summary) -> str:
    return json.dumps(_finite(answers), indent=2, allow_nan=False)


def _finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _save(path: str, content: bytes) -> None:
    """Whole or not at all, so that a failure leaves an earlier file as it was."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".fastroc-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(content)
        if os.path.exists(target):  # A private page stays private.
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(f"{path}: cannot save it: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            os.remove(draft)

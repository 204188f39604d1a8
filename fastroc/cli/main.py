"""Arguments, and what the command does with an error."""

import argparse
import atexit
import contextlib
import gc
import logging
import math
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from fastroc import __version__
from fastroc._warnings import needs_extra
from fastroc.cli.header import find_columns
from fastroc.labels.rates import check_name
from fastroc.ranking.questions import check_limits


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit is much of a short run.
    parser = _parser()
    args = parser.parse_args(argv)
    if args.command == "evaluate":
        try:
            _check_together(args)
        except ValueError as error:
            parser.error(str(error))
    try:
        if args.command == "compile":
            from fastroc.cli import compile_all

            compile_all.run(args.this_machine)
        elif args.command == "demo":
            from fastroc.cli import demo

            with _compiling_notice():
                demo.run(args.rows or 10_000_000)
        else:
            with needs_extra("cli"):
                from fastroc.cli import evaluate
            with _compiling_notice():
                evaluate.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # As after `| head`. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, ImportError) as error:
        print(f"fastroc: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        option = {"demo": "--rows", "evaluate": "--max-bins"}.get(args.command)
        remedy = f" Use {option} to need less." if option else ""
        print(f"fastroc: out of memory.{remedy}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


class _CompilingNotice(logging.Handler):
    """One line, at the first kernel that has to be compiled."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("Compiling"):
            self.setLevel(logging.CRITICAL)
            notice = "compiling kernels for this first run. `fastroc compile` builds them all."
            print(f"fastroc: {notice}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def _compiling_notice() -> Iterator[None]:
    log, notice = logging.getLogger("fastroc"), _CompilingNotice()
    level = log.level
    if sys.stderr.isatty():
        log.addHandler(notice)
        log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(notice)
        log.setLevel(level)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fastroc", description="Exact ROC curves, AUC and threshold metrics, fast."
    )
    parser.add_argument("--version", action="version", version=f"fastroc {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    about = "report on the predictions in files"
    _add_evaluate_options(commands.add_parser("evaluate", help=about, description=about))

    about = "time the AUC of simulated predictions"
    add = commands.add_parser("demo", help=about, description=about).add_argument
    add("--rows", action=_Once, type=_two_or_more, metavar="N", help="default: ten million")

    about = "compile every kernel now, so that no later call waits"
    add = commands.add_parser("compile", help=about, description=about).add_argument
    add("--this-machine", action="store_true", help="leave out other machines' instruction sets")
    return parser


def _add_evaluate_options(parser: argparse.ArgumentParser) -> None:
    formats = "CSV, TSV, JSON Lines (also .gz, .zst) or Parquet, or a folder of them"
    parser.add_argument("files", nargs="+", metavar="FILE", help=formats)

    add = parser.add_argument_group("columns").add_argument
    one = partial(add, action=_Once, type=_column, metavar="COL")
    many = partial(one, action="append", default=[])
    one("--label", required=True, help="the true classes")
    many("--score", required=True, help="a model's scores; repeat it to compare models")
    many("--lower-is-positive", help="a --score whose low values mean positive; may repeat")
    one("--pos-label", type=str, metavar="VALUE", help="the positive class (default: 1 or true)")
    one("--weight", help="the weight of each row")
    many("--group", help="also give the AUC within each value; repeat it for a compound key")
    one("--cluster", help="what dependent rows share, such as a user; for intervals and tests")
    add("--no-header", action="store_true", help="columns are named 1, 2, 3")
    add("--drop-missing", action="store_true", help="leave out rows with an empty or NaN cell")

    add = parser.add_argument_group("threshold (default: the one with the best F1)").add_argument
    one = partial(add, action=_Once)
    many = partial(add, action="append", default=[], type=_limit, metavar="RATE=X")
    given = "predict positive where score >= T; write a negative one as --threshold=-1e-05"
    one("--threshold", type=_threshold, metavar="T", help=given)
    one("--best", metavar="METRIC", help="the rate or count to make best, such as recall or mcc")
    many("--at-most", help="a ceiling for --best, such as fpr=0.001 or flagged=500; may repeat")
    many("--at-least", help="a floor for --best, such as precision=0.9; may repeat")
    one("--top", type=partial(_whole, 1), metavar="K", help="flag at most K rows, or that weight")

    add = parser.add_argument_group("output and memory").add_argument
    one = partial(add, action=_Once)
    page, picture = partial(_output, (".html", ".htm")), partial(_output, (".png", ".svg", ".pdf"))
    one("--report", type=page, metavar="OUT.html", help="save one page to send on")
    one("--plot", type=picture, metavar="OUT.png", help="save the ROC and precision-recall curves")
    add("--json", action="store_true", help="print JSON in place of the text")
    one("--max-bins", type=_two_or_more, metavar="N", help="bound memory; areas get bounds")


class _Once(argparse.Action):
    """By default argparse keeps the last of several values, and drops the others in silence."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            raise argparse.ArgumentError(self, "may be given only once")
        setattr(namespace, self.dest, values)


def _check_together(args: argparse.Namespace) -> None:
    """Before a long read. It also settles the names of rates and of reversed scores."""
    if args.max_bins and (args.group or args.cluster):
        option = "--group" if args.group else "--cluster"
        raise ValueError(f"{option} needs every row, which --max-bins does not keep. Use one.")
    searches = args.best is not None or bool(args.at_most or args.at_least)
    if (args.threshold is not None) + (args.top is not None) + searches > 1:
        raise ValueError("choose the threshold one way: --threshold, --top, or --best and limits.")
    args.best = "f1" if args.best is None else check_name("--best", _rate_name(args.best))
    args.at_most = _checked_limits(args.at_most, "--at-most", -1)
    args.at_least = _checked_limits(args.at_least, "--at-least", 1)
    args.score, args.group = list(dict.fromkeys(args.score)), list(dict.fromkeys(args.group))
    advice = " --lower-is-positive names one of those given to --score."
    lower = find_columns(args.lower_is_positive, args.score, advice)
    args.lower_is_positive = [args.score[at] for at in lower]
    for name in filter(None, [args.label, *args.score, args.weight, *args.group, args.cluster]):
        if args.no_header and not (name.isdecimal() and int(name)):
            raise ValueError(f"with --no-header, columns are named 1, 2, 3; got {name!r}.")


def _checked_limits(given: list[tuple[str, float]], option: str, side: int) -> dict[str, float]:
    limits = {check_name(f"The rate of {option}", name): value for name, value in given}
    if len(limits) < len(given):
        raise ValueError(f"{option} names one rate twice. Give each rate one limit.")
    check_limits(limits, option, side)
    return limits


def _column(name: str) -> str:
    if not name.strip():  # It would match an unnamed index.
        raise argparse.ArgumentTypeError("expected a column, but the name is empty")
    return name


def _output(endings: tuple[str, ...], path: str) -> str:
    """Checked before a long read, not after it."""
    if not path.lower().endswith(endings) or os.path.isdir(path):
        raise argparse.ArgumentTypeError(f"expected a {' or '.join(endings)} file; got {path!r}")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise argparse.ArgumentTypeError(f"cannot save in {folder!r}: no such folder")
    return path


def _threshold(text: str) -> int | float:
    """A whole number stays exact, as it does in a file."""
    for kind in (int, float):
        try:
            if math.isfinite(value := kind(text)):
                return value
        except ValueError, OverflowError:
            continue
    raise argparse.ArgumentTypeError(f"expected a finite number, such as 0.5; got {text!r}")


def _limit(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected RATE=X, such as fpr=0.001; got {text!r}")
    return _rate_name(name), _threshold(value)


def _rate_name(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _whole(least: int, text: str) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number, {least} or more; got {text!r}")
    return int(text)


_two_or_more = partial(_whole, 2)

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

from fastroc import __version__
from fastroc._warnings import needs_extra


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit is much of a short run.
    parser = _parser()
    args = parser.parse_args(argv)
    if args.command == "evaluate" and args.group and args.max_bins:
        parser.error("--group needs every row, which --max-bins does not keep. Use one of them.")
    try:
        if args.command == "compile":
            from fastroc.cli import compile_all

            compile_all.run(args.this_machine)
        elif args.command == "demo":
            from fastroc.cli import demo

            with _compiling_notice():
                demo.run(args.rows)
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
    add = commands.add_parser("evaluate", help=about, description=about).add_argument
    add("files", nargs="+", metavar="FILE", help="CSV, TSV, JSON Lines (also .gz, .zst) or Parquet")
    add("--label", required=True, type=_column, metavar="COL", help="the true classes")
    add(
        "--score",
        required=True,
        action="append",
        type=_column,
        metavar="COL",
        help="a model's scores, higher meaning positive; repeat it to compare models",
    )
    add("--weight", type=_column, metavar="COL", help="the weight of each row")
    add(
        "--group",
        type=_column,
        metavar="COL",
        help="also give the AUC within each value of this column",
    )
    add("--pos-label", metavar="VALUE", help="the positive class (default: 1 or true)")
    add(
        "--threshold",
        type=_threshold,
        metavar="T",
        help="predict positive where score >= T (default: the threshold with the best F1); "
        "join a negative one to the option, as in --threshold=-1e-05",
    )
    add("--max-bins", type=_two_or_more, metavar="N", help="bound memory; areas get bounds")
    add("--plot", type=_picture, metavar="OUT.png", help="save the ROC and precision-recall curves")
    add("--json", action="store_true", help="print JSON in place of the report")

    about = "time the AUC of simulated predictions"
    add = commands.add_parser("demo", help=about, description=about).add_argument
    add("--rows", type=_two_or_more, default=10_000_000, metavar="N", help="default: ten million")

    about = "compile every kernel now, so that no later call waits"
    add = commands.add_parser("compile", help=about, description=about).add_argument
    add("--this-machine", action="store_true", help="leave out other machines' instruction sets")
    return parser


def _column(name: str) -> str:
    if not name.strip():  # It would match an unnamed index.
        raise argparse.ArgumentTypeError("expected a column, but the name is empty")
    return name


def _picture(path: str) -> str:
    """Checked before a long read, not after it."""
    if not path.lower().endswith((".png", ".svg", ".pdf")):
        raise argparse.ArgumentTypeError(f"expected a .png, .svg or .pdf file; got {path!r}")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise argparse.ArgumentTypeError(f"cannot save in {folder!r}: no such folder")
    return path


def _threshold(text: str) -> int | float:
    """A whole number stays exact, as it does in a file."""
    for kind in (int, float):
        try:
            if math.isfinite(value := kind(text)):
                return value
        except (ValueError, OverflowError):
            continue
    raise argparse.ArgumentTypeError(f"expected a finite number, such as 0.5; got {text!r}")


def _two_or_more(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise argparse.ArgumentTypeError(f"expected a whole number, 2 or more; got {text!r}")
    return int(text)

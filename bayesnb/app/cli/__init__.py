"""The `bayesnb` command. Heavy imports wait until the arguments are parsed, so --help is quick."""

import argparse
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from bayesnb import __version__
from bayesnb._util.errors import BayesNBWarning, ConvergenceError, printable

FAMILIES = "such as categorical, gaussian, lognormal, poisson or text"
FORMATS = "CSV, TSV, xlsx, xls, ods, Parquet, JSON Lines, ARFF, SPSS or Stata"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)}. See {self.prog} --help.\n")


def say(message: object) -> None:
    """Messages go to standard error, so that standard output holds only results."""
    print(printable(message), file=sys.stderr)


def _reading_options(parser: Parser) -> Callable[..., argparse.Action]:
    group = parser.add_argument_group("reading the file (options with a value can be repeated)")
    add: Callable[..., argparse.Action] = group.add_argument
    add("--sheet", help="the sheet of a workbook (default: the one with the columns)")
    add("--encoding", help="such as gbk, cp1252 or utf-16 (default: utf-8)")
    add("--delimiter", help="one character, tab or space (default: recognised)")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , (default: recognised)")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row has names")
    add("--no-quotes", dest="quotes", action="store_const", const=False, help='" is plain text')
    add("--names", type=lambda text: text.split(","), metavar="A,B,C", help="name the columns")
    add("--skip", type=int, metavar="N", help="rows above the table (default: any title)")
    add("--header-rows", type=int, metavar="N", help="rows in the header (default: recognised)")
    add = partial(add, action="append")
    add("--missing", metavar="VALUE", help="read it as blank, as NA, N/A, NaN and ? are")
    add("--not-missing", metavar="VALUE", help="keep it as a value: NA, or country=NA")
    add("--merge-case", metavar="COLUMN", help="Yes and yes are one level")
    add("--keep-case", metavar="COLUMN", help="Aa and AA are two levels")
    return add


def _deciding_options(parser: Parser) -> None:
    group = parser.add_argument_group("deciding, with no refit")
    add = group.add_mutually_exclusive_group().add_argument
    add("--loss", type=Path, metavar="FILE", help="a TOML file with a recipe's [loss] table")
    add("--threshold", action="append", metavar="LABEL=P", help="decide it from this probability")
    add = group.add_argument
    add("--prevalence", action="append", metavar="LABEL=P", help="its share where it will be used")


def _holding_options(parser: Parser, scores: bool) -> None:
    group = parser.add_argument_group("which rows belong together")
    add = group.add_mutually_exclusive_group().add_argument
    add("--group", metavar="COLUMN", help="such as the patient (default: an ID that repeats)")
    add("--no-groups", action="store_const", const=True, help="the rows are independent")
    if scores:
        group.add_argument("--time", metavar="COLUMN", help="numbers or dates that order the rows")
        parser.add_argument(
            "--positive", metavar="LABEL", help="for the table of thresholds (default: the rarer)"
        )


def parser() -> Parser:
    top = Parser(prog="bayesnb", description="Bayesian naive Bayes, with credible intervals.")
    top.add_argument("--version", action="version", version=f"bayesnb {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    fit = commands.add_parser(
        "fit",
        help="fit a model to a file, and describe it",
        epilog="example: bayesnb fit survey.xlsx --target outcome --save model.nc --report r.html",
    )
    add = fit.add_argument
    add("data", type=Path, help=f"a table in {FORMATS}, or a TOML recipe")
    add("--target", metavar="COLUMN", help="the column to predict")
    add("--save", type=Path, metavar="MODEL.nc", help="write the model")
    add("--report", type=Path, metavar="REPORT.html", help="write a report")
    add("--plot", type=Path, metavar="PLOT.png", help="write a plot of the credible intervals")
    add("--details", action="store_true", help="print the tables at full length")
    add = fit.add_argument_group("the model (these override a recipe)").add_argument
    add("--model", choices=["auto", "naive", "semi-naive"], help="auto, the default, tries both")
    add("--alpha", "--lambda", metavar="λ", help="smoothing: a number, or evidence (default: 1)")
    add("--inference", choices=["conjugate", "mcmc"], help="closed form (the default), or NUTS")
    add("--family", action="append", metavar="COLUMN=FAMILY", help=FAMILIES)
    add("--draws", type=int, metavar="N", help="draws in each of 4 chains (default: 1000)")
    add("--seed", type=int, metavar="N", dest="random_state", help="fixes the draws (default: 0)")
    _holding_options(fit, scores=True)
    add = _reading_options(fit)
    add("--drop", metavar="COLUMN", help="leave it out")
    add("--keep", metavar="COLUMN", help="use it, though it looks like an ID or date")

    def for_new_rows(name: str, purpose: str, example: str) -> Callable[..., argparse.Action]:
        command = commands.add_parser(
            name, help=purpose, epilog=f"example: bayesnb {name} {example}"
        )
        command.add_argument("model", type=Path, help="a model saved by fit")
        command.add_argument("data", type=Path, help=f"a table in {FORMATS}")
        if name in ("evaluate", "update"):
            command.add_argument("--target", metavar="COLUMN", help="(default: the fit's)")
            _holding_options(command, scores=name == "evaluate")
        if name != "update":
            _deciding_options(command)
        _reading_options(command)
        return command.add_argument

    example = "model.nc new.csv --output predictions.csv"
    add = for_new_rows("predict", "predict each row of a file, with intervals", example)
    add("--output", type=Path, help="a .csv, .tsv, .xlsx or .parquet (default: standard output)")
    add("--ci-prob", type=float, default=0.95, metavar="P", help="of the intervals (default: 0.95)")
    add("--draws", type=int, metavar="N", help="in each chain: fewer are faster, and rougher")
    add("--carry", action="append", metavar="COLUMN", help="copy it to the output, as IDs are")
    add(
        "--exact-text",
        action="store_true",
        help="write no apostrophe before text that a spreadsheet would run, such as +ve",
    )

    example = "model.nc labelled.csv --report report.html"
    add = for_new_rows("evaluate", "score a model on labelled rows", example)
    add("--report", type=Path, metavar="REPORT.html", help="write a report")
    add("--json", type=Path, metavar="SCORES.json", dest="json_path", help="write the result")
    add("--details", action="store_true", help="print the tables at full length")

    add = for_new_rows("update", "add labelled rows to a model", "model.nc more.csv --save new.nc")
    add("--save", type=Path, metavar="NEW.nc", required=True, help="write the updated model")

    add = for_new_rows("explain", "show one decision's working", "model.nc new.csv --row 2")
    add(
        "--row",
        required=True,
        help="its number as a spreadsheet shows it, an identifier's value, or COLUMN=VALUE",
    )
    add("--details", action="store_true", help="show every class, not only the likeliest")
    return top


@contextmanager
def _tidy_exits() -> Iterator[None]:
    """Make a request to stop unwind as Ctrl-C does, so that half-written files are removed."""
    with ExitStack() as restore:
        for each in signal.Signals if threading.current_thread() is threading.main_thread() else ():
            if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
                signal.signal(each, lambda number, _: sys.exit(128 + number))
                restore.callback(signal.signal, each, signal.SIG_DFL)
        yield


def _flush_or_discard() -> None:
    """Otherwise Python would try again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):  # λ, and users' text, whatever the locale
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    os.environ["MPLBACKEND"] = "Agg"  # figures only go to files
    options = {k: v for k, v in vars(parser().parse_args(arguments)).items() if v is not None}
    try:
        with _tidy_exits(), warnings.catch_warnings():
            # Other libraries' notices to programmers are no use to someone at a terminal.
            warnings.simplefilter("ignore")
            warnings.filterwarnings("default", category=BayesNBWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            import_module(f"bayesnb.app.cli.{options.pop('command')}").run(**options)
            sys.stdout.flush()
    except BrokenPipeError:  # such as `| head`
        return 1
    except KeyboardInterrupt:
        say("bayesnb: interrupted.")
        return 130
    except (ValueError, TypeError, OSError, MemoryError, ConvergenceError) as error:
        say(f"bayesnb: {' '.join(str(error).splitlines()) or type(error).__name__}")
        return 1
    finally:
        _flush_or_discard()
    return 0

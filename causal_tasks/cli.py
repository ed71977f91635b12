"""The command line's grammar. Nothing heavy is imported until a command runs."""

import argparse
import gc
import json
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import date
from importlib import import_module
from io import TextIOWrapper
from typing import Any

from causal_tasks.bundle import VERSION
from causal_tasks.errors import InputError
from causal_tasks.stages.graph import STAGES
from causal_tasks.store import DEFAULT_HOME

_STAGE_COMMANDS = {name: stage for name, stage in STAGES.items() if stage.runs != "on request"}
_ACCEPT = "accept a real change that the quality gate stopped"


def program() -> int:
    """`main`, as a whole process.

    The libraries leave a million objects that live to the end. Looking for garbage among them, over and
    over and again at exit, would take an eighth of a small run.
    """
    gc.set_threshold(50_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("causal_tasks")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(logging.INFO)
    module, function = given.handler.split(":")
    try:
        # This loads pydantic, which `--help` should not have to wait for.
        from causal_tasks.commands.arguments import open_arguments

        open_arguments(given)
        result = getattr(import_module(f"causal_tasks.commands.{module}"), function)(given)
        # A command that carries on after it has printed is a context manager.
        with nullcontext(result) if isinstance(result, tuple) else result as (document, text):
            print(json.dumps(document, indent=2, allow_nan=False) if given.json else text, flush=True)
    except InputError as error:
        print(f"whystars: {error}", file=sys.stderr)
        # From a pod, 2 would tell Airflow that trying again is of no use.
        return os.EX_TEMPFAIL if given.command == "order" and isinstance(error, ConnectionError) else 2
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("whystars: interrupted. Run it again to carry on from the last finished step.", file=sys.stderr)
        return 130
    return 0


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a date. Write it as YYYY-MM-DD") from None


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a count. Give a whole number from 1")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"'{text}' is not a port. Give a number from 1 to 65535")
    return int(text)


class _ModelNames:
    """The list of models loads pydantic, so it is read only when a command's help is printed."""

    def __str__(self) -> str:
        return ", ".join(import_module("causal_tasks.study.models").MODELS)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="whystars",
        description="Which aspects of your reviews really move star ratings, and by how much.",
        epilog=f"Each stage of `run` is a command too: {', '.join(_STAGE_COMMANDS)}.",
    )
    parser.add_argument("--version", action="version", version=f"whystars {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, purpose: str, stores: bool = True) -> argparse.ArgumentParser:
        listed: dict[str, Any] = {} if name in (*_STAGE_COMMANDS, "order") else {"help": purpose}
        own = commands.add_parser(name, description=f"{purpose}.", **listed)
        own.set_defaults(command=name, handler=handler)
        own.add_argument("--json", action="store_true", help="print one JSON document")
        if stores:
            own.add_argument(
                "--home", default=DEFAULT_HOME, help="a folder or s3://BUCKET/PREFIX (default: %(default)s)"
            )
        return own

    def with_model(own: argparse.ArgumentParser) -> argparse.ArgumentParser:
        option = own.add_argument("--model", help="one of %(models)s (default: frozen)")
        vars(option)["models"] = _ModelNames()
        return own

    def with_study(own: argparse.ArgumentParser, past: bool = True) -> argparse.ArgumentParser:
        own.add_argument("study_file", metavar="STUDY.yaml|FILE", help="a study, or a file of reviews")
        own.add_argument("--aspects", metavar="PACK|FILE.yaml", help="default: the pack that fits best")
        own.add_argument("--design", help="review (default), entity or history")
        own.add_argument("--mode", choices=("replace", "append"), help="drop or keep rows that left a file")
        if past:
            own.add_argument("--as-of", type=_day, metavar="DATE", help="use the snapshot held on that day")
        return with_model(own)

    run = with_study(command("run", "run:run", "Rank the aspects by their effect, and write a report"))
    run.add_argument("--accept", action="store_true", help=_ACCEPT)

    init = command("init", "init:init", "Write a commented study for a file of reviews", stores=False)
    init.add_argument("file", metavar="FILE")
    init.add_argument("--output", "-o", default="study.yaml", help="default: %(default)s")

    effect = with_model(command("effect", "effect:effect", "Estimate one effect from your own table"))
    effect.add_argument("file", metavar="FILE")
    effect.add_argument("--treatment", required=True, metavar="COL", help="0 or 1")
    effect.add_argument("--outcome", required=True, metavar="COL", help="binary or continuous")
    effect.add_argument("--text", metavar="COL", help="text to adjust for")
    effect.add_argument("--covariates", metavar="A,B", help="columns to adjust for")
    effect.add_argument("--segments", metavar="A,B", help="columns to break the effect down by")
    effect.add_argument("--cluster", metavar="COL", help="rows that share this are not independent")

    audit = with_study(
        command("audit", "audit:audit", "Plant known effects in your reviews, and test for them")
    )
    audit.add_argument("--draws", type=_count, default=10, help="of each planting (default: %(default)s)")

    with_study(command("discover", "discover:discover", "Propose aspects that the study lacks"))

    with_study(command("snapshots", "snapshots:snapshots", "List a study's snapshots"), past=False)

    reviews = with_study(command("reviews", "reviews:reviews", "Find reviews, and show their ids"))
    reviews.add_argument("--containing", metavar="WORDS", help="only those whose text has these words")
    reviews.add_argument("--held", action="store_true", help="only those that are held aside in a burst")
    reviews.add_argument(
        "--most", type=_count, default=50, metavar="N", help="to show (default: %(default)s)"
    )

    erase = with_study(
        command("erase", "erase:erase", "Remove reviews for good, and keep them out"), past=False
    )
    erase.add_argument("--review", action="append", default=[], metavar="ID", help="may be repeated")
    erase.add_argument("--author", action="append", default=[], metavar="NAME", help="may be repeated")

    compare = command("compare", "compare:compare", "Set snapshots or models side by side")
    compare.add_argument("study_file", metavar="STUDY.yaml|FILE", help="a study, or a file of reviews")
    compare.add_argument(
        "results", nargs="*", metavar="RESULT", help="a model, snapshot or SNAPSHOT:MODEL (default: last two)"
    )

    prune = with_study(command("prune", "prune:prune", "Delete old models, vectors and runs"), past=False)
    prune.add_argument("--keep-days", type=_count, default=30, metavar="N", help="default: %(default)s")
    prune.add_argument("--keep-last", type=_count, default=3, metavar="N", help="default: %(default)s")
    prune.add_argument("--dry-run", action="store_true", help="say what would go, and delete nothing")

    narrate = command("narrate", "narrate:narrate", "Tell a signed causal map in words", stores=False)
    narrate.add_argument("file", metavar="MAP.csv", help="with the columns source, target and sign")
    narrate.add_argument("--model", metavar="NAME|FOLDER", help="a language model (default: none is used)")
    narrate.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible server that has the model")
    narrate.add_argument("--shots", type=int, metavar="N", help="examples shown to the model (default: 3)")
    narrate.add_argument("--no-tags", action="store_true", help="hide the signs from the model")

    teach = command("teach", "teach:teach", "Fine-tune a language model to narrate maps", stores=False)
    teach.add_argument("file", metavar="PAIRS.csv", help="with the columns piece and sentence")
    teach.add_argument("--model", required=True, metavar="NAME|FOLDER", help="a Hugging Face model")
    teach.add_argument("--output", "-o", required=True, metavar="DIR", help="a new or empty folder")
    teach.add_argument("--epochs", type=_count, default=3, metavar="N", help="default: %(default)s")
    teach.add_argument("--learning-rate", type=float, metavar="RATE", help="default: 5e-4, or 5e-5 if causal")

    with_model(command("demo", "run:demo", "Run on simulated school reviews, beside the true effects"))

    up = command("up", "up:up", "Start Airflow and MLflow on this machine, with their web pages")
    up.add_argument(
        "studies",
        nargs="?",
        metavar="STUDY.yaml|FOLDER",
        help="default: study.yaml, studies, or else the demo",
    )
    up.add_argument("--port", type=_port, default=8080, help="Airflow's (default: %(default)s)")
    up.add_argument("--mlflow-port", type=_port, default=5050, metavar="PORT", help="default: %(default)s")
    up.add_argument("--database", metavar="URL", help="PostgreSQL for Airflow's records (default: SQLite)")

    order = command("order", "order:order", "Run a stage that Airflow left in the home for a pod")
    order.add_argument("id", metavar="ID")

    for name, own in _STAGE_COMMANDS.items():
        stage = with_study(command(name, "stage:stage", own.does), past=name != "ingest")
        stage.set_defaults(snapshot=None, aspect=None, as_of=None, accept=False, part=None, trial=False)
        if name != "ingest":
            stage.add_argument("--snapshot", metavar="ID", help="default: the latest")
        if name == "validate":
            stage.add_argument("--accept", action="store_true", help=_ACCEPT)
        if name == "publish":
            stage.add_argument("--trial", action="store_true", help="log it, but leave the current result")
        if own.in_parts:
            stage.add_argument("--part", metavar="K/N", help="do only this share of the work")
        if own.by_aspect:
            stage.add_argument("--aspect", metavar="NAME", help="default: each in turn")
    return parser

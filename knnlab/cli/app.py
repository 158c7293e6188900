"""The commands. Each imports what it needs when it runs, so that help and errors come quickly."""

import dataclasses
import gc
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from knnlab import __version__
from knnlab.cli.asking import as_arguments, ask
from knnlab.cli.options import (
    MODELLING,
    READING,
    SPLITTING,
    NamesEngines,
    source_from,
    study_from,
    with_keys,
)
from knnlab.cli.terminal import note, route_notes, say, spell_out_unprintable
from knnlab.data.questions import Questions, as_keys, typed
from knnlab.errors import InputError, KnnlabError, counted
from knnlab.escape import file_name
from knnlab.options.keys import MODEL_DEFAULTS
from knnlab.study.load import load_study
from knnlab.study.sources import with_answers

app = typer.Typer(
    help="Run, audit and publish studies of KNN and Grey Wolf Optimizer hybrids.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


_BUNDLED = "A data file, or iris, wine, breast-cancer, digits, diabetes."
DataFile = Annotated[str, Argument(metavar="DATASET", help=_BUNDLED)]
Replace = Annotated[bool, Option("--replace", help="Replace another study's results in DIR.")]
Jobs = Annotated[
    int | None, Option(min=1, max=4096, metavar="N", help="Threads to use. Default: every core.")
]


def _show_version(asked: bool) -> None:
    if asked:
        say(f"knnlab {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    route_notes()


@app.command()
def run(
    config: Annotated[
        str, Argument(metavar="CONFIG", help="A YAML file, or a name such as paper.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: results/<name>.")] = None,
    jobs: Jobs = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the tasks and their time.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Compute again what is already stored.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Of a Dask cluster.")] = None,
    replace: Replace = False,
) -> None:
    """Run the study in a config, or resume it."""
    study = load_study(config)
    from knnlab.cli import running

    out = out or Path("results", file_name(study.name))
    while True:
        try:
            if dry_run:
                return running.dry_run(study, out, jobs, fresh, replace)
            analysis = running.run_study(study, out, jobs, replace, fresh, scheduler)
            break
        except Questions as asked:
            source = with_answers(asked.source, ask(asked))
            note(f"To skip the questions next time, write dataset: {as_keys(source)}")
            study = dataclasses.replace(study, sources=(source,))
    from knnlab.cli.display import show_study

    show_study(analysis)
    note(f"Wrote {out}. Start with report.html.")


@app.command("sweep-k", cls=NamesEngines)
@with_keys(*MODELLING, *SPLITTING, *READING, "test")
def sweep_k(
    dataset: DataFile = "iris",
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write a report here.")] = None,
    jobs: Jobs = None,
    replace: Replace = False,
    **keys: Any,
) -> None:
    """Show accuracy against k, with no config file.

    By default: Iris, k from 1 to 15, Euclidean and Manhattan distance.
    """
    study = study_from("sweep-k", dataset, "DATASET", keys, engines="classic-knn")
    from knnlab.cli.display import show_sweep
    from knnlab.cli.running import run_study

    show_sweep(run_study(study, out, jobs, replace))
    if out:
        note(f"Wrote {out}. Start with report.html.")


@app.command()
@with_keys(*READING, "test")
def init(
    dataset: DataFile,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: <dataset>.yaml.")] = None,
    **keys: Any,
) -> None:
    """Write a first config for a data file."""
    from knnlab.cli.starting import write_config

    config, doubts = write_config(source_from(dataset, "DATASET", keys), out)
    check = f" Read the {counted(doubts, 'line')} marked CHECK first." if doubts else ""
    note(f"Wrote {config}.{check} To run it: {typed(['knnlab', 'run', str(config)])}")


@app.command()
@with_keys(*READING, "test")
def inspect(
    dataset: DataFile,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    **keys: Any,
) -> None:
    """Show how a data file is read."""
    from msgspec import to_builtins

    from knnlab.data.dataset import load_dataset
    from knnlab.data.summary import in_full

    loaded = load_dataset(source_from(dataset, "DATASET", keys))
    if as_json:
        print(json.dumps(to_builtins(loaded.summary) | {"sha256": loaded.digest}, indent=2))
        return
    for name, value in in_full(loaded.summary).items():
        say(f"{name:<16}{value}", indent=16)


@app.command(cls=NamesEngines)
@with_keys(*MODELLING, *READING)
def predict(
    train: Annotated[str, Argument(metavar="TRAIN", help="The labelled rows.")],
    new: Annotated[str, Argument(metavar="NEW", help="The rows to predict.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .csv, .xlsx or .parquet file to write.")],
    new_encoding: Annotated[str | None, Option(metavar="NAME", help="The encoding of NEW.")] = None,
    new_sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of NEW.")] = None,
    jobs: Jobs = None,
    **keys: Any,
) -> None:
    """Predict the class or value of new rows.

    By default: Euclidean distance, and a k chosen on TRAIN.
    """
    study = study_from("predict", train, "TRAIN", keys, **MODEL_DEFAULTS)
    source = source_from(new, "NEW", {"sheet": new_sheet, "encoding": new_encoding})
    from knnlab.cli import predicting

    predicting.predict(study, source, out, jobs)


@app.command()
@with_keys("spread", "marks")
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that `run` wrote.")], **keys: Any
) -> None:
    """Rebuild tables, figures and statistics from stored results."""
    from knnlab.api import rebuild
    from knnlab.cli.display import show_study

    show_study(rebuild(folder, **{key: value for key, value in keys.items() if value is not None}))
    note(f"Rebuilt {folder}. Start with report.html.")


def _with_questions_asked(arguments: list[str]) -> None:
    while True:
        try:
            return app(arguments, prog_name="knnlab")
        except Questions as asked:
            if arguments[0] == "run":
                raise
            try:
                arguments = [*arguments, *as_arguments(ask(asked))]
            except Questions:
                command = typed(["knnlab", *arguments, *as_arguments(asked.options)])
                raise InputError(asked.with_answer("run", command)) from None
            note(f"To skip the questions next time: {typed(['knnlab', *arguments])}")


def exit_status(arguments: list[str]) -> int:
    """Run a command, and turn what goes wrong into a message."""
    # Typer has no option whose value may be left out.
    pairs = zip(arguments, [*arguments[1:], ""], strict=False)
    arguments = [f"{x}=true" if x == "--blocks" and not y.isdigit() else x for x, y in pairs]
    try:
        _with_questions_asked(arguments)
    except KnnlabError as error:
        for line in f"Error: {error}".split("\n"):
            note(line)
        return error.status
    except MemoryError:
        note("Error: out of memory. Lower --jobs or k, or use fewer rows.")
        return 1
    except OSError as error:
        note(f"Error: {error}")
        return 2
    except SystemExit as ended:
        return ended.code if isinstance(ended.code, int) else 0
    return 0


def main() -> None:
    gc.set_threshold(20_000)  # Looking for cycles at Python's own pace slows imports and figures.
    spell_out_unprintable()
    status = exit_status(sys.argv[1:])
    # A normal exit would wait for compiled code, which cannot be interrupted.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)

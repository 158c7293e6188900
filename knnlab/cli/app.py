"""The commands. Each imports what it needs when it runs, so that help and errors come quickly."""

import gc
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from knnlab import __version__
from knnlab.cli import options as o
from knnlab.cli.terminal import note, route_notes, say, spell_out_unprintable
from knnlab.data.questions import Questions
from knnlab.errors import KnnlabError, counted

app = typer.Typer(
    help="Run, audit and publish studies of KNN and Grey Wolf Optimizer hybrids.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
        str, Argument(metavar="CONFIG", help="A YAML file, or a bundled name such as paper.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: results/<name>.")] = None,
    jobs: o.Jobs = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the tasks and a time estimate.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Compute again what is already stored.")] = False,
    scheduler: Annotated[
        o.Text, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    replace: o.Replace = False,
) -> None:
    """Run the study in a config, or resume it."""
    from knnlab.study.load import load_study

    study = load_study(config)
    from knnlab.cli import running

    out = out or study.default_folder
    if dry_run:
        running.dry_run(study, out, jobs, fresh, replace)
        return
    running.run_and_show(study, out, jobs, fresh, scheduler, replace)
    note(f"Wrote {out}. Start with report.html.")


@app.command("sweep-k", cls=o.NamesEngines)
def sweep_k(
    dataset: o.Dataset = "iris",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write a full report here.")
    ] = None,
    k: o.K = None,
    metric: o.Metric = None,
    p: o.P = None,
    engine: o.Engine = None,
    weights: o.Weights = None,
    iterations: o.Iterations = None,
    wolves: o.Wolves = None,
    screen: o.Screen = None,
    repeats: Annotated[o.Text, Option(metavar="N", help="Default: 5.")] = None,
    test_size: Annotated[o.Text, Option(metavar="SHARE", help="Default: 0.2.")] = None,
    folds: Annotated[o.Text, Option(metavar="N", help="Cross-validate, not hold out.")] = None,
    stratify: Annotated[
        bool | None, Option("--stratify/--no-stratify", help="Default: stratify.")
    ] = None,
    scale: o.Scale = None,
    seed: o.Seed = None,
    score: o.Score = None,
    duplicates: o.Duplicates = None,
    label: o.Label = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    categorical: o.Categorical = None,
    header: o.Header = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    transpose: o.Transpose = None,
    missing: o.Missing = None,
    task: o.Task = None,
    group: o.Group = None,
    group_stem: o.GroupStem = None,
    positive: o.Positive = None,
    test: o.Test = None,
    jobs: o.Jobs = None,
    replace: o.Replace = False,
) -> None:
    """Show accuracy against k, with no config file.

    By default: Iris, k from 1 to 15, Euclidean and Manhattan distance.
    """
    study = o.study_from("sweep-k", dataset, "DATASET", locals())
    from knnlab.cli.running import run_study

    analysis = run_study(study, out, jobs, replace=replace)
    from knnlab.cli.display import show_sweep

    show_sweep(analysis)
    if out:
        note(f"Wrote {out}. Start with report.html.")


@app.command()
def init(
    dataset: o.Dataset,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: <dataset>.yaml.")] = None,
    label: o.Label = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    categorical: o.Categorical = None,
    header: o.Header = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    transpose: o.Transpose = None,
    missing: o.Missing = None,
    task: o.Task = None,
    group: o.Group = None,
    group_stem: o.GroupStem = None,
    positive: o.Positive = None,
    test: o.Test = None,
) -> None:
    """Write a first config for a data file."""
    source = o.source_from(dataset, "DATASET", locals())
    from knnlab.cli.starting import write_config

    config, doubts = write_config(source, out)
    check = f" Read the {counted(doubts, 'line')} marked CHECK first." if doubts else ""
    note(f"Wrote {config}.{check} To run it: {shlex.join(['knnlab', 'run', str(config)])}")


@app.command()
def inspect(
    dataset: o.Dataset,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    label: o.Label = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    categorical: o.Categorical = None,
    header: o.Header = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    transpose: o.Transpose = None,
    missing: o.Missing = None,
    task: o.Task = None,
    group: o.Group = None,
    group_stem: o.GroupStem = None,
    positive: o.Positive = None,
    test: o.Test = None,
) -> None:
    """Show how a data file is read."""
    source = o.source_from(dataset, "DATASET", locals())
    from knnlab.data.dataset import load_dataset
    from knnlab.data.summary import in_full

    loaded = load_dataset(source)
    if as_json:
        print(json.dumps(loaded.summary, indent=2))
        return
    for name, value in in_full(loaded.description()).items():
        say(f"{name:<16}{value}", indent=16)


@app.command(cls=o.NamesEngines)
def predict(
    train: Annotated[
        str, Argument(metavar="TRAIN", help="Labelled rows: a file or a bundled name.")
    ],
    new: Annotated[str, Argument(metavar="NEW", help="The rows to predict.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .csv, .xlsx or .parquet file to write.")],
    k: o.K = None,
    metric: o.Metric = None,
    p: o.P = None,
    engine: o.Engine = None,
    weights: o.Weights = None,
    iterations: o.Iterations = None,
    wolves: o.Wolves = None,
    screen: o.Screen = None,
    scale: o.Scale = None,
    seed: o.Seed = None,
    score: o.Score = None,
    duplicates: o.Duplicates = None,
    label: o.Label = None,
    drop: o.Drop = None,
    keep: o.Keep = None,
    categorical: o.Categorical = None,
    header: o.Header = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    transpose: o.Transpose = None,
    missing: o.Missing = None,
    task: o.Task = None,
    group: o.Group = None,
    group_stem: o.GroupStem = None,
    positive: o.Positive = None,
    new_encoding: Annotated[o.Text, Option(metavar="NAME", help="The encoding of NEW.")] = None,
    new_sheet: Annotated[o.Text, Option(metavar="NAME", help="The sheet of NEW.")] = None,
    jobs: o.Jobs = None,
) -> None:
    """Predict the class or value of new rows.

    By default: Euclidean distance, and a k chosen on TRAIN.
    """
    given = locals()
    from knnlab.study.load import MODEL_DEFAULTS

    study = o.study_from("predict", train, "TRAIN", given, **MODEL_DEFAULTS)
    source = o.source_from(new, "NEW", {"sheet": new_sheet, "encoding": new_encoding})
    from knnlab.cli import predicting

    predicting.predict(study, source, out, jobs)


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that `run` wrote.")],
    spread: Annotated[
        bool | None, Option("--spread/--no-spread", help="Show ± in side-by-side tables.")
    ] = None,
    marks: Annotated[
        bool | None, Option("--marks/--no-marks", help="Mark significant cells there.")
    ] = None,
) -> None:
    """Rebuild tables, figures and statistics from stored results."""
    from knnlab.api import rebuild
    from knnlab.cli.display import show_study

    show_study(rebuild(folder, spread=spread, marks=marks))
    note(f"Rebuilt {folder}. Start with report.html.")


def exit_status(arguments: list[str]) -> int:
    """Run a command, and turn what goes wrong into a message."""
    try:
        app(arguments, prog_name="knnlab")
    except KnnlabError as error:
        message = str(error)
        if isinstance(error, Questions) and arguments[0] != "run":
            message = error.with_command(["knnlab", *arguments])
        for line in f"Error: {message}".split("\n"):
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

"""`knnlab init`: a first config for a data file."""

import os
from pathlib import Path
from typing import Any

import yaml

from knnlab.cli.asking import is_terminal
from knnlab.data.dataset import Dataset, load_dataset
from knnlab.data.questions import Questions
from knnlab.data.source import Source
from knnlab.data.summary import one_line
from knnlab.errors import InputError
from knnlab.escape import file_name, printable
from knnlab.study.sources import with_answers

_HYBRID_CELLS = 100_000  # the hybrid moves every row for every query, so it is slow beyond this
_STUDY = """\

# Also: gwo-select (searches for features), gwo-ensemble (many searches vote).
engines: [{engines}]
metric: [euclidean, manhattan]
k: {k}  # numbers, ranges such as 1-15, or auto: chosen inside each training set
repeats: 10
{split}scale: minmax  # or standard, or none
"""


def _scalar(value: Any) -> str:
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10**6)
    return text.strip()[1:-1]


def _answered(source: Source) -> tuple[dict[str, Any], dict[str, list[str]], Dataset]:
    """The dataset's keys with the first choice taken for each question, and those questions."""
    doubts_by_key: dict[str, list[str]] = {}
    while True:
        try:
            return source.given(), doubts_by_key, load_dataset(source)
        except Questions as asked:
            if not asked.options or is_terminal():
                raise
            if any(str(x) in doubts_by_key.get(x.choices[0].key, []) for x in asked.questions):
                raise  # Its answer has not helped.
            source = with_answers(source, asked.options)
            for question in asked.questions:
                doubts_by_key.setdefault(question.choices[0].key, []).append(str(question))


def _from_config(path: str, config: Path) -> str:
    """A path as the config must give it. A bundled name stays as it is."""
    if not Path(path).is_file() or Path(path).is_absolute():
        return path
    return Path(os.path.relpath(path, config.parent)).as_posix()


def config_text(source: Source, config: Path) -> tuple[str, int]:
    """The config, and how many of its answers the user should check."""
    keys, doubts_by_key, dataset = _answered(source)
    del keys["name"]
    keys["path"] = _from_config(source.written, config)
    if source.test:
        keys["test"] = _from_config(source.test.written, config)
    keys.setdefault("label", dataset.summary.label)
    lines = [f"# {printable(one_line(dataset.summary))}", "dataset:"]
    for key, value in keys.items():
        lines += [f"  # CHECK: {printable(question)}" for question in doubts_by_key.get(key, [])]
        lines.append(f"  {key}: {_scalar(value)}")
    is_small = dataset.rows.size <= _HYBRID_CELLS
    split = "test_size: 0.2  # or, to cross-validate, folds: 10"
    if dataset.goes_forward:
        split = "folds: 5  # stretches of the future, each predicted from its past"
    study = _STUDY.format(
        engines="classic-knn, gwo-knn" if is_small else "classic-knn",
        k="[1, 3, 5, 9, auto]" if len(dataset.rows) >= 30 else "[1, auto]",
        split="" if dataset.test else f"{split}\n",
    )
    return "\n".join(lines) + "\n" + study, sum(map(len, doubts_by_key.values()))


def write_config(source: Source, out: Path | None) -> tuple[Path, int]:
    config = out or Path(file_name(source.name) + ".yaml")
    if os.path.lexists(config):
        raise InputError(f"{config} exists already. Name another file with --out.")
    text, doubts = config_text(source, config)
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(text, encoding="utf-8")
    return config, doubts

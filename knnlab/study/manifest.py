"""manifest.json: what a result folder records of how it was made. Writer and reader share this."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from knnlab.data.summary import Summary
from knnlab.options.values import K
from knnlab.study.cell import Parameters, variants
from knnlab.study.claims import Claims

FORMAT = 3
Count = Annotated[int, Meta(ge=1)]


class Config(Struct, kw_only=True, omit_defaults=True):
    """The study in a config's own terms, with every default filled in."""

    name: str
    title: str = ""
    introduction: str = ""
    conclusion: str = ""
    dataset: list[dict[str, Any]]
    engines: list[dict[str, Any]]
    iterations: tuple[Count, ...] = ()
    metric: list[str]
    p: float
    k: list[K]
    repeats: Count
    test_size: float | None = None
    folds: int | None = None
    stratify: bool
    splits: str
    duplicates: str
    scale: Literal["none", "minmax", "standard"]
    score: str | None = None
    decision: str
    seed: int
    baseline: str
    spread: bool
    marks: bool

    @property
    def tables(self) -> list[Parameters]:
        """The parameters of each numbered table."""
        return variants(msgspec.structs.asdict(self))


class DatasetRecord(Summary, kw_only=True):
    sha256: str
    protocol: str  # how it was split, in words
    score: str  # the one that leads
    copies: str  # what was done with identical rows, in words
    guess: dict[str, float | None]  # each score of always guessing


class EngineRecord(Struct, omit_defaults=True):
    about: str
    method: str
    signed_sum: bool
    uses_k: bool
    uses_metric: bool
    steps: dict[str, list[str]] = {}  # what it did, each with the datasets on which it did so


class Timings(Struct):
    seconds: float
    tasks_computed: int
    tasks_reused: int
    jobs: int | None
    task_seconds: dict[str, dict[str, float]] = {}  # the mean for a split, by dataset and engine


class Manifest(Struct, kw_only=True):
    format_version: int = FORMAT
    config: Config
    datasets: list[DatasetRecord]
    engines: dict[str, EngineRecord]
    claims: Claims | None
    names_baseline: bool = False  # whether the config chose its baseline
    versions: dict[str, str]
    engine_code: str
    finished: str
    timings: Timings
    files: dict[str, str] = {}  # each file that knnlab wrote, with its SHA-256

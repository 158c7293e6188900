"""A file of published values, to set beside a study's own."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from knnlab.core.metrics import METRICS
from knnlab.errors import InputError
from knnlab.options import values
from knnlab.options.keys import MOST_ITERATIONS
from knnlab.options.nodes import Node, from_yaml
from knnlab.options.values import number, one_of, whole

STATISTICS = ("cell", "lowest", "highest")
RELATIONS = ("value", "at_least", "at_most")


class Claim(Struct):
    metric: str
    iterations: int | None
    statistic: str
    ks: tuple[int, ...]  # the cell's k, or those that the column covers; empty: the study's
    relation: str
    published: float
    dataset: str | None
    engine: str | None


class Claims(Struct):
    source: str
    repeats: Annotated[int, Meta(ge=1, le=1000)]  # that each published value averages
    figures: tuple[Claim, ...]


def _fixed_ks(node: Node) -> tuple[int, ...]:
    ks = values.ks(node)
    if values.AUTO in ks:
        raise node.error("is not allowed in a claim. Allowed: numbers and ranges.")
    return tuple(map(int, ks))


def _claim(node: Node, column_ks: tuple[int, ...], dataset: str | None) -> Claim:
    given = node.fields(["metric", "iterations", "statistic", "k", *RELATIONS, "dataset", "engine"])
    relations = [relation for relation in RELATIONS if relation in given]
    if len(relations) != 1 or "metric" not in given:
        raise InputError(
            f"{node.place}: a published value needs a metric and one of {', '.join(RELATIONS)}."
        )
    statistic = one_of(*STATISTICS)(given["statistic"]) if "statistic" in given else "cell"
    ks = _fixed_ks(given["k"]) if "k" in given else column_ks
    if statistic == "cell" and len(ks) != 1:
        raise InputError(
            f"{node.place}: a cell needs one k. Give k, or statistic: lowest or highest."
        )
    iterations = given.get("iterations")
    return Claim(
        metric=one_of(*METRICS)(given["metric"]),
        iterations=whole(1, MOST_ITERATIONS)(iterations) if iterations else None,
        statistic=statistic,
        ks=ks,
        relation=relations[0],
        published=number(0, 100)(given[relations[0]]),
        dataset=given["dataset"].text() if "dataset" in given else dataset,
        engine=given["engine"].text() if "engine" in given else None,
    )


def load_claims(path: Path) -> Claims:
    given = from_yaml(path).fields(["source", "dataset", "repeats", "k", "figures"])
    for key, meaning in ("repeats", "how many repeats each value averages"), ("figures", "a list"):
        if key not in given:
            raise InputError(f"{path}: the key '{key}' is missing. Add it: {meaning}.")
    ks = _fixed_ks(given["k"]) if "k" in given else ()
    dataset = given["dataset"].text() if "dataset" in given else None
    return Claims(
        source=given["source"].text() if "source" in given else path.stem,
        repeats=whole(1, 1000)(given["repeats"]),
        figures=tuple(_claim(node, ks, dataset) for node in given["figures"].items(commas=False)),
    )

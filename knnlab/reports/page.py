"""What a report says, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from knnlab.reports import conclusions, opening
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Block, Bullets, Heading, Lead, Picture, Table
from knnlab.reports.methods import methods
from knnlab.reports.tables import by_k, scores, summary
from knnlab.reports.tables.features import features
from knnlab.reports.tables.scores import published
from knnlab.stats import claims

_MOST_ROWS = 60  # of a table of classes


def claimed(analysis: Analysis) -> list[str]:
    """The study's datasets that have published values."""
    return [name for name in analysis.datasets if name in set(analysis.claims["dataset"])]


def score_tables(analysis: Analysis, dataset: str) -> Iterator[Table]:
    yield scores.scores(analysis, dataset)
    if searches := scores.searches(analysis, dataset):
        yield searches
    if len(analysis.runs.engines) > 1:
        yield scores.verdicts(analysis, dataset)


def claim_tables(analysis: Analysis, dataset: str) -> Iterator[Table]:
    if analysis.manifest.claims and dataset in claimed(analysis):
        yield published(analysis, analysis.manifest.claims, dataset, intervals=False)
        if analysis.config.repeats >= claims.ENOUGH_REPEATS:
            yield published(analysis, analysis.manifest.claims, dataset, intervals=True)


def numbered_tables(analysis: Analysis, dataset: str, spread: bool, stars: bool) -> Iterator[Table]:
    if any(map(analysis.uses_neighbours, analysis.runs.engines)):
        for number in range(1, len(analysis.config.tables) + 1):
            yield by_k.side_by_side(analysis, dataset, number, spread, stars)


def is_one_cell_of_many(analysis: Analysis) -> bool:
    """Whether there are several datasets, whose numbered tables would only repeat their scores."""
    return len(analysis.datasets) > 1 and not scores.averaged_over(analysis.runs)


@dataclass(frozen=True)
class DatasetTables:
    scores: list[Table]
    published: list[Table]
    details: list[Table]


@dataclass(frozen=True)
class Page:
    analysis: Analysis

    @cached_property
    def standard(self) -> list[Table]:
        return list(summary.standard_tables(self.analysis))

    @cached_property
    def tables(self) -> dict[str, DatasetTables]:
        analysis = self.analysis
        spread, stars = analysis.config.spread, analysis.config.marks
        tables = {}
        for name in analysis.datasets:
            details = [*numbered_tables(analysis, name, spread, stars)]
            details += filter(None, [scores.per_class(analysis, name), features(analysis, name)])
            tables[name] = DatasetTables(
                list(score_tables(analysis, name)), list(claim_tables(analysis, name)), details
            )
        return tables

    def blocks(self, pictures: list[Picture]) -> Iterator[Block]:
        analysis = self.analysis
        yield Heading(opening.title(analysis), 1)
        yield from (f"Caution: {name} was changed after the study ran." for name in analysis.edited)
        yield Lead("Question.", opening.question(analysis))
        yield Lead("Answer.", opening.answer(analysis))
        yield from opening.paragraphs(analysis.config.introduction)
        yield opening.data(analysis)
        yield Bullets(opening.engines(analysis))
        yield Heading("Conclusion")
        yield from conclusion(analysis)
        if len(analysis.datasets) == 1:
            (name,) = analysis.datasets
            yield from self._of_one(self.tables[name], pictures)
        else:
            yield Heading("All datasets")
            yield from self.standard
            yield from (picture for picture in pictures if picture.dataset is None)
            for name, tables in self.tables.items():
                yield Heading(f"Dataset: {name}")
                if analysis.has_many_datasets:
                    yield conclusions.on_dataset(analysis, name)
                yield from self._shown([*tables.scores, *tables.published, *tables.details])
                yield from (picture for picture in pictures if picture.dataset == name)
        yield Heading("Methods")
        yield from methods(analysis)

    def _shown(self, tables: list[Table]) -> Iterator[Table]:
        """Tables as a page has them: none that repeats the scores, and none that is very long."""
        for table in tables:
            if table.name == "per-class" and len(table.rows) > _MOST_ROWS:
                note = f"The first {_MOST_ROWS} of {len(table.rows):,} rows; per-class.csv has all."
                yield replace(table, rows=table.rows[:_MOST_ROWS], notes=[note])
            elif not (table.name.startswith("side-by-side") and is_one_cell_of_many(self.analysis)):
                yield table

    def _of_one(self, tables: DatasetTables, pictures: list[Picture]) -> Iterator[Block]:
        yield from (picture for picture in pictures if picture.path.endswith("/hunt"))
        yield from tables.scores
        if tables.published:
            yield Heading("Published values")
            yield from tables.published
        yield Heading("Tables")
        yield from self._shown(tables.details)
        yield from (t for t in self.standard if t.name in ("summary-fitness", "summary-stability"))
        yield Heading("Figures")
        yield from (picture for picture in pictures if not picture.path.endswith("/hunt"))


def conclusion(analysis: Analysis) -> Iterator[str]:
    """The answer, in a few paragraphs."""
    if analysis.across:
        yield analysis.across.sentence
    if analysis.has_many_datasets:
        yield conclusions.on_all_datasets(analysis)
    else:
        yield from (conclusions.on_dataset(analysis, dataset) for dataset in analysis.datasets)
    yield from conclusions.what_is_averaged(analysis)
    yield from (conclusions.on_claims(analysis, dataset) for dataset in claimed(analysis))
    yield from opening.paragraphs(analysis.config.conclusion)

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
    for own in analysis.headlines:
        tables = [scores.scores(own, dataset), scores.searches(own, dataset)]
        if own.runs.rivals:
            tables.append(scores.verdicts(own, dataset))
        yield from map(own.titled, filter(None, tables))


def class_tables(analysis: Analysis, dataset: str) -> Iterator[Table]:
    for own in analysis.headlines:
        if table := scores.per_class(own, dataset):
            yield own.titled(table)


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
        return [
            own.titled(table)
            for own in self.analysis.headlines
            for table in summary.standard_tables(own)
        ]

    @cached_property
    def tables(self) -> dict[str, DatasetTables]:
        analysis = self.analysis
        spread, stars = analysis.config.spread, analysis.config.marks
        tables = {}
        for name in analysis.datasets:
            details = [*numbered_tables(analysis, name, spread, stars)]
            details += filter(None, [*class_tables(analysis, name), features(analysis, name)])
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
                    yield from (
                        own.introduced(conclusions.on_dataset(own, name))
                        for own in analysis.headlines
                    )
                yield from self._shown([*tables.scores, *tables.published, *tables.details])
                yield from (picture for picture in pictures if picture.dataset == name)
        yield Heading("Methods")
        yield from methods(analysis)

    def _shown(self, tables: list[Table]) -> Iterator[Table]:
        """Tables as a page has them: none that repeats the scores, and none that is very long."""
        for table in tables:
            if table.name.startswith("per-class") and len(table.rows) > _MOST_ROWS:
                note = (
                    f"The first {_MOST_ROWS} of {len(table.rows):,} rows; {table.name}.csv has all."
                )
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
        yield from (
            t for t in self.standard if t.name.startswith(("summary-fitness", "summary-stability"))
        )
        yield Heading("Figures")
        yield from (picture for picture in pictures if not picture.path.endswith("/hunt"))


def conclusion(analysis: Analysis) -> Iterator[str]:
    """The answer, in a few paragraphs."""
    for own in analysis.headlines:
        found = [own.across.sentence] if own.across else []
        if own.has_many_datasets:
            found.append(conclusions.on_all_datasets(own))
        else:
            found += [conclusions.on_dataset(own, dataset) for dataset in own.datasets]
        yield from [own.introduced(found[0]), *found[1:]]
    yield from conclusions.which_cells(analysis)
    yield from (conclusions.on_claims(analysis, dataset) for dataset in claimed(analysis))
    yield from opening.paragraphs(analysis.config.conclusion)

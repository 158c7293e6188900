"""The standard tables of a feature-selection paper: datasets by engines, and the tests on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knnlab.errors import joined
from knnlab.reports.analysis import Analysis
from knnlab.reports.document import Table
from knnlab.reports.tables.by_k import spread_note
from knnlab.reports.tables.features import selection_stability
from knnlab.reports.tables.scores import averaged_over, fixed
from knnlab.stats import comparisons
from knnlab.stats.across import NOT_JUDGED, Across
from knnlab.stats.measure import p_clause, p_text
from knnlab.stats.statistics import average, ranks_of

_FIRST = frozenset({0})
_STABILITY = (
    "The index of Nogueira, Sechidis and Brown (2018): 1 if every split gives the same subset, "
    "and 0 if subsets are no more alike than chance. Splits share rows, which raises it."
)


class _Row(NamedTuple):
    stub: list[str]
    cells: list[str]  # one for each engine
    best: list[int]


def _row(stub: list[str], values: list[float], digits: int, best: Callable = min) -> _Row:
    cells = [fixed(value, digits) for value in values]
    winner = best(filter(None, cells), key=float, default=None)
    return _Row(stub, cells, [place for place, cell in enumerate(cells) if cell == winner])


def _table(name: str, title: str, stub: list[str], engines: list[str], rows: list[_Row]) -> Table:
    bold = {(i, len(stub) + place) for i, row in enumerate(rows) for place in row.best}
    return Table(
        title,
        [*stub, *engines],
        [[*row.stub, *row.cells] for row in rows],
        words=frozenset(range(len(stub))),
        name=f"summary-{name}",
        bold=frozenset(bold if len(engines) > 1 else ()),
        stub=len(stub),
    )


def _means_table(
    name: str, title: str, values: dict[str, dict[str, float]], digits: int, best: Callable = min
) -> Table | None:
    """A table of values[engine][dataset], for the engines that have any."""
    values = {e: own for e, own in values.items() if not np.isnan(list(own.values())).all()}
    if not values:
        return None
    datasets = list(next(iter(values.values())))
    rows = [_row([d], [own[d] for own in values.values()], digits, best) for d in datasets]
    if len(rows) > 1:
        means = [float(np.mean(list(own.values()))) for own in values.values()]
        rows.append(_row(["Mean"], means, digits, best))
    table = _table(name, title, ["Dataset"], list(values), rows)
    return replace(table, totals=len(rows) - len(datasets))


def _each(analysis: Analysis, value: Callable[[str, str], float]) -> dict[str, dict[str, float]]:
    """value(dataset, engine), by engine and dataset."""
    return {e: {d: value(d, e) for d in analysis.datasets} for e in analysis.runs.engines}


def score(analysis: Analysis, spread: bool) -> Table:
    runs, engines = analysis.runs, list(analysis.runs.engines)
    measures = {dataset: runs.measure(dataset) for dataset in analysis.datasets}
    leading = [measure.title for measure in measures.values()]
    usual = next((title for title in leading if leading.count(title) > len(leading) / 2), "score")
    rows, means = [], []
    for dataset, measure in measures.items():
        scores = np.array([runs.overall(dataset, e, measure.score.name) for e in engines])
        means.append(average(scores, axis=1))
        spreads = runs.spread(dataset, scores) if spread else np.full(len(engines), np.nan)
        cells = list(map(measure.with_spread, means[-1], spreads))
        cells.append(measure.number(analysis.guess(dataset)))
        rows.append(_Row([dataset], cells, measure.best_of(list(means[-1]))))
    # A mean over datasets needs one unit.
    units = {m.score.unit == "%" or m.score.name for m in measures.values()}
    if len(rows) > 1 and len(units) == 1 and not measure.in_target_units:
        overall = list(np.mean(means, axis=0))
        rows.append(_Row(["Mean"], [*map(measure.number, overall), ""], measure.best_of(overall)))

    notes = []
    for title in dict.fromkeys(leading):
        if title != usual:
            others = joined(d for d, measure in measures.items() if measure.title == title)
            notes.append(f"For {others} the score is {title}.")
    if spread and any(runs.splits(dataset) > runs.pooled_folds(dataset) for dataset in measures):
        notes.append(spread_note(analysis, list(measures)))
    if varied := averaged_over(runs):
        notes.append(f"Each split's score is averaged over all {varied}.")
    notes.append("'Guess' is what always guessing the majority, or the mean, scores.")
    table = _table("score", f"Mean held-out {usual}", ["Dataset"], engines, rows)
    headers = [*table.headers, "Guess"]
    return replace(table, headers=headers, notes=notes, totals=len(rows) - len(measures))


def features_kept(analysis: Analysis) -> Table | None:
    kept = _each(analysis, lambda dataset, e: analysis.runs.mean(dataset, e, "features_kept"))
    table = _means_table("features", "Mean number of features kept", kept, 1)
    if table is None:
        return None
    counts = [summary.features for summary in analysis.datasets.values()]
    totals = [*map(str, counts), fixed(float(np.mean(counts)), 1)]
    rows = [[*row, total] for row, total in zip(table.rows, totals, strict=False)]
    return replace(table, headers=[*table.headers, "Out of"], rows=rows)


def fitness(analysis: Analysis) -> Table | None:
    runs = analysis.runs
    engines = [
        engine
        for engine in runs.engines
        if not np.isnan([runs.mean(dataset, engine, "fitness") for dataset in runs.datasets]).all()
    ]
    if not engines:
        return None
    rows = []
    for dataset in analysis.datasets:
        found = [runs.all_cells(dataset, engine, "fitness").ravel() for engine in engines]
        for name, statistic in (
            ("best", np.fmin.reduce),
            ("mean", average),
            ("worst", np.fmax.reduce),
        ):
            rows.append(_row([dataset, name], [float(statistic(own)) for own in found], 4))
    means = np.array([[runs.mean(d, e, "fitness") for e in engines] for d in analysis.datasets])
    ranked = len(means) > 1 and len(engines) > 1 and not np.isnan(means).any()
    if ranked:
        rows.append(_row(["Mean rank", "mean"], list(ranks_of(-means).mean(axis=0)), 2))
    title = "Fitness at the end of each search (lower is better)"
    table = _table("fitness", title, ["Dataset", "Search"], engines, rows)
    note = "Fitness is measured on training rows, so it is no held-out score."
    return replace(table, notes=[note], totals=1 if ranked else 0)


def stability(analysis: Analysis) -> Table | None:
    values = _each(analysis, lambda dataset, e: selection_stability(analysis, dataset, e))
    table = _means_table("stability", "Stability of the selection across splits", values, 2, max)
    return table and replace(table, notes=[_STABILITY])


def time(analysis: Analysis) -> Table | None:
    """The only table that differs between two runs of a study, so no page includes it."""
    known = analysis.manifest.timings.task_seconds
    seconds = _each(analysis, lambda dataset, e: known.get(dataset, {}).get(e) or np.nan)
    least = min((x for own in seconds.values() for x in own.values() if x > 0), default=1)
    digits = int(np.clip(np.ceil(-np.log10(least)) + 1, 1, 4))
    table = _means_table("time", "Mean time of one split (seconds)", seconds, digits)
    return table and replace(table, notes=["An engine is fitted on the split and tested."])


def win_tie_loss(analysis: Analysis, across: Across) -> Table:
    baseline, rows = analysis.runs.baseline, []
    judged = analysis.overall[analysis.overall["dataset"].isin(across.merits.index)]
    for engine, verdicts in judged.groupby("engine", sort=False)["verdict"]:
        wins, losses = (verdicts == comparisons.BETTER).sum(), (verdicts == comparisons.WORSE).sum()
        counts = *across.record(engine, baseline), wins, len(verdicts) - wins - losses, losses
        rows.append([engine, *map(str, counts)])
    return Table(
        f"Wins, ties and losses against {baseline} on {len(across.merits)} datasets",
        ["Engine", "Win", "Tie", "Loss", "Win", "Tie", "Loss"],
        rows,
        ["", "By mean", "By mean", "By mean", "By test", "By test", "By test"],
        ["By test, a tie is a dataset whose verdict is neither better nor worse."],
        _FIRST,
        name="summary-win-tie-loss",
    )


def ranks(across: Across) -> Table:
    means, notes = across.mean_ranks, []
    if across.friedman and not np.isnan(across.friedman.p):
        statistic, p = across.friedman
        freedom = f"{len(means) - 1} degrees of freedom"
        notes = [f"Friedman's statistic is {statistic:.2f}, with {freedom} ({p_clause(p)})."]
    bold = frozenset((row, 1) for row, rank in enumerate(means) if rank == means.iloc[0])
    rows = [[engine, f"{rank:.2f}"] for engine, rank in means.items()]
    title = f"Mean rank over {len(across.merits)} datasets (1 is best)"
    return Table(title, ["Engine", "Mean rank"], rows, [], notes, _FIRST, "summary-ranks", bold)


def wilcoxon(across: Across) -> Table:
    pairs = across.pairs
    rows = [
        [
            row.engine,
            row.other,
            f"{row.wins}/{row.ties}/{row.losses}",
            p_text(row.p),
            p_text(row.p_holm),
            row.verdict,
        ]
        for row in pairs.itertuples()
    ]
    notes = ["W/T/L counts the datasets on which the engine's mean is better, equal and worse."]
    if (pairs["verdict"] == NOT_JUDGED).any():
        notes.append("No pair is told apart unless Friedman's test finds that the ranks differ.")
    which = f"against {across.baseline}" if across.baseline else "for each pair of engines"
    title = f"Wilcoxon's signed-rank test {which}, on {len(across.merits)} datasets"
    headers = ["Engine", "Against", "W/T/L", "p", "Holm p", "Verdict"]
    return Table(title, headers, rows, [], notes, frozenset({0, 1, 5}), "summary-wilcoxon", stub=2)


def standard_tables(analysis: Analysis) -> Iterator[Table]:
    """All that apply, except for the table of times."""
    yield score(analysis, spread=True)
    if analysis.across:
        yield win_tie_loss(analysis, analysis.across)
        yield ranks(analysis.across)
        yield wilcoxon(analysis.across)
    yield from filter(None, [features_kept(analysis), fitness(analysis), stability(analysis)])

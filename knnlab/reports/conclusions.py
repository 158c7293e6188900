"""What a study shows, in sentences. Every one is computed."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from knnlab.errors import counted, joined, listed
from knnlab.options.values import AUTO
from knnlab.reports.analysis import Analysis
from knnlab.reports.tables.scores import averaged_over
from knnlab.stats import claims, comparisons
from knnlab.stats.measure import capitalised, p_clause

_UNDECIDED = {
    comparisons.EQUAL: "Within {point} either way, {baseline} is as good as {engines}.",
    comparisons.IDENTICAL: "On every split {baseline} scores the same as {engines}.",
    comparisons.TOO_FEW: "There are too few repeats to tell {baseline} from {engines}.",
    comparisons.UNCLEAR: "There is no clear difference between {baseline} and {engines}.",
    comparisons.CONSTANT: "The gap to {engines} is the same on every split, so there is no test.",
    comparisons.SINGLE: "One repeat allows no test against {engines}.",
    comparisons.UNDEFINED: "The score is undefined for the comparison with {engines}.",
}


def beside_guessing(analysis: Analysis, dataset: str, leading: float, accuracy: float) -> str:
    """What guessing would score, for an engine with this leading score and this accuracy."""
    measure, guessing = analysis.runs.measure(dataset), analysis.guessing(dataset)
    guess = analysis.guess(dataset)
    if np.isnan(guess):
        text = f"For {guessing}, {measure.score.title} is undefined."
    elif measure.sign * (leading - guess) < measure.point:
        text = f"That is no real gain on {guessing}, which scores {measure.amount(guess)}."
    else:
        text = f"{capitalised(guessing)} scores {measure.amount(guess)}."
    if measure.score.name == "accuracy" or np.isnan(accuracy):
        return text
    both = f"{accuracy:.1f}%, against {analysis.guess(dataset, 'accuracy'):.1f}% by guessing"
    if analysis.config.score:
        return f"{text} Accuracy is {both}."
    return f"{text} The classes are so uneven that accuracy says little: it is {both}."


def _against_baseline(analysis: Analysis, dataset: str) -> list[str]:
    runs = analysis.runs
    measure, rows = runs.measure(dataset), analysis.overall[analysis.overall["dataset"] == dataset]

    def scored(engine: str) -> str:
        return f"{engine} ({measure.amount(runs.mean(dataset, engine))})"

    sentences = [
        f"{scored(row.engine)} is {row.verdict} by {measure.gap(row.difference)} "
        f"({p_clause(row.p_holm)})."
        for row in rows[~rows["verdict"].isin(_UNDECIDED)].itertuples()
    ]
    point = "a point" if measure.score.unit == "%" else measure.number(measure.point)
    for verdict, sentence in _UNDECIDED.items():
        if engines := " or ".join(map(scored, rows["engine"][rows["verdict"] == verdict])):
            sentences.append(sentence.format(baseline=runs.baseline, engines=engines, point=point))
            if verdict == comparisons.UNCLEAR:
                sentences.append("To settle that would take more rows, not just more repeats.")
    return sentences


def on_dataset(analysis: Analysis, dataset: str) -> str:
    """The baseline's score beside guessing, and each engine beside the baseline."""
    runs = analysis.runs
    measure = runs.measure(dataset)
    accuracy = runs.mean(dataset, runs.baseline, "accuracy")
    score = (
        f"the mean {measure.score.title} of {runs.baseline} is {measure.amount(measure.baseline)}"
    )
    sentences = [f"On {dataset}, {score}" + ("; lower is better." if measure.sign < 0 else ".")]
    sentences.append(beside_guessing(analysis, dataset, measure.baseline, accuracy))
    return " ".join(sentences + _against_baseline(analysis, dataset))


def on_all_datasets(analysis: Analysis) -> str:
    """The verdicts of the single datasets, counted, and any dataset on which nothing was learnt."""
    runs, sentences = analysis.runs, []
    for verdict in comparisons.BETTER, comparisons.WORSE:
        engines = analysis.overall["engine"][analysis.overall["verdict"] == verdict]
        counts = joined(f"{engine} on {count}" for engine, count in Counter(engines).most_common())
        if len(runs.engines) > 1:
            sentences.append(f"Clearly {verdict} than {runs.baseline}: {counts or 'no engine'}.")
    if sentences:
        sentences.insert(0, "Each dataset was also tested alone.")
    unlearnt = []
    for dataset in analysis.datasets:
        measure = runs.measure(dataset)
        means = np.array([runs.mean(dataset, e) for e in runs.engines])
        gains = measure.sign * (means - analysis.guess(dataset))
        if (gains < measure.point).all():
            unlearnt.append(dataset)
    if unlearnt:
        sentences.append(f"On {joined(unlearnt)} no engine makes a real gain on guessing.")
    else:
        sentences.append(
            "The table of mean scores gives what guessing would score on each dataset."
        )
    return " ".join(sentences)


def which_cells(analysis: Analysis) -> Iterator[str]:
    """Where the headlines stand for several cells, what they are."""
    if varied := averaged_over(analysis.headlines[0].runs):
        yield f"Scores here are averaged over all {varied}; the tables give each cell."
    elif (
        analysis.headlines[0].setting and analysis.typical_k != AUTO and len(analysis.config.k) > 1
    ):
        yield (
            f"Of the values of k, {analysis.typical_k} stands here as the nearest to the usual 5, "
            "and the tables give the rest. "
            "The best of them would flatter; add auto to k to have one chosen on the training rows."
        )


def _covered(analysis: Analysis, dataset: str) -> pd.DataFrame:
    rows = analysis.claims
    return rows[(rows["dataset"] == dataset) & (rows["verdict"] != claims.NOT_RUN)]


def published_tally(analysis: Analysis, dataset: str) -> pd.Series | None:
    """How many published values each engine reaches, or with few repeats is near. Best first."""
    rows = _covered(analysis, dataset)
    if rows.empty:
        return None
    misses, judged = claims.misses(rows), (rows["verdict"] != claims.TOO_FEW).all()
    hits = rows["verdict"] == claims.REACHED if judged else misses <= claims.NEAR
    tally = pd.DataFrame({"hits": hits, "misses": misses}).groupby(rows["engine"], sort=False).sum()
    return tally.sort_values(["hits", "misses"], ascending=[False, True], kind="stable")["hits"]


def on_claims(analysis: Analysis, dataset: str) -> str:
    tally = published_tally(analysis, dataset)
    if tally is None or not analysis.manifest.claims:
        return "This study covers none of the published values."
    total, repeats = _covered(analysis, dataset)["figure"].nunique(), analysis.config.repeats
    values = f"the {counted(total, 'value')} published in {analysis.manifest.claims.source}"
    if others := analysis.claims["figure"].nunique() - total:
        values += f" that this study covers (it lacks the cells for {others} more)"
    if repeats >= claims.ENOUGH_REPEATS:
        counts = listed((f"{count} for {engine}" for engine, count in tally.items()), 6)
        return f"Of {values}, within reach are: {counts}."

    sentences, chance = [], analysis.guess(dataset, "accuracy")
    means = {engine: analysis.runs.mean(dataset, engine, "accuracy") for engine in tally.index}
    if guessing := [engine for engine, mean in means.items() if mean < chance + claims.NEAR]:
        verb = "does" if len(guessing) == 1 else "do"
        sentences.append(f"{listed(guessing)} {verb} about as well as guessing.")
    closest, verb = tally.index[0], "comes closest to the paper: it is" if len(tally) > 1 else "is"
    sentences += [
        f"{closest} {verb} within {claims.NEAR} points of {tally[closest]} of {values}.",
        f"That count is from one study of {counted(repeats, 'repeat')}, so it varies by chance;",
        f"a verdict on each value needs {claims.ENOUGH_REPEATS}.",
    ]
    return " ".join(sentences)

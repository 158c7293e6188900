"""`knnlab predict`: a model is fitted on one file, and its answers are written beside another."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from knnlab.cli.saving import check_target, save_table
from knnlab.cli.terminal import note, say
from knnlab.core.scores import SCORES, Tested, all_scores, guessing
from knnlab.core.target import Target, Votes
from knnlab.data.dataset import Dataset, load_dataset
from knnlab.data.new_rows import NewRows, read_new
from knnlab.data.source import Source
from knnlab.data.table import Array, text_column
from knnlab.errors import counted, listed
from knnlab.model import Model, check_single, fit_study
from knnlab.runner.plan import tell_decisions
from knnlab.study.study import Study


def _answers(model: Model, votes: Votes) -> dict[str, Array]:
    if votes.shares is None:
        return {"prediction": votes.predictions[0]}
    classes, shares = model.schema.classes, votes.shares[0].round(6)
    return {
        "prediction": text_column(classes[number] for number in votes.predictions[0].tolist()),
        "vote_share": shares[np.arange(len(shares)), votes.predictions[0]],
        **{f"share_{classes[number]}": shares[:, number] for number in model.class_order},
    }


def _given_names(names: list[str], answers: Collection[str]) -> list[str]:
    """The new file's names, changed where an answer has the same one."""
    taken, given = {*names, *answers}, []
    for name in names:
        if name in answers:
            while name in taken:
                name += " (given)"
            taken.add(name)
        given.append(name)
    return given


def _in_words(tested: Tested) -> dict[str, str]:
    words = {}
    for name, (value,) in all_scores(tested).items():
        if value is not None:
            score = SCORES[name]
            shown = f"{value:.2f}{score.unit}" if score.unit else f"{value:.4g}"
            words[name] = f"{score.title} {shown}"
    return words


def _show_scores(dataset: Dataset, new: NewRows, votes: Votes, leading: str) -> None:
    """For the new rows that carry a label."""
    if new.labels is None:
        return
    known = new.labels >= 0 if dataset.classes else ~np.isnan(new.labels)
    if not known.any():
        return
    truth, shares = Target(new.labels[known], len(new.classes) or None), None
    if votes.shares is not None:  # A class that only the new rows have gets no votes.
        unseen = len(new.classes) - votes.shares.shape[2]
        shares = np.pad(votes.shares[:, known], [(0, 0), (0, 0), (0, unseen)])
    ours = _in_words(Tested(votes.predictions[:, known], shares, truth, dataset.positive))
    training = Target(dataset.labels, truth.classes)
    guess = _in_words(guessing(training, truth, dataset.positive))
    say(f"On the {counted(int(known.sum()), 'new row')} with a label: {listed(ours.values())}.")
    if dataset.positive is not None:
        say(f"The positive class is {dataset.classes[dataset.positive]}.")
    if shown := [guess[name] for name in dict.fromkeys(["accuracy", leading]) if name in guess]:
        say(f"Guessing the {'majority' if dataset.classes else 'mean'} gives {listed(shown)}.")


def _used(model: Model) -> str:
    features, count = model.features, len(model.schema.features)
    k = f", k = {model.k}" if model.k else ""
    which = f"all {counted(count, 'feature')}"
    if len(features) < count:
        which = f"{len(features):,} of {count:,} features"
    return f"{model.engine}{k}, with {which}: {listed(features)}"


def predict(study: Study, source: Source, out: Path, jobs: int | None) -> None:
    check_single(study)
    check_target(out, [study.sources[0].path, source.path])
    dataset = load_dataset(study.sources[0], measure=False)
    new = read_new(source, dataset.schema)
    tell_decisions(dataset, study.protocol)
    for text in new.notes:
        note(f"{source.name}: {text}.")
    model = fit_study(study, dataset, jobs, len(new.rows))
    votes = model.votes(new.rows)
    answers = _answers(model, votes)
    save_table(
        out,
        [*_given_names(new.table.names, answers), *answers],
        [*new.table.columns, *answers.values()],
    )
    _show_scores(dataset, new, votes, study.protocol.leading_score(dataset))
    if (score := study.protocol.decides_by(dataset)) and score.power:
        note(
            f"Classes are called for the best {score.title}, so a rare one needs less than the "
            "largest share. --decision majority turns that off."
        )
    done = "classified" if dataset.classes else "predicted"
    note(f"Wrote {out}: {counted(len(new.rows), 'row')} {done} by {_used(model)}.")

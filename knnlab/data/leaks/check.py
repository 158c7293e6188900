"""From measurements of a table's columns to the questions that they raise."""

import numpy as np

from knnlab.data.infer.columns import Values
from knnlab.data.infer.ids import holds_dates, named_like_id
from knnlab.data.infer.meaning import Meaning
from knnlab.data.infer.roles import stem
from knnlab.data.leaks.dependence import (
    Leak,
    adjacency,
    could_be_subjects,
    stands_in_runs,
    subjects,
)
from knnlab.data.leaks.giveaways import giveaways
from knnlab.data.leaks.probe import Columns, Probe, any_rows, runs_of_rows
from knnlab.data.questions import NO_CHECK, Choice, Question
from knnlab.data.table import coded
from knnlab.data.times import dates_in
from knnlab.errors import listed

_MOST_STEMMED, _MOST_EDGE = 200_000, 30
_WHOLE = "If these are subjects, each one's rows must stay on one side of every split."


def _undoubted(so_far: Meaning) -> Columns:
    return {i: values for i, values in so_far.unvouched.items() if i not in so_far.doubts}


def _giveaways(so_far: Meaning) -> Meaning:
    table, columns = so_far.table, _undoubted(so_far)
    found, scores = giveaways(columns, so_far.labels) if columns else ([], "")
    if not found:
        return so_far
    names = ",".join(table.choice("drop", column).value for column in found)
    problem = (
        f"the label can be told from {listed(map(table.called, found), 12)}. A quick KNN gets "
        f"{scores}. Drop whatever is not known before the label is."
    )
    question = Question(problem, [Choice("drop", names), Choice("keep", names)])
    return so_far.adding(questions=[question]).dropping(dict.fromkeys(found, "as asked"))


def _stems(values: Values) -> Values | None:
    """The stems of ids such as S01_3, if they repeat."""
    texts = values.categories or []
    if not 0.8 * values.count < len(texts) <= _MOST_STEMMED or holds_dates(values) or values.gaps:
        return None
    stems = coded(list(map(stem, texts)))
    return Values(stems.places[values.data.astype(np.intp)], stems.texts)


def _about_group(so_far: Meaning, leak: Leak, key: str = "group") -> Meaning:
    table, column = so_far.table, leak.column
    what = f"{'stems' if key == 'group_stem' else 'values'} of {table.called(column)}"
    problem = (
        f"a quick KNN gets {leak.leaky.shown} with random splits, but {leak.honest.shown} on "
        f"{what} that it has not seen. {_WHOLE}"
    )
    question = Question(problem, [table.choice(key, column), NO_CHECK])
    return so_far.adding(questions=[question]).dropping({column: "the group"})


def _subjects(so_far: Meaning, features: Columns) -> Meaning | None:
    columns, last = so_far.unvouched | so_far.ids, len(so_far.table.columns)
    # Ids stand near an edge, which spares a wide table this test.
    columns = {i: x for i, x in columns.items() if min(i, last - i) < _MOST_EDGE or x.categories}
    stems = {i: own for i, values in columns.items() if (own := _stems(values))}
    candidates = {i: x for i, x in (columns | stems).items() if could_be_subjects(x)}
    candidates = {i: x for i, x in candidates.items() if not holds_dates(x)}
    if not candidates or not (leak := subjects(features, so_far.labels, candidates)):
        return None
    return _about_group(so_far, leak, "group_stem" if leak.column in stems else "group")


def _clocks(so_far: Meaning, rows: np.ndarray) -> dict[int | None, np.ndarray]:
    """The times of these rows by the first columns that tell the time."""
    clocks: dict[int | None, np.ndarray] = {}
    for column, values in (so_far.ids | so_far.unvouched).items():
        if values.gaps > so_far.labels.gaps or np.isnan(values.data[rows]).any():
            continue
        if values.categories and holds_dates(values) and len(clocks) < 2:
            codes = values.data[rows].astype(np.intp)
            in_order = codes[np.argsort(rows)]
            used = list(dict.fromkeys(in_order.tolist()))
            dates = dates_in([values.categories[code] for code in used])
            if dates is not None and not np.isnan(dates).any() and np.ptp(dates) > 86_400:
                clocks[column] = np.array(list(map(dict(zip(used, dates, strict=True)).get, codes)))
        elif so_far.doubts.get(column) == "holds dates or times" and not values.categories:
            clocks[column] = values.data[rows]
    return clocks


def _neighbours_in_time(so_far: Meaning, features: Columns) -> Meaning | None:
    table, probe = so_far.table, Probe(features, so_far.labels, runs_of_rows(so_far.labels))
    if not probe.is_useful:
        return None
    orders = _clocks(so_far, probe.rows) | {None: probe.rows}
    leaks = ((column, adjacency(probe, times)) for column, times in orders.items())
    column, leak = next((pair for pair in leaks if pair[1]), (None, None))
    if not leak:
        return None
    names = {i: x for i, x in so_far.unvouched.items() if x.categories and could_be_subjects(x, 3)}
    if column is None and (runs := [i for i, x in names.items() if stands_in_runs(x)]):
        group = max(runs, key=lambda i: names[i].distinct)
        honest = probe.result(probe.without([group]), probe.same(names[group].data[probe.rows]))
        if honest.skill < (leak.leaky.skill + leak.honest.skill) / 2:
            return _about_group(so_far, Leak(leak.leaky, honest, group))
    near = "in the file" if column is None else f"in {table.called(column)}"
    problem = (
        f"a quick KNN gets {leak.leaky.shown} with random splits, but {leak.honest.shown} without "
        f"the rows that are near each one {near}. Such rows must not be split at random. "
        "If a label looks N rows ahead, also give --gap N."
    )
    choices = [Choice("blocks", "10"), Choice("time", "rows", "the file is in order of time")]
    if column is not None:
        choices = [table.choice("time", column)]
        so_far = so_far.dropping({column: "the time"})
    return so_far.adding(questions=[Question(problem, [*choices, NO_CHECK])])


def _is_all_there_is(so_far: Meaning, column: int) -> bool:
    """Whether a regression has nothing to go by but this column, which so is hardly an id."""
    if so_far.labels.categories or so_far.features[column].categories:
        return False
    columns = _undoubted(so_far) | {column: so_far.features[column]}
    probe = Probe(columns, so_far.labels, any_rows(so_far.labels))
    if not probe.is_useful or named_like_id(so_far.table.names[column], columns[column]):
        return False
    return probe.result(probe.without([column])).skill < 0 < probe.result(probe.distances).skill


def _named_subjects(so_far: Meaning) -> Meaning | None:
    """An id that repeats needs no measurement."""
    table, doubted = so_far.table, so_far.doubts.keys() & so_far.features.keys()
    for column in sorted(doubted, key=lambda i: (-so_far.features[i].distinct, i)):
        values = so_far.features[column]
        if named_like_id(table.names[column], values) and 1 < values.distinct < values.count:
            tally = f"{values.distinct:,} values in {values.count:,} rows"
            problem = f"{table.called(column)} looks like an id, and repeats: {tally}. {_WHOLE}"
            choices = [table.choice(key, column) for key in ("group", "drop", "keep")]
            return so_far.adding([], [Question(problem, choices)]).dropping({column: "the group"})
    return None


def _doubtful_columns(so_far: Meaning) -> Meaning:
    """A question for each column that may be an id, unless it has found another role."""
    table, questions, dropped = so_far.table, [], {}
    for column in filter(so_far.features.__contains__, so_far.doubts):
        problem, keys = f"{table.called(column)} {so_far.doubts[column]}.", ["drop", "keep"]
        if len(so_far.doubts) <= 3 and _is_all_there_is(so_far, column):
            keys.reverse()
        questions.append(Question(problem, [table.choice(key, column) for key in keys]))
        dropped[column] = "as asked"
    return so_far.adding(questions=questions).dropping(dropped)


def without_leaks(so_far: Meaning) -> Meaning:
    source = so_far.source
    if not source.is_checked:
        return so_far
    if so_far.measure:
        so_far = _giveaways(so_far)
    if any([source.group, source.group_stem, source.time, source.blocks]):
        return _doubtful_columns(so_far)
    if not so_far.measure or source.test:
        return _doubtful_columns(_named_subjects(so_far) or so_far)
    # What the user has vouched for is not measured, so that no answer raises a new question.
    features = _undoubted(so_far)
    found = _subjects(so_far, features) or _named_subjects(so_far)
    return _doubtful_columns(found or _neighbours_in_time(so_far, features) or so_far)

"""What the tests of reading share."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import IRIS, read, write

from knnlab import InputError
from knnlab.data.dataset import load_dataset
from knnlab.data.questions import Questions, with_options
from knnlab.options.nodes import from_python
from knnlab.study.sources import parse_source

FRAME = pd.read_csv(io.StringIO(IRIS))


def source(given):
    return parse_source(from_python(given, "test"), Path())


def load(data, **keys):
    return load_dataset(source({"data": data, **keys}))


def saved(frame, name="d.csv"):
    frame.to_csv(name, index=False)
    return name


def rows(text, name="d.csv"):
    """A file whose lines are parted by bars here."""
    return write(name, text.replace("|", "\n") + "\n")


def noise(count, seed=0):
    """Two measurements, and classes that have nothing to do with them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 2)).round(4), columns=["u", "v"])
    return frame.assign(label=rng.choice(["no", "yes"], count))


def fails(content, *words, name="d.csv", **options):
    with pytest.raises(InputError) as caught:
        read(write(name, content), **options)
    assert all(word in str(caught.value) for word in [name, *words]), caught.value


def asked(path, **options):
    with pytest.raises(Questions) as caught:
        read(path, **options)
    return caught.value


def answered(path, **options):
    """The dataset after one round of questions, each answered with its first choice."""
    return read(path, **with_options(options, asked(path, **options).options))


def offered(path, **options):
    """The first choice of each question, as a key and its value."""
    return [question.choices[0][:2] for question in asked(path, **options).questions]


def label_is_asked(path, **options):
    error = asked(path, **options)
    return error.questions[-1].is_of_label and not error.options


def decoded(dataset):
    """The features as columns of plain values, with None for a missing number."""
    return [
        [feature.categories[int(code)] for code in column]
        if feature.categories
        else [None if np.isnan(value) else value for value in column]
        for feature, column in zip(dataset.features, dataset.rows.T.tolist(), strict=True)
    ]


def labels_of(dataset):
    return [dataset.classes[label] for label in dataset.labels]

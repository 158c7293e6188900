import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from knnlab import scores
from knnlab.algorithms.neighbours.votes import Target, Votes
from knnlab.records import Records
from knnlab.runner.outcome import make_outcome


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 2**32), st.integers(2, 30))
def test_scores_equal_scikit_learns(seed, count):
    truth, *predictions = np.random.default_rng(seed).integers(5, size=(3, count))
    tested = scores.Tested(Votes(np.array(predictions), None), Target(truth, 6))
    ours = make_outcome([1, 2], [None, None], tested, Records())
    for i, predicted in enumerate(predictions):
        assert ours.by_k["correct"][i] == (predicted == truth).sum()
        assert ours.by_k["balanced_accuracy"][i] == pytest.approx(
            100 * metrics.balanced_accuracy_score(truth, predicted), abs=1e-6
        )
        assert ours.by_k["macro_f1"][i] == pytest.approx(
            100 * metrics.f1_score(truth, predicted, average="macro"), abs=1e-6
        )
        cells, counts = ours.confusion[i]
        expected = metrics.confusion_matrix(truth, predicted, labels=range(6))
        assert np.array_equal(np.bincount(cells, counts, 36), expected.ravel())

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from knnlab.core.hashing import by_appearance, cell_hashes, row_hashes


def test_hashes_tell_distinct_rows_apart():
    rows = np.indices((3,) * 9).reshape(9, -1).T.astype(float, order="C")
    hashes = row_hashes(rows)
    assert len(set(hashes.tolist())) == len(rows)
    assert np.array_equal(row_hashes(np.where(rows, rows, -0.0)), hashes)
    assert np.array_equal(cell_hashes(rows).sum(axis=1), hashes)


@given(st.lists(st.integers(0, 5), min_size=1))
def test_numbering_by_appearance_equals_pandas(keys):
    numbers, firsts = by_appearance(np.array(keys))
    assert numbers.tolist() == pd.factorize(np.array(keys))[0].tolist()
    assert firsts.tolist() == [keys.index(key) for key in dict.fromkeys(keys)]

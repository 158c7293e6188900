"""Random numbers by address (SplitMix64): draw n of a stream needs no earlier draw.

So a hunt's draws depend on the seed and the query's values alone, and never on the thread, the
order of the queries, or how many iterations an earlier hunt skipped.
"""

from typing import Any

import numpy as np

from knnlab.algorithms.compiled.jit import inline

_GAMMA, _MIX_1, _MIX_2 = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)


@inline
def branch(stream: Any, n: Any) -> Any:
    """The n-th 64-bit output of a stream, which can itself serve as a stream."""
    z = stream + _GAMMA * (np.uint64(n) + np.uint64(1))
    z = (z ^ (z >> np.uint64(30))) * _MIX_1
    z = (z ^ (z >> np.uint64(27))) * _MIX_2
    return z ^ (z >> np.uint64(31))


@inline
def uniform(stream: Any, n: int) -> float:
    """The n-th draw of a stream, in [0, 1)."""
    return np.int64(branch(stream, n) >> np.uint64(11)) * 2.0**-53


@inline
def query_stream(seed: np.uint64, query: np.ndarray) -> np.uint64:
    stream = seed
    for f in range(len(query)):
        stream = branch(stream, np.float64(query[f] + 0.0).view(np.uint64))  # -0 + 0 is 0
    return stream

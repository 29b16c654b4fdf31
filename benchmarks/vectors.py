"""The vectors that the searches share."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa

ROWS, DIMENSIONS = 1_000_000, 384

Vectors = npt.NDArray[np.float32]


def unit_vectors(count: int, seed: int) -> Vectors:
    """Of length 1, as most models give them, so that every metric ranks them alike."""
    vectors = np.random.default_rng(seed).standard_normal((count, DIMENSIONS), dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def as_table(vectors: Vectors) -> pa.Table:
    embeddings = pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSIONS)
    return pa.table({"id": np.arange(len(vectors)), "embedding": embeddings})

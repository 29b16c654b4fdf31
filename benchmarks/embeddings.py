"""Point reads of embeddings and blobs: Gyre from Java beside Lance, on one core."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import lance
import numpy as np
import pyarrow as pa
from point_reads import race_takes
from report import Row, publish_rows
from worker import Worker, convert, keep_to_one_core, start_worker

ROWS, DIMENSIONS, BLOB_BYTES = 200_000, 768, 4096
WORDS = ("a", "red", "dog", "on", "the", "beach", "two", "people", "walking", "near", "old", "bus")


def make_table(embedding: pa.DataType) -> pa.Table:
    rng = np.random.default_rng(1)
    floats = rng.standard_normal(ROWS * DIMENSIONS, dtype=np.float32)
    content = pa.py_buffer(rng.bytes(ROWS * BLOB_BYTES))
    blobs = pa.Array.from_buffers(pa.binary(BLOB_BYTES), ROWS, [None, content])
    return pa.table(
        {
            "id": np.arange(ROWS),
            "embedding": pa.FixedSizeListArray.from_arrays(floats, DIMENSIONS).cast(embedding),
            "caption": [" ".join(words) for words in rng.choice(WORDS, (ROWS, 10)).tolist()],
            "blob": blobs.cast(pa.binary()),
        }
    )


def store(rows: pa.Table, folder: Path) -> tuple[lance.LanceDataset, Path]:
    with pa.ipc.new_file(folder / "rows.arrow", rows.schema) as arrow:
        arrow.write_table(rows, max_chunksize=8192)
    ours = convert(folder / "rows.arrow", folder / "rows.vortex", "--layout", "random-access")
    (folder / "rows.arrow").unlink()
    theirs = lance.write_dataset(rows, folder / "rows.lance")
    os.sync()  # Writing back would otherwise run beside the reads.
    # Both sides are timed from the page cache, which the file that was written first may have left.
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    return theirs, ours


def measure(worker: Worker) -> Iterator[Row]:
    for name, size in [("Fixed-size lists", DIMENSIONS), ("Lists", -1)]:
        with TemporaryDirectory(prefix="gyre-") as folder:
            theirs, ours = store(make_table(pa.list_(pa.float32(), size)), Path(folder))
            for access in ("read", "mapped"):
                timings = race_takes(theirs.take, worker, ours, access)
                yield Row.timed(f"{name}, file {access}", *timings)
            _, distant = race_takes(theirs.take, worker, ours, "distant", runs=10)
            yield Row(f"{name}, 20 ms away", "", distant, "")


def main() -> None:
    keep_to_one_core()
    with start_worker() as worker:
        publish_rows("embeddings", f"Lance {lance.__version__}", measure(worker))


if __name__ == "__main__":
    main()

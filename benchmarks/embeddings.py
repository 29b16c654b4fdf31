"""Takes, epochs and searches of embeddings: Gyre from Java beside Lance, on one core."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import lance
import numpy as np
import pyarrow as pa
import vectors
from point_reads import race_takes
from report import Row, publish_rows, publish_table
from timing import Timing, Work, WrongAnswerError, race
from worker import Worker, keep_to_one_core, start_worker

ROWS, DIMENSIONS, BLOB_BYTES = 200_000, 768, 4096
FILES, DELETING_EVERY = 50, 100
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


def write(worker: Worker, rows: pa.Table, folder: Path, files: int, layout: str = "SCAN") -> None:
    folder.mkdir()
    source, file_rows = folder.with_suffix(".arrow"), len(rows) // files
    for number in range(files):
        with pa.ipc.new_file(source, rows.schema) as arrow:
            arrow.write_table(rows.slice(number * file_rows, file_rows), max_chunksize=8192)
        worker("import", source, folder / f"{number:02}.vortex", layout)
    source.unlink()


def settle(folder: Path) -> None:
    os.sync()  # Writing back would otherwise run beside the reads.
    # Both sides are timed from the page cache, which the file that was written first may have left.
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def store_one_file(worker: Worker, folder: Path) -> None:
    rows = make_table(pa.list_(pa.float32(), DIMENSIONS))
    lance.write_dataset(rows, folder / "lance")
    write(worker, rows, folder / "default", 1)
    write(worker, rows, folder / "small", 1, "RANDOM_ACCESS")


def one_file(worker: Worker, folder: Path) -> Iterator[Row]:
    theirs = lance.dataset(folder / "lance").take
    default, small = folder / "default" / "00.vortex", folder / "small" / "00.vortex"
    yield Row.timed("Take, one file", *race_takes(theirs, worker, default, "read"))
    yield Row.timed("Take, one file, mapped", *race_takes(theirs, worker, default, "mapped"))
    yield Row.timed(
        "Take, one file, random-access preset", *race_takes(theirs, worker, small, "read")
    )
    _, distant = race_takes(theirs, worker, small, "distant", runs=10)
    yield Row("Take, one file, random-access preset, 20 ms away", "", distant, "")


def store_many_files(worker: Worker, folder: Path) -> None:
    rows = make_table(pa.list_(pa.float32()))
    theirs = lance.write_dataset(rows, folder / "lance", max_rows_per_file=ROWS // FILES)
    theirs.delete(f"id % {DELETING_EVERY} = 0")
    write(worker, rows, folder / "default", FILES)


def many_files(worker: Worker, folder: Path) -> Iterator[Row]:
    theirs, ours = lance.dataset(folder / "lance").take, folder / "default"
    timings = race_takes(theirs, worker, ours, "read", deleting_every=DELETING_EVERY)
    yield Row.timed(f"Take, {FILES} files, 1% deleted", *timings)


def epochs(worker: Worker, folder: Path) -> Iterator[tuple[str, str]]:
    size = sum(file.stat().st_size for file in (folder / "default").iterdir())
    live_ids = sum(row for row in range(ROWS) if row % DELETING_EVERY)
    for name, shuffle, access in [
        ("Blocks", "BLOCKS", "read"),
        ("Blocks, 20 ms away", "BLOCKS", "distant"),
        ("Rows", "ROWS", "read"),
    ]:
        worker("dataset-open", folder / "default", access, DELETING_EVERY)
        ids, bytes_read = map(int, worker("epoch", shuffle).split())
        if ids != live_ids:
            raise WrongAnswerError(f"The ids of an epoch add up to {ids}, not {live_ids}")
        yield name, f"{bytes_read / size:.2f}"


def store_vectors(worker: Worker, folder: Path) -> None:
    rows = vectors.as_table(vectors.unit_vectors(vectors.ROWS, seed=1))
    lance.write_dataset(rows, folder / "lance")
    write(worker, rows, folder / "default", 1)


def searches(worker: Worker, folder: Path) -> Iterator[Row]:
    theirs, matrix = lance.dataset(folder / "lance"), vectors.unit_vectors(vectors.ROWS, seed=1)
    query = vectors.unit_vectors(1, seed=2)[0]

    def in_lance() -> str:
        search = {"column": "embedding", "q": query, "k": 10, "use_index": False}
        return str(theirs.to_table(columns=["id", "_distance"], nearest=search)["id"].to_pylist())

    def in_memory() -> str:
        costs = matrix @ -query
        best = np.argpartition(costs, 10)[:10]
        return str(best[np.argsort(costs[best])].tolist())

    def race_on(access: str, peers: dict[str, Work]) -> dict[str, Timing]:
        worker("dataset-open", folder / "default", access, 0)
        return race(
            "search", {**peers, "Gyre": lambda: worker("search", *query)}, warmups=1, runs=5
        )

    read = race_on("read", {"Lance": in_lance, "NumPy": in_memory})
    yield Row.timed("Search", read["Lance"], read["Gyre"])
    yield Row.timed("Search, beside NumPy in memory", read["NumPy"], read["Gyre"])
    mapped = race_on("mapped", {"NumPy": in_memory})
    yield Row.timed("Search, mapped, beside NumPy in memory", mapped["NumPy"], mapped["Gyre"])


@contextmanager
def stored(worker: Worker, store: Callable[[Worker, Path], None]) -> Iterator[Path]:
    with TemporaryDirectory(prefix="gyre-") as folder:
        store(worker, Path(folder))
        settle(Path(folder))
        yield Path(folder)


def measure(worker: Worker) -> Iterator[Row]:
    with stored(worker, store_one_file) as folder:
        yield from one_file(worker, folder)
    with stored(worker, store_many_files) as folder:
        yield from many_files(worker, folder)
        heading = ["Shuffle", "Bytes read, over the size of the files"]
        publish_table("epochs", heading, epochs(worker, folder))
    with stored(worker, store_vectors) as folder:
        yield from searches(worker, folder)


def main() -> None:
    keep_to_one_core()
    with start_worker() as worker:
        publish_rows("embeddings", f"Lance {lance.__version__}", measure(worker))


if __name__ == "__main__":
    main()

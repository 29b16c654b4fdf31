"""The Python package on plain files, against pyarrow, DuckDB, Polars and the reference."""

import datetime as dt
import io
import pickle
import random
import re
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from multiprocessing import get_context

import duckdb
import gyre
import polars as pl
import pyarrow as pa
import pytest
import vortex
from conftest import ROOT

ROWS = 20_000


@pytest.fixture(scope="module")
def table():
    rng = random.Random(1)

    def column(make, kind):
        return pa.array([None if rng.random() < 0.1 else make() for _ in range(ROWS)], kind)

    floats = [0.1, -0.0, 0.0, 2.5, float("inf"), -7.25]
    day = dt.datetime(2024, 3, 1, tzinfo=dt.UTC)
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    return pa.table(
        {
            "id": pa.array(range(ROWS)),
            "n": column(lambda: rng.randrange(-50, 50), pa.int16()),
            "real": column(lambda: rng.choice(floats), pa.float64()),
            "price": column(lambda: Decimal(rng.randrange(-999, 999)) / 100, pa.decimal128(9, 2)),
            "City Name": column(lambda: rng.choice(["Oslo", "Łódź", "O'Hare", "5%"]), pa.string()),
            "ok": column(lambda: rng.random() < 0.5, pa.bool_()),
            "day": column(lambda: day.date() + dt.timedelta(rng.randrange(30)), pa.date32()),
            "seen": column(
                lambda: day + dt.timedelta(minutes=rng.randrange(999)), pa.timestamp("us", "UTC")
            ),
            "point": column(lambda: {"x": rng.randrange(9), "tags": ["a", None]}, point),
        }
    )


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "rows.vortex"
    gyre.write(table, path, gyre.WriteOptions(metadata={"origin": b"\xff"}))
    return path


def test_a_written_file_is_read_back_here_and_by_the_reference(table, path):
    file = gyre.open(path)
    assert (file.num_rows, file.metadata) == (ROWS, {"origin": b"\xff"})
    assert pa.schema(file) == table.schema
    assert pa.table(file).equals(table)
    assert vortex.open(str(path)).to_arrow().read_all().to_pylist() == table.to_pylist()


@pytest.mark.parametrize(
    "condition",
    [
        "n > 10 AND NOT (real <= 0 OR ok)",
        "real = 0.1 OR real = 0 OR 40.5 < n",
        "price BETWEEN -1.005 AND 2e0",
        "n NOT IN (1, -2, 3) AND id NOT BETWEEN 100 AND 19000",
        "n NOT IN (1, NULL) OR id < 7",
        """"City Name" IN ('Łódź', 'O''Hare')""",
        """"city name" LIKE '_!%' ESCAPE '!' OR "City Name" NOT LIKE '%s%'""",
        "ok IS NOT TRUE AND n IS NOT DISTINCT FROM NULL",
        "day >= '2024-03-20' AND day <> DATE '2024-03-25'",
        "seen < TIMESTAMP '2024-03-01 02:30:00' OR seen = '2024-03-01T12:00:00+02:00'",
        "point.x >= 7 AND point IS NOT NULL AND id > n",
    ],
)
def test_a_condition_keeps_the_rows_that_duckdb_keeps(table, path, condition):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as sql:
        sql.execute("SET TimeZone = 'UTC'")
        sql.from_arrow(table).create("rows")
        expected = sql.execute(f"SELECT id FROM rows WHERE {condition} ORDER BY id").fetchall()
    assert 0 < len(expected) < ROWS
    found = pa.table(gyre.open(path).scan(["id"], where=condition))
    assert found["id"].to_pylist() == [row[0] for row in expected]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("n + 1 > 2", "only tests of a column"),
        ('ok AND "Oslo" = "City Name"', "text takes single quotes"),
        ("day > 20240301", "write it as '2024-03-14'"),
        ("day > '1/3/2024'", "is not a value of"),
        ("n > 1 n", "Expected: EOF"),
        ("n = 'x'", 'the text "x"'),
        ("(" * 1000 + "ok" + ")" * 1000, "recursion limit"),
        ("1" + "-1" * 100_000 + " = n", "over 4000 names and operators"),
    ],
    ids=range(8),
)
def test_a_bad_condition_names_its_fault(path, condition, cause):
    with pytest.raises(ValueError, match=cause):
        gyre.open(path).scan(where=condition)


def test_a_take_keeps_order_and_repeats(table, path):
    file, rows = gyre.open(path, memory_map=True), [19_999, 3, 3, 8192]
    assert pa.table(file.take(rows)).equals(table.take(rows))
    assert pa.record_batch(file.take([], ["n"])).num_rows == 0
    with pytest.raises(ValueError, match="no row 20000 among 20000"):
        file.take([ROWS])


def test_duckdb_and_polars_take_a_scan_more_than_once(path):
    scan = gyre.open(path).scan(["id", "City Name"], where="id >= 5", limit=10)
    assert duckdb.sql("SELECT sum(a.id) FROM scan a JOIN scan b USING (id)").fetchall() == [(95,)]
    assert pl.DataFrame(scan)["id"].sum() == 95


def test_splits_tile_the_file(table, path):
    file = gyre.open(path)
    splits = file.splits(path.stat().st_size // 3)
    batches = [pa.record_batch(batch) for split in splits for batch in file.scan().batches(*split)]
    assert len(splits) > 2
    assert pa.Table.from_batches(batches).equals(table)


class Trickle(io.BytesIO):
    """Gives little at a time, as a raw stream may, and fails once it is told to."""

    failure = None

    def read(self, size=-1):
        if self.failure:
            raise self.failure
        return super().read(min(size, 1000))


def test_a_stream_is_read_and_its_failure_comes_back_as_itself(table, path):
    stream = Trickle(path.read_bytes())
    file = gyre.open(stream)
    assert pa.table(file).equals(table)
    stream.failure = TimeoutError("the store is slow")
    batches = file.scan().batches()
    with pytest.raises(TimeoutError, match="the store is slow"):
        next(batches)
    with pytest.raises(ValueError, match="has failed before"):
        next(batches)
    with pytest.raises(OSError, match="the store is slow"):
        pa.table(file)


def test_bad_files_and_arguments_raise_their_own_errors(path, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.vortex"):
        gyre.open(tmp_path / "absent.vortex")
    with pytest.raises(ValueError, match="is a URL"):
        gyre.open("s3://bucket/rows.vortex")
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 3] ^= 1
    with pytest.raises(gyre.CorruptFileError, match="checksum"):
        list(gyre.open(io.BytesIO(damaged)).scan().batches())
    with pytest.raises(TypeError, match="a dict is not Arrow data"):
        gyre.write({"a": [1]}, tmp_path / "out.vortex")
    with pytest.raises(gyre.UnsupportedError, match="Duration"):
        gyre.write(pa.table({"a": [dt.timedelta(1)]}), tmp_path / "out.vortex")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("work", ["take", "scan"])
def test_other_threads_run_meanwhile(path, work):
    """The interpreter never takes its lock from the reader, so only the reader can give it up."""
    file, go, ran = gyre.open(path), threading.Event(), []
    read = {"take": lambda: file.take([1, 9000]), "scan": lambda: list(file.scan().batches())}[work]
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        ran_meanwhile = any(read() and ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert ran_meanwhile


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("dataset") / "part.vortex" for _ in range(2)]
    for part, ids in zip(paths, (range(400), range(400, 1000)), strict=True):
        gyre.write(pa.table({"id": ids, "odd": [i % 2 == 1 for i in ids]}), part)
    return gyre.Dataset(paths, ["id"])


def ids_of(dataset, options):
    return [i for batch in dataset.sample(options) for i in pa.table(batch)["id"].to_pylist()]


def test_a_seed_gives_the_order_that_it_gives_in_rust_and_java(dataset):
    assert ids_of(dataset, gyre.SampleOptions(seed=7))[:5] == [509, 9, 699, 501, 875]
    blocks = gyre.SampleOptions(seed=7, shuffle="blocks", block_rows=100, window_blocks=2)
    assert sorted(ids_of(dataset, blocks)) == list(range(1000))
    assert ids_of(dataset, blocks)[:5] == [646, 607, 662, 627, 134]


def test_a_sampler_filters_and_resumes(dataset):
    assert len(dataset) == 1000
    assert pa.table(dataset.take([999, 0, 400])).to_pydict() == {"id": [999, 0, 400]}
    options = {"seed": 3, "epoch": 1, "batch_rows": 100, "where": "odd"}
    whole = ids_of(dataset, gyre.SampleOptions(**options))
    assert sorted(whole) == list(range(1, 1000, 2))
    sampler = dataset.sample(gyre.SampleOptions(**options))
    next(sampler)
    assert sampler.indices == whole[:100]
    assert ids_of(dataset, gyre.SampleOptions(**options, position=sampler.position)) == whole[100:]


@pytest.mark.parametrize("shuffle", ["rows", "blocks"])
def test_a_sampler_compares_floats_as_a_scan_does(table, path, shuffle):
    options = gyre.SampleOptions(shuffle=shuffle, where="real = 0")
    zeros = [i for i, real in enumerate(table["real"].to_pylist()) if real == 0]
    assert sorted(ids_of(gyre.Dataset([path], ["id"]), options)) == zeros


def test_worker_processes_share_an_epoch(dataset):
    """As a loader's do. slow_python_installs.py has the real one."""
    shards = [gyre.SampleOptions(seed=7, shard=shard, shards=3) for shard in range(3)]
    assert len(pickle.dumps(dataset)) < 1000
    with ProcessPoolExecutor(2, get_context("fork")) as workers:
        shares = list(workers.map(ids_of, [dataset] * 3, shards))
    assert [i for share in shares for i in share] == ids_of(dataset, gyre.SampleOptions(seed=7))


def test_the_manual_reads_and_writes_files(tmp_path, monkeypatch):
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.findall(r"(?s)```python\n(.*?)```", manual)[0], names)
    assert names["late"].to_pydict() == {"carrier": ["UA"], "delay": [72]}
    assert names["worst"] == [(72,)]

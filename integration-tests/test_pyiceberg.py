"""Stock PyIceberg with Gyre, against Spark and against its own Parquet."""

import datetime as dt
import random
import re
import uuid
from decimal import Decimal

import duckdb
import gyre
import gyre.iceberg
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import LongType, StringType

VORTEX = {"write.format.default": "vortex"}
PYARROW_IO = "pyiceberg.io.pyarrow.PyArrowFileIO"


@pytest.fixture(scope="module", autouse=True)
def installed():
    gyre.iceberg.install()
    gyre.iceberg.install()


@pytest.fixture
def catalog(tmp_path):
    catalog = SqlCatalog("own", uri="sqlite://", warehouse=tmp_path.as_uri())
    catalog.create_namespace("db")
    return catalog


@pytest.fixture(scope="module")
def shared(colleague):
    """The catalog that Spark has too."""
    colleague("CREATE NAMESPACE shared.db")
    return SqlCatalog("shared", uri=f"sqlite:///{colleague.database}")


def by_id(rows):
    return sorted(rows.to_pylist(), key=lambda row: row["id"])


def formats_of(table):
    files = table.inspect.files().select(["content", "file_format"]).to_pylist()
    return {tuple(file.values()) for file in files}


def random_changes(rng, name):
    """Statements that leave both formats, both kinds of change and every kind of evolution."""

    def insert(first):
        return f"""INSERT INTO {name} (id, city, amount, price, day, point, tags)
            SELECT id, elt(1 + pmod(hash(id, {first}), 3), 'Oslo', 'Łódź', NULL),
              id * 3 % 101, id / 8, date_add(DATE '1969-12-01', int(id)),
              IF(id % 9 = 0, NULL, named_struct('x', id / 2)),
              map('k', array(id, NULL))
            FROM range({first}, {first + rng.randrange(100, 200)})"""

    def some():
        return f"id % {rng.randrange(3, 9)} = {rng.randrange(3)}"

    yield insert(0)
    yield f"ALTER TABLE {name} SET TBLPROPERTIES ('write.format.default' = 'vortex')"
    yield insert(1000)
    changes = [
        insert(2000),
        f"DELETE FROM {name} WHERE {some()}",
        f"UPDATE {name} SET price = price + 1 WHERE {some()}",
        f"ALTER TABLE {name} ALTER COLUMN amount TYPE bigint",
        f"ALTER TABLE {name} ALTER COLUMN price TYPE decimal(20, 3)",
        f"ALTER TABLE {name} ALTER COLUMN point.x TYPE double",
        f"ALTER TABLE {name} ADD PARTITION FIELD bucket(2, id)",
    ]
    yield from rng.sample(changes, len(changes))
    yield f"ALTER TABLE {name} RENAME COLUMN amount TO total"
    yield f"ALTER TABLE {name} ADD COLUMNS (amount string FIRST, point.y int)"
    yield f"UPDATE {name} SET amount = 'new', point.y = 1 WHERE {some()}"


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(2, 12))]
)
def test_rows_equal_sparks_after_random_changes(colleague, shared, seed):
    rng, name, version = random.Random(seed), f"db.changed_{seed}", 2 + seed % 2
    colleague(
        f"""CREATE TABLE shared.{name} (id int, city string, amount int, price decimal(9, 3),
          day date, point struct<x: float>, tags map<string, array<bigint>>)
        PARTITIONED BY (city) TBLPROPERTIES ('format-version' = '{version}',
          'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')""",
        *random_changes(rng, f"shared.{name}"),
    )
    table = shared.load_table(name)
    deletes = (1, "VORTEX" if version == 2 else "PUFFIN")
    assert formats_of(table) == {(0, "PARQUET"), (0, "VORTEX"), deletes}
    expected = colleague(f"SELECT * FROM shared.{name}")
    assert by_id(table.scan().to_arrow()) == by_id(expected)

    condition = f"total < {rng.randrange(30, 70)} and (city = 'Łódź' or amount is not null)"
    expected = colleague(f"SELECT id, price FROM shared.{name} WHERE {condition}")
    scan = table.scan(condition, selected_fields=("id", "price"))
    assert by_id(scan.to_arrow()) == by_id(expected) != []
    total = sum(expected["id"].to_pylist())
    batches = scan.to_arrow_batch_reader()
    assert duckdb.from_arrow(batches).sum("id").fetchall() == [(total,)]
    assert scan.to_polars()["id"].sum() == total


def every_type(count):
    rng = random.Random(count)

    def column(make, kind):
        return pa.array([None if rng.random() < 0.1 else make() for _ in range(count)], kind)

    start = dt.datetime(1969, 12, 31, tzinfo=dt.UTC)
    floats = [0.1, -1.5, 0.0, 3.0, float("nan")]
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    return pa.table(
        {
            "id": pa.array(range(count)),
            "n": column(lambda: rng.randrange(-5, 5), pa.int32()),
            "real": column(lambda: rng.choice(floats), pa.float32()),
            "price": column(lambda: Decimal(rng.randrange(-999, 999)) / 100, pa.decimal128(30, 2)),
            "city": column(lambda: rng.choice(["Oslo", "Łódź" * 9, "Os"]), pa.string()),
            "ok": column(lambda: rng.random() < 0.5, pa.bool_()),
            "day": column(lambda: start.date() + dt.timedelta(rng.randrange(9)), pa.date32()),
            "clock": column(lambda: dt.time(rng.randrange(24), 1, 2, 3), pa.time64("us")),
            "seen": column(lambda: start + dt.timedelta(rng.random()), pa.timestamp("us", "UTC")),
            "code": column(lambda: rng.randbytes(3), pa.binary(3)),
            "blob": column(lambda: rng.randbytes(20), pa.binary()),
            "key": column(lambda: uuid.UUID(bytes=rng.randbytes(16)).bytes, pa.uuid()),
            "point": column(lambda: {"x": rng.randrange(9), "tags": ["a", None]}, point),
            "pairs": column(lambda: [("k", rng.randrange(9))], pa.map_(pa.string(), pa.int64())),
        }
    )


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """The same rows in Parquet and in Vortex, both written by PyIceberg."""
    warehouse = tmp_path_factory.mktemp("twins").as_uri()
    catalog = SqlCatalog("twins", uri="sqlite://", warehouse=warehouse)
    catalog.create_namespace("db")
    rows = every_type(500)
    tables = [
        catalog.create_table(f"db.{name}", rows.schema, properties={"write.format.default": name})
        for name in ("parquet", "vortex")
    ]
    for table in tables:
        table.append(rows)
    return tables


@pytest.mark.parametrize(
    "condition",
    [
        "id >= 0",
        "n not in (1, 2) and n != 3",
        "not (n in (1, 2) or ok = true)",
        "real > 0.1",
        "real <= 0.1 and real != -1.5",
        "not (real >= 0) or real is null",
        "real is not nan and price < -1.25",
        "city like 'Os%' and city not like 'Osl%'",
        "day = '1970-01-02' or clock > '22:00:00' or seen < '1969-12-31T02:00:00+00:00'",
        "point.x > 6",
        " or ".join(f"id = {i}" for i in range(0, 200, 2)),
    ],
    ids=range(11),
)
def test_a_filter_keeps_what_it_keeps_of_parquet(twins, condition):
    parquet, vortex = (table.scan(condition).to_arrow() for table in twins)
    assert parquet.num_rows > 0
    assert repr(vortex.to_pylist()) == repr(parquet.to_pylist())


def test_metrics_are_those_of_parquet(twins):
    parquet, vortex = (next(iter(table.scan().plan_files())).file for table in twins)
    assert (vortex.file_format.name, vortex.file_path[-7:]) == ("VORTEX", ".vortex")
    schema = twins[0].schema()
    flat = {column.field_id for column in schema.columns if column.field_type.is_primitive}
    for metric in ("value_counts", "null_value_counts", "lower_bounds", "upper_bounds"):
        # Iceberg does not order UUIDs as bytes.
        ids = flat - ({schema.find_field("key").field_id} if "bounds" in metric else set())
        theirs, ours = (dict(getattr(file, metric)) for file in (parquet, vortex))
        assert {i: ours[i] for i in ids} == {i: theirs[i] for i in ids}
    nans = sum(value != value for value in every_type(500)["real"].to_pylist())
    assert dict(vortex.nan_value_counts) == {schema.find_field("real").field_id: nans}


def test_limits_dictionaries_and_polars_own_scan_work(twins):
    assert twins[1].scan("n = 1", limit=3).to_arrow()["n"].to_pylist() == [1, 1, 1]
    scans = (table.scan(selected_fields=("city",)) for table in twins)
    theirs, ours = (scan.to_arrow(dictionary_columns=("city",))["city"] for scan in scans)
    assert (ours.type, ours.to_pylist()) == (theirs.type, theirs.to_pylist())
    query = (pl.scan_iceberg(table).filter(pl.col("n") > 2).select("id") for table in twins)
    theirs, ours = (frame.collect()["id"].to_list() for frame in query)
    assert ours == theirs != []


def test_spark_reads_what_pyiceberg_appends_and_deletes(colleague, shared):
    colleague(
        """CREATE TABLE shared.db.appended (id bigint, `the city` string, day date)
        PARTITIONED BY (day) TBLPROPERTIES ('write.format.default' = 'vortex')"""
    )
    table, days = shared.load_table("db.appended"), [dt.date(2024, 1, 1 + i % 2) for i in range(6)]
    rows = pa.table({"id": range(6), "the city": list("abcdef"), "day": days})
    table.append(rows)
    table.delete("id = 2")
    assert formats_of(table) == {(0, "VORTEX")}
    for name in ("entries", "manifests", "partitions", "data_files"):
        in_spark = colleague(f"SELECT 1 FROM shared.db.appended.{name}")
        assert getattr(table.inspect, name)().num_rows == in_spark.num_rows > 0
    expected = [row for row in rows.to_pylist() if row["id"] != 2]
    assert by_id(colleague("SELECT * FROM shared.db.appended")) == expected
    assert by_id(colleague("SELECT * FROM shared.db.appended WHERE id > 3")) == expected[3:]


@pytest.mark.parametrize("file_io", [PYARROW_IO, "pyiceberg.io.fsspec.FsspecFileIO"])
def test_a_large_file_is_read_in_order_through_the_file_io(catalog, file_io):
    catalog.properties["py-io-impl"] = file_io
    rng, count = random.Random(2), 40_000
    rows = pa.table({"id": range(count), "noise": [rng.randbytes(80) for _ in range(count)]})
    properties = {**VORTEX, "write.vortex.light": "true", "write.vortex.split-size-bytes": "1m"}
    table = catalog.create_table("db.large", rows.schema, properties=properties)
    table.append(rows)
    assert type(table.io).__name__ in file_io
    assert table.scan().to_arrow().equals(rows)
    assert [len(offsets) for offsets in table.inspect.files()["split_offsets"].to_pylist()] == [4]


def test_added_files_go_by_name_until_a_name_is_reused(colleague, shared, tmp_path):
    (tmp_path / "part=7").mkdir()
    gyre.write(pa.table({"id": [1], "b": [2]}), tmp_path / "part=7" / "plain.vortex")
    colleague("CREATE TABLE shared.db.added (id bigint, b bigint, part int) PARTITIONED BY (part)")
    colleague.add_files("shared.db.added", tmp_path / "part=7" / "plain.vortex")
    table = shared.load_table("db.added")
    table.update_schema().rename_column("b", "c").add_column("d", StringType()).commit()
    assert table.scan("part = 7").to_arrow().to_pylist() == [
        {"id": 1, "c": 2, "part": 7, "d": None}
    ]
    table.update_schema().add_column("b", LongType()).commit()
    with pytest.raises(gyre.UnsupportedError, match="two fields have had the name 'b'"):
        table.scan().to_arrow()


def test_write_properties_apply_and_a_bad_one_commits_nothing(catalog):
    rows = pa.table({"id": [1]})
    properties = {
        **VORTEX,
        "write.vortex.metadata.a.b": "c",
        "write.vortex.column.x.compact": "true",
    }
    table = catalog.create_table("db.options", rows.schema, properties=properties)
    table.append(rows)
    (location,) = table.inspect.files()["file_path"].to_pylist()
    assert gyre.open(location.removeprefix("file://")).metadata["a.b"] == b"c"
    for key, value, cause in [
        ("write.vortex.edition", "core1999", 'unknown edition "core1999"'),
        ("write.vortex.compakt", "true", "compakt=true: there is no such property"),
    ]:
        table.transaction().set_properties({key: value}).commit_transaction()
        with pytest.raises(ValueError, match=cause):
            table.append(rows)
    assert table.refresh().scan().count() == 1


def test_the_manual_appends_and_scans(catalog):
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    names = {"catalog": catalog}
    exec(re.findall(r"(?s)```python\n(.*?)```", manual)[1], names)
    assert names["trips"].to_pydict() == {"city": ["Oslo"], "fare": [12.5]}
    assert formats_of(names["table"]) == {(0, "VORTEX")}

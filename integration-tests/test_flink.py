"""The packaged jar on a Flink mini-cluster, on tables that it shares with Spark."""

import os
import re
import subprocess
import time

import flink_cluster
import pytest
from conftest import DIST, QUICK_JVM, ROOT
from flink_cluster import FlinkError

VORTEX = "'write.format.default' = 'vortex'"


@pytest.fixture(scope="module")
def flink(colleague):
    quick = (*QUICK_JVM.split(), "-Xmx1g", "-Xmn600m")
    with flink_cluster.running(DIST, colleague.warehouse, *quick) as cluster:
        cluster("batch", "CREATE DATABASE IF NOT EXISTS lake.db")
        yield cluster


@pytest.fixture(autouse=True)
def nothing_native_is_left(flink):
    """The wait is for tasks that are still closing. No collection is forced."""
    yield
    deadline = time.monotonic() + 3
    while (left := flink("native")) != [0, 0] and time.monotonic() < deadline:
        time.sleep(0.05)
    assert left == [0, 0]


def events_table(flink, colleague, name, version=2):
    """Makes a table of the shape that the DataStream jobs write, and returns its location."""
    flink(
        "batch",
        f"""CREATE TABLE lake.db.{name} (id BIGINT NOT NULL, part INT NOT NULL, note STRING)
        PARTITIONED BY (part) WITH ({VORTEX}, 'format-version' = '{version}')""",
    )
    return colleague.warehouse / "db" / name


def as_text(rows):
    """Spark's rows as Flink prints them."""
    listed = zip(*(column.to_pylist() for column in rows.columns), strict=True)
    return sorted(["null" if value is None else str(value) for value in row] for row in listed)


def kinds_of_file(colleague, table):
    kinds = colleague(f"SELECT DISTINCT content, file_format FROM lake.db.{table}.files")
    return {tuple(kind.values()) for kind in kinds.to_pylist()}


@pytest.mark.parametrize("version", [2, pytest.param(3, marks=pytest.mark.soak)])
def test_spark_reads_the_upserts_of_a_job_that_failed_and_was_restored(flink, colleague, version):
    name, events, keys = f"upserted_{version}", 5000, 37
    replayed = flink("upsert", events_table(flink, colleague, name, version), events, keys)
    assert 0 < replayed < events

    last_event = {event % keys: event for event in range(events)}
    expected = sorted([str(k), str(k % 4), f"n{n}"] for k, n in last_event.items() if n % 7)
    assert as_text(colleague(f"SELECT * FROM lake.db.{name}")) == expected
    assert sorted(flink("batch", f"SELECT * FROM lake.db.{name}")) == expected
    by_position = "VORTEX" if version == 2 else "PUFFIN"
    assert kinds_of_file(colleague, name) == {(0, "VORTEX"), (1, by_position), (2, "VORTEX")}


def test_a_filtered_read_is_restored_in_the_middle_of_a_file(flink, colleague):
    source, copy = (events_table(flink, colleague, name) for name in ("source", "copied"))
    colleague(
        "INSERT INTO lake.db.source SELECT id * 7919 % 20000, 0, string(id) FROM range(20000)"
    )
    assert 0 < flink("copy", source, copy, 5000) < 15000
    expected = colleague("SELECT * FROM lake.db.source WHERE id >= 5000")
    assert as_text(colleague("SELECT * FROM lake.db.copied")) == as_text(expected)


@pytest.mark.parametrize("version", [pytest.param(2, marks=pytest.mark.soak), 3])
def test_flink_reads_a_table_that_spark_changed(flink, colleague, version):
    table = f"lake.db.changed_{version}"
    colleague(
        f"""CREATE TABLE {table} (id int, city string, fare decimal(9, 2), day date) USING iceberg
        PARTITIONED BY (city) TBLPROPERTIES ('format-version' = '{version}',
        'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')""",
        f"INSERT INTO {table} VALUES (-1, 'Oslo', 1.5, NULL)",
        f"ALTER TABLE {table} SET TBLPROPERTIES ({VORTEX})",
        f"""INSERT INTO {table} SELECT id, elt(1 + int(id % 2), 'Oslo', 'Łódź'), id / 4,
        date_add(DATE '1969-12-01', int(id)) FROM range(300)""",
        f"DELETE FROM {table} WHERE id % 5 = 0",
        f"ALTER TABLE {table} RENAME COLUMN fare TO price",
        f"ALTER TABLE {table} ALTER COLUMN id TYPE bigint",
        f"ALTER TABLE {table} ADD COLUMN note string FIRST",
        f"UPDATE {table} SET note = 'late' WHERE id % 7 = 0",
    )
    assert {(0, "PARQUET"), (0, "VORTEX")} < kinds_of_file(colleague, f"changed_{version}")
    for query in ("SELECT * FROM {}", "SELECT city, price FROM {} WHERE price > 60 OR id < 3"):
        expected = as_text(colleague(query.format(table)))
        assert len(expected) > 40
        assert sorted(flink("batch", query.format(table))) == expected


TYPES = {
    "BOOLEAN": "TRUE",
    "INT": "-7",
    "BIGINT": "9223372036854775807",
    "FLOAT": "1.5",
    "DOUBLE": "-2.25E100",
    "DECIMAL(9, 2)": "-1234567.89",
    "DECIMAL(38, 10)": "'-1234567890123456789012345678.0123456789'",
    "DATE": "DATE '1969-12-31'",
    "TIME": "TIME '23:59:58'",
    "TIMESTAMP(6)": "TIMESTAMP '1969-12-31 23:59:59.999999'",
    "TIMESTAMP_LTZ(6)": "TIMESTAMP '2024-02-29 12:00:00.000001'",
    "TIMESTAMP(9)": "TIMESTAMP '1960-01-01 00:00:00.123456789'",
    "STRING": "'Zürich, longer than a word of seven bytes'",
    "BINARY(3)": "X'00FF10'",
    "BYTES": "X'80'",
    "ARRAY<FLOAT>": "ARRAY[1.5, -2.0]",
    "ARRAY<INT>": "ARRAY[1, CAST(NULL AS INT)]",
    "ARRAY<ARRAY<STRING>>": "ARRAY[ARRAY['a', 'b'], ARRAY['c']]",
    "MAP<STRING, DECIMAL(5, 1)>": "MAP['k', 1.5]",
    "ROW<a TIME, b ARRAY<DATE>>": "ROW(TIME '01:02:03', ARRAY[DATE '2000-01-01'])",
}


def test_every_type_comes_back_as_from_parquet(flink):
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate([*TYPES, "VARIANT"]))
    values = ", ".join(f"CASE WHEN filled THEN CAST({v} AS {k}) END" for k, v in TYPES.items())
    given = """(VALUES (TRUE, '{"a": [1, "x"]}'), (FALSE, 'not JSON')) AS t(filled, doc)"""
    rows = {}
    for name in ("parquet", "vortex"):
        flink(
            "batch",
            f"""CREATE TABLE lake.db.{name} ({columns}) PARTITIONED BY (c5, c7, c9)
            WITH ('write.format.default' = '{name}', 'format-version' = '3')""",
        )
        flink(
            "batch", f"INSERT INTO lake.db.{name} SELECT {values}, TRY_PARSE_JSON(doc) FROM {given}"
        )
        rows[name] = sorted(flink("batch", f"SELECT * FROM lake.db.{name}"))
    assert sorted(row.count("null") for row in rows["parquet"]) == [0, len(TYPES) + 1]
    assert rows["vortex"] == rows["parquet"]


def test_the_manual_upserts_and_follows_a_table(flink):
    manual = (ROOT / "docs" / "flink.md").read_text(encoding="utf-8")
    statements = re.findall(r"(?s)(\S.*?);", manual.split("```sql")[1].split("```")[0])
    create, first, second, select = statements
    flink("stream", create)
    flink("stream", first)
    flink("stream", second)
    assert sorted(flink("batch", select)) == [["1", "Oslo", "14.00"], ["2", "Rome", "8.00"]]


def test_a_streaming_read_sees_each_append(flink, colleague):
    events_table(flink, colleague, "followed")
    colleague("INSERT INTO lake.db.followed VALUES (1, 1, 'before')")
    options = "'streaming' = 'true', 'monitor-interval' = '100ms'"
    flink("follow", f"SELECT * FROM lake.db.followed /*+ OPTIONS({options}) */")
    try:
        assert flink("take", 1) == [["1", "1", "before"]]
        colleague("INSERT INTO lake.db.followed VALUES (2, 2, 'after')")
        assert flink("take", 1) == [["2", "2", "after"]]
    finally:
        flink("stop")


def test_added_files_keep_their_fields_when_names_are_swapped(flink, colleague, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n")
    convert = [os.environ["GYRE_BIN"], "convert", tmp_path / "in.csv", tmp_path / "in.vortex"]
    subprocess.run(convert, check=True)
    colleague(f"CREATE TABLE lake.db.added (a bigint, b bigint) TBLPROPERTIES ({VORTEX})")
    colleague.add_files("lake.db.added", tmp_path / "in.vortex")
    swap = (("a", "x"), ("b", "a"), ("x", "b"))
    colleague(*(f"ALTER TABLE lake.db.added RENAME COLUMN {old} TO {new}" for old, new in swap))

    assert flink("batch", "SELECT a, b FROM lake.db.added") == [["2", "1"]]
    flink("compact", colleague.warehouse / "db" / "added")
    assert as_text(colleague("SELECT a, b FROM lake.db.added")) == [["2", "1"]]


def test_a_cancelled_job_frees_its_writers(flink, colleague):
    assert flink("cancel", events_table(flink, colleague, "cancelled")) >= 4


def test_a_job_that_fails_in_one_file_frees_the_others(flink, colleague):
    with pytest.raises(FlinkError, match=r"Column 'id'.* cannot hold a null"):
        flink("break", events_table(flink, colleague, "broken"))

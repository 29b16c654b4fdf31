"""The packaged jar beside stock Iceberg, in stock PySpark."""

import subprocess
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
import vortex
from conftest import SparkSubmit
from counting_proxy import counting_proxy
from iceberg_setup import JARS, MANUAL, PLUGIN, PROGRAMS, catalog, report_in, runtime_jar, stock_jar
from pyiceberg.manifest import FileFormat
from pyiceberg.table import StaticTable


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="module")
def with_gyre(gyre_jar, spark_conf, warehouse):
    foreign = warehouse / "city=Lima" / "by-the-reference.vortex"
    foreign.parent.mkdir()
    fares = pa.array([Decimal("1.25"), None, 9], pa.decimal128(5, 2))
    ids, null_rows = pa.array([3, 4, 9], pa.int16()), pa.array([False, False, True])
    rows = pa.StructArray.from_arrays([fares, ids], ["fare", "id"], mask=null_rows)
    vortex.io.write(vortex.array(rows), str(foreign))
    printed = SparkSubmit(spark_conf, warehouse)(
        PROGRAMS / "with_gyre.py",
        str(MANUAL),
        str(foreign),
        jars=[gyre_jar, runtime_jar()],
        conf=catalog(warehouse) | PLUGIN,
    )
    return report_in(printed)


@pytest.fixture(scope="module")
def without_gyre(with_gyre, spark_conf, warehouse):
    submit = SparkSubmit(spark_conf, warehouse)
    return report_in(
        submit(PROGRAMS / "without_gyre.py", jars=[runtime_jar()], conf=catalog(warehouse))
    )


def test_the_reference_reads_a_file_that_iceberg_wrote(with_gyre):
    [ours], [parquet] = with_gyre["vortex"], with_gyre["parquet"]
    read = vortex.open(ours).to_arrow().read_all()
    assert read.num_rows == 30_000
    assert read.to_pylist() == pq.read_table(parquet).to_pylist()


def test_the_reference_reads_text_that_is_not_utf8_as_binary(with_gyre):
    [file] = with_gyre["raw_text"]
    read = vortex.open(file).to_arrow().read_all()
    assert read.to_pylist() == [{"raw": [b"caf\xe9"], "clean": "café"}]


def test_a_file_of_the_reference_is_added_in_place(with_gyre):
    assert with_gyre["trips"] == ["1 Oslo 12.50", "2 Rome 8.00", "3 Lima 1.25", "4 Lima", "Lima"]
    assert with_gyre["trip_records"][2:] == [
        "Record(3, Lima, 1.25)",
        "Record(4, Lima, null)",
        "Record(null, Lima, null)",
    ]


def test_a_trial_on_a_branch_leaves_main_alone_and_can_be_undone(with_gyre):
    assert with_gyre["trial_rows"] == 10
    assert with_gyre["during_trial"] == [["0 PARQUET"], ["0 PARQUET", "0 VORTEX"]]
    assert with_gyre["after_trial"] == ["0 PARQUET"]
    assert len(with_gyre["history"]) == 2
    assert with_gyre["history_after_trial"] == with_gyre["history"]


@pytest.mark.parametrize("table", ["events", "flat"])
def test_stock_iceberg_reads_a_table_that_went_to_vortex_and_back(with_gyre, without_gyre, table):
    assert with_gyre[f"{table}_in"] == ["0 VORTEX", "1 VORTEX", "2 VORTEX"]
    assert with_gyre[f"{table}_left"] == 0
    assert without_gyre[table] == [0, 1, 2, 3, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("table", "ids"),
    [
        ("events", [0, 1, 2, 3, 6, 7, 8, 9]),
        ("flat", [0, 1, 2, 3, 6, 7, 8, 9]),
        ("one_delete", [0, 1, 2, 3, 5, 6, 7, 8, 9]),
        ("new_field", list(range(11))),
        ("emptied", []),
    ],
)
def test_pyiceberg_reads_a_table_that_went_back(with_gyre, warehouse, table, ids):
    """Unlike Spark, it opens the entries of deleted files, and manifests that have no others."""
    assert "VORTEX" not in FileFormat.__members__, "Run this before test_pyiceberg.py"
    read = StaticTable.from_metadata(str(warehouse / "db" / table))
    assert sorted(read.scan().to_arrow()["id"].to_pylist()) == ids
    assert set(
        read.inspect.entries()["data_file"].combine_chunks().field("file_format").to_pylist()
    ) <= {"PARQUET"}
    assert with_gyre[f"{table}_left"] == 0


def test_maintenance_without_gyre_deletes_no_live_file(with_gyre, without_gyre):
    assert "Invalid file format: VORTEX" in without_gyre["read_vortex"]
    for outcome in without_gyre["jobs"]:
        assert outcome == "done" or "VORTEX" in outcome
    assert [Path(file).exists() for file in with_gyre["live_files"]] == [True] * 3


@pytest.mark.parametrize(
    ("version", "same_loader"),
    [
        # test_lost_tasks.py has the usual cluster: the newest Iceberg, in Gyre's class loader.
        ("1.11.0", False),
        pytest.param("1.11.0", True, marks=pytest.mark.soak),
        pytest.param("1.12.0", False, marks=pytest.mark.soak),
        pytest.param("1.12.0", True, marks=pytest.mark.soak),
    ],
)
def test_executors_in_other_jvms(spark_submit, gyre_jar, tmp_path, version, same_loader):
    conf = catalog(tmp_path) | PLUGIN
    if not same_loader:
        conf |= {
            f"spark.{side}.extraClassPath": runtime_jar(version) for side in ("driver", "executor")
        }
    printed = spark_submit(
        PROGRAMS / "cluster.py",
        jars=[gyre_jar, runtime_jar(version)] if same_loader else [gyre_jar],
        conf=conf,
        master="local-cluster[1,2,1024]",
    )

    report = report_in(printed)
    assert (report["version"], report["same_loader"]) == (version, same_loader)
    assert len(report["vortex"]["rows"]) == 18
    assert report["vortex"]["rows"] == report["parquet"]["rows"]
    assert report["vortex"]["files"] == [[0, "VORTEX"]] * 2 + [[1, "VORTEX"]] * 2
    assert (report["vortex"]["columnar"], report["parquet"]["columnar"]) == (True, False)
    assert (report["vortex"]["pushed"], report["parquet"]["pushed"]) == (True, False)
    assert report["variants"] == [["0"], ["2"]]


@pytest.mark.soak
def test_an_iceberg_that_gyre_cannot_see_works_as_before(spark_submit, gyre_jar, tmp_path):
    conf = catalog(tmp_path) | PLUGIN | {"spark.driver.extraClassPath": gyre_jar}
    printed = spark_submit(PROGRAMS / "join_parquet.py", jars=[runtime_jar()], conf=conf)
    assert report_in(printed) == {"rows": [[3]], "rules": 2}


def test_the_jar_is_a_java_agent(gyre_jar):
    class_path = f"{runtime_jar()}:{Path(pyspark.__file__).parent}/jars/*"
    command = ["java", f"-javaagent:{gyre_jar}", "-cp", class_path, PROGRAMS / "PrintReader.java"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert printed.splitlines()[-1] == "VortexReadBuilder"


def test_a_table_on_s3_costs_few_requests(spark_submit, gyre_jar, s3, tmp_path):
    with counting_proxy(s3.endpoint) as (endpoint, requests):
        options = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{tmp_path}/catalog.db",
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint": endpoint,
            "s3.path-style-access": "true",
            "s3.access-key-id": s3.access_key,
            "s3.secret-access-key": s3.secret_key,
            "client.region": s3.region,
        }
        printed = spark_submit(
            PROGRAMS / "on_s3.py",
            jars=[gyre_jar, runtime_jar(), stock_jar("aws-bundle")],
            conf=catalog(f"s3://{s3.bucket}/lake", **options)
            | PLUGIN
            | {"spark.driver.extraClassPath": next(JARS.glob("sqlite-jdbc-*.jar"))},
        )

    report = report_in(printed)
    assert report["scan"] == report["scan_expected"]
    assert report["point"] == report["point_expected"] != []
    reads = Counter(
        path for method, path in requests if path.endswith(".vortex") and method != "PUT"
    )
    assert len(reads) == report["files"] == 3
    # The scan reads every file, and the look-up one of them again.
    *scanned, looked_up = sorted(reads.values())
    assert max(scanned) <= 4
    assert looked_up <= 8

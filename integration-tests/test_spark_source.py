"""`format("vortex")` from the packaged jar, as a PySpark user meets it."""

import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import vortex
from conftest import ROOT, SparkSubmit
from pyarrow import fs
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.functions import pandas_udf
from s3_server import LOOPBACK, S3Server

ROWS = """
    SELECT
      id,
      id % 3 = 0 AS flag,
      tinyint(id % 100) AS tiny,
      IF(id % 7 = 0, NULL, hash(id)) AS noise,
      float(id / 8) AS single,
      id / 100 AS double,
      CAST(id / 100 AS DECIMAL(15, 2)) AS price,
      CAST(xxhash64(id) AS DECIMAL(38, 0)) * 1000003 AS wide,
      concat('naïve ', id % 5) AS label,
      md5(string(id)) AS text,
      unhex(hex(id)) AS bytes,
      date_add(DATE'1992-01-01', int(id % 2500)) AS day,
      timestamp_micros(id * 1000001) AS instant,
      CAST(timestamp_seconds(id) AS TIMESTAMP_NTZ) AS reading,
      IF(id % 5 = 0, NULL, array(id, NULL)) AS list,
      map(string(id % 3), named_struct('a', id, 'b', string(id))) AS entries
    FROM range(0, 30000, 1, 1)
"""


def assert_same_rows(actual: DataFrame, expected: DataFrame) -> None:
    ours, theirs = (rows.orderBy("id").toArrow() for rows in (actual, expected))
    assert ours.num_rows > 0
    assert ours.equals(theirs.cast(ours.schema))


@pytest.mark.parametrize("options", [{}, {"compact": "true"}, {"layout": "random-access"}])
def test_the_reference_reads_what_spark_wrote(
    spark: SparkSession, tmp_path: Path, options: dict[str, str]
) -> None:
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    spark.sql(ROWS).write.parquet(str(tmp_path / "parquet"))
    spark.sql(ROWS).write.format("vortex").options(**options).save(str(tmp_path / "vortex"))
    [file] = (tmp_path / "vortex").glob("*.vortex")
    actual = vortex.open(str(file)).to_arrow().read_all()
    expected = pq.read_table(tmp_path / "parquet")
    assert actual.column_names == expected.column_names
    assert actual.num_rows == 30_000
    for name in expected.column_names:
        assert actual[name].to_pylist() == expected[name].to_pylist(), name


def test_s3a_with_options_of_the_read_and_the_write(spark: SparkSession, s3: S3Server) -> None:
    options = {
        "fs.s3a.endpoint": s3.endpoint,
        "fs.s3a.endpoint.region": s3.region,
        "fs.s3a.path.style.access": "true",
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key": s3.access_key,
        "fs.s3a.secret.key": s3.secret_key,
    }
    location = f"s3a://{s3.bucket}/spark-source"
    rows = spark.sql(ROWS)
    rows.write.format("vortex").options(**options).partitionBy("flag").save(location)
    stored = s3.filesystem().get_file_info(fs.FileSelector(location[6:], recursive=True))
    assert sum(info.path.endswith(".vortex") for info in stored) == 2

    table = spark.read.format("vortex").options(**options).schema(rows.schema).load(location)
    assert_same_rows(table.select(*rows.columns), rows)
    inferred = spark.read.format("vortex").options(**options).load(location)
    assert inferred.where("id = 29999").select("price").first().price * 100 == 29999


def test_spark_connect(spark: SparkSession, tmp_path: Path) -> None:
    port = spark.conf.get("spark.connect.grpc.binding.port")
    remote = ConnectSession(f"sc://{LOOPBACK}:{port}")
    try:
        remote.sql(ROWS).write.format("vortex").save(str(tmp_path / "t"))
        table = remote.read.format("vortex").load(str(tmp_path / "t"))
        assert_same_rows(table.where("price > 250"), remote.sql(ROWS).where("price > 250"))
        assert remote.sql(f"SELECT max(id) FROM vortex.`{tmp_path / 't'}`").first()[0] == 29999
    finally:
        remote.client.close()


def test_beside_sparks_own_arrow_in_a_pandas_udf(spark: SparkSession, tmp_path: Path) -> None:
    spark.range(0, 100, 1, 1).write.format("vortex").save(str(tmp_path / "t"))
    doubled = pandas_udf(lambda ids: ids * 2, "long")
    table = spark.read.format("vortex").load(str(tmp_path / "t"))
    assert [row.id for row in table.where(doubled("id") > 194).collect()] == [98, 99]


def test_the_examples_in_the_docs(
    gyre_jar: Path, spark_submit: SparkSubmit, tmp_path: Path
) -> None:
    """They run with the plugin on and no Iceberg in sight, and with an executor in another JVM."""
    manual = (ROOT / "docs" / "spark.md").read_text(encoding="utf-8")
    program = tmp_path / "examples.py"
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    program.write_text(
        "\n".join([*examples, 'spark.sql("SELECT min(id) FROM long_trips").explain()'])
    )
    printed = spark_submit(
        program,
        jars=[gyre_jar],
        conf={
            "spark.plugins": "dev.gyre.spark.GyrePlugin",
            # Leaves it to the plugin to add the planning rules.
            "spark.sql.extensions.test.loadFromCp": "false",
        },
        master="local-cluster[1,2,1024]",
    )
    [shown] = re.findall(r"```text\n(.*?)```", manual, re.DOTALL)
    assert printed.startswith(shown)
    assert "PushedAggregation: [MIN(id)]" in printed

"""Iceberg tables on object stores that are 20 ms away, through each store's own client."""

import csv
import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tpch
from report import Row, publish_rows, times
from warehouse import FORMATS, WARM_SECONDS, Warehouse, open_warehouse

LATENCY_MILLISECONDS = 20
JARS = tpch.ROOT / "benchmarks" / "build" / "s3"
STORES = {
    "S3_FILE_IO": "`S3FileIO`",
    "S3A": "S3A",
    "ADLS_FILE_IO": "`ADLSFileIO`",
    "ABFS": "ABFS",
    "GCS_FILE_IO": "`GCSFileIO`",
}
# With the seconds of warming up, and the runs. The first query meets each client cold.
QUERIES = {
    "two columns": ("SELECT max(l_partkey + l_suppkey) FROM lineitem", WARM_SECONDS, 7),
    "all columns": (tpch.SCAN, 0, 3),
}


def move_to_store(local: Warehouse, server: Any, store: Any) -> Warehouse:
    """Copies the tables, metadata and all, and returns a catalog that reads them there."""
    spark, catalog = local.spark, store.name().lower()
    options = {
        "type": "jdbc",
        "uri": f"jdbc:sqlite:{local.folder}/{catalog}.db",
        "warehouse": store.location("lake"),
        "io-impl": store.fileIo(),
    }
    for key, value in store.settings(server).items():
        options[f"hadoop.{key}" if key.startswith("fs.") else key] = value
    spark.conf.set(f"spark.sql.catalog.{catalog}", "org.apache.iceberg.spark.SparkCatalog")
    for key, value in options.items():
        spark.conf.set(f"spark.sql.catalog.{catalog}.{key}", value)

    for side in FORMATS:
        _, listing, *_ = spark.sql(f"""
            CALL lake.system.rewrite_table_path(
              '{side}.lineitem', '{local.folder}/lake', '{store.location("lake")}')""").collect()[0]
        with open(urlsplit(listing).path) as lines:
            sources = [Path(urlsplit(source).path) for source, _ in csv.reader(lines)]
        # The server goes by last names, and both tables have a v1.metadata.json.
        metadata = f"{side}.metadata.json"
        for source in sources:
            if source.name.endswith(".metadata.json"):
                source = source.rename(source.with_name(metadata))
            server.put(str(source))
        spark.sql(f"CREATE NAMESPACE {catalog}.{side}")
        location = store.location(f"lake/{metadata}")
        spark.sql(f"CALL {catalog}.system.register_table('{side}.lineitem', '{location}')")
        formats = spark.sql(f"SELECT DISTINCT file_format FROM {catalog}.{side}.lineitem.files")
        assert [row[0].lower() for row in formats.collect()] == [side]
    return Warehouse(spark, local.folder, catalog)


def measure(local: Warehouse, jvm: Any) -> Iterator[Row]:
    rows = local.tpch_rows("lineitem")
    for side in FORMATS:
        local.load("lineitem", rows, side)
    fixtures = jvm.dev.gyre.iceberg.testing
    server = fixtures.StoreServer()
    server.setLatency(LATENCY_MILLISECONDS)

    def answer(remote: Warehouse, sql: str, counts: dict[str, list[int]], side: str) -> object:
        before = server.requestCount()
        result = remote.answer(sql, side)
        counts[side].append(server.requestCount() - before)
        return result

    try:
        for store, client in STORES.items():
            remote = move_to_store(local, server, fixtures.Store.valueOf(store))
            for columns, (sql, warm, runs) in QUERIES.items():
                name = f"{client}, {columns}"
                counts: dict[str, list[int]] = {side: [] for side in FORMATS}
                work = partial(answer, remote, sql, counts)
                timings = remote.time_query(name, work, warmups=1, runs=runs, warm_seconds=warm)
                yield Row.timed(name, *timings)
                parquet, vortex = (statistics.median_low(counts[side]) for side in FORMATS)
                yield Row(f"{name}, requests", parquet, vortex, times(parquet / vortex))
    finally:
        server.close()


def main() -> None:
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true")
    with open_warehouse("8g", {"spark.driver.extraClassPath": f"{JARS}/*"}) as warehouse:
        publish_rows("latency", "Parquet", measure(warehouse, warehouse.spark.sparkContext._jvm))


if __name__ == "__main__":
    main()

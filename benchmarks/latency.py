"""Iceberg tables on an S3 server that is 20 ms away, through Iceberg's own S3FileIO."""

import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import s3_server
import tpch
from counting_proxy import counting_proxy
from report import Row, publish_rows
from warehouse import FORMATS, WARM_SECONDS, Warehouse, open_warehouse

LATENCY_SECONDS = 0.02
JARS = tpch.ROOT / "benchmarks" / "build" / "s3"
QUERIES = {"Scan all columns": tpch.SCAN, "Query 6": tpch.QUERY_6}


def measure(warehouse: Warehouse, requests: list[tuple[str, str]]) -> Iterator[Row]:
    rows = warehouse.spark.read.parquet(str(tpch.generate(1) / "lineitem.parquet"))
    for side in FORMATS:
        warehouse.load("lineitem", rows, side)

    def answer(sql: str, counts: dict[str, list[int]], side: str) -> object:
        requests.clear()
        result = warehouse.answer(sql, side)
        counts[side].append(len(requests))
        return result

    for name, sql in QUERIES.items():
        counts: dict[str, list[int]] = {side: [] for side in FORMATS}
        timings = warehouse.time_query(
            name, partial(answer, sql, counts), warmups=3, runs=7, warm_seconds=WARM_SECONDS
        )
        yield Row.timed(name, *timings, 1)
        parquet, vortex = (statistics.median_low(counts[side]) for side in FORMATS)
        yield Row(f"{name}, requests", str(parquet), str(vortex), parquet / vortex, 1)


def main() -> None:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with (
        TemporaryDirectory(prefix="gyre-") as folder,
        s3_server.running(s3_server.find_weed(tpch.ROOT / ".tools"), Path(folder)) as server,
        counting_proxy(server.endpoint, LATENCY_SECONDS) as (endpoint, requests),
    ):
        catalog = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{folder}/catalog.db",
            "warehouse": f"s3://{server.bucket}/lake",
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint": endpoint,
            "s3.path-style-access": "true",
            "s3.access-key-id": server.access_key,
            "s3.secret-access-key": server.secret_key,
            "client.region": server.region,
        }
        settings = {f"spark.sql.catalog.lake.{key}": value for key, value in catalog.items()}
        settings["spark.driver.extraClassPath"] = f"{JARS}/*"
        with open_warehouse("8g", settings) as warehouse:
            publish_rows("latency", "Parquet", measure(warehouse, requests))


if __name__ == "__main__":
    main()

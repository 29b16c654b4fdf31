"""Iceberg tables of Parquet and of Vortex files, in Spark with Comet."""

from collections.abc import Iterator

import flights
import tpch
from in_spark import all_of_tpch, query
from report import Row, publish_rows
from warehouse import FORMATS, Warehouse, open_warehouse

FLIGHT_YEARS = 30
FLIGHT_QUERIES = {
    "Flights: filtered total": """
        SELECT count(*), sum(distance), avg(arr_delay) FROM flights
        WHERE origin = 'JFK' AND month BETWEEN 6 AND 8""",
    "Flights: filtered totals by carrier": """
        SELECT carrier, count(*), sum(air_time), max(arr_delay) FROM flights
        WHERE dep_delay > 15 GROUP BY carrier""",
    "Flights: look-up of a plane's month": """
        SELECT * FROM flights WHERE tailnum = 'N358NW' AND month = 2""",
    "Flights: look-up of a flight": """
        SELECT * FROM flights WHERE carrier = 'DL' AND flight = 2119 AND month = 1 AND day = 2""",
}


def load(warehouse: Warehouse) -> None:
    tables = {name: warehouse.tpch_rows(name) for name in tpch.TABLES}
    tables["flights"] = flights.over_years(warehouse.spark, FLIGHT_YEARS)
    for name, rows in tables.items():
        for file_format in FORMATS:
            warehouse.load(name, rows, file_format)


def rows(warehouse: Warehouse) -> Iterator[Row]:
    load(warehouse)
    warehouse.spark.conf.set("spark.comet.enabled", True)
    yield from all_of_tpch(warehouse)
    for name, sql in FLIGHT_QUERIES.items():
        yield Row.timed(name, *query(warehouse, name, sql, warm_seconds=5, runs=7))


def main() -> None:
    (comet,) = tpch.PEER_JARS.glob("comet-spark-*.jar")
    (iceberg,) = tpch.PEER_JARS.glob("iceberg-spark-runtime-*.jar")
    settings = {
        # Comet's usual set-up. Its reader of Iceberg tables must see Iceberg.
        "spark.driver.extraClassPath": f"{comet}:{iceberg}",
        "spark.plugins": "org.apache.spark.CometPlugin,dev.gyre.spark.GyrePlugin",
        "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": "4g",
        "spark.comet.enabled": "false",
    }
    with open_warehouse("6g", settings) as warehouse:
        publish_rows("comet", "Parquet", rows(warehouse))


if __name__ == "__main__":
    main()

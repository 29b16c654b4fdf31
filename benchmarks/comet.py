"""Iceberg tables of Parquet and of Vortex files, each in stock Spark and with Comet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import flights
import tpch
from report import publish_table, times
from timing import Timing, race
from warehouse import FORMATS, Warehouse, open_warehouse

SIDES = {
    "Parquet": ("parquet", False),
    "Gyre": ("vortex", False),
    "Parquet, Comet": ("parquet", True),
    "Gyre, Comet": ("vortex", True),
}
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


def measure(warehouse: Warehouse, name: str, sql: str, runs: int, warm: float) -> dict[str, Timing]:
    def prepare(side: str) -> None:
        file_format, with_comet = SIDES[side]
        warehouse.use(file_format)
        warehouse.spark.conf.set("spark.comet.enabled", with_comet)

    sides = {side: partial(warehouse.answer, sql, SIDES[side][0]) for side in SIDES}
    return race(name, sides, warmups=1, runs=runs, warm_seconds=warm, prepare=prepare)


def row(name: str, shown: Mapping[str, object], seconds: Mapping[str, float]) -> Sequence[object]:
    ratio = seconds["Parquet, Comet"] / seconds["Gyre, Comet"]
    return [name, *shown.values(), times(ratio)]


def load(warehouse: Warehouse) -> None:
    tables = {name: warehouse.tpch_rows(name) for name in tpch.TABLES}
    tables["flights"] = flights.over_years(warehouse.spark, FLIGHT_YEARS)
    for name, rows in tables.items():
        for file_format in FORMATS:
            warehouse.load(name, rows, file_format)


def rows(warehouse: Warehouse) -> Iterator[Sequence[object]]:
    load(warehouse)
    totals = dict.fromkeys(SIDES, 0.0)
    for name, sql in tpch.queries().items():
        timings = measure(warehouse, name, sql, runs=2, warm=0)
        medians = {side: timing.median for side, timing in timings.items()}
        totals = {side: totals[side] + medians[side] for side in SIDES}
        yield row(name, timings, medians)
    yield row("All 22", {side: f"{total * 1e3:,.0f}" for side, total in totals.items()}, totals)
    for name, sql in FLIGHT_QUERIES.items():
        timings = measure(warehouse, name, sql, runs=3, warm=3)
        yield row(name, timings, {side: timing.median for side, timing in timings.items()})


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
        publish_table("comet", ["Work", *SIDES, "Ratio with Comet"], rows(warehouse))


if __name__ == "__main__":
    main()

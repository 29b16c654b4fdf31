"""What the default encodings cost in Spark, beside the light ones."""

from collections.abc import Iterator
from functools import partial

import real_tables
from in_spark import CHECKSUM, LINEITEM_QUERIES
from pyspark.sql import DataFrame
from report import publish_table
from timing import Timing, race
from warehouse import Warehouse, open_warehouse

SIDES = ("light", "default")
FLIGHTS_COPIES = 8


def compare(
    warehouse: Warehouse, title: str, rows: DataFrame, queries: dict[str, str]
) -> Iterator[list[object]]:
    """`{table}` in a query stands for the table."""

    def line(work: str, timings: dict[str, Timing]) -> list[object]:
        light, default = timings.values()
        return [f"{title}: {work}", light, default, f"**{default.median / light.median:.2f}**"]

    def write(side: str) -> None:
        properties = {"write.vortex.light": str(side == "light")}
        warehouse.load(f"{side}_table", rows, "vortex", **properties)

    def answer(sql: str, side: str) -> object:
        return warehouse.answer(sql.format(table=f"{side}_table"), "vortex")

    rows.cache()
    yield line("write", race("write", {s: partial(write, s) for s in SIDES}, warmups=1, runs=5))
    rows.unpersist()
    checksums = {side: partial(answer, CHECKSUM.format("{table}"), side) for side in SIDES}
    race("rows", checksums, warmups=0, runs=1)
    for name, sql in queries.items():
        sides = {side: partial(answer, sql, side) for side in SIDES}
        yield line(name, race(name, sides, warmups=1, runs=11, warm_seconds=5))
    light, default = (warehouse.size(f"{side}_table", "vortex") / 1e6 for side in SIDES)
    yield [f"{title}: size", f"{light:.1f} MB", f"{default:.1f} MB", f"**{default / light:.2f}**"]


def tables(warehouse: Warehouse) -> Iterator[list[object]]:
    read = warehouse.spark.read.parquet
    queries = {n: sql.replace("lineitem", "{table}") for n, sql in LINEITEM_QUERIES.items()}
    yield from compare(warehouse, "Lineitem", warehouse.tpch_rows("lineitem"), queries)

    flights = read(*[str(real_tables.generate()["flights"])] * FLIGHTS_COPIES)
    used = [f"max(octet_length({c}))" if t == "string" else f"max({c})" for c, t in flights.dtypes]
    queries = {
        "Scan all columns": f"SELECT {', '.join(used)} FROM {{table}}",
        "Delays by carrier": """
            SELECT carrier, sum(arr_delay) FROM {table} WHERE dep_delay > 0 GROUP BY 1""",
    }
    yield from compare(warehouse, "Flights", flights, queries)


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        publish_table(
            "tradeoff", ["Work", "Light", "Default", "Default over light"], tables(warehouse)
        )


if __name__ == "__main__":
    main()

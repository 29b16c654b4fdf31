"""Finding one random id in Iceberg tables that have Bloom filters."""

import random
from collections.abc import Iterator
from itertools import count

from in_spark import SMALL_ROW_GROUPS
from report import Row, publish_rows
from warehouse import FORMATS, Warehouse, open_warehouse

BLOOM_FILTER = {"write.parquet.bloom-filter-enabled.column.id": "true"}
# By default a row group here has millions of ids, which fill Parquet's filter of 1 MiB.
TUNED = SMALL_ROW_GROUPS | {"write.parquet.bloom-filter-max-bytes": str(128 << 10)}
TABLES = {"": BLOOM_FILTER, ", Parquet tuned": BLOOM_FILTER | TUNED}
RUNS = 11


def bytes_read(warehouse: Warehouse) -> int:
    """All that the JVM has read from files, which both formats' readers are counted in alike."""
    jvm = warehouse.spark.sparkContext._jvm
    assert jvm is not None
    with open(f"/proc/{jvm.java.lang.ProcessHandle.current().pid()}/io") as counters:
        return int(counters.readline().removeprefix("rchar:"))


def lookups(warehouse: Warehouse, title: str, properties: dict[str, str]) -> Iterator[Row]:
    lineitem = warehouse.tpch_rows("lineitem")
    rows = lineitem.selectExpr("md5(concat(l_orderkey, '-', l_linenumber)) AS id", "*")
    for side in FORMATS:
        warehouse.load("events", rows, side, **properties)
    ids = [row.id for row in rows.where("l_partkey % 5000 = 0").select("id").collect()]
    random.Random(1).shuffle(ids)
    laps = {side: count() for side in FORMATS}

    def find(side: str) -> object:
        wanted = ids[next(laps[side]) % len(ids)]
        (row,) = warehouse.answer(f"SELECT * FROM events WHERE id = '{wanted}'", side)
        return row

    parquet, vortex = warehouse.time_query("look-up", find, warmups=3, runs=RUNS, warm_seconds=15)
    yield Row.timed(f"Look-up{title}", parquet, vortex)

    def read_by_one(side: str) -> float:
        before = bytes_read(warehouse)
        for _ in range(RUNS):
            find(side)
        return (bytes_read(warehouse) - before) / RUNS

    yield Row.sized(f"Bytes read{title}", *(read_by_one(side) for side in FORMATS))
    yield Row.sized(f"Size{title}", *(warehouse.size("events", side) for side in FORMATS))


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        rows = (row for table in TABLES.items() for row in lookups(warehouse, *table))
        publish_rows("lookups", "Parquet", rows)


if __name__ == "__main__":
    main()

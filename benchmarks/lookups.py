"""Finding one random id in Iceberg tables that have Bloom filters."""

import random
from collections.abc import Iterator
from itertools import count

from report import Row, publish_rows
from warehouse import FORMATS, Warehouse, open_warehouse

BLOOM_FILTER = {"write.parquet.bloom-filter-enabled.column.id": "true"}
RUNS = 21


def bytes_read(warehouse: Warehouse) -> int:
    """All that the JVM has read from files, which both formats' readers are counted in alike."""
    jvm = warehouse.spark.sparkContext._jvm
    assert jvm is not None
    with open(f"/proc/{jvm.java.lang.ProcessHandle.current().pid()}/io") as counters:
        return int(counters.readline().removeprefix("rchar:"))


def lookups(warehouse: Warehouse) -> Iterator[Row]:
    lineitem = warehouse.tpch_rows("lineitem")
    rows = lineitem.selectExpr("md5(concat(l_orderkey, '-', l_linenumber)) AS id", "*")
    for side in FORMATS:
        warehouse.load("events", rows, side, **BLOOM_FILTER)
    ids = [row.id for row in rows.where("l_partkey % 5000 = 0").select("id").collect()]
    random.Random(1).shuffle(ids)
    laps = {side: count() for side in FORMATS}

    def find(side: str) -> object:
        wanted = ids[next(laps[side]) % len(ids)]
        (row,) = warehouse.answer(f"SELECT * FROM events WHERE id = '{wanted}'", side)
        return row

    parquet, vortex = warehouse.time_query("look-up", find, warmups=3, runs=RUNS, warm_seconds=15)
    yield Row.timed("Look-up", parquet, vortex)

    def read_by_one(side: str) -> float:
        before = bytes_read(warehouse)
        for _ in range(RUNS):
            find(side)
        return (bytes_read(warehouse) - before) / RUNS

    yield Row.sized("Bytes read", *(read_by_one(side) for side in FORMATS))
    yield Row.sized("Size", *(warehouse.size("events", side) for side in FORMATS))


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        publish_rows("lookups", "Parquet", lookups(warehouse))


if __name__ == "__main__":
    main()

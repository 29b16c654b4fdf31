"""What deleted rows and long lists of keys cost a scan of Vortex files."""

from collections.abc import Iterator
from functools import partial

import tpch
from report import publish_table, times
from timing import race
from warehouse import WARM_SECONDS, Warehouse, open_warehouse
from worker import start_worker

KEYS = 100_000
# The format version of each table, and whether it has deleted rows.
TABLES = {"No deletes": (3, False), "Deletion vectors": (3, True), "Position deletes": (2, True)}


def deletes(warehouse: Warehouse) -> Iterator[list[object]]:
    rows = warehouse.tpch_rows("lineitem")
    tables = {name: f"lineitem_{number}" for number, name in enumerate(TABLES)}
    for name, (version, has_deletes) in TABLES.items():
        properties = {"format-version": str(version), "write.delete.mode": "merge-on-read"}
        warehouse.load(tables[name], rows, "vortex", **properties)
        if has_deletes:
            # None of these rows changes an answer below.
            warehouse.answer(f"DELETE FROM {tables[name]} WHERE l_partkey % 100 = 42", "vortex")

    for work, sql in {"Scan all columns": tpch.SCAN, "Point query": tpch.POINT}.items():
        sides = {
            name: partial(warehouse.answer, sql.replace("lineitem", table), "vortex")
            for name, table in tables.items()
        }
        whole, *others = race(work, sides, warmups=3, runs=15, warm_seconds=WARM_SECONDS).values()
        for name, each in zip(list(TABLES)[1:], others, strict=True):
            yield [f"{work}, {name.lower()}", whole, each, times(each.median / whole.median)]


def long_list(warehouse: Warehouse) -> list[object]:
    files = warehouse.frame("SELECT file_path FROM lake.vortex.lineitem_0.files", "vortex")
    paths = [row[0] for row in files.collect()]
    counts = "SELECT count(*), count_if(l_partkey % 2 = 0) FROM lineitem_0"
    rows, even = warehouse.frame(counts, "vortex").collect()[0]
    with start_worker() as worker:

        def count() -> int:
            return sum(int(worker("count-even-parts", path, KEYS)) for path in paths)

        sides = {"Gyre": count, "Spark's count": lambda: even}
        timing = race("IN list", sides, warmups=5, runs=11, warm_seconds=5)["Gyre"]
    nanoseconds = timing.median * 1e9 / rows
    return [f"An `IN` list of {KEYS:,} keys", timing, f"**{nanoseconds:.1f}**"]


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        publish_table("filters", ["Work", "No deletes", "1% deleted", "Ratio"], deletes(warehouse))
        publish_table("lists", ["Work", "Time", "Nanoseconds a row"], [long_list(warehouse)])


if __name__ == "__main__":
    main()

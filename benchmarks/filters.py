"""What deleted rows and long lists of keys cost a scan of Vortex files."""

from collections.abc import Iterator
from functools import partial

import tpch
from report import machine, publish
from timing import race
from warehouse import WARM_SECONDS, Warehouse, open_warehouse
from worker import start_worker

KEYS = 100_000
# The format version of each table, and whether it has deleted rows.
TABLES = {"No deletes": (3, False), "Deletion vectors": (3, True), "Position deletes": (2, True)}


def deletes(warehouse: Warehouse) -> Iterator[str]:
    rows = warehouse.spark.read.parquet(str(tpch.generate(1) / "lineitem.parquet"))
    tables = {name: f"lineitem_{number}" for number, name in enumerate(TABLES)}
    for name, (version, has_deletes) in TABLES.items():
        properties = {"format-version": str(version), "write.delete.mode": "merge-on-read"}
        warehouse.load(tables[name], rows, "vortex", **properties)
        if has_deletes:
            # None of these rows changes an answer below.
            warehouse.answer(f"DELETE FROM {tables[name]} WHERE l_partkey % 100 = 42", "vortex")

    yield f"| Work | {' | '.join(TABLES)} |"
    yield "|---|" + "--:|" * len(TABLES)
    for work, sql in {"Scan all columns": tpch.SCAN, "Point query": tpch.POINT}.items():
        sides = {
            name: partial(warehouse.answer, sql.replace("lineitem", table), "vortex")
            for name, table in tables.items()
        }
        whole, *others = race(work, sides, warmups=3, runs=15, warm_seconds=WARM_SECONDS).values()
        cells = [f"{each}, **{each.median / whole.median:.2f}x**" for each in others]
        yield f"| {work} | {whole} | {' | '.join(cells)} |"


def long_list(warehouse: Warehouse) -> str:
    files = warehouse.frame("SELECT file_path FROM lake.vortex.lineitem_0.files", "vortex")
    paths = [row[0] for row in files.collect()]
    counts = "SELECT count(*), count_if(l_partkey % 2 = 0) FROM lineitem_0"
    rows, even = warehouse.frame(counts, "vortex").collect()[0]
    with start_worker() as worker:

        def count() -> int:
            return sum(int(worker("count-even-parts", path, KEYS)) for path in paths)

        sides = {"Gyre": count, "Spark's count": lambda: even}
        timing = race("IN list", sides, warmups=5, runs=11)["Gyre"]
    nanoseconds = timing.median * 1e9 / rows
    return f"An `IN` list of {KEYS:,} keys takes {timing}, or **{nanoseconds:.1f} ns** a row."


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        lines = [*deletes(warehouse), "", long_list(warehouse)]
    print("\n".join(lines), flush=True)
    publish("filters", "\n".join([*lines, "", f"Measured on {machine()}.", ""]))


if __name__ == "__main__":
    main()

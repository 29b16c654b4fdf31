"""Spark queries Iceberg tables of Vortex files, beside the same tables in Parquet."""

import sys
from functools import partial

import tpch
from warehouse import FORMATS, Warehouse, open_warehouse

FLIGHTS = tpch.ROOT / "fixtures" / "corpus" / "real" / "flights.0.97.0.default.vortex"
SCALE = 0.5

DELAYS = """
    SELECT carrier, count(*) AS flights, round(avg(dep_delay), 1) AS mean_delay
    FROM flights GROUP BY carrier ORDER BY flights DESC LIMIT 5"""
QUERIES = {
    "flights: scan": "SELECT bit_xor(xxhash64(*)) FROM flights",
    "flights: aggregate": DELAYS,
    "flights: selective": "SELECT * FROM flights WHERE dest = 'HNL'",
    "lineitem: scan": tpch.SCAN,
    "lineitem: aggregate": tpch.QUERY_6,
    "lineitem: selective": tpch.NEEDLE,
}


def check_is_vortex(warehouse: Warehouse, table: str) -> None:
    files = warehouse.spark.sql(f"SELECT DISTINCT file_format FROM lake.vortex.{table}.files")
    formats = [row[0] for row in files.collect()]
    query = warehouse.frame(f"SELECT * FROM {table}", "vortex")
    plan = query._jdf.queryExecution().executedPlan().toString()
    if formats != ["VORTEX"] or "ColumnarToRow" not in plan:
        sys.exit(f"{table} should be read in batches from VORTEX files: {formats}\n{plan}")


def print_row(name: str, parquet: str, vortex: str, ratio: str) -> None:
    print(f"  {name:<26}{parquet:>14}{vortex:>14}{ratio:>9}", flush=True)


def main() -> None:
    lineitem_file = tpch.generate(SCALE, ("lineitem",)) / "lineitem.parquet"
    with open_warehouse(memory="3g") as warehouse:
        spark = warehouse.spark
        print(f"\n{FLIGHTS.name}, written by the reference implementation:")
        flights = spark.read.format("vortex").load(str(FLIGHTS))
        flights.createTempView("flights")
        spark.sql(DELAYS).show()
        spark.catalog.dropTempView("flights")

        print_row("Iceberg tables, MB", "Parquet", "Vortex", "ratio")
        tables = {"flights": flights, "lineitem": spark.read.parquet(str(lineitem_file))}
        for table, rows in tables.items():
            for file_format in FORMATS:
                warehouse.load(table, rows, file_format)
            check_is_vortex(warehouse, table)
            parquet, vortex = (warehouse.size(table, name) / 1e6 for name in FORMATS)
            name = f"{table}, {rows.count():,} rows"
            print_row(name, f"{parquet:.2f}", f"{vortex:.2f}", f"{parquet / vortex:.2f}x")

        print()
        print_row("Warm queries, median ms", "Parquet", "Vortex", "ratio")
        for name, query in QUERIES.items():
            answer = partial(warehouse.answer, query)
            slow, fast = warehouse.time_query(name, answer, warmups=3, runs=5)
            print_row(name, str(slow), str(fast), f"{slow.median / fast.median:.2f}x")

        print("\nThe answers agree. The manifests say VORTEX, and the plans are columnar.")
        print(f"Native library: {warehouse.native_library()}")


if __name__ == "__main__":
    main()

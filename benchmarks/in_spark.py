"""Spark on Vortex beside Spark on Parquet: as Iceberg tables, and as plain files."""

import argparse
from collections.abc import Iterator
from functools import partial

import flights
import star
import tpch
from report import Row, publish_rows, times
from warehouse import FORMATS, WARM_SECONDS, Pair, Warehouse, open_warehouse

LINEITEM_QUERIES = {
    "Scan all columns": tpch.SCAN,
    "Query 6": tpch.QUERY_6,
    "Needle": tpch.NEEDLE,
    "Point query": tpch.POINT,
    "`LIKE '%…%'`": tpch.LIKE,
}
SMALL_ROW_GROUPS = {"write.parquet.row-group-size-bytes": str(4 << 20)}
CHECKSUM = "SELECT count(*), bit_xor(xxhash64(*)) FROM {}"
NEST = """
    SELECT l_orderkey, struct(max(l_shipdate) AS shipped, max(l_shipmode) AS mode) AS last,
      sort_array(collect_list(struct(l_partkey, l_quantity, l_returnflag))) AS items
    FROM lineitem GROUP BY l_orderkey"""
SCAN_NESTED = """
    SELECT max(last.shipped), max(octet_length(last.mode)), max(array_max(items.l_partkey)),
      max(array_max(items.l_quantity)), max(array_max(items.l_returnflag)) FROM nested"""
MERGE = """
    MERGE INTO lineitem USING (SELECT id * 200 AS key FROM range(30000)) ON l_orderkey = key
    WHEN MATCHED THEN UPDATE SET l_comment = 'merged'"""
COMPACT = """
    CALL lake.system.rewrite_data_files(
      table => '{}.lineitem', options => map('rewrite-all', 'true'))"""


def query(
    warehouse: Warehouse, name: str, sql: str, warm_seconds: float = WARM_SECONDS, runs: int = 11
) -> Pair:
    """`{side}` in the query stands for the format."""

    def answer(side: str) -> object:
        return warehouse.answer(sql.format(side=side), side)

    return warehouse.time_query(name, answer, warmups=1, runs=runs, warm_seconds=warm_seconds)


def total(laps: list[Pair]) -> Row:
    parquet, vortex = (sum(lap[side].median for lap in laps) for side in (0, 1))
    name = f"All {len(laps)}"
    return Row(name, f"{parquet * 1e3:,.0f}", f"{vortex * 1e3:,.0f}", times(parquet / vortex))


def iceberg(warehouse: Warehouse) -> Iterator[Row]:
    rows = warehouse.tpch_rows("lineitem").cache()
    check = partial(warehouse.answer, CHECKSUM.format("lineitem"))
    written = warehouse.time_change("write", partial(warehouse.load, "lineitem", rows), check)
    warehouse.load("compact", rows, "vortex", **{"write.vortex.compact": "true"})
    for side in FORMATS:
        warehouse.load("few", rows.where("l_orderkey < 1000"), side)
        warehouse.load("tuned", rows, side, **SMALL_ROW_GROUPS)
    rows.unpersist()
    for name, sql in LINEITEM_QUERIES.items():
        yield Row.timed(name, *query(warehouse, name, sql))
    for name, sql in {
        "Point query, Parquet in row groups of 4 MB": tpch.POINT.replace("lineitem", "tuned"),
        "Query 6 on about 1,000 rows": tpch.QUERY_6.replace("lineitem", "few"),
    }.items():
        yield Row.timed(name, *query(warehouse, name, sql, warm_seconds=5))
    yield Row.timed("Write", *written)
    parquet = warehouse.size("lineitem", "parquet")
    yield Row.sized("Size", parquet, warehouse.size("lineitem", "vortex"))
    yield Row.sized("Size, compact", parquet, warehouse.size("compact", "vortex"))


def changes(warehouse: Warehouse) -> Iterator[Row]:
    for side in FORMATS:
        properties = {"format-version": "3", "write.delete.mode": "merge-on-read"}
        half = warehouse.tpch_rows("lineitem").where("l_orderkey % 2 = 0")
        warehouse.load("lineitem", half, side, **properties)
        warehouse.load("nested", warehouse.frame(NEST, side), side)
        warehouse.answer("DELETE FROM lineitem WHERE l_partkey % 100 = 0", side)
    yield Row.timed("Scan of nested columns", *query(warehouse, "nested", SCAN_NESTED, 10))
    yield Row.timed("Scan, 1% deleted", *query(warehouse, "deleted", tpch.SCAN, 10))

    current = "SELECT snapshot_id FROM lake.{}.lineitem.refs"
    before = {side: warehouse.frame(current.format(side), side).collect()[0][0] for side in FORMATS}

    def check_and_undo(side: str) -> object:
        checksum = warehouse.answer(CHECKSUM.format("lineitem"), side)
        undo = f"CALL lake.system.rollback_to_snapshot('{side}.lineitem', {before[side]})"
        warehouse.answer(undo, side)
        return checksum

    def compact(side: str) -> object:
        return warehouse.answer(COMPACT.format(side), side)

    merged = warehouse.time_change("merge", partial(warehouse.answer, MERGE), check_and_undo)
    yield Row.timed("MERGE", *merged)
    yield Row.timed("Compaction", *warehouse.time_change("compaction", compact, check_and_undo))


def files(warehouse: Warehouse) -> Iterator[Row]:
    rows = warehouse.tpch_rows("lineitem").cache()

    def write(side: str) -> None:
        rows.write.format(side).mode("overwrite").save(str(warehouse.folder / side))

    def check(side: str) -> object:
        stored = warehouse.spark.read.format(side).load(str(warehouse.folder / side))
        stored.createOrReplaceTempView(f"{side}_files")
        return warehouse.answer(CHECKSUM.format(f"{side}_files"), side)

    written = warehouse.time_change("write", write, check)
    rows.unpersist()
    for name, sql in LINEITEM_QUERIES.items():
        yield Row.timed(name, *query(warehouse, name, sql.replace("lineitem", "{side}_files")))
    yield Row.timed("Write", *written)
    rows.write.parquet(str(warehouse.folder / "zstd"), compression="zstd")

    def size(folder: str) -> int:
        return sum(file.stat().st_size for file in (warehouse.folder / folder).glob("part-*"))

    yield Row.sized("Size, Parquet with Snappy", size("parquet"), size("vortex"))
    yield Row.sized("Size, Parquet with zstd", size("zstd"), size("vortex"))


def queries(warehouse: Warehouse) -> Iterator[Row]:
    for name in tpch.TABLES:
        for side in FORMATS:
            warehouse.load(name, warehouse.tpch_rows(name), side)
    yield from all_of_tpch(warehouse)


def all_of_tpch(warehouse: Warehouse) -> Iterator[Row]:
    laps: list[Pair] = []
    for name, sql in tpch.queries().items():
        laps.append(query(warehouse, name, sql, warm_seconds=0, runs=3))
        yield Row.timed(name, *laps[-1])
    yield total(laps)


def stars(warehouse: Warehouse) -> Iterator[Row]:
    for name in tpch.TABLES:
        warehouse.tpch_rows(name).createTempView(name)
    for name, sql in star.TABLES.items():
        rows = warehouse.spark.sql(sql).cache()
        for side in FORMATS:
            warehouse.load(name, rows, side)
        rows.unpersist()
    laps: list[Pair] = []
    for name, sql in star.QUERIES.items():
        laps.append(query(warehouse, name, sql, warm_seconds=5, runs=5))
        yield Row.timed(name, *laps[-1])
    yield total(laps)


def totals(warehouse: Warehouse) -> Iterator[Row]:
    rows = flights.over_years(warehouse.spark, 60)
    for side in FORMATS:
        warehouse.load("flights", rows, side)
    for name, sql in flights.TOTALS.items():
        yield Row.timed(name, *query(warehouse, name, sql, warm_seconds=5, runs=5))


PARTS = {part.__name__: part for part in (iceberg, changes, files, queries, stars, totals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    part = parser.parse_args().part
    with open_warehouse(memory="8g") as warehouse:
        publish_rows(part, "Parquet", PARTS[part](warehouse))


if __name__ == "__main__":
    main()

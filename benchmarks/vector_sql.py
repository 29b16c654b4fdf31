"""The ten nearest of a million vectors in Spark, on Iceberg tables."""

from collections.abc import Iterator

import pyarrow.parquet as pq
import vectors
from in_spark import query
from report import Row, publish_rows
from warehouse import FORMATS, Warehouse, open_warehouse


def load(warehouse: Warehouse) -> None:
    path = warehouse.folder / "vectors.parquet"
    rows = vectors.as_table(vectors.unit_vectors(vectors.ROWS, seed=1))
    pq.write_table(rows, path, row_group_size=50_000, compression="none", use_dictionary=False)
    for side in FORMATS:
        warehouse.load("vectors", warehouse.spark.read.parquet(str(path)), side)


def measure(warehouse: Warehouse) -> Iterator[Row]:
    wanted = ", ".join(f"{n}F" for n in vectors.unit_vectors(1, seed=2)[0])
    sql = f"SELECT id FROM vectors ORDER BY vector_l2_distance(embedding, array({wanted})) LIMIT 10"
    yield Row.timed("Search", *query(warehouse, "search", sql, warm_seconds=0, runs=3))
    yield Row.sized("Size", *(warehouse.size("vectors", side) for side in FORMATS))


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        load(warehouse)
        publish_rows("vector_sql", "Parquet", measure(warehouse))


if __name__ == "__main__":
    main()

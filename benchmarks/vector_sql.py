"""The ten nearest of a million vectors in Spark, on Iceberg tables."""

from collections.abc import Iterator

import pyarrow.parquet as pq
import vectors
from report import Row, publish_rows
from warehouse import FORMATS, Warehouse, open_warehouse

FUNCTION = "vector_l2_distance(embedding, {query})"
LAMBDAS = (
    "aggregate(zip_with(embedding, {query}, (a, b) -> (a - b) * (a - b)), 0D, (s, x) -> s + x)"
)


def load(warehouse: Warehouse) -> None:
    path = warehouse.folder / "vectors.parquet"
    rows = vectors.as_table(vectors.unit_vectors(vectors.ROWS, seed=1))
    pq.write_table(rows, path, row_group_size=50_000, compression="none", use_dictionary=False)
    for side in FORMATS:
        warehouse.load("vectors", warehouse.spark.read.parquet(str(path)), side)


def search(warehouse: Warehouse, name: str, on_parquet: str, warmups: int, runs: int) -> Row:
    query = f"array({', '.join(f'{n}F' for n in vectors.unit_vectors(1, seed=2)[0])})"

    def answer(side: str) -> list[str]:
        distance = (on_parquet if side == "parquet" else FUNCTION).format(query=query)
        return warehouse.answer(f"SELECT id FROM vectors ORDER BY {distance} LIMIT 10", side)

    return Row.timed(name, *warehouse.time_query(name, answer, warmups=warmups, runs=runs))


def measure(warehouse: Warehouse) -> Iterator[Row]:
    yield Row.sized(
        "Size", warehouse.size("vectors", "parquet"), warehouse.size("vectors", "vortex")
    )
    yield search(warehouse, "Parquet with `vector_l2_distance`", FUNCTION, warmups=1, runs=3)
    yield search(warehouse, "Parquet with `zip_with` and `aggregate`", LAMBDAS, warmups=0, runs=2)


def main() -> None:
    with open_warehouse(memory="8g") as warehouse:
        load(warehouse)
        publish_rows("vector_sql", "Parquet", measure(warehouse))


if __name__ == "__main__":
    main()

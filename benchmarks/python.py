"""PyIceberg's scans and appends, on its own Parquet files and on Vortex files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import gyre.iceberg
import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.catalog import Catalog
from pyiceberg.table import Table
from python_tables import FORMATS, open_catalog, tables
from report import Row, publish_rows
from timing import Work, race

# For each table, a filter and the columns that go with it.
QUERIES = {
    "lineitem": (
        "l_shipdate >= '1994-01-01' and l_shipdate < '1995-01-01'"
        " and l_discount >= 0.05 and l_discount <= 0.07 and l_quantity < 24.00",
        ("l_extendedprice", "l_discount"),
    ),
    "flights": ("origin = 'JFK' and dep_delay > 60", ("carrier", "dest", "arr_delay")),
}


def measure(catalog: Catalog, name: str, rows: pa.Table) -> Iterator[Row]:
    made: dict[str, Table] = {}
    found: dict[str, pa.Table] = {}

    def create(side: str) -> None:
        if side in made:
            catalog.purge_table(f"db.{name}_{side}")
        properties = {"write.format.default": side}
        made[side] = catalog.create_table(f"db.{name}_{side}", rows.schema, properties=properties)

    def append(side: str) -> None:
        made[side].append(rows)

    def digest(side: str) -> object:
        result = found.pop(side)
        return result.num_rows, [pc.min_max(column).as_py() for column in result.columns]

    def scan(work: str, condition: str, columns: tuple[str, ...]) -> Row:
        def on(side: str) -> Work:
            return lambda: found.update({side: made[side].scan(condition, columns).to_arrow()})

        timings = race(
            work, {side: on(side) for side in FORMATS}, warmups=1, runs=7, inspect=digest
        )
        return Row.timed(work, *timings.values())

    appends = {side: partial(append, side) for side in FORMATS}
    timings = race(name, appends, warmups=0, runs=3, prepare=create)
    yield scan(f"Scan {name}", "true", ("*",))
    yield scan(f"Filter {name}", *QUERIES[name])
    yield Row.timed(f"Append {name}", *timings.values())


def main() -> None:
    gyre.iceberg.install()
    with TemporaryDirectory(prefix="gyre-") as folder:
        catalog = open_catalog(Path(folder))
        rows = (row for table in tables(1, 10) for row in measure(catalog, *table))
        publish_rows("python", "Parquet", rows)


if __name__ == "__main__":
    main()

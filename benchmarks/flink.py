"""Flink's writes and reads of Iceberg tables, on a mini-cluster."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import flink_cluster
import pyarrow as pa
from flink_cluster import Flink
from python_tables import FORMATS, open_catalog, tables
from report import Row, publish_rows
from timing import race
from warehouse import DIST


def scan_of(schema: pa.Schema) -> str:
    """Decodes and uses every value."""
    values = (f"CHAR_LENGTH(`{c.name}`)" if c.type == "string" else f"`{c.name}`" for c in schema)
    return f"SELECT {', '.join(f'MAX({value})' for value in values)} FROM lake.db.{{}}"


def measure(flink: Flink, folder: Path) -> Iterator[Row]:
    catalog = open_catalog(folder)
    location = {side: folder / "lake" / "db" / side for side in FORMATS}
    for name, rows in tables(0.2, 3):
        source = catalog.create_table(f"db.{name}", rows.schema)
        source.append(rows)
        flink("hold", source.metadata_location)

        writes = {side: partial(flink, "write", location[side]) for side in FORMATS}
        timings = race(
            name,
            writes,
            warmups=2,
            runs=5,
            prepare=lambda side: flink("create", location[side], side),
        )
        yield Row.timed(f"Write {name}", *timings.values())

        reads = {
            side: partial(flink, "batch", scan_of(rows.schema).format(side)) for side in FORMATS
        }
        yield Row.timed(f"Read {name}", *race(name, reads, warmups=3, runs=7).values())


def main() -> None:
    with (
        TemporaryDirectory(prefix="gyre-") as folder,
        flink_cluster.running(DIST, Path(folder) / "lake", "-Xms6g", "-Xmx6g") as flink,
    ):
        publish_rows("flink", "Parquet", measure(flink, Path(folder)))


if __name__ == "__main__":
    main()

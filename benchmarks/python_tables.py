"""Tables that PyIceberg makes, for the benchmarks that have no Spark."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import real_tables
import tpch
from pyiceberg.catalog import Catalog
from pyiceberg.catalog.sql import SqlCatalog

FORMATS = ("parquet", "vortex")


def open_catalog(folder: Path) -> Catalog:
    catalog = SqlCatalog("python", uri="sqlite://", warehouse=(folder / "python").as_uri())
    catalog.create_namespace("db")
    return catalog


def tables(scale: float, flight_copies: int) -> Iterator[tuple[str, pa.Table]]:
    """TPC-H's lineitem, and New York's flights of 2013."""
    yield "lineitem", _plain(tpch.generate(scale, ("lineitem",)) / "lineitem.parquet")
    yield "flights", pa.concat_tables([_plain(real_tables.generate()["flights"])] * flight_copies)


def _plain(file: Path) -> pa.Table:
    """In the types that Iceberg has."""
    rows = pq.read_table(file)

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(kind):
            return pa.timestamp("us", kind.tz and "UTC")
        return pa.string() if kind in (pa.string_view(), pa.large_string()) else kind

    return rows.cast(pa.schema(field.with_type(plain(field.type)) for field in rows.schema))

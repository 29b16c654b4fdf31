"""Spark with Gyre and Iceberg, as the colleague of the other engines' tests.

It has a process of its own, since the session of the other tests has no Iceberg.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession


class LakeSpark:
    """Has the Hadoop catalog `lake` in `warehouse`, and the JDBC catalog `shared` in `database`."""

    def __init__(self, process: ProcessPoolExecutor, folder: Path) -> None:
        self._process = process
        self.warehouse = folder / "lake"
        self.database = folder / "shared.db"

    def __call__(self, *statements: str) -> pa.Table:
        """Returns the rows of the last statement."""
        return self._process.submit(_run, statements).result()

    def add_files(self, table: str, *files: Path) -> None:
        self._process.submit(_add_files, table, [str(file) for file in files]).result()


@contextmanager
def running(conf: Mapping[str, str], folder: Path) -> Iterator[LakeSpark]:
    with ProcessPoolExecutor(1, get_context("spawn"), _start, (dict(conf),)) as process:
        yield LakeSpark(process, folder)
        process.submit(_stop).result()


def _start(conf: dict[str, str]) -> None:
    SparkSession.builder.master("local[1]").config(map=conf).getOrCreate()


def _stop() -> None:
    SparkSession.active().stop()


def _run(statements: tuple[str, ...]) -> pa.Table:
    try:
        return [SparkSession.active().sql(statement) for statement in statements][-1].toArrow()
    except Exception as error:
        # Spark's own exceptions cannot be sent to another process.
        raise RuntimeError(str(error)) from None


def _add_files(table: str, files: list[str]) -> None:
    spark = SparkSession.active()
    loaded = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(
        spark._jsparkSession, table
    )
    spark._jvm.dev.gyre.iceberg.VortexFiles.add(loaded, files)

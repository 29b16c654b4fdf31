"""The first query of a new Spark, on Iceberg tables that another one wrote."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import tpch
from report import Row, publish_rows
from timing import Timing, WrongAnswerError
from warehouse import FORMATS, open_warehouse

RUNS = 3
T = TypeVar("T")


def load(folder: Path) -> None:
    with open_warehouse("4g", folder=folder) as warehouse:
        for name in ("customer", "orders", "lineitem"):
            for side in FORMATS:
                warehouse.load(name, warehouse.tpch_rows(name), side)


def first_query(folder: Path, sql: str, side: str) -> tuple[float, list[str]]:
    with open_warehouse("4g", folder=folder) as warehouse:
        warehouse.use(side)
        start = time.perf_counter()
        answer = warehouse.answer(sql, side)
        return time.perf_counter() - start, answer


def in_new_process(work: Callable[..., T], *arguments: object) -> T:
    """PySpark keeps its JVM for as long as its process lives."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def measure(folder: Path) -> Iterator[Row]:
    in_new_process(load, folder)
    for name, sql in {"Scan all columns": tpch.SCAN, "Query 3": tpch.queries()["Query 3"]}.items():
        runs = [in_new_process(first_query, folder, sql, side) for side in FORMATS * RUNS]
        if any(answer != runs[0][1] for _, answer in runs):
            raise WrongAnswerError(f"{name}: the runs gave {runs}")
        seconds = tuple(taken for taken, _ in runs)
        yield Row.timed(name, Timing(seconds[::2]), Timing(seconds[1::2]))


def main() -> None:
    with TemporaryDirectory(prefix="gyre-") as folder:
        publish_rows("cold", "Parquet", measure(Path(folder)))


if __name__ == "__main__":
    main()

"""Gyre from Java beside the reference's wheel, on one core and on TPC-H lineitem."""

import datetime
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
import tpch
import vortex
from report import Row, publish, table
from timing import Work, WrongAnswerError, race
from vortex import expr

JARS = tpch.ROOT / "benchmarks" / "build" / "worker"


class Worker:
    """A JVM that runs `dev.gyre.benchmarks.Worker`."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def __call__(self, *words: object) -> str:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(*words, sep="\t", file=self._process.stdin, flush=True)
        return str(self._process.stdout.readline().strip())


def reference_batches(path: Path, query: str) -> Iterator[pa.RecordBatch]:
    def number(text: str) -> expr.Expr:
        return expr.literal(vortex.decimal(precision=15, scale=2), Decimal(text))

    shipped, discount = expr.column("l_shipdate"), expr.column("l_discount")
    file = vortex.open(str(path))
    if query == "query6":
        condition = (shipped >= datetime.date(1994, 1, 1)) & (shipped < datetime.date(1995, 1, 1))
        condition &= (discount >= number("0.05")) & (discount <= number("0.07"))
        condition &= expr.column("l_quantity") < number("24.00")
        yield from file.to_arrow(["l_extendedprice", "l_discount"], expr=condition)
    elif query == "needle":
        yield from file.to_arrow(expr=expr.column("l_partkey") == 77777)
    else:
        yield from file.to_arrow()


def reference_scan(path: Path, query: str) -> str:
    return str(sum(len(batch) for batch in reference_batches(path, query)))


def total(column: pa.ChunkedArray) -> int:
    """As `Worker.total` does it."""
    if pa.types.is_decimal(column.type):
        return int(pc.sum(column).as_py().scaleb(column.type.scale))
    if pa.types.is_string_view(column.type):
        return total(pc.utf8_length(column.cast(pa.string())))
    return int(pc.sum(column.cast(pa.int32()) if pa.types.is_date(column.type) else column).as_py())


def compare(work: str, reference: Work, gyre: Work, target: float, runs: int = 9) -> Row:
    timings = race(work, {"reference": reference, "Gyre": gyre}, warmups=runs // 3, runs=runs)
    return Row.timed(work, timings["reference"], timings["Gyre"], target)


def measure(worker: Worker, rows: pa.Table, theirs: Path, ours: Path) -> Iterator[Row]:
    for work, query, path in [
        ("Scan into Java batches, the reference's file", "all", theirs),
        ("Scan into Java batches, Gyre's file", "all", ours),
        ("Query 6's filter", "query6", ours),
        ("Needle", "needle", ours),
    ]:
        expected = [total(c) for c in pa.Table.from_batches(reference_batches(theirs, query))]
        if (found := worker("totals", path, query)) != str(expected):
            raise WrongAnswerError(f"{work}: Gyre gave {found}, the reference gave {expected}")
        scan = partial(reference_scan, theirs, query)
        yield compare(work, scan, partial(worker, "scan", path, query), 2)
    for owner, path in [("the reference's", theirs), ("Gyre's", ours)]:
        scan = partial(reference_scan, theirs, "all")
        yield compare(f"Scan to Arrow, {owner} file", scan, partial(worker, "arrow", path), 1.5)

    picks = sorted(random.Random(1).sample(range(len(rows)), 100))
    opened, indices = vortex.open(str(theirs)), vortex.array(pa.array(picks, pa.uint64()))

    def reference_take() -> str:
        return str(total(opened.to_arrow(indices=indices).read_all()["l_partkey"]))

    yield compare("Take 100 rows", reference_take, partial(worker, "take", *picks), 10, runs=30)

    def reference_write(mode: str) -> str:
        getattr(vortex.io.VortexWriteOptions, mode)().write(rows, str(theirs.with_stem(mode)))
        return str(len(vortex.open(str(theirs.with_stem(mode)))))

    for mode in ("default", "compact"):
        write = partial(worker, "write", ours.with_stem(f"gyre-{mode}"), mode)
        yield compare(f"Write, {mode}", partial(reference_write, mode), write, 2, runs=3)


def main() -> None:
    if len(os.sched_getaffinity(0)) > 1:
        # Starts again, since libraries size their thread pools as they load. The JVM inherits it.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        os.execv(sys.executable, [sys.executable, *sys.argv])
    source = tpch.generate(1) / "lineitem.parquet"
    rows, results = pq.read_table(source), []
    with TemporaryDirectory(prefix="gyre-") as folder:
        theirs, ours = Path(folder, "reference.vortex"), Path(folder, "gyre.vortex")
        vortex.io.write(rows, str(theirs))
        subprocess.run([tpch.ROOT / "dist" / "bin" / "gyre", "convert", source, ours], check=True)
        java = ["java", "-Xmx4g", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", f"{JARS}/*"]
        command = [*java, "dev.gyre.benchmarks.Worker", str(ours)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            for row in measure(Worker(process), rows, theirs, ours):
                print(row, flush=True)
                results.append(row)
    publish("library", table(f"Reference {vortex.__version__}", results))


if __name__ == "__main__":
    main()

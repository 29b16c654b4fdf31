"""Gyre from Java beside the reference, on one core and on TPC-H lineitem."""

import datetime
import subprocess
import sys
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import tpch
import vortex
from point_reads import race_takes
from report import Row, publish_rows
from timing import Work, race
from vortex import expr
from worker import Worker, convert, keep_to_one_core, start_worker, totals

# The only release of the reference's jar that can be had. It cannot read later files.
JNI_RELEASE = "0.76.0"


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


def write_with_old_release(source: Path, target: Path) -> Path:
    wheel = tpch.ROOT / ".tools" / f"vortex-{JNI_RELEASE}"
    if not wheel.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*install, f"--target={wheel}", f"vortex-data=={JNI_RELEASE}"], check=True)
    program = """
import sys
sys.path.insert(0, sys.argv[1])
import pyarrow.parquet, vortex
vortex.io.write(pyarrow.parquet.read_table(sys.argv[2]), sys.argv[3])"""
    subprocess.run([sys.executable, "-c", program, wheel, source, target], check=True)
    return target


def compare(work: str, reference: Work, gyre: Work, runs: int = 9) -> Row:
    timings = race(work, {"reference": reference, "Gyre": gyre}, warmups=runs // 3, runs=runs)
    return Row.timed(work, timings["reference"], timings["Gyre"])


def scans(worker: Worker, theirs: Path, ours: Path, old: Path) -> Iterator[Row]:
    queries = ("all", "query6", "needle")
    expected = {q: totals(pa.Table.from_batches(reference_batches(theirs, q))) for q in queries}
    for work, query, path in [
        ("Scan into Java batches, the reference's file", "all", theirs),
        ("Scan into Java batches, Gyre's file", "all", ours),
        ("Query 6's filter", "query6", ours),
        ("Needle", "needle", ours),
    ]:
        worker.expect(expected[query], "scan", path, query, "totals")
        gyre = partial(worker, "scan", path, query, "rows")
        yield compare(work, partial(reference_scan, theirs, query), gyre)
    for owner, path in [("the reference's", theirs), ("Gyre's", ours)]:
        worker.expect(expected["all"], "scan-to-arrow", path, "totals")
        gyre = partial(worker, "scan-to-arrow", path, "rows")
        work = f"Scan to Arrow, {owner} file"
        yield compare(work, partial(reference_scan, theirs, "all"), gyre)

    worker.expect(expected["all"], "scan-with-vortex-jni", old, "totals")
    worker.expect(expected["all"], "scan", old, "all", "totals")
    peer = partial(worker, "scan-with-vortex-jni", old, "rows")
    gyre = partial(worker, "scan", old, "all", "rows")
    yield compare("Scan of a 0.76 file, beside vortex-jni 0.76", peer, gyre)


def take(worker: Worker, theirs: Path, ours: Path) -> Row:
    opened = vortex.open(str(theirs))

    def reference(picks: list[int]) -> pa.Table:
        return opened.to_arrow(indices=vortex.array(pa.array(picks, pa.uint64()))).read_all()

    return Row.timed("Take 100 rows", *race_takes(reference, worker, ours, "mapped"))


def writes(worker: Worker, rows: pa.Table, ours: Path) -> Iterator[Row]:
    def reference(mode: str) -> str:
        path = str(ours.with_stem(f"reference-{mode}"))
        getattr(vortex.io.VortexWriteOptions, mode)().write(rows, path)
        return str(len(vortex.open(path)))

    worker("hold", ours)
    for mode in ("default", "compact"):
        written = ours.with_stem(f"gyre-{mode}")
        gyre = partial(worker, "write", written, mode, len(rows))
        yield compare(f"Write, {mode}", partial(reference, mode), gyre, runs=3)
        worker.expect(totals(rows), "scan", written, "all", "totals")


def measure(worker: Worker, folder: Path) -> Iterator[Row]:
    source = tpch.generate(1) / "lineitem.parquet"
    rows, theirs = pq.read_table(source), folder / "reference.vortex"
    vortex.io.write(rows, str(theirs))
    ours = convert(source, folder / "gyre.vortex")
    yield from scans(worker, theirs, ours, write_with_old_release(source, folder / "old.vortex"))
    yield take(worker, theirs, ours)
    yield from writes(worker, rows, ours)


def main() -> None:
    keep_to_one_core()
    with TemporaryDirectory(prefix="gyre-") as folder, start_worker() as worker:
        publish_rows("library", f"Reference {vortex.__version__}", measure(worker, Path(folder)))


if __name__ == "__main__":
    main()

"""How the library's time and memory grow with rows and threads, and what the CPU adds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tpch
from report import publish_table, times
from timing import Work, race
from worker import Worker, convert, start_worker

Line = list[object]


def ratio(name: str, first: Work, second: Work, runs: int = 15, same_rows: bool = True) -> Line:
    sides = {"first": first, "second": second}
    inspect = None if same_rows else lambda _: None
    one, other = race(name, sides, warmups=runs // 3, runs=runs, inspect=inspect).values()
    return [name, one, other, times(one.median / other.median)]


def peaks(work: str, large: str, small: str) -> Line:
    name = f"Peak native memory of a {work}, over that for a tenth of the rows"
    first, second = int(large), int(small)
    return [name, f"{first / 1e6:.1f} MB", f"{second / 1e6:.1f} MB", times(first / second)]


def measure(worker: Worker, baseline: Worker, folder: Path) -> Iterator[Line]:
    whole = convert(tpch.generate(1) / "lineitem.parquet", folder / "whole.vortex")
    rows, tenth, scratch = int(worker("hold", whole)), folder / "tenth.vortex", folder / "scratch"
    few = int(worker("write", tenth, "default", rows // 10))
    scan = partial(worker, "scan", whole, "all", "rows")
    write = partial(worker, "write", scratch, "default", rows)

    for work, large, small, runs in [
        ("scan", scan, partial(worker, "scan", tenth, "all", "rows"), 15),
        ("write", write, partial(worker, "write", scratch, "default", few), 5),
    ]:
        name = f"A {work}, over one of a tenth of the rows"
        yield ratio(name, large, small, runs, same_rows=False)
    yield peaks("scan", worker("scan-peak", whole), worker("scan-peak", tenth))
    yield peaks("write", worker("write-peak", scratch, rows), worker("write-peak", scratch, few))

    on_threads = partial(worker, "scan-on-threads", whole)
    yield ratio("A scan on one thread, over two", partial(on_threads, 1), partial(on_threads, 2))
    garbage = float(worker("scan-garbage", whole))
    yield ["Java heap that a scan allocates", f"{garbage:.3f} bytes a row", "", ""]
    yield ratio("A scan, over a plain copy of the decoded bytes", scan, partial(worker, "copy"))

    baseline("hold", whole)
    libraries = f"`{baseline('library')}` over `{worker('library')}`"
    yield ratio(f"A scan, {libraries}", partial(baseline, *scan.args), scan)
    yield ratio(f"A write, {libraries}", partial(baseline, *write.args), write, runs=3)


def main() -> None:
    with (
        TemporaryDirectory(prefix="gyre-") as folder,
        start_worker() as worker,
        start_worker("-Dgyre.native.cpu=baseline") as baseline,
    ):
        heading = ["Measure", "First", "Second", "Ratio"]
        publish_table("scale", heading, measure(worker, baseline, Path(folder)))


if __name__ == "__main__":
    main()

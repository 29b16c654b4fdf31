"""How the library's time and memory grow with rows and threads, and what the CPU adds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tpch
from report import machine, publish
from timing import Work, race
from worker import Worker, convert, start_worker


def line(measure: str, figure: str, target: str = "", holds: bool = True) -> str:
    return f"| {measure} | {figure} | {target}{'' if holds else ', missed'} |"


def ratio(first: Work, second: Work, runs: int = 15, same_rows: bool = True) -> tuple[float, str]:
    """The first's time over the second's, and the figures behind it."""
    sides = {"first": first, "second": second}
    inspect = None if same_rows else lambda _: None
    one, other = race("scale", sides, warmups=runs // 3, runs=runs, inspect=inspect).values()
    times = one.median / other.median
    return times, f"**{times:.2f}x** ({one} over {other})"


def peaks(work: str, large: int, small: int, most_megabytes: int) -> str:
    figure = f"**{large / 1e6:.1f} MB**, and {small / 1e6:.1f} MB for a tenth of the rows"
    holds = large <= min(most_megabytes * 1e6, 1.2 * small)
    return line(f"Peak native memory, {work}", figure, f"{most_megabytes} MB, within 20%", holds)


def measure(worker: Worker, baseline: Worker, folder: Path) -> Iterator[str]:
    whole = convert(tpch.generate(1) / "lineitem.parquet", folder / "whole.vortex")
    rows, tenth, scratch = int(worker("hold", whole)), folder / "tenth.vortex", folder / "scratch"
    few = int(worker("write", tenth, "default", rows // 10))
    scan = partial(worker, "scan", whole, "all", "rows")
    write = partial(worker, "write", scratch, "default", rows)

    for work, large, small, runs in [
        ("scan", scan, partial(worker, "scan", tenth, "all", "rows"), 15),
        ("write", write, partial(worker, "write", scratch, "default", few), 5),
    ]:
        times, figure = ratio(large, small, runs, same_rows=False)
        name = f"Time to {work} {rows / few:.1f} times the rows"
        yield line(name, figure, "11x for ten", times <= 1.1 * rows / few)
    yield peaks("scan", int(worker("scan-peak", whole)), int(worker("scan-peak", tenth)), 64)
    written = [int(worker("write-peak", scratch, count)) for count in (rows, few)]
    yield peaks("write", written[0], written[1], 128)

    on_threads = partial(worker, "scan-on-threads", whole)
    times, figure = ratio(partial(on_threads, 1), partial(on_threads, 2))
    yield line("Scan on one thread, over two", figure, "1.8x", times >= 1.8)
    garbage = float(worker("scan-garbage", whole))
    yield line(
        "Java heap that a scan allocates",
        f"**{garbage:.3f} bytes** a row",
        "No object a row",
        garbage < 1,
    )
    yield line(
        "Scan, over a plain copy of the decoded bytes", ratio(scan, partial(worker, "copy"))[1]
    )

    baseline("hold", whole)
    libraries = f"`{baseline('library')}` over `{worker('library')}`"
    yield line(f"Scan, {libraries}", ratio(partial(baseline, *scan.args), scan)[1])
    yield line(f"Write, {libraries}", ratio(partial(baseline, *write.args), write, runs=3)[1])


def main() -> None:
    lines = ["| Measure | Figure | Target |", "|---|--:|--:|"]
    with (
        TemporaryDirectory(prefix="gyre-") as folder,
        start_worker() as worker,
        start_worker("-Dgyre.native.cpu=baseline") as baseline,
    ):
        for each in measure(worker, baseline, Path(folder)):
            print(each, flush=True)
            lines.append(each)
    publish("scale", "\n".join([*lines, "", f"Measured on {machine()}.", ""]))


if __name__ == "__main__":
    main()

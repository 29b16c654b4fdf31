"""The sizes of real tables beside zstd Parquet's, and what a second core gains `gyre convert`."""

import argparse
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
import real_tables
import tpch
from report import publish_table, times
from sizes import gyre_size
from timing import race

MODES = ("light", "default", "compact")


def sizes(gyre: Path, folder: Path) -> Iterator[list[str]]:
    ratios: list[list[float]] = []
    for name, source in real_tables.generate().items():
        table, peer = pq.read_table(source), folder / "table.parquet"
        pq.write_table(table, peer, compression="zstd", compression_level=3)
        parquet = peer.stat().st_size
        stored = [gyre_size(gyre, source, table, mode, folder / "table.vortex") for mode in MODES]
        ratios.append([size / parquet for size in stored])
        yield [name, f"{len(table):,}", f"{parquet:,}", *(f"{ratio:.2f}" for ratio in ratios[-1])]
    means = [f"**{geometric_mean(mode):.2f}**" for mode in zip(*ratios, strict=True)]
    yield ["**Geometric mean**", "", "", *means]


def threads(gyre: Path, folder: Path) -> Iterator[list[object]]:
    source, target = tpch.generate(1, ("lineitem",)) / "lineitem.parquet", folder / "table.vortex"

    def convert(count: str) -> None:
        subprocess.run([gyre, "convert", source, target, "--threads", count], check=True)

    sides = {count: partial(convert, count) for count in ("1", "2")}
    timings = race(
        "convert",
        sides,
        warmups=1,
        runs=7,
        prepare=lambda _: target.unlink(missing_ok=True),
        inspect=lambda _: hash(target.read_bytes()),
    )
    one, two = timings.values()
    yield ["Lineitem from Parquet", one, two, times(one.median / two.median)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gyre", type=Path, default=tpch.ROOT / "dist" / "bin" / "gyre")
    gyre = parser.parse_args().gyre
    with TemporaryDirectory() as folder:
        heading = ["Table", "Rows", "Parquet, bytes", *map(str.title, MODES)]
        publish_table("storage", heading, sizes(gyre, Path(folder)))
        heading = ["Work", "One thread", "Two threads", "Ratio"]
        publish_table("threads", heading, threads(gyre, Path(folder)))


if __name__ == "__main__":
    main()

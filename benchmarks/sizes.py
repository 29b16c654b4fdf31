"""Compares the sizes of Gyre's files with those of the reference's, and updates docs/benchmarks.md.

The tables are the corpus's real ones and TPC-H. Both writers get the same rows, and the reference
must read each of Gyre's files back equal. The run fails if Gyre's files are the larger.
"""

import argparse
import csv
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import pyarrow as pa
import pyarrow.parquet as pq
import tpch
import vortex
from report import publish_table

ROOT = tpch.ROOT
CACHE = ROOT / ".tools" / "benchmarks"
MODES = ("default", "compact")

# Above these the run fails.
LARGEST_MEAN = 1.0
LARGEST_RATIO = 1.1
# Below this many rows, a file is mostly its footer.
LEAST_ROWS = 10_000


@dataclass(frozen=True)
class Result:
    table: str
    rows: int
    gyre: dict[str, int]
    reference: dict[str, int]

    def ratio(self, mode: str) -> float:
        return self.gyre[mode] / self.reference[mode]


def corpus_tables(corpus: Path) -> dict[str, Path]:
    with (corpus / "MANIFEST.tsv").open() as manifest:
        lines = list(csv.DictReader(manifest, delimiter="\t"))
    paths = {corpus / line["expected"] for line in lines if line["file"].startswith("real/")}
    return {path.stem: path for path in sorted(paths)}


def tpch_tables() -> dict[str, Path]:
    folder = tpch.generate(1)
    return {f"TPC-H {table}": folder / f"{table}.parquet" for table in tpch.TABLES}


def load(source: Path) -> pa.Table:
    return (
        pq.read_table(source)
        if source.suffix == ".parquet"
        else pa.ipc.open_file(source).read_all()
    )


def reference_size(source: Path, mode: str, scratch: Path) -> int:
    """The size of the reference's file, kept between runs for the same input and release."""
    with source.open("rb") as contents:
        digest = hashlib.file_digest(contents, "sha256").hexdigest()
    key, cache = f"{digest} {vortex.__version__} {mode}", CACHE / "reference-sizes.json"
    sizes: dict[str, int] = json.loads(cache.read_text()) if cache.exists() else {}
    if key not in sizes:
        getattr(vortex.io.VortexWriteOptions, mode)().write(load(source), str(scratch))
        sizes[key] = scratch.stat().st_size
        cache.write_text(json.dumps(sizes, indent=1))
    return sizes[key]


def gyre_size(gyre: Path, source: Path, expected: pa.Table, mode: str, scratch: Path) -> int:
    scratch.unlink(missing_ok=True)
    flags = [] if mode == "default" else [f"--{mode}"]
    subprocess.run(
        [gyre, "convert", source, scratch, *flags], check=True, stdout=subprocess.DEVNULL
    )
    start = 0
    for batch in vortex.open(str(scratch)).to_arrow(schema=expected.schema):
        if not pa.table(batch).equals(expected.slice(start, len(batch))):
            sys.exit(f"{source.name}, {mode}: the rows from {start} on differ")
        start += len(batch)
    if start != len(expected):
        sys.exit(f"{source.name}, {mode}: {start} rows instead of {len(expected)}")
    return scratch.stat().st_size


def measure(gyre: Path, name: str, source: Path) -> Result:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        scratch = Path(folder) / "table.vortex"
        reference = {mode: reference_size(source, mode, scratch) for mode in MODES}
        expected = load(source)
        sizes = {mode: gyre_size(gyre, source, expected, mode, scratch) for mode in MODES}
    return Result(name, len(expected), sizes, reference)


def mean(results: list[Result], mode: str) -> float:
    return geometric_mean(result.ratio(mode) for result in results)


def too_large(results: list[Result]) -> list[str]:
    means = [f"the mean, {mode}" for mode in MODES if mean(results, mode) > LARGEST_MEAN]
    return means + [f"{r.table}, {m}" for r in results for m in MODES if r.ratio(m) > LARGEST_RATIO]


def lines(results: list[Result]) -> Iterator[list[object]]:
    for result in results:
        cells = [(result.gyre[m], result.reference[m], result.ratio(m)) for m in MODES]
        shown = [text for a, b, ratio in cells for text in (f"{a:,}", f"{b:,}", f"{ratio:.2f}")]
        yield [result.table, f"{result.rows:,}", *shown]
    means = [f"**{mean(results, m):.2f}**" for m in MODES]
    yield ["**Geometric mean**", "", *(text for each in means for text in ("", "", each))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus = os.environ.get("GYRE_CORPUS", ROOT / "fixtures" / "corpus")
    parser.add_argument(
        "--corpus", type=Path, default=corpus, help="default: $GYRE_CORPUS, else the fixtures"
    )
    parser.add_argument("--gyre", type=Path, default=ROOT / "dist" / "bin" / "gyre")
    arguments = parser.parse_args()

    CACHE.mkdir(parents=True, exist_ok=True)
    tables = tpch_tables() | corpus_tables(arguments.corpus)
    results = [measure(arguments.gyre, name, source) for name, source in tables.items()]
    results = [result for result in results if result.rows >= LEAST_ROWS]
    heading = ["Table", "Rows", "Gyre", "Reference", "Ratio"]
    heading += ["Gyre, compact", "Reference, compact", "Ratio"]
    publish_table("sizes", heading, lines(results))
    if larger := too_large(results):
        sys.exit("Larger than the reference's: " + "; ".join(larger))


if __name__ == "__main__":
    main()

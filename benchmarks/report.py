"""Writing results into docs/benchmarks.md, where each part of the benchmark has a section."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from timing import Timing
from tpch import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


def times(ratio: float) -> str:
    return f"**{ratio:.2f}x**"


class Row(NamedTuple):
    """One piece of work, done by a peer and by Gyre."""

    work: str
    peer: object
    gyre: object
    ratio: str

    @classmethod
    def timed(cls, work: str, peer: Timing, gyre: Timing) -> "Row":
        return cls(work, peer, gyre, times(peer.median / gyre.median))

    @classmethod
    def sized(cls, work: str, peer: float, gyre: float) -> "Row":
        return cls(work, f"{peer / 1e6:.1f} MB", f"{gyre / 1e6:.1f} MB", times(peer / gyre))


def publish_rows(name: str, peer: str, rows: Iterable[Row]) -> None:
    publish_table(name, ["Work", peer, "Gyre", "Ratio"], rows)


def publish_table(name: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it is measured, and then makes them the section's table.

    All columns but the first hold figures. A row with an unsteady `Timing` gets none.
    """
    lines = [_line(heading), "|---|" + "--:|" * (len(heading) - 1)]
    for row in rows:
        print(_line(row), flush=True)
        is_steady = all(cell.is_steady for cell in row if isinstance(cell, Timing))
        lines.append(_line(row if is_steady else [row[0], *["unsteady"] * (len(row) - 1)]))
    publish(name, "\n".join([*lines, "", f"Measured on {machine()}.", ""]))


def _line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def published_ratios(name: str) -> dict[str, float]:
    """The last ratio in each row of a section."""
    page = PAGE.read_text()
    section = page[page.index(f"<!-- {name} -->") : page.index(f"<!-- /{name} -->")]
    rows = re.findall(r"^\| (.*?) \|.*\*\*([\d.]+)x", section, re.MULTILINE)
    return {work: float(ratio) for work, ratio in rows}


def machine() -> str:
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def publish(name: str, section: str) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- /name -->`."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->\n"
    page = PAGE.read_text()
    PAGE.write_text(page[: page.index(start)] + start + section + page[page.index(end) :])

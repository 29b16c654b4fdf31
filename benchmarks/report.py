"""Writing results into docs/benchmarks.md, where each part of the benchmark has a section."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from timing import Timing
from tpch import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"


@dataclass(frozen=True)
class Row:
    """One piece of work, done by a peer and by Gyre."""

    work: str
    peer: str
    gyre: str
    ratio: float
    target: float | None

    @classmethod
    def timed(cls, work: str, peer: Timing, gyre: Timing, target: float | None) -> "Row":
        return cls(work, str(peer), str(gyre), peer.median / gyre.median, target)

    def __str__(self) -> str:
        target = "" if self.target is None else f"{self.target:g}x"
        if self.target is not None and self.ratio < self.target:
            target += ", missed"
        return f"| {self.work} | {self.peer} | {self.gyre} | **{self.ratio:.2f}x** | {target} |"


def publish_rows(name: str, peer: str, rows: Iterable[Row]) -> None:
    """Prints each row as it is measured, and then makes them the section's table."""
    lines = [f"| Work | {peer} | Gyre | Ratio | Target |", "|---|--:|--:|--:|--:|"]
    for row in rows:
        print(row, flush=True)
        lines.append(str(row))
    publish(name, "\n".join([*lines, "", f"Measured on {machine()}.", ""]))


def published_ratios(name: str) -> dict[str, float]:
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


def publish_table(name: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As `publish_rows`, for any columns. All but the first hold figures."""
    lines = [f"| {' | '.join(heading)} |", "|---|" + "--:|" * (len(heading) - 1)]
    for row in rows:
        lines.append(f"| {' | '.join(map(str, row))} |")
        print(lines[-1], flush=True)
    publish(name, "\n".join([*lines, "", f"Measured on {machine()}.", ""]))

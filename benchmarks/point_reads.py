"""Timing point reads. Each lap takes other rows, so that no side gains by remembering the last."""

import random
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from timing import Timing, race
from worker import Worker, totals

ROWS = 100


def race_takes(
    peer: Callable[[list[int]], pa.Table],
    worker: Worker,
    path: Path,
    access: str,
    runs: int = 50,
) -> tuple[Timing, Timing]:
    """Returns the peer's time and Gyre's. `access` is `read`, `mapped` or `distant`."""
    row_count, rng = int(worker("open", path, access)), random.Random(1)
    laps = [sorted(rng.sample(range(row_count), ROWS)) for _ in range(2 * runs)]
    theirs, ours, taken = iter(laps), iter(laps), []
    timings = race(
        f"take from {path.name}",
        {
            "peer": lambda: taken.append(peer(next(theirs))),
            "Gyre": lambda: worker("take", *next(ours)),
        },
        warmups=runs,
        runs=runs,
        inspect=lambda side: worker("taken") if side == "Gyre" else totals(taken.pop()),
    )
    return timings["peer"], timings["Gyre"]

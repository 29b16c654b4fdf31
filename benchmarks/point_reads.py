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
    deleting_every: int | None = None,
) -> tuple[Timing, Timing]:
    """Returns the peer's time and Gyre's. `access` is `read`, `mapped` or `distant`.

    With `deleting_every`, `path` is a folder that is read as a dataset, without such rows.
    """
    kind, rng = "" if deleting_every is None else "dataset-", random.Random(1)
    row_count = int(worker(f"{kind}open", path, access, deleting_every))
    laps = [sorted(rng.sample(range(row_count), ROWS)) for _ in range(4 * runs)]
    theirs, ours, taken = iter(laps), iter(laps), []
    timings = race(
        f"take from {path.name}",
        {
            "peer": lambda: taken.append(peer(next(theirs))),
            "Gyre": lambda: worker(f"{kind}take", *next(ours)),
        },
        warmups=runs,
        runs=runs,
        inspect=lambda side: worker(f"{kind}taken") if side == "Gyre" else totals(taken.pop()),
    )
    return timings["peer"], timings["Gyre"]

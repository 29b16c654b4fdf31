"""Timing several ways of doing the same work, side by side."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Work = Callable[[], object]

WIDEST_SPREAD = 0.15


@dataclass(frozen=True)
class Timing:
    """The seconds that each run took."""

    runs: tuple[float, ...]

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        low, _, high = statistics.quantiles(self.runs, method="inclusive")
        return (high - low) / 2 / self.median

    @property
    def is_steady(self) -> bool:
        return len(self.runs) < 2 or self.spread <= WIDEST_SPREAD

    def __str__(self) -> str:
        milliseconds = self.median * 1000
        return f"{milliseconds:,.{0 if milliseconds >= 20 else 2}f} ±{self.spread:.0%}"


class WrongAnswerError(Exception):
    """Two sides of a comparison did not do the same work."""


def race(
    name: str,
    sides: Mapping[str, Work],
    *,
    warmups: int,
    runs: int,
    warm_seconds: float = 0,
    prepare: Callable[[str], object] = lambda _: None,
    inspect: Callable[[str], object] | None = None,
) -> dict[str, Timing]:
    """Runs the sides in turn, so that noise falls on all alike. In each lap, all must agree.

    Warming up goes on until both `warmups` and `warm_seconds` have passed. `prepare` runs before a
    side and `inspect` after it, untimed: that one gives the answer and undoes any change. While
    a side is unsteady, up to twice as many laps again are run, and the last `runs` count.
    """
    seconds: dict[str, list[float]] = {side: [] for side in sides}
    order = list(sides)

    def run_lap() -> None:
        first: tuple[str, object] | None = None
        for side in order:
            prepare(side)
            start = time.perf_counter()
            answer = sides[side]()
            seconds[side].append(time.perf_counter() - start)
            answer = inspect(side) if inspect else answer
            first = first or (side, answer)
            if answer != first[1]:
                raise WrongAnswerError(f"{name}: {side} gave {answer}, {first[0]} gave {first[1]}")
        order.reverse()

    def timings() -> dict[str, Timing]:
        return {side: Timing(tuple(laps[-runs:])) for side, laps in seconds.items()}

    warm_at = time.perf_counter() + warm_seconds
    for _ in range(warmups):
        run_lap()
    while time.perf_counter() < warm_at:
        run_lap()
    for _ in range(runs):
        run_lap()
    for _ in range(2 * runs):
        if all(timing.is_steady for timing in timings().values()):
            break
        run_lap()
    return timings()

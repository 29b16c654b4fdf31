"""Many files as one table of numbered rows, for training."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from gyre import _native
from gyre._files import local_path


@dataclass(frozen=True, kw_only=True)
class SampleOptions:
    """One shard of one epoch. The same files and options give the same order as in Java."""

    seed: int = 0
    epoch: int = 0
    """Each has an order of its own."""
    shard: int = 0
    shards: int = 1
    """Shards differ by one row at most, before the condition."""
    shuffle: Literal["rows", "blocks", "none"] = "rows"
    """`blocks` shuffles runs of rows and then the rows of a few runs, which takes large reads."""
    block_rows: int | None = None
    """The default is about 16 MiB of a file."""
    window_blocks: int = 8
    """The blocks whose rows are shuffled together. Twice as many are held in memory."""
    batch_rows: int = 256
    where: str | None = None
    """A SQL condition, which may test columns that are not read."""
    position: int = 0
    """Goes on from an earlier `Sampler.position`."""


class Dataset:
    """The rows of local files, indexed in the files' order and read as the first one's columns.

    A pickled dataset opens its files again, so it can go to another process.
    """

    def __init__(
        self, paths: Iterable[str | os.PathLike[str]], columns: Sequence[str] | None = None
    ) -> None:
        if isinstance(paths, str):
            raise TypeError("a dataset takes a list of paths, not one path")
        self._paths = [os.path.abspath(local_path(path)) for path in paths]
        self._columns = columns
        self._native = _native.Dataset(self._paths, columns)

    def __reduce__(self) -> tuple[type["Dataset"], tuple[list[str], Sequence[str] | None]]:
        return type(self), (self._paths, self._columns)

    def __len__(self) -> int:
        return self._native.num_rows

    def __arrow_c_schema__(self) -> object:
        return self._native.__arrow_c_schema__()

    def take(self, indices: Sequence[int]) -> _native.Batch:
        """The rows at these indices, in this order and with any repeats."""
        return self._native.take(indices)

    def sample(self, options: SampleOptions | None = None) -> _native.Sampler:
        """Starts one shard of one epoch."""
        return self._native.sample(options or SampleOptions())

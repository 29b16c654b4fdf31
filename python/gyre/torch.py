"""A dataset's epochs for PyTorch's `DataLoader`. This needs torch and pyarrow."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import torch
from torch.utils.data import IterableDataset, get_worker_info

from gyre import Dataset, SampleOptions


class Epochs(IterableDataset[pa.RecordBatch]):  # type: ignore[misc,unused-ignore]
    """Gives whole batches, so its loader needs `batch_size=None`.

    The options' shard is this process's share, such as its rank. Of `n` workers, number `w` takes
    the shard `shard * n + w` of `shards * n`.
    """

    def __init__(self, dataset: Dataset, options: SampleOptions | None = None) -> None:
        self._dataset = dataset
        self._options = options or SampleOptions()
        if self._options.position:
            raise ValueError("a position belongs to one sampler, and a loader has one per worker")
        # In shared memory, so that persistent workers see it change.
        self._epoch = torch.tensor(self._options.epoch).share_memory_()

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the next iteration."""
        self._epoch.fill_(epoch)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        worker, options = get_worker_info(), self._options
        number, count = (worker.id, worker.num_workers) if worker else (0, 1)
        shard, shards = options.shard * count + number, options.shards * count
        share = replace(options, epoch=int(self._epoch), shard=shard, shards=shards)
        return map(pa.record_batch, self._dataset.sample(share))

"""Runs the manual's training loop, and checks what a real DataLoader gave it."""

import sys
from dataclasses import replace

import gyre
import pyarrow as pa

paths, seen = ["a.vortex", "b.vortex"], []
for path, ids in zip(paths, (range(700), range(700, 2000)), strict=True):
    gyre.write(pa.table({"id": ids, "label": [i % 3 for i in ids]}), path)
names = {"paths": paths, "train": lambda batch: seen.append(batch["id"].tolist())}
exec(sys.argv[1], names)


def batches_of(epoch: int) -> list[list[int]]:
    """A loader takes its two workers' batches in turn."""
    options = gyre.SampleOptions(seed=7, epoch=epoch, shards=2)
    samplers = (names["dataset"].sample(replace(options, shard=shard)) for shard in range(2))
    turns = zip(*samplers, strict=True)
    return [pa.table(batch)["id"].to_pylist() for turn in turns for batch in turn]


assert seen == batches_of(0) + batches_of(1)
assert batches_of(0) != batches_of(1)
assert sorted(i for batch in batches_of(1) for i in batch) == list(range(2000))

epochs = names["epochs"]
loader = names["DataLoader"](epochs, batch_size=None, num_workers=2, persistent_workers=True)
for epoch in (3, 4):
    epochs.set_epoch(epoch)
    assert [batch["id"].to_pylist() for batch in loader] == batches_of(epoch)

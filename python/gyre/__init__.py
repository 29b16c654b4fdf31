"""Reads and writes Vortex columnar files, and hands over their rows as Arrow."""

from gyre._dataset import Dataset, SampleOptions
from gyre._files import open, write
from gyre._native import Batch, CorruptFileError, File, Sampler, Scan, UnsupportedError
from gyre._options import ColumnOptions, WriteOptions

__all__ = [
    "Batch",
    "ColumnOptions",
    "CorruptFileError",
    "Dataset",
    "File",
    "SampleOptions",
    "Sampler",
    "Scan",
    "UnsupportedError",
    "WriteOptions",
    "open",
    "write",
]

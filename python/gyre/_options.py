"""What a caller can choose about a new file."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(kw_only=True)
class ColumnOptions:
    """Choices for one top-level column."""

    compact: bool | None = None
    """Overrides the file's `compact`."""
    encodings: list[str] = field(default_factory=list)
    """The encodings to use, such as `vortex.fsst`. With none, the writer chooses."""
    chunk_rows: int | None = None
    """The rows in each of its chunks."""


@dataclass(kw_only=True)
class WriteOptions:
    """How to write a file."""

    compact: bool = False
    """A smaller file that is slower to write and read."""
    light: bool = False
    """A larger file that is quicker to write and read."""
    layout: Literal["scan", "random-access"] = "scan"
    """Large segments for reading many rows, or small ones for `take`."""
    editions: list[str] = field(default_factory=list)
    """Keeps to the encodings that older readers know."""
    bloom_filters: list[str] = field(default_factory=list)
    """The columns that get Bloom filters, with dots that lead into structs."""
    columns: dict[str, ColumnOptions] = field(default_factory=dict)
    metadata: dict[str, bytes] = field(default_factory=dict)
    memory_budget: int | None = None
    """The most bytes that the writer may hold."""

"""Adds the file format `vortex` to stock PyIceberg."""

from gyre.iceberg._hook import install

__all__ = ["install"]

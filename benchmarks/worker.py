"""The JVM in which Gyre's library runs, and the sums that show that it read what its peer did."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from timing import WrongAnswerError
from tpch import ROOT

JARS = ROOT / "benchmarks" / "build" / "worker"


class Worker:
    """Sends commands to `dev.gyre.benchmarks.Worker`."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def __call__(self, *words: object) -> str:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print("\t".join(map(str, words)), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline().strip()):
            raise ChildProcessError(f"The JVM failed at {words[0]}")
        return str(answer)

    def expect(self, expected: str, *words: object) -> None:
        if (found := self(*words)) != expected:
            raise WrongAnswerError(f"{words} gave {found} instead of {expected}")


@contextmanager
def start_worker(*flags: str) -> Iterator[Worker]:
    java = ["java", "-Xmx4g", "--add-opens=java.base/java.nio=ALL-UNNAMED", *flags]
    command = [*java, "-cp", f"{JARS}/*", "dev.gyre.benchmarks.Worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:
        yield Worker(jvm)


def keep_to_one_core() -> None:
    """Starts again, as libraries size their thread pools on loading. JVMs inherit the core."""
    if len(os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        os.execv(sys.executable, [sys.executable, *sys.argv])


def convert(source: Path, target: Path, *flags: str) -> Path:
    command = [str(ROOT / "dist" / "bin" / "gyre"), "convert", str(source), str(target), *flags]
    subprocess.run([*command, "--force"], check=True, stdout=subprocess.DEVNULL)
    return target


def totals(rows: pa.Table) -> str:
    """What the JVM's `Totals` prints for the same rows."""
    return str([sum(map(_total, column.chunks)) for column in rows.columns])


def _total(values: pa.Array) -> int:
    kind = values.type
    if pa.types.is_decimal(kind):
        return int(pc.sum(values, min_count=0).as_py().scaleb(kind.scale))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        values = values.flatten().view(pa.int32())
    elif pa.types.is_date(kind):
        values = values.view(pa.int32())
    elif not pa.types.is_integer(kind):
        content = pa.py_buffer(b"".join(values.cast(pa.binary()).to_pylist()))
        values = pa.Array.from_buffers(pa.int8(), len(content), [None, content])
    return int(pc.sum(values, min_count=0).as_py())

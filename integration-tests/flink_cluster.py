"""A Flink mini-cluster in its own JVM, with stock Iceberg and the packaged jar as its agent."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CLASS_PATH = ROOT / "java" / "flink" / "build" / "worker-class-path"
# Those of the modules that Flink's own configuration opens which these jobs need.
OPENED = ("java.lang", "java.nio", "java.util", "java.util.concurrent.atomic", "java.time")


class FlinkError(Exception):
    """A command failed, with this Java stack trace."""


class Flink:
    """Sends commands to `dev.gyre.iceberg.flink.testing.Worker`."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def __call__(self, *words: object) -> Any:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(json.dumps([str(word) for word in words]), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise ChildProcessError(f"Flink's JVM ended at {words}")
        outcome, answer = json.loads(line)
        if outcome != "ok":
            raise FlinkError(answer)
        return answer


@contextmanager
def running(dist: Path, warehouse: Path, *flags: str) -> Iterator[Flink]:
    """The cluster, whose SQL has the warehouse as the catalog `lake`."""
    assert CLASS_PATH.exists(), "Run the Gradle task :flink:workerClassPath, as `make test` does"
    (gyre,) = (dist / "jars").glob("gyre-flink-2.1-*.jar")
    command = ["java", f"-javaagent:{gyre}", *flags]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]
    command += ["-cp", f"{gyre}{os.pathsep}{CLASS_PATH.read_text()}"]
    command += ["dev.gyre.iceberg.flink.testing.Worker"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        try:
            flink = Flink(process)
            options = f"'type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '{warehouse}'"
            for mode in ("batch", "stream"):
                flink(mode, f"CREATE CATALOG lake WITH ({options}, 'cache-enabled' = 'false')")
            yield flink
        except BaseException:
            process.kill()
            raise

"""What a wide write takes outside the heap of a real executor, as its container would see it."""

import subprocess
import sys
from pathlib import Path

import pytest
from iceberg_setup import PLUGIN, PROGRAMS, catalog, report_in, runtime_jar

pytestmark = pytest.mark.soak

HEAP_MIB = 1024
DEFAULT_OVERHEAD_MIB = 384


@pytest.fixture(scope="module")
def lineitem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tpch")
    generator = Path(sys.executable).parent / "tpchgen-cli"
    subprocess.run(
        [generator, "parquet", "--tables=lineitem", f"--output-dir={folder}"], check=True
    )
    return folder / "lineitem.parquet"


@pytest.mark.parametrize("partitions", [40, 300])
def test_one_task_writes_many_partitions_within_the_overhead(
    spark_submit, gyre_jar, tmp_path, lineitem, partitions
):
    def write(name, settings):
        # The whole heap is resident from the start, so all beyond it is overhead.
        whole_heap = {"spark.executor.extraJavaOptions": f"-Xms{HEAP_MIB}m -XX:+AlwaysPreTouch"}
        printed = spark_submit(
            PROGRAMS / "fan_out.py",
            str(lineitem),
            str(partitions),
            jars=[gyre_jar, runtime_jar()],
            conf=catalog(tmp_path / name) | PLUGIN | whole_heap | settings,
            master=f"local-cluster[1,1,{HEAP_MIB}]",
        )
        print(name, report_in(printed))
        return report_in(printed)

    default = write("default", {})
    unbounded = write("unbounded", {"spark.gyre.native.memory-target-bytes": "64g"})
    assert (default["files"], default["rows"]) == (partitions, 6_001_215)
    assert default["peak"] <= (HEAP_MIB + DEFAULT_OVERHEAD_MIB) << 20 < unbounded["peak"]
    assert default["bytes"] <= 1.3 * unbounded["bytes"]
    assert default["after"] - default["before"] <= 100e6

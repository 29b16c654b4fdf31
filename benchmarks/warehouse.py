"""A local Spark with Gyre's jar, stock Iceberg, and a catalog named `lake`."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import DataFrame, SparkSession
from timing import Timing, race
from tpch import PEER_JARS, ROOT, generate

FORMATS = ("parquet", "vortex")
DIST = Path(os.environ.get("GYRE_DIST", ROOT / "build" / "dist"))

# On two cores, the JIT compilers take this long to stop competing with a new query.
WARM_SECONDS = 20

Pair = tuple[Timing, Timing]


class Warehouse:
    """Keeps each table in both formats, in the namespaces `lake.parquet` and `lake.vortex`."""

    def __init__(self, spark: SparkSession, folder: Path, catalog: str = "lake") -> None:
        self.spark = spark
        self.folder = folder
        self._catalog = catalog
        self._format_in_use: str | None = None

    def tpch_rows(self, table: str) -> DataFrame:
        return self.spark.read.parquet(str(generate(1, (table,)) / f"{table}.parquet"))

    def load(self, table: str, rows: DataFrame, file_format: str, **properties: str) -> None:
        writer = rows.writeTo(f"lake.{file_format}.{table}")
        for key, value in {"write.format.default": file_format, **properties}.items():
            writer = writer.tableProperty(key, value)
        writer.createOrReplace()

    def use(self, file_format: str) -> None:
        if file_format != self._format_in_use:
            self.spark.sql(f"USE {self._catalog}.{file_format}")
            # This only names the generated classes. Were they shared, the JIT would compile them
            # for both formats' vectors at once, which no user of one format sees.
            self.spark.conf.set("spark.sql.codegen.useIdInClassName", file_format == "parquet")
            self._format_in_use = file_format

    def frame(self, query: str, file_format: str) -> DataFrame:
        self.use(file_format)
        return self.spark.sql(query)

    def answer(self, query: str, file_format: str) -> list[str]:
        """The rows of a query, in an order that does not depend on the plan."""
        return sorted(map(str, self.frame(query, file_format).collect()))

    def time_query(
        self,
        name: str,
        answer: Callable[[str], object],
        *,
        warmups: int,
        runs: int,
        warm_seconds: float = 0,
    ) -> Pair:
        """Times `answer` on Parquet and on Vortex, leaving out the switch between them."""
        sides = {side: partial(answer, side) for side in FORMATS}
        timings = race(
            name, sides, warmups=warmups, runs=runs, warm_seconds=warm_seconds, prepare=self.use
        )
        return timings["parquet"], timings["vortex"]

    def time_change(
        self, name: str, work: Callable[[str], object], check: Callable[[str], object]
    ) -> Pair:
        """As `time_query`, for work whose answer is what `check` then finds."""
        sides = {side: partial(work, side) for side in FORMATS}
        timings = race(name, sides, warmups=1, runs=3, prepare=self.use, inspect=check)
        return timings["parquet"], timings["vortex"]

    def size(self, table: str, file_format: str) -> int:
        files = f"lake.{file_format}.{table}.files"
        return int(self.spark.sql(f"SELECT sum(file_size_in_bytes) FROM {files}").collect()[0][0])

    def native_library(self) -> str:
        jvm = self.spark.sparkContext._jvm
        assert jvm is not None
        loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
        method = loader.loadClass("dev.gyre.Gyre").getMethod("nativeLibrary", None)
        return str(method.invoke(None, None))


@contextmanager
def open_warehouse(
    memory: str, overrides: Mapping[str, str] | None = None, folder: Path | None = None
) -> Iterator[Warehouse]:
    """Starts Spark on two cores, over `folder` or an empty warehouse that is removed afterwards."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    os.environ.pop("SPARK_HOME", None)
    (gyre,) = (DIST / "jars").glob("gyre-spark-4.1_2.13-*.jar")
    (iceberg,) = PEER_JARS.glob("iceberg-spark-runtime-*.jar")
    with TemporaryDirectory(prefix="gyre-") as scratch:
        folder = folder or Path(scratch)
        settings = {
            # All that Gyre needs.
            "spark.jars": f"{gyre},{iceberg}",
            "spark.plugins": "dev.gyre.spark.GyrePlugin",
            # Iceberg's usual set-up.
            "spark.sql.extensions": (
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
            ),
            "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.lake.type": "hadoop",
            "spark.sql.catalog.lake.warehouse": f"{folder}/lake",
            # A small, quiet Spark.
            "spark.master": "local[2]",
            "spark.driver.memory": memory,
            # A heap that grows would do so during somebody's timed run.
            "spark.driver.extraJavaOptions": f"-Xms{memory} -XX:+AlwaysPreTouch",
            "spark.log.level": "ERROR",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": f"{folder}/spark",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        spark = SparkSession.builder.config(map={**settings, **(overrides or {})}).getOrCreate()
        try:
            for file_format in FORMATS:
                spark.sql(f"CREATE NAMESPACE IF NOT EXISTS lake.{file_format}")
            yield Warehouse(spark, folder)
        finally:
            spark.stop()

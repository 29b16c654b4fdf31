"""Fixtures that put the packaged jar into stock PySpark."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import lake_spark
import pytest
import s3_server
from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parent.parent
DIST = Path(os.environ.get("GYRE_DIST", ROOT / "build" / "dist"))
PROGRAM_SECONDS = 600
# For JVMs that end before the second JIT compiler would pay.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=300m"
if sys.platform == "linux":
    QUICK_JVM += " -XX:+UseTransparentHugePages -Djdk.lang.Process.launchMechanism=VFORK"

# Last, so that the tests of an installed package find that one.
sys.path.append(str(DIST / "python"))

# Clients get an endpoint and keys from the test, and never look for them on the network.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["SPARK_LOCAL_IP"] = s3_server.LOOPBACK
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ.pop("SPARK_HOME", None)


@pytest.fixture(scope="session")
def gyre_jar() -> Path:
    """The packaged jar for Spark 4.1."""
    jars = list((DIST / "jars").glob("gyre-spark-4.1_2.13-*.jar"))
    assert len(jars) == 1, f"Expected one jar in {DIST}, found {jars}"
    return jars[0]


@pytest.fixture(scope="session")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[s3_server.S3Server]:
    """An S3 server on loopback, with one bucket."""
    weed = s3_server.find_weed(ROOT / ".tools")
    with s3_server.running(weed, tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session")
def spark_conf(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """Settings that make a short-lived Spark start quickly. None of them is about Gyre."""
    return {
        "spark.driver.extraJavaOptions": f"{QUICK_JVM} -Xms512m",
        "spark.executor.extraJavaOptions": QUICK_JVM,
        "spark.driver.host": s3_server.LOOPBACK,
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.ui.enabled": "false",
    }


@pytest.fixture(scope="session")
def spark(gyre_jar: Path, spark_conf: dict[str, str]) -> Iterator[SparkSession]:
    """Stock PySpark with the jar and no setting for Gyre. It serves Spark Connect too."""
    s3a_jars = list((ROOT / "java" / "spark" / "build" / "s3a-jars").glob("*.jar"))
    assert s3a_jars, "Run the Gradle task :spark:s3aJars first, as `make test` does"
    conf = {
        **spark_conf,
        "spark.jars": str(gyre_jar),
        "spark.driver.extraClassPath": os.pathsep.join(map(str, s3a_jars)),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": s3_server.LOOPBACK,
        "spark.connect.grpc.binding.port": s3_server.free_ports(1)[0],
        "spark.sql.session.timeZone": "UTC",
    }
    with SparkSession.builder.master("local[2]").config(map=conf).getOrCreate() as session:
        yield session


@pytest.fixture(scope="session")
def colleague(
    gyre_jar: Path, spark_conf: dict[str, str], tmp_path_factory: pytest.TempPathFactory
) -> Iterator[lake_spark.LakeSpark]:
    """The Spark that shares tables with Flink and PyIceberg."""
    from iceberg_setup import JARS, PLUGIN, catalog, runtime_jar  # That module imports this one.

    folder = tmp_path_factory.mktemp("lakehouse")
    (sqlite,) = JARS.glob("sqlite-jdbc-*.jar")
    shared = {
        "": "org.apache.iceberg.spark.SparkCatalog",
        ".type": "jdbc",
        ".uri": f"jdbc:sqlite:{folder / 'shared.db'}",
        ".jdbc.schema-version": "V1",
        ".warehouse": (folder / "shared").as_uri(),
        ".cache-enabled": "false",
    }
    conf = {
        **spark_conf,
        **PLUGIN,
        **catalog(str(folder / "lake")),
        **{f"spark.sql.catalog.shared{key}": value for key, value in shared.items()},
        "spark.jars": f"{gyre_jar},{runtime_jar()}",
        "spark.driver.extraClassPath": str(sqlite),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
    }
    with lake_spark.running(conf, folder) as spark:
        yield spark


class SparkSubmit:
    """Runs a Python program in a Spark of its own, for tests that need their own class path."""

    def __init__(self, conf: Mapping[str, str], directory: Path) -> None:
        self._conf = conf
        self._directory = directory

    def __call__(
        self,
        program: Path,
        *args: str,
        jars: Sequence[Path],
        conf: Mapping[str, str] | None = None,
        master: str = "local[2]",
    ) -> str:
        """Returns what the program printed, and fails the test if the program fails."""
        command = [str(Path(sys.executable).parent / "spark-submit"), "--master", master]
        command += ["--jars", ",".join(map(str, jars))]
        for key, value in {**self._conf, **(conf or {})}.items():
            command += ["--conf", f"{key}={value}"]
        with subprocess.Popen(
            [*command, str(program), *args],
            cwd=self._directory,
            env={**os.environ, "PYSPARK_DRIVER_PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                printed, log = process.communicate(timeout=PROGRAM_SECONDS)
            except BaseException:
                # The JVM has children: the Python driver, and executors in a local cluster.
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert process.returncode == 0, f"{printed}\n{log[-20_000:]}"
        return printed


@pytest.fixture
def spark_submit(spark_conf: dict[str, str], tmp_path: Path) -> SparkSubmit:
    return SparkSubmit(spark_conf, tmp_path)

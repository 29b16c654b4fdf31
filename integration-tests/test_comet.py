"""The packaged jar beside Comet in a cluster, started as the manual says."""

import re

import pytest
from conftest import ROOT
from iceberg_setup import PROGRAMS, catalog, report_in, runtime_jar

pytestmark = pytest.mark.soak

LOG_TO_OUTPUT = """
rootLogger = warn, out
appender.out.type = Console
appender.out.name = out
"""


@pytest.mark.parametrize(("version", "is_fed"), [("1.2.0", True), ("1.1.0", False)])
def test_one_version_is_fed_and_another_falls_back(
    spark_submit, gyre_jar, tmp_path, version, is_fed
):
    comet = ROOT / f"java/comet/build/comet-jars/comet-spark-spark4.1_2.13-{version}.jar"
    assert comet.exists(), "Run `gradle :comet:cometJars`"
    manual = (ROOT / "docs" / "spark.md").read_text().split("## Comet")[1].split("```")[1]
    conf = dict(re.findall(r"--conf (\S+?)=(\S+)", manual.replace("$COMET", str(comet))))
    (tmp_path / "log4j2.properties").write_text(LOG_TO_OUTPUT)
    conf["spark.driver.extraJavaOptions"] = "-Dlog4j2.configurationFile=log4j2.properties"
    conf["spark.sql.warehouse.dir"] = tmp_path / "warehouse"
    printed = spark_submit(
        PROGRAMS / "with_comet.py",
        jars=[comet, gyre_jar, runtime_jar()],
        conf=catalog(tmp_path) | conf,
        master="local-cluster[1,2,1024]",
    )

    report = report_in(next(line for line in printed.splitlines() if line.startswith("{")))
    assert report["rows"] == [[sum(range(0, 10000, 50))]]
    assert ("CometVortexScan" in report["plan"]) == is_fed
    assert ("CometBroadcastHashJoin" in report["plan"]) == is_fed
    assert printed.count("Gyre feeds only Comet 1.2.0") == (0 if is_fed else 1)

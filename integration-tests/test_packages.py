"""What `make dist` publishes."""

import re
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from conftest import ROOT
from test_iceberg import PLUGIN, catalog, runtime_jar

REPOSITORY = ROOT / "dist" / "maven"
VERSION = re.findall(r"^version=(.*)", (ROOT / "gradle.properties").read_text(), re.MULTILINE)[0]
SPARK = "gyre-spark-4.1_2.13"

# Keeps Spark from asking its default repositories on the network.
OFFLINE_IVY = """<ivysettings>
  <settings defaultResolver="none"/>
  <resolvers><filesystem name="none"/></resolvers>
</ivysettings>"""


def published(artifact, suffix):
    return REPOSITORY / "dev/gyre" / artifact / VERSION / f"{artifact}-{VERSION}{suffix}"


def entries(jar):
    with ZipFile(jar) as archive:
        return [name for name in archive.namelist() if not name.endswith("/")]


@pytest.mark.parametrize("artifact", ["gyre-core", "gyre-arrow", "gyre-iceberg", SPARK])
def test_an_artifact_has_sources_javadoc_and_no_foreign_package(artifact):
    ours = ("dev/gyre/", "META-INF/", "module-info.class")
    assert [
        name for name in entries(published(artifact, ".jar")) if not name.startswith(ours)
    ] == []
    assert any(name.endswith(".java") for name in entries(published(artifact, "-sources.jar")))
    assert any(
        name.endswith("package-summary.html")
        for name in entries(published(artifact, "-javadoc.jar"))
    )


@pytest.mark.parametrize("artifact", ["gyre-core", SPARK])
def test_one_coordinate_is_all_that_is_needed(artifact):
    assert ElementTree.parse(published(artifact, ".pom")).findall(".//{*}dependency") == []
    assert any("gyre_jni" in name for name in entries(published(artifact, ".jar")))


def test_stock_spark_installs_from_the_coordinate(spark_submit, tmp_path):
    (tmp_path / "ivy.xml").write_text(OFFLINE_IVY)
    install = {
        "spark.jars.repositories": REPOSITORY.as_uri(),
        "spark.jars.packages": f"dev.gyre:{SPARK}:{VERSION}",
        "spark.jars.ivy": str(tmp_path / "ivy"),
        "spark.jars.ivySettings": str(tmp_path / "ivy.xml"),
    }
    printed = spark_submit(
        Path(__file__).parent / "package_programs" / "files_and_table.py",
        str(tmp_path / "files"),
        jars=[runtime_jar()],
        conf=install | catalog(tmp_path / "lake") | PLUGIN,
    )
    assert printed.splitlines()[-1] == "45 VORTEX"

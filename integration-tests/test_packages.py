"""What `make dist` publishes. slow_installs.py has the installations that need more tools."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from conftest import DIST, ROOT
from readme_setup import follow_the_readme

REPOSITORY = DIST / "maven"
VERSION = re.findall(r"^version=(.*)", (ROOT / "gradle.properties").read_text(), re.MULTILINE)[0]
WITH_ICEBERG = [f"gyre-spark-{line}" for line in ("3.5_2.12", "4.0_2.13", "4.1_2.13")]
SPARK = [*WITH_ICEBERG, "gyre-spark-4.2_2.13", "gyre-spark-4.3_2.13"]
FLINK = "gyre-flink-2.1"
BUNDLES = [FLINK, *SPARK]


def published(artifact, suffix):
    return REPOSITORY / "dev/gyre" / artifact / VERSION / f"{artifact}-{VERSION}{suffix}"


def entries(jar):
    with ZipFile(jar) as archive:
        return [name for name in archive.namelist() if not name.endswith("/")]


@pytest.mark.parametrize("artifact", ["gyre-core", "gyre-arrow", "gyre-iceberg", *BUNDLES])
def test_an_artifact_has_sources_javadoc_and_no_foreign_package(artifact):
    ours = ("dev/gyre/", "META-INF/", "module-info.class")
    names = entries(published(artifact, ".jar"))
    assert [name for name in names if not name.startswith(ours)] == []
    assert "META-INF/LICENSE" in names
    assert any(name.endswith(".java") for name in entries(published(artifact, "-sources.jar")))
    assert any(
        name.endswith("package-summary.html")
        for name in entries(published(artifact, "-javadoc.jar"))
    )


@pytest.mark.parametrize("artifact", ["gyre-core", *BUNDLES])
def test_one_coordinate_is_all_that_is_needed(artifact):
    assert ElementTree.parse(published(artifact, ".pom")).findall(".//{*}dependency") == []
    assert any("gyre_jni" in name for name in entries(published(artifact, ".jar")))


@pytest.mark.parametrize("artifact", ["gyre-core", *BUNDLES])
def test_a_jar_has_the_licences_of_what_it_bundles(artifact):
    with ZipFile(published(artifact, ".jar")) as jar:
        crates = jar.read("META-INF/licenses/rust-crates.txt").decode()
        names = jar.namelist()
    # A crate of the core, one of the JNI layer, and the C library inside a third.
    for notice in ("\npco ", "\nslotmap ", "For Zstandard software"):
        assert notice in crates
    has_asm = any(name.startswith("dev/gyre/shaded/asm/") for name in names)
    assert ("META-INF/licenses/asm.txt" in names) == has_asm == (artifact in [FLINK, *WITH_ICEBERG])


def test_the_jars_folder_has_the_jar_of_each_line():
    jars = sorted((DIST / "jars").iterdir())
    assert [jar.name for jar in jars] == [published(line, ".jar").name for line in BUNDLES]


def test_the_readme_sets_up_stock_spark(spark_conf, tmp_path):
    follow_the_readme(Path(sys.prefix), "4.1_2.13", spark_conf, tmp_path)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_the_docs_name_targets_and_artifacts_that_exist(page):
    text = page.read_text(encoding="utf-8")
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)) <= set(targets)
    assert set(re.findall(r"gyre-spark-\d[\d.]*_\d\.\d+", text)) <= set(SPARK)
    for jar in re.findall(r"dist/(jars/\S+\.jar)", text):
        assert list(DIST.glob(jar)), jar

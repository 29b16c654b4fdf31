"""Stock Iceberg's jars and settings, for the tests that start a Spark with them."""

import json
from pathlib import Path

from conftest import ROOT

PROGRAMS = Path(__file__).parent / "iceberg_programs"
JARS = ROOT / "java/iceberg-spark/build/iceberg-jars"
MANUAL = ROOT / "docs" / "iceberg.md"
PLUGIN = dict([MANUAL.read_text().split("```properties\n")[1].split("\n")[0].split("=")])


def stock_jar(name, version="1.12.0"):
    jar = JARS / f"iceberg-{name}-{version}.jar"
    assert jar.exists(), "Run `gradle :iceberg-spark:icebergJars`"
    return jar


def runtime_jar(version="1.12.0"):
    return stock_jar("spark-runtime-4.1_2.13", version)


def catalog(warehouse, **options):
    """The settings that Iceberg needs with or without Gyre."""
    options = {"type": "hadoop", "warehouse": warehouse, "cache-enabled": "false", **options}
    return {
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        **{f"spark.sql.catalog.lake.{key}": value for key, value in options.items()},
    }


def report_in(printed):
    return json.loads(printed.splitlines()[-1])

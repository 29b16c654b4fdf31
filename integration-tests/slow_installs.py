"""Installations from outside the checkout that need tools of their own: `make test-install`."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import DIST, ROOT
from iceberg_setup import PLUGIN
from readme_setup import blocks, follow_the_readme, run

EXAMPLES = ROOT / "examples/src/main/java/dev/gyre/examples"

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId><artifactId>flights</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  {from_the_manual}
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
    <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.6.1</version></plugin>
  </plugins></build>
</project>"""


@pytest.fixture(scope="module")
def maven_cache(tmp_path_factory):
    """The user's own may hold an older Gyre of the same version."""
    return tmp_path_factory.mktemp("maven")


def test_the_readme_sets_up_stock_spark_3_5(spark_conf, tmp_path):
    follow_the_readme(Path(os.environ["GYRE_PYSPARK_35"]), "3.5_2.12", spark_conf, tmp_path)


@pytest.mark.parametrize("line", ["3.5", "4.0"])
def test_the_jar_of_another_line_breaks_only_vortex_and_says_why(spark_submit, tmp_path, line):
    jars = list((DIST / "jars").glob(f"gyre-spark-{line}_*"))
    program = Path(__file__).parent / "package_programs" / "another_line.py"
    *_, rows, error = spark_submit(program, jars=jars, conf=PLUGIN).splitlines()
    assert rows == "5"
    assert f"Gyre's jar for Spark {line}, but Spark is 4.1" in error


@pytest.mark.parametrize("jdk", os.environ["GYRE_JDKS"].split())
def test_a_maven_project_needs_only_the_core(jdk, maven_cache, tmp_path):
    [snippet] = blocks("docs/java.md", "xml")
    pom = POM.format(from_the_manual=snippet.replace("/path/to/gyre", str(ROOT)))
    (tmp_path / "pom.xml").write_text(pom)
    sources = tmp_path / "src/main/java"
    sources.mkdir(parents=True)
    for example in ("WriteFlights", "ReadAndFilter"):
        shutil.copy(EXAMPLES / f"{example}.java", sources)
    maven = ["mvn", "--batch-mode", f"-Dmaven.repo.local={maven_cache}"]
    # Maven itself stays on the machine's JDK, which has the certificates for its repositories.
    javac = ["-Dmaven.compiler.fork=true", f"-Dmaven.compiler.executable={jdk}/bin/javac"]
    run(*maven, *javac, "compile", "dependency:copy-dependencies", folder=tmp_path)

    [core] = (tmp_path / "target" / "dependency").iterdir()
    java = [f"{jdk}/bin/java", "-cp", f"{core}:target/classes"]
    run(*java, "dev.gyre.examples.WriteFlights", "flights.vortex", folder=tmp_path)
    printed = run(*java, "dev.gyre.examples.ReadAndFilter", "flights.vortex", folder=tmp_path)
    assert printed.splitlines()[-1] == "72 minutes late from JFK"


def test_cargo_installs_the_command_from_git(tmp_path):
    """Installs the last commit. Unoptimised, since `make dist` tries the optimised build."""
    [command] = [block for block in blocks("docs/cli.md", "sh") if block.startswith("cargo")]
    install = command.replace("/path/to/gyre", str(ROOT)).split()
    run(*install, "--debug", "--root", ".", folder=tmp_path)

    gyre, text = tmp_path / "bin" / "gyre", "zip,city\n007,Oslo\n"
    (tmp_path / "in.csv").write_text(text)
    run(gyre, "convert", "in.csv", "cities.vortex", folder=tmp_path)
    run(gyre, "verify", "cities.vortex", folder=tmp_path)
    run(gyre, "convert", "cities.vortex", "out.csv", folder=tmp_path)
    assert (tmp_path / "out.csv").read_text() == text

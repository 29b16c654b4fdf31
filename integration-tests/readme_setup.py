"""Runs the README's Spark set-up as it is written, in a folder outside the checkout."""

import os
import re
import subprocess
from pathlib import Path

from conftest import DIST, PROGRAM_SECONDS, ROOT
from iceberg_setup import stock_jar

PROGRAM = Path(__file__).parent / "package_programs" / "files_and_table.py"

# Gives Spark a folder of jars in the place of its default repositories on the network.
OFFLINE_IVY = """<ivysettings>
  <settings defaultResolver="jars"/>
  <resolvers>
    <filesystem name="jars"><artifact pattern="{}/[artifact]-[revision].[ext]"/></filesystem>
  </resolvers>
</ivysettings>"""


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def follow_the_readme(venv, line, spark_conf, folder):
    """Checks plain files and an Iceberg table, with the PySpark in `venv` and the line's jars."""
    [command] = [block for block in blocks("README.md", "sh") if block.startswith("pyspark")]
    [create_table] = blocks("README.md", "sql")
    iceberg = stock_jar(f"spark-runtime-{line}")
    (folder / "dist").symlink_to(DIST)
    (folder / "ivy.xml").write_text(OFFLINE_IVY.format(iceberg.parent))
    (folder / "create.sql").write_text(create_table)
    ivy = {"spark.jars.ivy": folder / "ivy", "spark.jars.ivySettings": folder / "ivy.xml"}
    settings = spark_conf | ivy
    (folder / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    shell = subprocess.run(
        ["bash", "-c", command.replace("4.1_2.13", line)],
        input=PROGRAM.read_text(),
        cwd=folder,
        env=os.environ
        | {
            "PATH": f"{venv / 'bin'}:{os.environ['PATH']}",
            "PYSPARK_PYTHON": str(venv / "bin" / "python"),
            "SPARK_CONF_DIR": str(folder),
        },
        capture_output=True,
        text=True,
        timeout=PROGRAM_SECONDS,
        check=False,
    )
    assert shell.stdout.splitlines()[-1:] == [f"{line[:3]} 45 VORTEX"], shell.stderr[-20_000:]

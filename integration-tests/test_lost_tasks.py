"""Writes whose tasks die with their executor, or lose to a speculative copy."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import QUICK_JVM
from iceberg_setup import PLUGIN, PROGRAMS, catalog, report_in, runtime_jar
from s3_server import LOOPBACK, free_ports

DAEMON_OPTIONS = f"{QUICK_JVM} -Dspark.master.rest.enabled=false"


@pytest.fixture
def lose_tasks(spark_submit, gyre_jar, tmp_path):
    def run(how, master, conf):
        printed = spark_submit(
            PROGRAMS / "lost_tasks.py",
            how,
            str(tmp_path),
            jars=[gyre_jar, runtime_jar()],
            conf=catalog(tmp_path) | PLUGIN | conf,
            master=master,
        )
        report = report_in(printed)
        assert report["lost_attempts"] >= 2
        assert report["after"] == {"plain": report["expected"], "iceberg": report["expected"]}
        return report

    return run


def test_the_retry_finishes_the_writes_of_a_killed_executor(lose_tasks):
    report = lose_tasks("kill", "local-cluster[1,3,1024]", {})
    assert report["meanwhile"] == {"plain": report["before"], "iceberg": report["before"]}
    # Nobody is left to delete the half of an Iceberg file, but it is in no snapshot.
    assert (report["stored_files"], report["iceberg_files"]) == ({"plain": 2, "iceberg": 3}, 2)


@pytest.fixture
def two_hosts(tmp_path):
    """A standalone cluster on two loopback addresses. Spark speculates only on another host."""
    [port] = free_ports(1)
    master = f"spark://{LOOPBACK}:{port}"
    worker = ["worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", tmp_path / "work"]
    daemons = [
        ["master.Master", "--host", LOOPBACK, "--port", str(port)],
        *([*worker, "--host", host, master] for host in (LOOPBACK, "127.0.0.2")),
    ]
    with contextlib.ExitStack() as running:
        log = running.enter_context((tmp_path / "cluster.log").open("w"))
        for name, *arguments in daemons:
            launcher = Path(sys.executable).parent / "spark-class"
            process = subprocess.Popen(
                [launcher, f"org.apache.spark.deploy.{name}", "--webui-port", "0", *arguments],
                env=os.environ | {"SPARK_DAEMON_JAVA_OPTS": DAEMON_OPTIONS},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            running.enter_context(process)
            running.callback(os.killpg, process.pid, signal.SIGKILL)
        yield master


@pytest.mark.soak
def test_speculative_attempts_leave_each_row_once_and_no_other_file(lose_tasks, two_hosts):
    conf = {
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.cores.max": "2",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    }
    report = lose_tasks("speculate", two_hosts, conf)
    assert (report["stored_files"], report["iceberg_files"]) == ({"plain": 3, "iceberg": 3}, 3)

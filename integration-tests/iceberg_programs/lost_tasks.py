"""Stalls one executor in the middle of a plain write and of an Iceberg write.

With the argument `kill` it then kills that executor. Otherwise it waits for speculative copies of
the tasks to overtake it.
"""

import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import SparkSession

ROWS_OF_A_TASK = 200_000
PROCESS_ID = "reflect('java.lang.ProcessHandle', 'current')"

kill, warehouse = sys.argv[1] == "kill", Path(sys.argv[2])
spark = SparkSession.builder.getOrCreate()
folders = {"plain": warehouse / "plain", "iceberg": warehouse / "db" / "t"}
tables = {"plain": f"vortex.`{folders['plain']}`", "iceberg": "lake.db.t"}


def stored(name):
    return list(folders[name].rglob("*.vortex"))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, {name: stored(name) for name in folders}
        time.sleep(0.05)


def digest(table):
    return list(spark.sql(f"SELECT count(*), bit_xor(xxhash64(id, noise)) FROM {table}").first())


def append(name, query):
    if name == "plain":
        spark.sql(query).write.format("vortex").mode("append").save(str(folders[name]))
    else:
        spark.sql(query).writeTo(tables[name]).append()


# This layout writes each stripe out at once, so a stalled task has half a file on disk.
spark.conf.set("spark.sql.vortex.layout", "random-access")
spark.sql("""
    CREATE TABLE lake.db.t (id bigint, noise bigint) USING iceberg
    TBLPROPERTIES ('write.format.default' = 'vortex', 'write.vortex.layout' = 'random-access')""")
first_row = "SELECT -1L AS id, 0L AS noise"
for name in folders:
    append(name, first_row)
doomed = spark.sql(f"SELECT {PROCESS_ID} FROM range(0, 1, 1, 1)").first()[0]

# Speculation needs tasks that finish to compare with, and each executor must get one.
tasks = 1 if kill else 2
source = f"range(0, {tasks * ROWS_OF_A_TASK}, 1, {tasks})"
stalling = f"""
    SELECT id, IF(
      id % {ROWS_OF_A_TASK} = {ROWS_OF_A_TASK - 1} AND {PROCESS_ID} = '{doomed}',
      bigint(reflect('java.lang.Thread', 'sleep', 3600000L)),
      xxhash64(id)) AS noise
    FROM {source}"""
report = {
    "before": digest(f"({first_row})"),
    "expected": digest(f"({first_row} UNION ALL SELECT id, xxhash64(id) FROM {source})"),
}


def half_written(name):
    return [file for file in stored(name) if file.stat().st_size > 500_000]


if kill:
    with ThreadPoolExecutor() as threads:
        writes = [threads.submit(append, name, stalling) for name in folders]
        try:
            wait_until(lambda: all(map(half_written, folders)))
            report["meanwhile"] = {name: digest(table) for name, table in tables.items()}
        finally:
            os.kill(int(doomed), signal.SIGKILL)
        for write in writes:
            write.result()
else:
    tracker = spark._jsc.sc().statusTracker()
    for name in folders:
        wait_until(lambda: not any(each.numRunningTasks() for each in tracker.getExecutorInfos()))
        append(name, stalling)
    wait_until(lambda: not any(each.numRunningTasks() for each in tracker.getExecutorInfos()))

executors = spark._jsc.sc().statusStore().executorList(False)
executors = [executors.apply(i) for i in range(executors.size())]
report["lost_attempts"] = sum(each.totalTasks() - each.completedTasks() for each in executors)
report["after"] = {name: digest(table) for name, table in tables.items()}
report["stored_files"] = {name: len(stored(name)) for name in folders}
report["iceberg_files"] = spark.table("lake.db.t.files").count()
print(json.dumps(report))

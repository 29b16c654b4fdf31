"""Writes lineitem to many partitions in one task, and prints the size and the executor's memory."""

import json
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

source, partitions = sys.argv[1], int(sys.argv[2])
spark = SparkSession.builder.getOrCreate()
lineitem = spark.read.parquet(source)
own_pid = "reflect('org.apache.spark.util.Utils', 'getProcessName')"
pid = spark.sql(f"SELECT {own_pid} FROM range(0, 1, 1, 1)").first()[0].split("@")[0]


def resident(field):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) << 10


def write(table, rows):
    rows.coalesce(1).createOrReplaceTempView("rows")
    spark.sql(f"""
        CREATE TABLE {table} USING iceberg PARTITIONED BY (bucket({partitions}, l_orderkey))
        TBLPROPERTIES (
          'write.format.default' = 'vortex', 'write.distribution-mode' = 'none',
          'write.spark.fanout.enabled' = 'true')
        AS SELECT * FROM rows""")


# A small write first, so that the classes that the JVM loads are not taken for Gyre's memory.
write("lake.db.few", lineitem.where("l_orderkey < 20000"))
before = resident("VmRSS")
write("lake.db.lineitem", lineitem)
report = {"before": before, "peak": resident("VmHWM"), "after": resident("VmRSS")}
totals = "count(*) AS files, sum(record_count) AS rows, sum(file_size_in_bytes) AS bytes"
report |= spark.sql(f"SELECT {totals} FROM lake.db.lineitem.files").first().asDict()
print(json.dumps(report))

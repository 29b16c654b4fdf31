"""Reads and maintains, with stock Iceberg alone, the tables that with_gyre.py left."""

import json

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()


def outcome(job):
    try:
        job()
    except (Py4JJavaError, PySparkException) as error:
        return str(error)[:5000]
    return "done"


report = {
    name: sorted(row.id for row in spark.table(f"lake.db.{name}").collect())
    for name in ("events", "flat")
}
report["read_vortex"] = outcome(spark.table("lake.db.trips").collect)

iceberg = spark._jvm.org.apache.iceberg
trips = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, "lake.db.trips")
actions = iceberg.spark.actions.SparkActions.get(spark._jsparkSession)
far_future = 2**62
oldest = trips.snapshots().iterator().next().snapshotId()
report["jobs"] = [
    outcome(actions.deleteOrphanFiles(trips).olderThan(far_future).execute),
    outcome(trips.expireSnapshots().expireSnapshotId(oldest).commit),
    outcome(actions.expireSnapshots(trips).expireOlderThan(far_future).execute),
    outcome(actions.deleteOrphanFiles(trips).olderThan(far_future).execute),
]
print(json.dumps(report))

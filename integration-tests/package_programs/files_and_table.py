"""Writes and reads plain Vortex files and an Iceberg table of them."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.range(1000).write.format("vortex").save(sys.argv[1])
spark.read.format("vortex").load(sys.argv[1]).where("id < 10").writeTo("lake.db.t").tableProperty(
    "write.format.default", "vortex"
).create()
total = spark.sql("SELECT sum(id) FROM lake.db.t").first()[0]
file_format = spark.sql("SELECT file_format FROM lake.db.t.files").first()[0]
print(total, file_format)

"""Writes and reads plain Vortex files, and the Iceberg table that the README creates."""

from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.range(1000).write.format("vortex").save("files")
spark.read.format("vortex").load("files").createTempView("files")
spark.sql(Path("create.sql").read_text())
spark.sql("INSERT INTO lake.db.trips SELECT id, 'Oslo', id FROM files WHERE id < 10")
total = spark.sql("SELECT sum(id) FROM lake.db.trips").first()[0]
file_format = spark.sql("SELECT file_format FROM lake.db.trips.files").first()[0]
print(spark.version[:3], total, file_format)

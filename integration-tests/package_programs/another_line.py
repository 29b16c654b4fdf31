"""Queries Parquet files, and then tries Vortex, beside Gyre's jar for another line of Spark."""

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.range(10).write.parquet("parquet")
rows = spark.read.parquet("parquet")
print(rows.join(rows.where("id < 5"), "id").count())
try:
    rows.write.format("vortex").save("vortex")
except Py4JJavaError as error:
    print(error.java_exception.getMessage())

"""Joins an Iceberg table of Parquet files to itself."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.sql("CREATE TABLE lake.db.t USING iceberg AS SELECT id FROM range(10)")
rows = spark.sql("SELECT id FROM lake.db.t a JOIN lake.db.t b USING (id) WHERE a.id = 3").collect()
print(
    json.dumps(
        {"rows": rows, "rules": spark._jsparkSession.experimental().extraOptimizations().size()}
    )
)

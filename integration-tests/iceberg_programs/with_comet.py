"""Joins a Vortex table to Vortex files, and prints the answer and the plan that gave it."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.sql("""
    CREATE TABLE lake.db.sales USING iceberg TBLPROPERTIES ('write.format.default' = 'vortex')
    AS SELECT id, id % 100 AS shop FROM range(10000)""")
spark.sql("CREATE TABLE shops USING vortex AS SELECT id AS shop, id % 50 AS town FROM range(100)")
query = spark.sql("SELECT sum(id) FROM lake.db.sales JOIN shops USING (shop) WHERE town = 0")
rows = query.collect()
print(json.dumps({"rows": rows, "plan": query._jdf.queryExecution().executedPlan().toString()}))

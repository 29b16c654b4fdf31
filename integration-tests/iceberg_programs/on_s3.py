"""Writes a table of three files, scans it, and looks one row up."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
rows = "SELECT id, xxhash64(id) AS noise, 'name ' || id % 1000 AS name FROM range(0, 1500000, 1, 3)"
spark.sql(f"""
    CREATE TABLE lake.db.big USING iceberg TBLPROPERTIES ('write.format.default' = 'vortex')
    AS {rows}""")
report = {"files": spark.table("lake.db.big.files").count()}
for name, query in {
    "scan": "SELECT sum(id), bit_xor(noise), max(name) FROM {}",
    "point": "SELECT * FROM {} WHERE id = 777777",
}.items():
    report[name] = spark.sql(query.format("lake.db.big")).collect()
    report[f"{name}_expected"] = spark.sql(query.format(f"({rows})")).collect()
print(json.dumps(report))

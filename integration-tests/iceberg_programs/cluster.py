"""Does the same to a Vortex table and a Parquet table, and prints what each then holds."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
report = {}
for file_format in ("vortex", "parquet"):
    table = f"lake.db.{file_format}"
    spark.sql(f"""
        CREATE TABLE {table} USING iceberg
        TBLPROPERTIES (
          'write.format.default' = '{file_format}', 'write.delete.mode' = 'merge-on-read')
        AS SELECT id, 'name ' || id % 7 AS name, array(id / 4) AS list
        FROM range(0, 20000, 1, 2)""")
    spark.sql(f"DELETE FROM {table} WHERE id % 10 = 3")
    query = spark.sql(f"""
        SELECT * FROM {table} LEFT SEMI JOIN range(9990, 10010) AS few(k) ON id = k
        WHERE name LIKE 'name _'""")
    plan = query._jdf.queryExecution().executedPlan().toString()
    report[file_format] = {
        "rows": sorted(query.collect()),
        "columnar": "ColumnarToRow" in query._jdf.queryExecution().executedPlan().toString(),
        "pushed": "Reader: Gyre" in plan and "RuntimeConditions" in plan,
        "files": sorted(spark.sql(f"SELECT content, file_format FROM {table}.files").collect()),
    }

spark.sql("""
    CREATE TABLE lake.db.variants USING iceberg
    TBLPROPERTIES (
      'write.format.default' = 'vortex', 'format-version' = 3,
      'write.delete.mode' = 'merge-on-read')
    AS SELECT id, parse_json(string(id)) AS v FROM range(0, 3, 1, 1)""")
spark.sql("DELETE FROM lake.db.variants WHERE id = 1")
report["variants"] = spark.sql("SELECT to_json(v) FROM lake.db.variants").collect()

loader = spark._jvm.Thread.currentThread().getContextClassLoader()
gyre = loader.loadClass("dev.gyre.spark.GyrePlugin").getClassLoader()
iceberg = loader.loadClass("org.apache.iceberg.FileFormat").getClassLoader()
report["same_loader"] = gyre.equals(iceberg)
report["version"] = spark._jvm.org.apache.iceberg.IcebergBuild.version()
print(json.dumps(report))

"""Runs the code of docs/iceberg.md, and leaves tables behind for others to read."""

import json
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

manual, foreign_file = Path(sys.argv[1]).read_text(), sys.argv[2]
spark = SparkSession.builder.getOrCreate()
iceberg = spark._jvm.org.apache.iceberg


def code_under(heading, language):
    section = re.split(r"\n#+ ", manual.split(f"# {heading}\n")[1])[0]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


def run_section(heading, table="events"):
    """Returns the result of the last statement."""
    statements = code_under(heading, "sql").replace("db.events", f"db.{table}").split(";")[:-1]
    return [spark.sql(statement).collect() for statement in statements][-1]


def column(query):
    return sorted(row[0] for row in spark.sql(query).collect())


def formats(files):
    return sorted(set(column(f"SELECT concat(content, ' ', file_format) FROM lake.db.{files}")))


def delete_by_equality(table_name, key):
    """Spark writes no equality deletes, so this goes through Iceberg's Java API."""
    table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, table_name)
    keys = table.schema().select(["id"])
    row = iceberg.data.GenericRecord.create(keys)
    row.setField("id", key)
    partition = iceberg.data.GenericRecord.create(table.spec().partitionType())
    if table.spec().isPartitioned():
        partition.set(0, key % 2)
    writer = (
        iceberg.formats.FormatModelRegistry.equalityDeleteWriteBuilder(
            iceberg.FileFormat.fromString("vortex"),
            iceberg.data.Record._java_lang_class,
            iceberg.io.OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(),
        )
        .schema(keys)
        .equalityFieldIds([1])
        .spec(table.spec())
        .partition(partition)
        .build()
    )
    writer.write(row)
    writer.close()
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit()


report = {}
run_section("Set-up")
exec(code_under("Adding Vortex files", "python"), {"spark": spark, "locations": [foreign_file]})
report["trips"] = column("SELECT concat_ws(' ', *) FROM lake.db.trips")
trips = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, "lake.db.trips")
records = iceberg.data.IcebergGenerics.read(trips).build().iterator()
report["trip_records"] = sorted(record.toString() for record in records)
spark.sql("UPDATE lake.db.trips SET fare = 9 WHERE id = 2")
report["live_files"] = column("SELECT file_path FROM lake.db.trips.files")

for name, partitioning in (("events", "PARTITIONED BY (part)"), ("flat", "")):
    spark.sql(f"""
        CREATE TABLE lake.db.{name} USING iceberg {partitioning}
        TBLPROPERTIES (
          'write.delete.mode' = 'merge-on-read', 'commit.manifest.min-count-to-merge' = 2)
        AS SELECT int(id), int(id % 2) AS part FROM range(0, 10, 1, 1)""")

spark.sql("INSERT OVERWRITE lake.db.events SELECT * FROM lake.db.events")
report["history"] = column("SELECT snapshot_id FROM lake.db.events.snapshots")
report["trial_rows"] = run_section("Trying it on a branch")[0][0]
report["during_trial"] = [formats("events.files"), formats("events.all_files")]
run_section("Undoing the trial")
report["history_after_trial"] = column("SELECT snapshot_id FROM lake.db.events.snapshots")
report["after_trial"] = formats("events.all_files")

for name in ("events", "flat"):
    run_section("From Parquet to Vortex", name)
    spark.sql(f"DELETE FROM lake.db.{name} WHERE id = 4")
    delete_by_equality(f"lake.db.{name}", 5)
    report[f"{name}_in"] = formats(f"{name}.files")
    report[f"{name}_left"] = run_section("From Vortex to Parquet", name)[0][0]

for name, changes in {
    "one_delete": ["DELETE FROM {} WHERE id = 4"],
    "new_field": ["ALTER TABLE {} ADD PARTITION FIELD part", "INSERT INTO {} VALUES (10, 0)"],
    "emptied": ["DELETE FROM {}"],
}.items():
    spark.sql(f"""
        CREATE TABLE lake.db.{name} USING iceberg
        TBLPROPERTIES ('write.format.default' = 'vortex', 'write.delete.mode' = 'merge-on-read')
        AS SELECT int(id), int(id % 2) AS part FROM range(0, 10, 1, 1)""")
    for change in changes:
        spark.sql(change.format(f"lake.db.{name}"))
    report[f"{name}_left"] = run_section("From Vortex to Parquet", name)[0][0]

spark.sql("""
    CREATE TABLE lake.db.raw_text USING iceberg TBLPROPERTIES ('write.format.default' = 'vortex')
    AS SELECT array(string(X'636166E9')) AS raw, 'café' AS clean""")
report["raw_text"] = column("SELECT file_path FROM lake.db.raw_text.files")

for file_format in ("vortex", "parquet"):
    spark.sql(f"""
        CREATE TABLE lake.db.types_{file_format} USING iceberg
        TBLPROPERTIES ('write.format.default' = '{file_format}')
        AS SELECT id, n % 3 = 0 AS flag, int(n % 50) AS small, n / 8 AS real,
          CAST(n / 100 AS decimal(15, 2)) AS price, date_add(DATE'1999-12-31', int(n % 900)) AS day,
          timestamp_seconds(n) AS at, 'mode ' || n % 5 AS mode, 'a comment on é' || n AS comment,
          array(n, 1) AS list, named_struct('x', n) AS nested, map('k', n) AS entries
        FROM (SELECT id, IF(id % 11 = 0, NULL, id) AS n FROM range(0, 30000, 1, 1))""")
    report[file_format] = column(f"SELECT file_path FROM lake.db.types_{file_format}.files")
print(json.dumps(report))

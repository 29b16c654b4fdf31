package dev.gyre.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.udf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.VortexFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;

class WriteTest extends SparkTest {
  private DataFrameWriter<Row> writing(String query) {
    return sql(query).write().format("vortex");
  }

  private Dataset<Row> table() {
    return reader().load(path("t"));
  }

  @Test
  void everySaveMode() {
    writing("SELECT 1 AS x").save(path("t"));
    assertFails(() -> writing("SELECT 2 AS x").save(path("t")), "PATH_ALREADY_EXISTS");
    writing("SELECT 3 AS x").mode("ignore").save(path("t"));
    writing("SELECT 4 AS x").mode("append").save(path("t"));
    assertRows(table(), "(1)", "(4)");
    writing("SELECT 5 AS x").mode("overwrite").save(path("t"));
    assertRows(table(), "(5)");
  }

  @Test
  void dynamicOverwriteKeepsOtherPartitions() {
    writing("SELECT * FROM VALUES (1, 'a'), (2, 'b') t(x, p)").partitionBy("p").save(path("t"));
    table()
        .where("p = 'b'")
        .selectExpr("x + 1 AS x", "p")
        .write()
        .format("vortex")
        .partitionBy("p")
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .save(path("t"));
    assertRows(table(), "(1, 'a')", "(3, 'b')");
  }

  @Test
  void overwritingTheInputIsRefusedBeforeAnythingIsDeleted() {
    writing("SELECT 1 AS x").save(path("t"));
    assertFails(
        () -> table().write().format("vortex").mode("overwrite").save(path("t")),
        "UNSUPPORTED_OVERWRITE");
    table().createOrReplaceTempView("source");
    String overwrite = "INSERT OVERWRITE DIRECTORY '%s' USING vortex SELECT * FROM source";
    assertFails(() -> sql(overwrite.formatted(path("t"))), "UNSUPPORTED_OVERWRITE");
    Dataset<Row> oneFile = reader().load(filesIn(path("t")).get(0).toString());
    assertFails(
        () -> oneFile.write().format("vortex").mode("overwrite").save(path("t")),
        "UNSUPPORTED_OVERWRITE");
    assertRows(table(), "(1)");
  }

  @Test
  void maxRecordsPerFileRollsFiles() {
    writing("SELECT * FROM range(0, 10, 1, 1)").option("maxRecordsPerFile", 4).save(path("t"));
    assertRows(table().groupBy("_metadata.file_name").count().select("count"), "(4)", "(4)", "(2)");
    assertThat(filesIn(path("t"))).allMatch(file -> file.toString().endsWith(".vortex"));
  }

  @Test
  void optionsReachTheWriter() throws IOException {
    String rows =
        "SELECT concat(repeat(md5(string(id % 4000)), 3), id) AS Text FROM range(0, 30000, 1, 1)";
    writing(rows).save(path("default"));
    writing(rows).option("light", true).save(path("light"));
    writing(rows).option("light", true).option("compact", true).save(path("compact"));
    writing(rows).option("light", true).option("column.Text.compact", true).save(path("column"));
    writing(rows).option("layout", "random-access").save(path("layout"));
    set("spark.sql.vortex.metadata.Owner", "me");
    writing(rows).option("edition", "core2025.05.0").save(path("edition"));

    assertThat(size("default")).isLessThan(size("light"));
    assertThat(size("compact")).isLessThan(size("light")).isEqualTo(size("column"));
    assertThat(size("layout")).isNotIn(size("default"), size("light"));
    assertSameRows(reader().load(path("edition")), sql(rows));
    try (VortexFile file = VortexFile.open(filesIn(path("edition")).get(0))) {
      assertThat(file.metadata("Owner").orElseThrow())
          .asString(StandardCharsets.UTF_8)
          .isEqualTo("me");
    }
  }

  private long size(String folder) {
    return filesIn(path(folder)).get(0).toFile().length();
  }

  @Test
  void badOptionsFailBeforeAnyFileIsMade() {
    assertFails(
        () -> writing("SELECT 1 AS x").option("layout", "fast").save(path("a")),
        "'layout'",
        "random-access");
    assertFails(
        () -> writing("SELECT 1 AS x").option("column.y.compact", true).save(path("b")),
        "\"y\", but no such column");
    assertFails(
        () -> writing("SELECT map(1, 2) AS m").option("edition", "core2025.05.0").save(path("c")),
        "core2025.05.0");
    assertThat(filesIn(directory.toString())).isEmpty();
  }

  @Test
  void aSessionsColumnOptionIsForTheWritesThatHaveTheColumn() {
    set("spark.sql.vortex.column.x.encodings", "no.such.encoding");
    assertRows(roundTrip(sql("SELECT 1 AS y")), "(1)");
    writing("SELECT 1 AS x, 2 AS y").partitionBy("x").save(path("t"));
    assertRows(table(), "(2, 1)");
    assertFails(() -> write(sql("SELECT 1 AS x")), "no.such.encoding");
  }

  /** Passes ids through, but fails in the middle of the first {@code attempts} of a task. */
  private static Column failing(int attempts) {
    UDF1<Long, Long> identity =
        id -> {
          if (id == 150_000 && TaskContext.get().attemptNumber() < attempts) {
            throw new IllegalStateException("Planned failure");
          }
          return id;
        };
    return udf(identity, DataTypes.LongType).apply(col("id")).as("id");
  }

  @Test
  void aRetriedTaskLeavesEachRowOnce() {
    spark.range(0, 200_000, 1, 2).select(failing(1)).write().format("vortex").save(path("t"));
    assertRows(table().selectExpr("count(*)", "count(DISTINCT id)"), "(200000, 200000)");
    assertThat(filesIn(path("t"))).hasSize(2);
  }

  @Test
  void aFailedJobLeavesNothing() {
    Dataset<Row> rows = spark.range(0, 200_000, 1, 1).select(failing(2));
    assertFails(() -> rows.write().format("vortex").save(path("t")), "Planned failure");
    assertThat(Path.of(path("t"))).isEmptyDirectory();
  }
}

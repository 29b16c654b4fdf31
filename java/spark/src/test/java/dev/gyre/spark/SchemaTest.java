package dev.gyre.spark;

import static dev.gyre.spark.testing.Plans.nodes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.DType;
import dev.gyre.TimeUnit;
import dev.gyre.VortexWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalTime;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.test.ExamplePoint;
import org.apache.spark.sql.test.ExamplePointUDT;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How types map, and how a table's schema is matched to each file's. */
class SchemaTest extends SparkTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theRarerTypesComeBackAsFromParquet(boolean codegen) {
    set("spark.sql.timeType.enabled", true);
    set("spark.sql.codegen.wholeStage", codegen);
    Dataset<Row> rows =
        spark
            .range(3)
            .selectExpr(
                "IF(id = 0, NULL, parse_json(concat('{\"a\": [', id, ', \"b\"]}'))) AS v",
                "array(named_struct('v', parse_json(string(id)))) AS vs",
                "TIME'12:34:56.789012' AS t",
                "NULL AS nothing",
                "map(named_struct('k', id), array(id, NULL)) AS m",
                "array('a' COLLATE UNICODE_CI) AS collated",
                "INTERVAL '5' HOUR AS hours",
                "id AS `a.b ``c`");
    rows.write().parquet(path("parquet"));
    Dataset<Row> parquet = spark.read().parquet(path("parquet"));
    Dataset<Row> vortex = roundTrip(rows);
    assertThat(vortex.schema()).isEqualTo(parquet.schema());
    assertSameRows(vortex, parquet);
    String filter = "t > TIME'12:00:00' AND v IS NOT NULL AND nothing IS NULL AND `a.b ``c` < 2";
    assertRows(vortex.where(filter).selectExpr("variant_get(v, '$.a[0]', 'int')"), "(1)");
  }

  @Test
  void userDefinedTypesSurvive() {
    StructType schema = new StructType().add("point", new ExamplePointUDT());
    Dataset<Row> rows =
        spark.createDataFrame(List.of(RowFactory.create(new ExamplePoint(1, 2))), schema);
    Dataset<Row> read = roundTrip(rows);
    assertThat(read.schema()).isEqualTo(schema);
    assertSameRows(read.where("point IS NOT NULL"), rows);
  }

  @Test
  void aTypeThatVortexLacksIsRefusedByName() {
    assertFails(() -> write(sql("SELECT make_interval(1) AS span")), "span", "Vortex");
  }

  @Test
  void unsignedIntegersWiden() throws IOException {
    BigInteger large = new BigInteger("18446744073709551615");
    Dataset<Row> bytes = reader().load(writeColumn("x", DType.u8(), 200, 3));
    Dataset<Row> longs = reader().load(writeColumn("x", DType.u64(), large, 3));
    assertRows(bytes.where("x > 127"), "(200)");
    assertRows(longs.where("x > 9223372036854775807"), "(" + large + ")");
    assertRows(longs.selectExpr("min(x)", "max(x)"), "(3, " + large + ")");
  }

  @Test
  void nanosecondsRoundDownOrReadAsLongs() throws IOException {
    DType type = DType.timestamp(TimeUnit.NANOSECONDS, "UTC");
    String file =
        writeColumn("x", type, Instant.EPOCH.minusNanos(1), Instant.EPOCH.plusNanos(1999));
    assertRows(reader().load(file).selectExpr("unix_micros(x)"), "(-1)", "(1)");
    assertRows(reader().option("nanosAsLong", true).load(file), "(-1)", "(1999)");
    assertRows(reader().schema("x BIGINT").load(file).where("x > 1998"), "(1999)");
  }

  @Test
  void timestampsOfSeveralUnitsReadAsLongsAreAllNanoseconds() throws IOException {
    Instant second = Instant.ofEpochSecond(1);
    String[] files = {
      writeColumn("x", DType.timestamp(TimeUnit.NANOSECONDS, "UTC"), second.plusNanos(1)),
      writeColumn("x", DType.timestamp(TimeUnit.MICROSECONDS, "UTC"), second.plusNanos(2000)),
      writeColumn("x", DType.timestamp(TimeUnit.SECONDS, "UTC"), second)
    };
    Path first = Files.move(Path.of(files[0]), directory.resolve("-first.vortex"));
    files[0] = first.toString();
    for (Dataset<Row> rows :
        List.of(
            reader().option("nanosAsLong", true).load(files),
            reader().option("nanosAsLong", true).option("mergeSchema", true).load(files),
            reader().schema("x BIGINT").load(files))) {
      assertRows(rows, "(1000000000)", "(1000000001)", "(1000002000)");
      assertRows(rows.where("x > 1000000000 AND x < 1000002001"), "(1000000001)", "(1000002000)");
      assertRows(rows.selectExpr("min(x)", "max(x)"), "(1000000000, 1000002000)");
      assertRows(rows.orderBy(rows.col("x").desc()).limit(1), "(1000002000)");
    }
  }

  @Test
  void timesOfDayAreIntervalsUnlessTheSessionHasTime() throws IOException {
    String file = writeColumn("x", DType.time(TimeUnit.SECONDS), LocalTime.of(1, 2, 3));
    assertRows(reader().load(file).where("x > INTERVAL '1' HOUR"), "(PT1H2M3S)");
    set("spark.sql.timeType.enabled", true);
    assertRows(reader().load(file).where("x > TIME'01:02:02.5'"), "(01:02:03)");
  }

  @Test
  void aTimestampBeyondSparksRangeIsAnError() throws IOException {
    DType type = DType.timestamp(TimeUnit.SECONDS, "UTC");
    Dataset<Row> rows = reader().load(writeColumn("far", type, Instant.ofEpochSecond(1L << 50)));
    assertFails(rows::collectAsList, "column \"far\"", "beyond the range of timestamp(us");
    assertFails(() -> rows.selectExpr("max(far)").collectAsList(), "column \"far\"");
    assertRows(
        reader().schema("far DECIMAL(38, 0)").load(rows.inputFiles()),
        "(" + (1L << 50) + "000000000)");
  }

  @Test
  void aColumnThatSparkCannotHoldFailsOnlyTheQueriesThatUseIt() throws IOException {
    Path file = directory.resolve("wide.vortex");
    DType schema =
        DType.struct(DType.field("id", DType.i32()), DType.field("huge", DType.decimal(50, 0)));
    try (VortexWriter writer = VortexWriter.create(file, schema)) {
      writer.writeRow(7, BigDecimal.TEN.pow(45));
      writer.finish();
    }
    Dataset<Row> rows = reader().option("ignoreCorruptFiles", true).load(file.toString());
    assertRows(rows.select("id"), "(7)");
    for (Dataset<Row> query :
        List.of(rows, rows.where("huge IS NULL").select("id"), rows.selectExpr("max(huge)"))) {
      assertFails(query::collectAsList, "column \"huge\"", "decimal(50,0)");
    }
  }

  @Test
  void aSchemaThatWouldLoseValuesIsAnError() {
    String file = write(sql("SELECT named_struct('n', 5000000000) AS s"));
    Dataset<Row> rows = reader().schema("s STRUCT<n: INT>").load(file);
    assertFails(rows::collectAsList, "column \"s.n\"", "holds i64", "read as i32");
    assertFails(() -> rows.where("s.n = 1").count(), "column \"s.n\"");
  }

  @Test
  void namesFollowSparksRuleForLetterCase() {
    String upper = write(sql("SELECT 1 AS COL, named_struct('FIELD', 2) AS S"));
    Dataset<Row> lower = reader().schema("col INT, s STRUCT<field: INT>").load(upper);
    assertRows(lower.where("col = 1 AND s.field = 2"), "(1, (2))");

    set("spark.sql.caseSensitive", true);
    assertRows(reader().schema("col INT").load(upper), "(null)");
    String both = write(sql("SELECT 1 AS a, 2 AS A"));
    assertRows(reader().load(both).where("A = 2"), "(1, 2)");
    set("spark.sql.caseSensitive", false);
    assertFails(() -> reader().load(both), "COLUMN_ALREADY_EXISTS");
    assertFails(() -> reader().schema("a INT").load(both).collectAsList(), "[\"a\", \"A\"]");
  }

  @Test
  void aStructWithNoneOfItsFieldsKeepsItsNulls() {
    String file = write(sql("SELECT * FROM VALUES (named_struct('a', 1)), (NULL) t(s)"));
    Dataset<Row> rows = reader().schema("s STRUCT<b: ARRAY<INT>>").load(file);
    assertRows(rows, "((null))", "(null)");
    assertRows(rows.where("s IS NOT NULL AND s.b IS NULL"), "((null))");
  }

  @Test
  void mergingAddsFieldsAndWidensNumbers() {
    String first =
        write(sql("SELECT 1 AS n, 1.5 AS d, 1F AS f, array(named_struct('a', 1Y)) AS s"));
    String second =
        write(
            sql(
                "SELECT 5000000000 AS N, 100.25 AS d, 2D AS f, "
                    + "array(named_struct('b', 'x', 'a', 300S)) AS s, true AS extra"));
    Dataset<Row> merged = reader().option("mergeSchema", true).load(first, second);
    assertRows(
        merged.selectExpr("n", "d", "f", "s.a", "s.b", "extra"),
        "(1, 1.50, 1.0, [1], [null], null)",
        "(5000000000, 100.25, 2.0, [300], ['x'], true)");

    set("spark.sql.vortex.mergeSchema", true);
    String clash = write(sql("SELECT 'one' AS n"));
    assertFails(() -> reader().load(first, clash), "Cannot merge column 'n'", "INT", "STRING");
  }

  @Test
  void aFileThatIsOneBareColumnHasAColumnNamedValue() throws IOException {
    Path file = directory.resolve("bare.vortex");
    try (VortexWriter writer = VortexWriter.create(file, DType.utf8())) {
      writer.writeRow("a");
      writer.writeRow("b");
      writer.finish();
    }
    assertRows(reader().load(file.toString()).where("value > 'a'"), "('b')");
  }

  @Test
  void nestedDataSpansBatchesAndChunks() {
    Dataset<Row> rows =
        spark
            .range(150_000)
            .selectExpr(
                "IF(id % 5 = 0, NULL, sequence(id, id + id % 3)) AS list",
                "map(string(id % 11), named_struct('x', id, 'y', array(string(id)))) AS m");
    String digest = "bit_xor(xxhash64(list, map_entries(m)))";
    assertSameRows(roundTrip(rows).selectExpr(digest), rows.selectExpr(digest));
  }

  @Test
  void thousandsOfColumnsRoundTrip() {
    roundTripColumns(3_000);
  }

  @Test
  @Tag("soak")
  void manyThousandsOfColumnsRoundTrip() {
    roundTripColumns(15_000);
  }

  private void roundTripColumns(int width) {
    StructType schema =
        DataTypes.createStructType(
            IntStream.range(0, width)
                .mapToObj(i -> DataTypes.createStructField("c" + i, DataTypes.IntegerType, true))
                .toList());
    List<Row> rows =
        IntStream.range(0, 20)
            .mapToObj(row -> RowFactory.create(IntStream.range(row, row + width).boxed().toArray()))
            .toList();
    Dataset<Row> table = roundTrip(spark.createDataFrame(rows, schema));
    assertThat(table.collectAsList()).isEqualTo(rows);

    Dataset<Row> narrow = table.where("c0 = 3").select("c" + (width - 1));
    assertRows(narrow, "(" + (width + 2) + ")");
    assertThat(nodes(narrow, BatchScanExec.class)).hasSize(1);
  }
}

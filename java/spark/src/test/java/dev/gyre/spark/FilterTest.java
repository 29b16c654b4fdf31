package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.DType;
import dev.gyre.TimeUnit;
import dev.gyre.spark.testing.AwkwardText;
import java.io.IOException;
import java.time.Instant;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Filters that have given wrong rows in other readers, through both V2 and V1. */
@ParameterizedClass
@ValueSource(strings = {"", "vortex"})
class FilterTest extends SparkTest {
  @Parameter String v1Sources;

  @BeforeEach
  void chooseApi() {
    set("spark.sql.sources.useV1SourceList", v1Sources);
  }

  private Dataset<Row> column(String type, String values) {
    return roundTrip(sql("SELECT CAST(x AS %s) AS x FROM VALUES %s t(x)".formatted(type, values)));
  }

  @Test
  void nanIsTheGreatestFloat() {
    Dataset<Row> rows = column("DOUBLE", "('1'), ('2'), ('NaN'), ('NaN')");
    for (String filter :
        new String[] {
          "x >= double('NaN')",
          "x > 100",
          "x = double('NaN')",
          "NOT (x BETWEEN 0 AND 5)",
          "isnan(x)"
        }) {
      assertRows(rows.where(filter), "(NaN)", "(NaN)");
    }
    assertRows(rows.selectExpr("min(x)", "max(x)"), "(1.0, NaN)");
    assertRows(column("FLOAT", "('NaN'), (NULL)").selectExpr("min(x)", "max(x)"), "(NaN, NaN)");
  }

  @Test
  void theTwoZerosAreEqualAndKeepTheirSigns() {
    Dataset<Row> rows = roundTrip(spark.range(32768).selectExpr("0.0D * (id - 16384) AS x"));
    assertThat(rows.where("x = 0.0").count()).isEqualTo(32768);
    assertThat(rows.where("x < 0.0").count()).isZero();
    assertRows(rows.selectExpr("count_if(string(x) = '-0.0')"), "(16384)");
  }

  @Test
  void nullsFollowThreeValuedLogic() {
    Dataset<Row> rows = column("INT", "(NULL), (1), (2)");
    assertRows(rows.where("NOT (x <=> 1)"), "(null)", "(2)");
    assertRows(rows.where("x NOT IN (1, NULL)"));
    assertRows(rows.where("x IN (1, NULL)"), "(1)");
    assertRows(rows.where("x NOT IN (1)"), "(2)");
  }

  @Test
  void decimalLiteralsAreNotRounded() {
    Dataset<Row> rows = column("DECIMAL(7, 2)", "(100.00), (100.01)");
    assertRows(rows.where("x = 100"), "(100.00)");
    assertRows(rows.where("x > 100.005"), "(100.01)");
    assertRows(rows.where("x < 1e20"), "(100.00)", "(100.01)");
  }

  @Test
  void timestampLiteralsAreNotRounded() throws IOException {
    for (long first : new long[] {1, -2}) {
      Instant[] seconds = {Instant.ofEpochSecond(first), Instant.ofEpochSecond(first + 1)};
      DType type = DType.timestamp(TimeUnit.SECONDS, "UTC");
      Dataset<Row> rows = reader().load(writeColumn("x", type, (Object[]) seconds));
      String between = "timestamp_millis(%d)".formatted(first * 1000 + 500);
      assertRows(rows.where("x < " + between), "(" + seconds[0] + ")");
      assertThat(rows.where("x != " + between).count()).isEqualTo(2);
      assertRows(rows.where("x = " + between));
    }
  }

  @Test
  void nanosecondsAreFilteredAsSparkSeesThem() throws IOException {
    Object[] nanos = new Object[7];
    long[] counts = {-1001, -1, 0, 999, 1000, 1999};
    for (int i = 0; i < counts.length; i++) {
      nanos[i] = Instant.EPOCH.plusNanos(counts[i]);
    }
    DType type = DType.timestamp(TimeUnit.NANOSECONDS, "UTC").asNullable();
    Dataset<Row> rows = reader().load(writeColumn("x", type, nanos));
    Dataset<Row> seen =
        sql(
            "SELECT timestamp_micros(x) AS x FROM VALUES (-2), (-1), (0), (0), (1), (1), (NULL) t(x)");
    for (String op : new String[] {"=", "<=>", "<", "<=", ">", ">="}) {
      String filter = "x %s timestamp_micros(0)".formatted(op);
      assertSameRows(rows.where(filter), seen.where(filter));
      assertSameRows(rows.where("NOT " + filter), seen.where("NOT " + filter));
    }
    String in = "x IN (timestamp_micros(-1), timestamp_micros(1))";
    assertSameRows(rows.where(in), seen.where(in));
    assertSameRows(rows.selectExpr("min(x)", "max(x)"), seen.selectExpr("min(x)", "max(x)"));
  }

  @Test
  void datesThatTheOldCalendarLacksAreFound() {
    set("spark.sql.datetime.java8API.enabled", false);
    Dataset<Row> rows = column("DATE", "('1582-10-10'), ('1582-10-15'), ('2020-01-01')");
    assertRows(rows.where("x = DATE'1582-10-10'").selectExpr("string(x)"), "('1582-10-10')");
    assertRows(rows.where("x > DATE'2000-01-01'").selectExpr("string(x)"), "('2020-01-01')");
  }

  @Test
  void collationsDecideEqualityAndOrder() {
    Dataset<Row> rows = column("STRING COLLATE UTF8_LCASE", "('a'), ('A'), ('b'), ('C')");
    assertRows(rows.where("x = 'a'"), "('a')", "('A')");
    assertRows(rows.where("startswith(x, 'B')"), "('b')");
    assertRows(rows.selectExpr("lower(min(x))", "max(x)"), "('a', 'C')");
    assertRows(rows.orderBy(rows.col("x").desc()).limit(1), "('C')");
    assertRows(
        column("STRING COLLATE UTF8_BINARY_RTRIM", "('a '), ('b')").where("x = 'a'"), "('a ')");
    Dataset<Row> plain = column("STRING", "('a'), ('A'), ('b')");
    assertRows(plain.where("x COLLATE UTF8_LCASE = 'a'"), "('a')", "('A')");
  }

  @Test
  void textStaysText() {
    Dataset<Row> expected = AwkwardText.table(spark);
    Dataset<Row> read = roundTrip(expected);
    assertThat(read.columns()).isEqualTo(expected.columns());
    assertSameRows(read, expected);
    assertThat(AwkwardText.searches(expected).count()).isEqualTo(2L * AwkwardText.TEXTS.size());
    assertSameRows(AwkwardText.searches(read), AwkwardText.searches(expected));
    String extremes = "struct(min(`a.b`), max(```tick```), count(tick))";
    assertSameRows(read.selectExpr(extremes), expected.selectExpr(extremes));
  }

  @Test
  void aDottedNameIsNeverTakenForAField() {
    set("spark.sql.optimizer.nestedPredicatePushdown.supportedFileSources", "vortex");
    Dataset<Row> rows =
        roundTrip(sql("SELECT 1 AS `a.b`, named_struct('b', 2) AS a, 3 AS ```x y```, 4 AS `x y`"));
    assertThat(rows.where("`a.b` = 1 AND a.b = 2 AND ```x y``` = 3 AND `x y` = 4").count()).isOne();
  }

  @Test
  void uuidsAreFilteredAsText() throws IOException {
    String low = "0a0b0c0d-0000-4000-8000-00000000000f";
    String high = "f0000000-0000-4000-8000-000000000001";
    Dataset<Row> rows =
        reader().load(writeColumn("x", DType.uuid(), UUID.fromString(low), UUID.fromString(high)));
    assertRows(rows.where("x = '%s'".formatted(low)), "('" + low + "')");
    assertRows(rows.where("x = upper('%s')".formatted(low)));
    assertRows(rows.where("x > 'e'").limit(5), "('" + high + "')");
    assertRows(rows.selectExpr("min(x)", "count(x)"), "('" + low + "', 2)");
  }

  @Test
  void aColumnThatTheFileLacksIsNull() {
    Dataset<Row> rows = reader().schema("id LONG, y INT").load(write(spark.range(2).toDF()));
    assertRows(rows.where("y IS NULL AND id = 1"), "(1, null)");
    assertRows(rows.where("y != 1"));
    assertRows(rows.where("NOT (y <=> 1) AND (y = id OR id = 0)"), "(0, null)");
    assertRows(rows.selectExpr("count(y)", "max(y)", "count(*)"), "(0, null, 2)");
  }

  @Test
  void widenedColumnsKeepTheirRows() {
    String narrow = write(sql("SELECT 1 AS i, 2 AS j, 0.1F AS f, 1.5 AS d, DATE'2020-01-02' AS t"));
    Dataset<Row> rows =
        reader()
            .schema("i LONG, j DOUBLE, f DOUBLE, d DECIMAL(30, 3), t TIMESTAMP_NTZ")
            .load(narrow);
    assertRows(
        rows.where(
            "i < 5000000000 AND j > 1.5 AND f > 0.1D AND d = 1.5 AND t < '2020-01-02 01:00'"),
        "(1, 2.0, 0.10000000149011612, 1.500, 2020-01-02T00:00)");
    assertRows(rows.where("j = 2.5 OR t > '2020-01-02 00:00:01'"));
  }
}

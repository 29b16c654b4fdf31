package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.testing.NoNativeLeaks;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Scans that Spark abandons or outlives must free their memory and harm nothing. */
class LifetimeTest extends SparkTest {
  private Dataset<Row> texts() {
    return roundTrip(spark.range(200_000).selectExpr("concat('row ', id) AS text"));
  }

  @Test
  void anotherThreadMayReadVectorsAfterTheTaskHasClosedThem() throws InterruptedException {
    Dataset<Row> rows = texts();
    rows.createOrReplaceTempView("texts");
    for (int run = 0; run < 5; run++) {
      assertThat(rows.javaRDD().pipe("cat").take(1)).containsExactly("[row 0]");
      assertRows(sql("SELECT TRANSFORM(text) USING 'cat' AS text FROM texts LIMIT 1"), "('row 0')");
    }
    NoNativeLeaks.check();
  }

  @Test
  void scansThatStopEarlyFreeEverything() throws InterruptedException {
    set("spark.sql.files.maxPartitionBytes", 1024);
    for (String v1Sources : new String[] {"", "vortex"}) {
      set("spark.sql.sources.useV1SourceList", v1Sources);
      set("spark.sql.files.maxPartitionNum", 250);
      // The map keeps the limit from the scan, so that each task walks away from an open one.
      Dataset<String> mapped =
          texts().map((MapFunction<Row, String>) row -> row.getString(0), Encoders.STRING());
      assertThat(mapped.limit(3).selectExpr("count(value)").first().getLong(0)).isEqualTo(3);
      NoNativeLeaks.check();
    }
  }

  @Test
  void valuesOfMegabytesComeInBatchesThatFitTheHeap() {
    // Together they are larger than this JVM's heap.
    Dataset<Row> rows =
        spark.range(0, 600, 1, 1).selectExpr("concat(id, repeat('0123456789', 200000)) AS large");
    assertRows(roundTrip(rows).selectExpr("sum(octet_length(large))"), "(1200001690)");
  }
}

package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.RawText;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Strings that are not UTF-8, in one file of two. */
class RawTextTest extends SparkTest {
  @ParameterizedTest
  @ValueSource(strings = {"parquet", "parquet,vortex"})
  void theyComeBackAndCompareAsFromParquet(String v1Sources) {
    set("spark.sql.sources.useV1SourceList", v1Sources);
    for (String format : new String[] {"parquet", "vortex"}) {
      for (String rows : RawText.FILES) {
        sql(rows).coalesce(1).write().format(format).mode("append").save(path(format));
      }
      Dataset<Row> read =
          spark.read().format(format).option("mergeSchema", true).load(path(format));
      read.createOrReplaceTempView(format + "_rows");
    }
    assertThat(spark.table("vortex_rows").schema()).isEqualTo(spark.table("parquet_rows").schema());
    assertRows(sql("SELECT hex(s) FROM vortex_rows WHERE id = 1"), "('636166E9')");
    for (String query : RawText.QUERIES) {
      assertSameRows(
          sql(query.replace("$t", "vortex_rows")), sql(query.replace("$t", "parquet_rows")));
    }
  }
}

package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.Rows;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whoever computes a partial aggregate, the answer is Spark's. */
class TotalsTest {
  private static final String PARQUET =
      Sessions.files(
          PLAIN
              .range(0, 20_000, 1, 2)
              .selectExpr(
                  "id",
                  "'k' || id % 7 AS few",
                  "if(id % 7 = 0, NULL, cast(id / 3 AS decimal(12, 2))) AS price",
                  "timestamp_seconds(id * 600) AS at"),
          "parquet");
  private static final String TABLE = Sessions.table(PLAIN.sql("FROM " + PARQUET), "vortex");

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          true;  SELECT id, sum(id), avg(id), max(price) FROM $t GROUP BY id
          true;  SELECT count(*), sum(price), avg(price) FROM $t WHERE id > 5
          true;  SELECT few, count(*), sum(price), avg(price) FROM $t GROUP BY few
          true;  SELECT upper(few), month(at), count(price), min(at) FROM $t GROUP BY ALL
          true;  SELECT few, count(DISTINCT id), sum(id) FROM $t GROUP BY few
          false; SELECT id, sum(price) FROM $t GROUP BY id
          false; SELECT id, n FROM $t JOIN (SELECT few, count(*) n FROM $t GROUP BY few) USING (few)
          """)
  void theScanComputesThoseThatLeaveSparkLittleToDo(boolean pushed, String query) {
    Dataset<Row> ours = Sessions.withComet(query.length() % 2 == 0).sql(query.replace("$t", TABLE));
    Rows.assertSame(query, Rows.sorted(ours), Rows.sorted(PLAIN.sql(query.replace("$t", PARQUET))));
    assertThat(Plans.explain(ours).contains("PushedAggregation")).isEqualTo(pushed);
    if (!pushed) {
      assertThat(Sessions.named(ours, "HashAggregate")).isEmpty();
      Sessions.assertFed(ours);
    }
  }

  @Test
  void anOverflowInTheScanIsSparksError() {
    String query = "SELECT few, max(id * 9223372036854775807) FROM " + TABLE + " GROUP BY few";
    Dataset<Row> ours = Sessions.withComet(true).sql(query);
    assertThat(Plans.explain(ours)).contains("PushedAggregation", "CometVortexScan");
    assertThatThrownBy(ours::collectAsList).hasMessageContaining("ARITHMETIC_OVERFLOW");
  }
}

package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.InputSize;
import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.Rows;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Under Comet a scan still hands over only the rows that matter. */
class PushdownTest {
  private static final int ROWS = 100_000;
  private static final Dataset<Row> NUMBERS =
      PLAIN.range(0, ROWS, 1, 1).selectExpr("id", "id * 7919 % 1000 AS k", "'n' || id AS name");
  private static final String FILES = Sessions.files(NUMBERS, "vortex");
  private static final String TABLE = Sessions.table(NUMBERS, "vortex");
  private static final String KEYS =
      Sessions.table(NUMBERS.where("id < 1000").selectExpr("id AS key", "name AS tag"), "vortex");

  private SparkSession session;
  private String source;

  /** Checks a query's answer, and returns the most rows that one of its scans gave to Comet. */
  private long scanned(String query) {
    Dataset<Row> ours = session.sql(query.replace("$t", source));
    NUMBERS.createOrReplaceTempView("numbers");
    List<String> expected = Rows.sorted(PLAIN.sql(query.replace("$t", "numbers")));
    assertThat(Rows.sorted(ours)).isNotEmpty().isEqualTo(expected);
    Sessions.assertFed(ours);
    return Sessions.fedScans(ours).stream()
        .mapToLong(scan -> scan.longMetric("numOutputRows").value())
        .max()
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void filtersLimitsAndKeysReachTheScan(boolean iceberg, boolean adaptive) {
    session = Sessions.withComet(adaptive);
    source = iceberg ? TABLE : FILES;
    assertThat(scanned("SELECT id + 1 FROM $t WHERE k = 5 AND name LIKE 'n%'")).isEqualTo(100);
    assertThat(scanned("SELECT id + 1 FROM $t WHERE k = 5 LIMIT 3")).isEqualTo(3);
    assertThat(scanned("SELECT name FROM $t ORDER BY id DESC LIMIT 5")).isEqualTo(5);
    assertThat(scanned("SELECT id FROM $t JOIN " + KEYS + " ON k = key WHERE tag IN ('n1', 'n2')"))
        .isEqualTo(200);
    assertThat(scanned("SELECT id FROM $t WHERE k = (SELECT max(key + 0) FROM " + KEYS + ")"))
        .isEqualTo(100);
  }

  @Test
  void scansShareAnExchangeOnlyIfTheyAreTheSame() {
    String query =
        """
        SELECT count(*) FROM (SELECT id FROM $t WHERE k < 5) a
        JOIN (SELECT id FROM $t WHERE k < %d) b USING (id)"""
            .replace("$t", TABLE);
    session = Sessions.withComet(true);
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    for (int bound : List.of(5, 3)) {
      Dataset<Row> joined = session.sql(query.formatted(bound));
      assertThat(joined.collectAsList().get(0).getLong(0)).isEqualTo(100L * bound);
      assertThat(Sessions.fedScans(joined)).hasSize(bound == 5 ? 1 : 2);
    }
  }

  @Test
  void thePlanAndTheTasksShowWhatWasRead() throws TimeoutException {
    Dataset<Row> query =
        Sessions.withComet(false).sql("SELECT id + 1 FROM " + TABLE + " WHERE k = 5");
    assertThat(Plans.explain(query)).containsPattern("(?s)\\(1\\) CometVortexScan\n.*k#\\d+L = 5");
    long inputSize = InputSize.of(query);
    long scanned = Sessions.fedScans(query).get(0).longMetric("bytesRead").value();
    long footer = 128 << 10;
    assertThat(inputSize).isPositive().isBetween(scanned, scanned + footer);
  }
}

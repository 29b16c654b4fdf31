package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import dev.gyre.spark.testing.Tpch;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Comet on Vortex must answer as plain Spark does on Parquet. */
class TpchTest {
  private static final SparkSession ON_PARQUET = PLAIN.newSession();
  private static final SparkSession ON_TABLES = Sessions.withComet(true);
  private static final SparkSession ON_FILES = Sessions.withComet(true);

  @BeforeAll
  static void load() {
    for (String name : Tpch.tableNames()) {
      String parquet = Sessions.files(Tpch.table(PLAIN, name), "parquet");
      Dataset<Row> rows = PLAIN.sql("FROM " + parquet);
      ON_PARQUET.sql("FROM " + parquet).createOrReplaceTempView(name);
      ON_TABLES.table(Sessions.table(rows, "vortex")).createOrReplaceTempView(name);
      ON_FILES.sql("FROM " + Sessions.files(rows, "vortex")).createOrReplaceTempView(name);
    }
  }

  /** These have join keys, shared keys and a scalar subquery. */
  @ParameterizedTest
  @ValueSource(ints = {17, 21, 22})
  void someQueriesAgree(int query) throws IOException {
    check(query, expected(query), ON_TABLES, true);
  }

  static IntStream queries() {
    return IntStream.rangeClosed(1, 22);
  }

  @ParameterizedTest
  @MethodSource("queries")
  @Tag("soak")
  void allQueriesAgree(int query) throws IOException {
    List<String> expected = expected(query);
    for (SparkSession session : List.of(ON_TABLES, ON_FILES)) {
      check(query, expected, session, true);
      check(query, expected, session, false);
    }
  }

  private static List<String> expected(int query) throws IOException {
    List<String> rows = Rows.inOrder(ON_PARQUET.sql(Tpch.query(query)));
    assertThat(rows).isNotEmpty().doesNotContain("(null)");
    return rows;
  }

  private static void check(
      int query, List<String> expected, SparkSession session, boolean adaptive) throws IOException {
    session.conf().set("spark.sql.adaptive.enabled", adaptive);
    Dataset<Row> answer = session.sql(Tpch.query(query));
    assertThat(Rows.inOrder(answer)).isEqualTo(expected);
    Sessions.assertFed(answer);
  }
}

package dev.gyre.spark;

import static dev.gyre.spark.testing.Plans.explain;
import static dev.gyre.spark.testing.Plans.metric;
import static dev.gyre.spark.testing.Plans.nodes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import java.nio.file.Path;
import java.util.List;
import java.util.LongSummaryStatistics;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Plans and counters show that each pushdown happens. */
class PushdownTest extends SparkTest {
  private static final int ROWS = 300_000;

  @TempDir static Path tables;

  @BeforeAll
  static void writeTables() {
    var session = newSession();
    session
        .range(0, ROWS, 1, 1)
        .selectExpr(
            "id",
            "id / 4 AS d",
            "IF(id % 10 = 0, NULL, xxhash64(id)) AS noise",
            "concat('row ', id) AS text",
            "named_struct('small', id % 7, 'large', md5(string(id))) AS s",
            "array(named_struct('small', id % 7, 'large', xxhash64(id))) AS list")
        .write()
        .format("vortex")
        .save(tables.resolve("big").toString());
    session
        .range(0, 1000, 1, 1)
        .selectExpr("id", "int(id % 10) AS p")
        .write()
        .format("vortex")
        .partitionBy("p")
        .save(tables.resolve("parts").toString());
    session
        .range(0, 10, 1, 1)
        .selectExpr("int(id) AS k", "concat('name ', id) AS name")
        .write()
        .format("vortex")
        .save(tables.resolve("names").toString());
  }

  @BeforeEach
  void createViews() {
    for (String name : List.of("big", "parts", "names")) {
      reader().load(tables.resolve(name).toString()).createOrReplaceTempView(name);
    }
  }

  private Dataset<Row> run(String query, String... expected) {
    Dataset<Row> result = sql(query);
    assertRows(result, expected);
    return result;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "id = 77777",
        "id IN (77777, -1)",
        "d = 19444.25",
        "id > 77776.5 AND NOT (id >= 77778)",
        "id <=> 77777 OR d < 0",
        "id BETWEEN 77770 AND 77780 AND text LIKE 'r_w%77%777'",
        "id BETWEEN 77772 AND 77780 AND s.small = 0 AND noise IS NOT NULL"
      })
  void filtersAreHandledAndSkipZones(String filter) {
    Dataset<Row> query = run("SELECT text FROM big WHERE " + filter, "('row 77777')");
    assertThat(nodes(query, FilterExec.class)).isEmpty();
    assertThat(explain(query)).contains("PushedFilters: [", "ReadSchema: struct<text:string>");
    assertThat(metric(query, "numOutputRows")).isEqualTo(1);
    assertThat(metric(query, "zonesPruned")).isPositive();
    assertThat(metric(query, "rowsDecoded")).isLessThan(ROWS / 10);
    assertThat(List.of("bytesRead", "requests", "peakNativeMemory"))
        .allMatch(name -> metric(query, name) > 0);
  }

  @Test
  void aListOfBinaryValuesMayHoldANull() {
    sql("SELECT * FROM VALUES (1, X'01'), (2, X'02'), (3, NULL) AS t(id, bytes)")
        .write()
        .format("vortex")
        .save(path("binary"));
    reader().load(path("binary")).createOrReplaceTempView("blobs");
    Dataset<Row> query = run("SELECT id FROM blobs WHERE bytes IN (X'02', NULL)", "(2)");
    assertThat(nodes(query, FilterExec.class)).isEmpty();
    assertThat(explain(query)).contains("IN (0x02,null)");
  }

  @Test
  void whatCanBePushedOfAnotherFilterStillDropsRows() {
    Dataset<Row> query =
        run("SELECT id FROM big WHERE (id < 4 AND id % 2 = 1) OR id = 9", "(1)", "(3)", "(9)");
    assertThat(nodes(query, FilterExec.class)).hasSize(1);
    assertThat(metric(query, "numOutputRows")).isEqualTo(5);
  }

  /** A list is stored as one column, so leaving out a field of it saves decoding, not reading. */
  @ParameterizedTest
  @CsvSource({"s, bytesRead, 10", "list, peakNativeMemory, 1"})
  void nestedFieldsArePruned(String column, String saved, int factor) {
    set("spark.sql.vortex.batch-rows", ROWS);
    Dataset<Row> narrow = sql("SELECT bit_xor(hash(%s.small)) FROM big".formatted(column));
    Dataset<Row> whole = sql("SELECT bit_xor(hash(%s)) FROM big".formatted(column));
    List.of(narrow, whole).forEach(Dataset::collectAsList);
    assertThat(explain(narrow)).contains("struct<small:bigint>").doesNotContain("large");
    assertThat(metric(narrow, saved)).isLessThan(metric(whole, saved) / factor);
  }

  @Test
  void aggregatesComeFromTheFooter() {
    Dataset<Row> query =
        run(
            "SELECT count(*), count(noise), min(id), max(d), max(text) FROM big",
            "(300000, 270000, 0, 74999.75, 'row 99999')");
    assertThat(explain(query)).contains("PushedAggregation: [COUNT(*), COUNT(noise), MIN(id)");
    assertThat(metric(query, "bytesRead")).isZero();
  }

  @Test
  void aggregatesGroupByPartitionAndSurvivePruningOfAllFiles() {
    Dataset<Row> query =
        run(
            "SELECT p, count(*), max(id), min(p) FROM parts WHERE p < 2 GROUP BY p",
            "(0, 100, 990, 0)",
            "(1, 100, 991, 1)");
    assertThat(metric(query, "numOutputRows")).isEqualTo(2);
    Dataset<Row> renamed =
        run(
            "SELECT max(n) FROM (SELECT id AS n, p AS q FROM parts) WHERE q = 1 GROUP BY q",
            "(991)");
    assertThat(metric(renamed, "bytesRead")).isZero();
    run("SELECT count(*), count(id), max(id) FROM parts WHERE p = 77", "(0, 0, null)");
    run("SELECT count(*) FROM parts WHERE p = 77 GROUP BY p");
  }

  @Test
  void aggregatesReadTheDataWhereABoundIsNotExact() {
    Dataset<Row> texts = spark.range(5).selectExpr("concat(repeat('x', 5000), id) AS t", "id");
    assertRows(
        roundTrip(texts).selectExpr("right(min(t), 2)", "right(max(t), 2)", "count(*)", "max(id)"),
        "('x0', 'x4', 5, 4)");
  }

  @Test
  void limitStopsTheScan() {
    Dataset<Row> query = run("SELECT id FROM big WHERE id >= 5 LIMIT 3", "(5)", "(6)", "(7)");
    assertThat(explain(query)).contains("PushedLimit: 3");
    assertThat(metric(query, "numOutputRows")).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({"id, row 0, row 1", "d DESC, row 299999, row 299998"})
  void topNSkipsZones(String order, String first, String second) {
    set("spark.sql.files.minPartitionNum", 1);
    Dataset<Row> query =
        run(
            "SELECT text FROM big ORDER BY %s LIMIT 2".formatted(order),
            "('" + first + "')",
            "('" + second + "')");
    assertThat(explain(query)).contains("PushedTopN: ");
    assertThat(metric(query, "numOutputRows")).isEqualTo(2);
    assertThat(metric(query, "rowsDecoded")).isLessThan(ROWS / 4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "true  | parts JOIN names ON p = k WHERE name = 'name 3'",
        "false | names JOIN parts ON p = k WHERE name = 'name 3' AND id > 0",
        "true  | parts JOIN names ON p = bigint(k) WHERE name = 'name 3'",
        "false | parts JOIN names ON p + 1 = k WHERE name = 'name 4'",
        "true  | parts WHERE p = (SELECT sum(k) - 42 FROM names)",
        "false | parts WHERE p * 15 = (SELECT sum(k) FROM names)",
        "true  | parts WHERE p IN (SELECT k FROM names WHERE name = 'name 3')"
      })
  void joinsPrunePartitionsAtRunTime(boolean adaptive, String from) {
    set("spark.sql.adaptive.enabled", adaptive);
    Dataset<Row> query = run("SELECT sum(id) FROM " + from, "(49800)");
    assertThat(metric(query, "rowsDecoded")).isLessThanOrEqualTo(100 + 10);
    assertThat(nodes(query, BatchScanExec.class))
        .allMatch(scan -> scan.inputRDD().getNumPartitions() == 1);
    assertThat(explain(query)).doesNotContain("filtered_in_scan");
  }

  @Test
  void joinKeysFilterDataColumnsAtRunTime() {
    set("spark.sql.autoBroadcastJoinThreshold", "100k");
    Dataset<Row> query =
        run("SELECT text FROM big JOIN names ON id = k WHERE name = 'name 3'", "('row 3')");
    assertThat(metric(query, "numOutputRows")).isEqualTo(1 + 1);
    assertThat(metric(query, "zonesPruned")).isPositive();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void scalarSubqueriesFilterDataColumns(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    Dataset<Row> query =
        run("SELECT text FROM big WHERE id = 2 * (SELECT sum(k) FROM names)", "('row 90')");
    assertThat(metric(query, "numOutputRows")).isEqualTo(1);
    assertThat(metric(query, "zonesPruned")).isPositive();
    run("SELECT text FROM big WHERE id = (SELECT k FROM names WHERE k < 0)");
    assertFails(
        () -> sql("SELECT text FROM big WHERE id = (SELECT k FROM names)").collectAsList(),
        "SCALAR_SUBQUERY_TOO_MANY_ROWS");
  }

  @Test
  void scalarSubqueriesOnOneTableShareAScanOfTheirColumns() {
    set("spark.sql.adaptive.enabled", false);
    Dataset<Row> query =
        run(
            "SELECT (SELECT sum(id) FROM big WHERE id < 3), (SELECT sum(d) FROM big WHERE id < 3)",
            "(3, 0.75)");
    assertThat(explain(query))
        .containsOnlyOnce("ReadSchema: ")
        .contains("ReadSchema: struct<id:bigint,d:double>");
  }

  @Test
  void anEmptySetOfJoinKeysReadsNothing() {
    set("spark.sql.adaptive.enabled", false);
    Dataset<Row> query = run("SELECT text FROM big JOIN names ON id = k WHERE name = 'name 33'");
    assertThat(metric(query, "rowsDecoded")).isLessThanOrEqualTo(10);
  }

  @Test
  void oneSettingTurnsPlanningOff() {
    set("spark.sql.vortex.planning.enabled", false);
    Dataset<Row> query = run("SELECT text FROM big WHERE id = 7", "('row 7')");
    assertThat(nodes(query, BatchScanExec.class)).isEmpty();
    assertThat(nodes(query, FilterExec.class)).hasSize(1);
  }

  @Test
  void filtersOnFileMetadataSkipFiles() {
    Dataset<Row> query =
        reader()
            .load(tables.resolve("parts").toString())
            .where("_metadata.file_path LIKE '%/p=3/%'")
            .selectExpr("sum(id)");
    assertRows(query, "(49800)");
    assertThat(metric(query, "numOutputRows")).isEqualTo(100);
  }

  @Test
  void theOptimiserGetsSizesAndWhenItUsesThemRowCounts() {
    assertThat(sql("FROM big").queryExecution().optimizedPlan().stats().rowCount().isEmpty())
        .isTrue();
    set("spark.sql.cbo.enabled", true);
    var all = sql("SELECT * FROM big").queryExecution().optimizedPlan().stats();
    var one = sql("SELECT id FROM big").queryExecution().optimizedPlan().stats();
    var filtered = sql("SELECT * FROM parts WHERE p < 3").queryExecution().optimizedPlan();
    var some = filtered.collectLeaves().head().stats();
    assertThat(all.rowCount().get().longValue()).isEqualTo(ROWS);
    assertThat(some.rowCount().get().longValue()).isEqualTo(300);
    assertThat(all.sizeInBytes().longValue())
        .isEqualTo(filesIn(tables.resolve("big").toString()).get(0).toFile().length())
        .isGreaterThan(4 * one.sizeInBytes().longValue());
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 7})
  void oneLargeFileGivesBalancedTasks(int tasks) {
    long bytes = filesIn(tables.resolve("big").toString()).get(0).toFile().length();
    set("spark.sql.files.maxPartitionBytes", (long) (bytes / (tasks - 0.5)));
    set("spark.sql.files.minPartitionNum", 1);
    LongSummaryStatistics rows =
        sql("SELECT count(*) FROM big GROUP BY spark_partition_id()").collectAsList().stream()
            .mapToLong(row -> row.getLong(0))
            .summaryStatistics();
    assertThat(rows.getCount()).isEqualTo(tasks);
    assertThat(rows.getSum()).isEqualTo(ROWS);
    assertThat(rows.getMax()).isLessThanOrEqualTo((long) (1.2 * rows.getMin()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void onlyEqualScansShareAnExchange(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    String table = tables.resolve("names").toString();
    List<List<String>> pairs =
        List.of(
            List.of("SELECT k FROM a WHERE k < 5", "SELECT k FROM b WHERE k >= 5"),
            List.of(
                "SELECT k FROM a WHERE name < 'name 5'", "SELECT k FROM b WHERE name > 'name 5'"),
            List.of("SELECT id FROM parts WHERE p = 1", "SELECT id FROM parts WHERE p = 2"),
            List.of("SELECT id FROM parts", "SELECT p FROM parts"),
            List.of("SELECT k FROM a LIMIT 2", "SELECT k FROM b LIMIT 7"),
            List.of(
                "SELECT k FROM a ORDER BY k LIMIT 2", "SELECT k FROM b ORDER BY k DESC LIMIT 2"),
            List.of("SELECT min(k) FROM a", "SELECT max(k) FROM b"),
            List.of("SELECT k FROM a WHERE k < 5", "SELECT k FROM b WHERE k < 5"));
    reader().load(table).createOrReplaceTempView("a");
    reader().load(table).createOrReplaceTempView("b");
    for (List<String> pair : pairs) {
      Dataset<Row> union = sql(pair.get(0)).repartition(2).union(sql(pair.get(1)).repartition(2));
      assertThat(Rows.inOrder(union))
          .containsExactlyInAnyOrderElementsOf(
              pair.stream().flatMap(half -> Rows.inOrder(sql(half)).stream()).toList());
      assertThat(nodes(union, ReusedExchangeExec.class))
          .as(pair.toString())
          .hasSize(pair.equals(pairs.get(pairs.size() - 1)) ? 1 : 0);
    }
  }
}

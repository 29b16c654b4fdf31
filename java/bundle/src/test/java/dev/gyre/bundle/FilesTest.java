package dev.gyre.bundle;

import static dev.gyre.bundle.Session.ROOT;
import static dev.gyre.bundle.Session.SPARK;
import static dev.gyre.bundle.Session.assertRows;
import static dev.gyre.bundle.Session.isAtLeast;
import static dev.gyre.bundle.Session.scanMetric;
import static dev.gyre.bundle.Session.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.DType;
import dev.gyre.TimeUnit;
import dev.gyre.VortexWriter;
import dev.gyre.spark.testing.Rows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalTime;
import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code format("vortex")}, with each call that a shim makes. */
class FilesTest {
  @BeforeAll
  static void writeViews() {
    saveAsView("big", "SELECT id, concat('row ', id) AS text FROM range(100000)");
    saveAsView("names", "SELECT int(id) AS k, concat('name ', id) AS name FROM range(10)");
  }

  @AfterEach
  void resetSettings() {
    SPARK.conf().unset("spark.sql.sources.useV1SourceList");
    SPARK.conf().unset("spark.sql.vortex.shared-keys.min-rows");
    SPARK.conf().unset("spark.sql.files.maxPartitionBytes");
  }

  private static void saveAsView(String name, String query) {
    String folder = ROOT.resolve(name).toString();
    sql(query).write().format("vortex").save(folder);
    SPARK.read().format("vortex").load(folder).createOrReplaceTempView(name);
  }

  @Test
  void everyTypeOfTheLineComesBack() {
    String query =
        """
        SELECT id, n % 3 = 0 AS flag, tinyint(n % 100) AS tiny, int(n) AS small, n / 8 AS real,
          CAST(n / 100 AS DECIMAL(15, 2)) AS price, CAST(xxhash64(n) AS DECIMAL(38, 5)) AS wide,
          concat('naïve ', n % 5) AS label, unhex(hex(n)) AS bytes,
          date_add(DATE'1992-01-01', int(n)) AS day, timestamp_micros(n * 1000001) AS instant,
          TIMESTAMP_NTZ'2001-02-03 04:05:06' AS reading, make_ym_interval(0, int(n)) AS months,
          array(n, NULL) AS list, map(id % 3, named_struct('a', n, 'b', string(n))) AS entries"""
            + (isAtLeast("4.0") ? ", parse_json(concat('[', n, ']')) AS variant" : "")
            + (isAtLeast("4.1") ? ", make_time(1, 2, n / 1000) AS time" : "")
            + " FROM (SELECT id, IF(id % 11 = 0, NULL, id) AS n FROM range(3000))";
    saveAsView("types", query);
    assertThat(SPARK.table("types").schema().catalogString())
        .isEqualTo(sql(query).schema().catalogString());
    assertThat(Rows.inOrder(SPARK.table("types"))).isEqualTo(Rows.inOrder(sql(query)));
  }

  /** From Spark 4.2 on the functions are Spark's own, so those lines vouch for these answers. */
  @Test
  void vectorsAreScoredAndSearched() {
    saveAsView(
        "vectors",
        """
        SELECT id, array(IF(id = 1, NULL, float(id * 3)), float(id * 4)) AS v
        FROM range(0, 1000, 1, 1)""");
    String scores =
        """
        SELECT vector_l2_distance(v, q), vector_cosine_similarity(v, q), vector_inner_product(q, v)
        FROM (SELECT *, array(0F, 8F) AS q FROM vectors) WHERE id < 3 ORDER BY id""";
    assertRows(scores, "(8.0, null, 0.0)", "(null, null, null)", "(6.0, 0.8, 64.0)");
    SparkPlan search =
        assertRows(
            "SELECT id FROM vectors ORDER BY vector_l2_distance(v, array(30F, 41F)) LIMIT 3",
            "(1)",
            "(10)",
            "(11)");
    assertThat(scanMetric(search, "numOutputRows")).isEqualTo(4);
  }

  @Test
  void typesThatOnlySomeLinesHave() throws IOException {
    Path file = ROOT.resolve("foreign.vortex");
    DType schema =
        DType.struct(
            DType.field("t", DType.time(TimeUnit.MICROSECONDS)), DType.field("v", DType.variant()));
    try (VortexWriter writer = VortexWriter.create(file, schema)) {
      writer.writeRow(LocalTime.of(1, 2), List.of(new byte[] {1, 0, 0}, new byte[] {12, 42}));
      writer.finish();
    }
    String from = " FROM vortex.`" + file + "`";
    assertRows("SELECT t" + from, isAtLeast("4.1") ? "(01:02)" : "(PT1H2M)");
    if (isAtLeast("4.0")) {
      assertRows("SELECT v::int" + from, "(42)");
      saveAsView("cased", "SELECT explode(array('a', 'A', 'b')) AS s");
      assertRows("SELECT s FROM cased WHERE s COLLATE UTF8_LCASE = 'a'", "('a')", "('A')");
    } else {
      assertThatThrownBy(() -> assertRows("SELECT v" + from))
          .hasStackTraceContaining("column \"v\": the file holds variant");
    }
  }

  @Test
  void theScanAppliesFiltersAndSkipsZones() {
    SparkPlan plan =
        assertRows(
            "SELECT text FROM big WHERE id > 77770.5 AND text LIKE '%77_7' AND id < 77780",
            "('row 77777')");
    assertThat(plan.toString()).doesNotContain("Filter (");
    assertThat(scanMetric(plan, "numOutputRows")).isEqualTo(1);
    assertThat(scanMetric(plan, "zonesPruned")).isPositive();
  }

  @Test
  void aggregatesLimitsAndTopRowsArePushed() {
    SparkPlan counted = assertRows("SELECT count(*), max(text) FROM big", "(100000, 'row 99999')");
    assertThat(counted.toString()).contains("PushedAggregation");
    assertThat(scanMetric(counted, "bytesRead")).isZero();
    SparkPlan first = assertRows("SELECT id FROM big WHERE id >= 5 LIMIT 2", "(5)", "(6)");
    assertThat(scanMetric(first, "numOutputRows")).isEqualTo(2);
    SparkPlan top = assertRows("SELECT text FROM big ORDER BY id DESC LIMIT 1", "('row 99999')");
    assertThat(scanMetric(top, "numOutputRows")).isEqualTo(1);
  }

  @Test
  void totalsAreComputedInTheScan() {
    SparkPlan halves =
        assertRows(
            """
            SELECT k % 2, sum(k * 0.5), avg(k / 2), count_if(k + 1 > 7), max(name) FROM names
            WHERE upper(name) != 'NAME 9' GROUP BY 1""",
            "(0, 10.0, 2.0, 1, 'name 8')", "(1, 8.0, 2.0, 1, 'name 7')");
    assertThat(halves.toString()).contains("PushedGroupBy: [(k % 2)]", "EvaluatedFilters");
    assertThat(scanMetric(halves, "numOutputRows")).isEqualTo(2);
    SparkPlan merged = assertRows("SELECT length(name), sum(k) FROM names GROUP BY 1", "(6, 45)");
    assertThat(merged.toString()).contains("PushedGroupBy: [name]");
    // Spark takes over the batch in which the addition overflows, between two empty totals.
    SparkPlan refused = assertRows("SELECT count(try_add(k, 2147483640)) FROM names", "(8)");
    assertThat(scanMetric(refused, "numOutputRows")).isEqualTo(1 + 10 + 1);
  }

  /** Some Sparks fail an assertion as they put these conditions in the terms of V2. */
  @Test
  void anyBooleanIsACondition() {
    sql(
        """
        CREATE TABLE flags USING vortex PARTITIONED BY (late)
        SELECT id, IF(id < 2, NULL, id % 2 = 0) AS even, id > 5 AS late FROM range(10)""");
    String odd = "NOT coalesce(even, false)";
    assertRows("SELECT sum(IF(" + odd + ", id, 0)) FROM flags", "(25)");
    assertRows("SELECT max(late AND boolean(id)), min(late OR NULL) FROM flags", "(true, true)");
    assertRows("SELECT " + odd + ", count(*) FROM flags GROUP BY 1", "(true, 6)", "(false, 4)");
    assertRows("SELECT min(a), max(a) FROM (SELECT " + odd + " AS a FROM flags)", "(false, true)");
    assertRows("SELECT count(a) FROM (SELECT " + odd + " AS a FROM flags)", "(10)");
    assertRows("SELECT id FROM flags WHERE late AND " + odd, "(7)", "(9)");
    assertRows("SELECT count(*) FROM flags WHERE NOT coalesce(late, false)", "(6)");
  }

  @Test
  void aShuffledJoinSharesItsKeys() {
    SPARK.conf().set("spark.sql.vortex.shared-keys.min-rows", "0");
    String join =
        "SELECT /*+ MERGE(big) */ text FROM big JOIN names ON id = k WHERE name LIKE '%7'";
    assertThat(scanMetric(assertRows(join, "('row 7')"), "numOutputRows")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "vortex"})
  void splitsTileAFileInV2AndV1(String v1Sources) {
    SPARK.conf().set("spark.sql.sources.useV1SourceList", v1Sources);
    SPARK.conf().set("spark.sql.files.maxPartitionBytes", "10k");
    assertRows(
        """
        SELECT count(*), sum(id), max(task) > 1, bool_and(position = id) FROM (
          SELECT id, _metadata.row_index AS position, spark_partition_id() AS task
          FROM vortex.`%s` WHERE id > 0)"""
            .formatted(ROOT.resolve("big")),
        "(99999, 4999950000, true, true)");
  }

  @Test
  void scansWithOtherFiltersShareNoExchange() {
    String half = "(SELECT /*+ REPARTITION(2) */ k FROM names WHERE k = %s)";
    assertRows(half.formatted(1) + " UNION ALL " + half.formatted(2), "(1)", "(2)");
  }

  @Test
  void catalogTablesChangeAndPruneAtRunTime() {
    sql("CREATE TABLE t USING vortex PARTITIONED BY (p) SELECT id, int(id % 4) p FROM range(40)");
    sql("ALTER TABLE t ADD COLUMNS (note STRING)");
    sql("INSERT OVERWRITE t PARTITION (p = 3) VALUES (7, 'new')");
    SparkPlan filtered =
        assertRows(
            "SELECT id, note, p, _metadata.file_path LIKE '%/p=3/%' FROM t WHERE id IN (3, 4, 7)",
            "(4, null, 0, false)", "(7, 'new', 3, true)");
    assertThat(scanMetric(filtered, "numOutputRows")).isEqualTo(2);
    SparkPlan joined =
        assertRows(
            "SELECT /*+ BROADCAST(names) */ sum(id) FROM t JOIN names ON p = k WHERE name = 'name 1'",
            "(190)");
    assertThat(scanMetric(joined, "numOutputRows")).isEqualTo(10);
  }

  @Test
  void schemasMergeAndAnOverwriteSparesItsInput() {
    String[] folders = {ROOT.resolve("big").toString(), ROOT.resolve("names").toString()};
    assertThat(SPARK.read().format("vortex").option("mergeSchema", true).load(folders).columns())
        .containsExactly("id", "text", "k", "name");
    assertThatThrownBy(
            () -> SPARK.table("names").write().format("vortex").mode("overwrite").save(folders[1]))
        .hasMessageContaining("UNSUPPORTED_OVERWRITE");
  }
}

package dev.gyre.spark;

import static dev.gyre.spark.testing.Plans.nodes;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables in Spark's session catalog, with Gyre's planning rules and through plain V1. */
@ParameterizedClass
@ValueSource(booleans = {true, false})
class CatalogTest extends SparkTest {
  @Parameter boolean throughV2;

  @BeforeEach
  void chooseApi() {
    set("spark.sql.sources.useV1SourceList", throughV2 ? "" : "vortex");
  }

  @AfterEach
  void dropTable() {
    sql("DROP TABLE IF EXISTS t");
  }

  @Test
  void createInsertAndQuery() {
    sql("CREATE TABLE t (id INT, code CHAR(3), p STRING) USING vortex PARTITIONED BY (p)");
    sql("INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y')");
    sql("INSERT INTO t PARTITION (p = 'z') VALUES (3, 'c')");
    sql("INSERT OVERWRITE t PARTITION (p = 'y') VALUES (4, 'd')");
    assertRows(sql("SELECT * FROM t"), "(1, 'a  ', 'x')", "(3, 'c  ', 'z')", "(4, 'd  ', 'y')");
    assertRows(sql("SELECT id, _metadata.row_index FROM t WHERE code = 'd'"), "(4, 0)");
    assertThat(spark.table("t").inputFiles()).hasSize(3);

    Dataset<Row> filtered = sql("SELECT code FROM t WHERE id > 1 AND p != 'y'");
    assertRows(filtered, "('c  ')");
    assertThat(nodes(filtered, BatchScanExec.class)).hasSize(throughV2 ? 1 : 0);
    assertThat(nodes(filtered, FilterExec.class)).hasSize(throughV2 ? 0 : 1);
    Dataset<Row> counted = sql("SELECT count(*) FROM t WHERE p > 'x'");
    assertRows(counted, "(2)");
    assertThat(counted.queryExecution().executedPlan().toString().contains("PushedAggregation"))
        .isEqualTo(throughV2);
  }

  @Test
  void createAsSelectAndQueryByPath() {
    sql(
        "CREATE TABLE t USING vortex OPTIONS (compact true) LOCATION '%s' AS SELECT * FROM range(3)"
            .formatted(path("t")));
    assertRows(sql("SELECT * FROM vortex.`%s` WHERE id > 0".formatted(path("t"))), "(1)", "(2)");
    assertFails(() -> sql("INSERT OVERWRITE t SELECT * FROM t"), "UNSUPPORTED_OVERWRITE");
  }

  @Test
  void cachedTablesSeeNewRows() {
    spark.range(2).write().format("vortex").saveAsTable("t");
    sql("CACHE TABLE t");
    sql("INSERT INTO t VALUES (7)");
    assertRows(sql("SELECT * FROM t"), "(0)", "(1)", "(7)");
  }

  @Test
  void columnsAddedWithADefaultReadAsItInOlderFiles() {
    set("spark.sql.defaultColumn.allowedProviders", "vortex");
    sql("CREATE TABLE t (id INT) USING vortex");
    sql("INSERT INTO t VALUES (1)");
    sql(
        """
        ALTER TABLE t ADD COLUMNS (
          n INT DEFAULT 5,
          s STRUCT<a: DECIMAL(30, 1), b: ARRAY<STRING>>
            DEFAULT named_struct('a', 1.5, 'b', array('x', NULL)))""");
    sql("INSERT INTO t VALUES (2, NULL, NULL)");
    assertRows(sql("SELECT id, s.b FROM t WHERE n = 5 AND s.a > 1"), "(1, ['x', null])");
    assertRows(sql("SELECT count(n), max(n) FROM t"), "(1, 5)");
  }

  @Test
  void bucketsStillSaveAShuffle() {
    spark.range(20).write().format("vortex").bucketBy(2, "id").saveAsTable("t");
    Dataset<Row> grouped = sql("SELECT id, count(*) FROM t WHERE id < 2 GROUP BY id");
    assertRows(grouped, "(0, 1)", "(1, 1)");
    assertThat(nodes(grouped, FileSourceScanExec.class)).hasSize(1);
    assertThat(nodes(grouped, ShuffleExchangeExec.class)).isEmpty();
  }

  @Test
  void aViewOfAPathTakesInserts() {
    String folder = write(spark.range(1).toDF());
    reader().load(folder).createOrReplaceTempView("v");
    sql("INSERT INTO v VALUES (5)");
    assertRows(sql("SELECT * FROM v"), "(0)", "(5)");
  }
}

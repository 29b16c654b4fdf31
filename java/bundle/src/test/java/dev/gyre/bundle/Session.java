package dev.gyre.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.Rows;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.util.Utils;

/**
 * The one session of the short suite, on the packaged jar of one line. The suite is compiled once,
 * so it keeps to SQL and to the calls that every line has in the same binary form.
 */
final class Session {
  static final Path ROOT =
      Utils.createTempDir(System.getProperty("java.io.tmpdir"), "gyre-line").toPath();
  static final SparkSession SPARK = start();

  private Session() {}

  private static SparkSession start() {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[1]")
            .config("spark.plugins", "dev.gyre.spark.GyrePlugin")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.shuffle.partitions", "1")
            .config("spark.sql.maxMetadataStringLength", "1000")
            .config("spark.sql.timeType.enabled", "true")
            .config("spark.sql.warehouse.dir", ROOT.resolve("warehouse").toString());
    if (Boolean.getBoolean("gyre.test.iceberg")) {
      builder
          .config(
              "spark.sql.extensions",
              "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
          .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
          .config("spark.sql.catalog.lake.type", "hadoop")
          .config("spark.sql.catalog.lake.warehouse", ROOT.resolve("lake").toString());
    }
    return builder.getOrCreate();
  }

  static boolean isAtLeast(String line) {
    return SPARK.version().compareTo(line) >= 0;
  }

  static Dataset<Row> sql(String statement) {
    return SPARK.sql(statement);
  }

  /** Runs a query, checks its rows, and returns its plan. */
  static SparkPlan assertRows(String query, String... expected) {
    Dataset<Row> result = sql(query);
    assertThat(Rows.inOrder(result)).as(query).containsExactlyInAnyOrder(expected);
    return result.queryExecution().executedPlan();
  }

  /** Returns a metric of the plan's first V2 scan, which must be columnar. */
  static long scanMetric(SparkPlan plan, String name) {
    SparkPlan scan = Plans.nodes(plan, BatchScanExec.class).get(0);
    assertThat(scan.supportsColumnar()).isTrue();
    return scan.longMetric(name).value();
  }
}

package dev.gyre.comet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Plans;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.comet.CometSparkSessionExtensions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.comet.CometPlan;
import org.apache.spark.sql.execution.ColumnarToRowTransition;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.util.Utils;

/** One Spark with the real Comet and Iceberg, and its sessions with Comet on and off. */
final class Sessions {
  static final Path ROOT =
      Utils.createTempDir(System.getProperty("java.io.tmpdir"), "gyre-comet").toPath();

  /** The oracle, which also writes the tables. */
  static final SparkSession PLAIN =
      SparkSession.builder()
          .master("local[2]")
          // This puts Comet's rules before Gyre's, as some launchers do.
          .withExtensions(new CometSparkSessionExtensions())
          .config("spark.plugins", "org.apache.spark.CometPlugin,dev.gyre.spark.GyrePlugin")
          .config(
              "spark.shuffle.manager",
              "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager")
          .config("spark.memory.offHeap.enabled", "true")
          .config("spark.memory.offHeap.size", "1g")
          .config("spark.comet.enabled", "false")
          .config(
              "spark.sql.extensions",
              "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
          .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
          .config("spark.sql.catalog.lake.type", "hadoop")
          .config("spark.sql.catalog.lake.cache-enabled", "false")
          .config("spark.sql.catalog.lake.warehouse", ROOT.resolve("lake").toString())
          .config("spark.driver.host", "127.0.0.1")
          .config("spark.ui.enabled", "false")
          .config("spark.sql.shuffle.partitions", "2")
          .config("spark.sql.session.timeZone", "America/New_York")
          .config("spark.sql.datetime.java8API.enabled", "true")
          .config("spark.sql.parquet.filterPushdown", "false") // It loses NaNs and negative zeros.
          .config("spark.sql.warehouse.dir", ROOT.resolve("warehouse").toString())
          .getOrCreate();

  private static final AtomicInteger NAMES = new AtomicInteger();

  private Sessions() {}

  static SparkSession withComet(boolean adaptive) {
    SparkSession session = PLAIN.newSession();
    session.conf().set("spark.comet.enabled", true);
    session.conf().set("spark.sql.adaptive.enabled", adaptive);
    return session;
  }

  /** Writes plain files, and returns what a query calls them. */
  static String files(Dataset<Row> rows, String format, String... partitionColumns) {
    Path folder = ROOT.resolve("files" + NAMES.incrementAndGet());
    rows.write().format(format).partitionBy(partitionColumns).save(folder.toString());
    return "%s.`%s`".formatted(format, folder);
  }

  /** Writes an Iceberg table whose deletes are vectors, and returns its name. */
  static String table(Dataset<Row> rows, String format) {
    String name = "lake.db.t" + NAMES.incrementAndGet();
    rows.createOrReplaceTempView("written");
    // Iceberg's own pruning by metrics loses NaNs and negative zeros.
    PLAIN.sql(
        """
        CREATE TABLE %s (%s) USING iceberg TBLPROPERTIES (
          'write.format.default' = '%s', 'format-version' = 3,
          'write.delete.mode' = 'merge-on-read', 'write.metadata.metrics.default' = 'none')"""
            .formatted(name, rows.schema().toDDL(), format));
    PLAIN.sql("INSERT INTO " + name + " SELECT * FROM written");
    return name;
  }

  static List<SparkPlan> named(Dataset<Row> query, String nodeName) {
    return Plans.nodes(query, SparkPlan.class).stream()
        .filter(node -> node.nodeName().startsWith(nodeName))
        .toList();
  }

  /**
   * Returns the scans of a query that has run, whose batches went straight to Comet's operators.
   */
  static List<SparkPlan> fedScans(Dataset<Row> query) {
    List<SparkPlan> scans = named(query, "CometVortexScan");
    for (SparkPlan parent : Plans.nodes(query, SparkPlan.class)) {
      if (scans.stream().anyMatch(parent.containsChild()::contains)) {
        assertThat(parent).isInstanceOf(CometPlan.class);
        assertThat(parent).isNotInstanceOf(ColumnarToRowTransition.class);
      }
    }
    return scans;
  }

  /** Asserts that all scans of a query that has run fed Comet. */
  static void assertFed(Dataset<Row> query) {
    assertThat(fedScans(query)).as(() -> Plans.explain(query)).isNotEmpty();
    assertThat(named(query, "BatchScan")).as(() -> Plans.explain(query)).isEmpty();
  }
}

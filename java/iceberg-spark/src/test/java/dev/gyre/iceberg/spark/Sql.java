package dev.gyre.iceberg.spark;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.Rows;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.SparkSessionCatalog;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.util.Utils;

/** The one session that all tests share, with a catalog of each kind. */
final class Sql {
  static final Path ROOT =
      Utils.createTempDir(System.getProperty("java.io.tmpdir"), "gyre-iceberg").toPath();

  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final SparkSession SPARK = start();

  private Sql() {}

  private static SparkSession start() {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[2,2]")
            .config("spark.plugins", "dev.gyre.spark.GyrePlugin")
            .config(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.geospatial.enabled", "true")
            .config("spark.sql.warehouse.dir", ROOT.resolve("warehouse").toString())
            .config("spark.sql.defaultCatalog", "hadoop");
    Map<String, Map<String, String>> catalogs =
        Map.of(
            "hadoop", Map.of("type", "hadoop"),
            "spark_catalog", Map.of("type", "hadoop"),
            "default_iceberg", Map.of("type", "hadoop"), // Loads tables by their paths.
            "watched", Map.of("type", "hadoop", "io-impl", WatchedFileIO.class.getName()),
            "encrypted", Map.of("catalog-impl", EncryptingCatalog.class.getName()),
            "jdbc", Map.of("type", "jdbc", "uri", "jdbc:sqlite:" + ROOT.resolve("catalog.db")),
            "rest",
                Map.of(
                    "catalog-impl",
                    InProcessRestCatalog.class.getName(),
                    "scan-planning-mode",
                    "server"));
    catalogs.forEach(
        (name, options) -> {
          String key = "spark.sql.catalog." + name;
          Class<?> type =
              name.equals("spark_catalog") ? SparkSessionCatalog.class : SparkCatalog.class;
          builder.config(key, type.getName());
          builder.config(key + ".warehouse", ROOT.resolve(name).toString());
          builder.config(key + ".cache-enabled", "false");
          options.forEach((option, value) -> builder.config(key + "." + option, value));
        });
    return builder.getOrCreate();
  }

  static SparkSession spark() {
    return SPARK;
  }

  /** Runs something under other settings of the session. */
  static void with(Map<String, String> settings, Runnable action) {
    var before = SPARK.conf().getAll();
    settings.forEach(SPARK.conf()::set);
    try {
      action.run();
    } finally {
      for (String key : settings.keySet()) {
        SPARK.conf().unset(key);
        if (before.contains(key)) {
          SPARK.conf().set(key, before.apply(key));
        }
      }
    }
  }

  static List<Row> sql(String statement) {
    return SPARK.sql(statement).collectAsList();
  }

  /** Runs a query, and returns its rows as sorted text in which NaNs, zeros and bytes show. */
  static List<String> rows(String query) {
    return rows(SPARK.sql(query));
  }

  static List<String> rows(Dataset<Row> rows) {
    return Rows.sorted(rows);
  }

  /** Whether Spark reads the query's tables in batches. */
  static boolean isColumnar(String query) {
    return SPARK.sql(query).queryExecution().executedPlan().toString().contains("ColumnarToRow");
  }

  /** Runs a query, and returns how many rows its one scan handed to Spark. */
  static long scannedRows(String query) {
    Dataset<Row> rows = SPARK.sql(query);
    rows.collectAsList();
    return Plans.nodes(rows, BatchScanExec.class).get(0).longMetric("numOutputRows").value();
  }

  static String newName(String catalog) {
    return catalog + ".db.t" + NAMES.incrementAndGet();
  }

  static Table load(String name) {
    try {
      return Spark3Util.loadIcebergTable(SPARK, name);
    } catch (ParseException | NoSuchTableException e) {
      throw new IllegalStateException(e);
    }
  }
}

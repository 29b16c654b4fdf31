package dev.gyre.iceberg.spark;

import dev.gyre.iceberg.GyreIceberg;
import dev.gyre.iceberg.internal.hook.ClassPatch;
import dev.gyre.iceberg.internal.hook.Graft;
import dev.gyre.iceberg.internal.hook.Hook;
import java.util.List;

/**
 * Adds the file format {@code vortex} to Iceberg's Spark runtime. {@code dev.gyre.spark.GyrePlugin}
 * calls this on the driver and on every executor.
 */
// No signature here may name an Iceberg class: reflection on this class would load it too early.
public final class GyreIcebergSpark {
  private static final String SPARK_BATCH = "org.apache.iceberg.spark.source.SparkBatch";
  private static final String IN_SOURCE_PACKAGE =
      "org.apache.iceberg.spark.source.HasIcebergCatalog";

  private static boolean installed;

  private GyreIcebergSpark() {}

  /**
   * Does all that {@link GyreIceberg#install()} does and, where Iceberg's Spark runtime is present,
   * adds readers and writers for Spark's rows and batches. Calling it again does nothing.
   *
   * @throws IllegalStateException with nothing changed, if Iceberg is already in use, or of a
   *     version that is not known
   */
  public static synchronized void install() {
    if (!installed && ClassPatch.isVisible(SPARK_BATCH)) {
      Hook.apply(
          List.of(
              new ClassPatch(
                  "org.apache.iceberg.spark.source.BaseReader",
                  IN_SOURCE_PACKAGE,
                  new Graft(BaseReaderTemplate.class)),
              new ClassPatch(SPARK_BATCH, IN_SOURCE_PACKAGE, new Graft(SparkBatchTemplate.class)),
              new ClassPatch(
                  "org.apache.iceberg.spark.SparkCompressionUtil",
                  "org.apache.iceberg.spark.SparkSQLProperties",
                  new Graft(CompressionRatioTemplate.class))));
      SparkModels.register();
      installed = true;
    }
    GyreIceberg.install();
  }

  /**
   * The entry point for {@code -javaagent}.
   *
   * @param options not used
   */
  public static void premain(String options) {
    install();
  }
}

package dev.gyre.iceberg.spark.internal;

import dev.gyre.iceberg.spark.GyreIcebergSpark;
import dev.gyre.spark.internal.rules.IcebergSupport;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** What Spark's plugin and extension ask of this module. Not an API. */
// No signature here may name an Iceberg class: reflection on this class would load it too early.
public final class IcebergService implements IcebergSupport {
  @Override
  public void install() {
    GyreIcebergSpark.install();
  }

  @Override
  public @Nullable Long toParquet(SparkSession spark, String table) {
    return new ToParquet(spark, table).run();
  }
}

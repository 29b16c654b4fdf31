package dev.gyre.iceberg.spark.internal;

import dev.gyre.iceberg.spark.GyreIcebergSpark;
import dev.gyre.spark.internal.IcebergInstaller;

/** The service through which Spark's plugin installs the hook. Not an API. */
public final class PluginInstaller implements IcebergInstaller {
  @Override
  public void install() {
    GyreIcebergSpark.install();
  }
}

package dev.gyre.iceberg.internal.hook;

import org.apache.iceberg.FileFormat;

/**
 * A {@link Graft} for {@code PartitionStatsHandler}, which writes statistics in the table's default
 * format. They are metadata that any engine should be able to read, so they stay in Parquet.
 */
final class PartitionStatsTemplate {
  private PartitionStatsTemplate() {}

  static FileFormat via$fromString(String name) {
    return "vortex".equalsIgnoreCase(name) ? FileFormat.PARQUET : FileFormat.fromString(name);
  }
}

package dev.gyre.iceberg.spark;

import org.apache.iceberg.FileFormat;
import org.apache.spark.sql.SparkSession;

/**
 * A graft for {@code SparkCompressionUtil}, which sizes the shuffle before a write as if an unknown
 * format did not compress at all. Vortex files are about as large as Parquet's with zstd.
 */
final class CompressionRatioTemplate {
  private CompressionRatioTemplate() {}

  static native double stock$shuffleCompressionRatio(
      SparkSession spark, FileFormat format, String codec);

  public static double shuffleCompressionRatio(
      SparkSession spark, FileFormat format, String codec) {
    return format.name().equals("VORTEX")
        ? stock$shuffleCompressionRatio(spark, FileFormat.PARQUET, "zstd")
        : stock$shuffleCompressionRatio(spark, format, codec);
  }
}

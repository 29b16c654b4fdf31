package dev.gyre.spark.internal;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.execution.PartitionedFileUtil;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import scala.Function0;
import scala.collection.Seq;

/** The calls that differ between Spark 3 and 4. Spark 3 has no variants and no collations. */
final class SparkShim {
  private SparkShim() {}

  static boolean hasVariants() {
    return false;
  }

  static boolean isVariant(DataType type) {
    return false;
  }

  static DataType variantType() {
    throw new UnsupportedOperationException("Spark 3 has no variants");
  }

  static VariantBytes variantBytes(Object value) {
    throw new UnsupportedOperationException("Spark 3 has no variants");
  }

  static VariantBytes variantBytes(SpecializedGetters row, int ordinal) {
    throw new UnsupportedOperationException("Spark 3 has no variants");
  }

  static boolean isBytewiseString(DataType type) {
    return type instanceof StringType;
  }

  static Seq<PartitionedFile> split(
      SparkSession spark, FileStatusWithMetadata file, InternalRow partitionValues, long bytes) {
    return PartitionedFileUtil.splitFiles(
        spark, file, file.getPath(), true, bytes, partitionValues);
  }

  static <T> T withSettingsInTasks(SparkSession spark, Function0<T> jobs) {
    return SQLExecution.withSQLConfPropagated(spark, jobs);
  }
}

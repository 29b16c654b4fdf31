package dev.gyre.spark.internal.shim;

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
public final class SparkShim {
  private SparkShim() {}

  public static boolean hasVariants() {
    return false;
  }

  public static boolean isVariant(DataType type) {
    return false;
  }

  public static DataType variantType() {
    throw new UnsupportedOperationException("Spark 3 has no variants");
  }

  public static VariantBytes variantBytes(Object value) {
    throw new UnsupportedOperationException("Spark 3 has no variants");
  }

  public static VariantBytes variantBytes(SpecializedGetters row, int ordinal) {
    throw new UnsupportedOperationException("Spark 3 has no variants");
  }

  public static boolean isBytewiseString(DataType type) {
    return type instanceof StringType;
  }

  public static Seq<PartitionedFile> split(
      SparkSession spark, FileStatusWithMetadata file, InternalRow partitionValues, long bytes) {
    return PartitionedFileUtil.splitFiles(
        spark, file, file.getPath(), true, bytes, partitionValues);
  }

  public static <T> T withSettingsInTasks(SparkSession spark, Function0<T> jobs) {
    return SQLExecution.withSQLConfPropagated(spark, jobs);
  }
}

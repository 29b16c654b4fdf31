package dev.gyre.spark.internal.shim;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.execution.PartitionedFileUtil;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.unsafe.types.VariantVal;
import scala.Function0;
import scala.collection.immutable.Seq;

/** The calls that differ between Spark 3 and 4. */
public final class SparkShim {
  private SparkShim() {}

  public static boolean hasVariants() {
    return true;
  }

  public static boolean isVariant(DataType type) {
    return type instanceof VariantType;
  }

  public static DataType variantType() {
    return DataTypes.VariantType;
  }

  public static VariantBytes variantBytes(Object value) {
    VariantVal variant = (VariantVal) value;
    return new VariantBytes(variant.getMetadata(), variant.getValue());
  }

  public static VariantBytes variantBytes(SpecializedGetters row, int ordinal) {
    return variantBytes(row.getVariant(ordinal));
  }

  /** Returns whether this is a string type that compares as its bytes do. */
  public static boolean isBytewiseString(DataType type) {
    return type instanceof StringType string && string.supportsBinaryOrdering();
  }

  public static Seq<PartitionedFile> split(
      SparkSession spark, FileStatusWithMetadata file, InternalRow partitionValues, long bytes) {
    return PartitionedFileUtil.splitFiles(file, file.getPath(), true, bytes, partitionValues);
  }

  /** Runs jobs outside a query, whose tasks would otherwise see the default SQL settings. */
  public static <T> T withSettingsInTasks(SparkSession spark, Function0<T> jobs) {
    return SQLExecution.withSQLConfPropagated(
        (org.apache.spark.sql.classic.SparkSession) spark, jobs);
  }
}

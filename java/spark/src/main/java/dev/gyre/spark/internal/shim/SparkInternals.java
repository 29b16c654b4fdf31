package dev.gyre.spark.internal.shim;

import org.apache.hadoop.fs.Path;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.Utils;

/** The calls that Spark hides from Scala alone. */
public final class SparkInternals {
  private SparkInternals() {}

  public static StructType asNullable(StructType schema) {
    return schema.asNullable();
  }

  /** Names the split that {@code input_file_name()} and its like show in this task. */
  public static void setInputFile(String location, long start, long length) {
    InputFileBlockHolder.set(location, start, length);
  }

  public static void unsetInputFile() {
    InputFileBlockHolder.unset();
  }

  public static StructType merge(StructType left, StructType right) {
    return left.merge(right, true);
  }

  public static boolean failsOnZero(Divide divide) {
    return divide.failOnError();
  }

  public static String sizeText(long bytes) {
    return Utils.bytesToString(bytes);
  }

  public static String locationText(FileIndex location, int maxLength) {
    return Utils.buildLocationMetadata(location.rootPaths(), maxLength);
  }

  public static boolean overwritesDynamically(InsertIntoHadoopFsRelationCommand insert) {
    return insert.dynamicPartitionOverwrite();
  }

  public static Throwable cannotOverwriteInput(Path path) {
    return QueryCompilationErrors.cannotOverwritePathBeingReadFromError(path.toString());
  }
}

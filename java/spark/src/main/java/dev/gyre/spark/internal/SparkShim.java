package dev.gyre.spark.internal;

import java.util.OptionalInt;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.STUtils;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.execution.PartitionedFileUtil;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.GeographyType;
import org.apache.spark.sql.types.GeometryType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimeType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.unsafe.types.VariantVal;
import org.apache.spark.util.Utils;
import scala.Function0;
import scala.collection.immutable.Seq;

/** The calls that differ between Spark lines, and those that Spark hides from Scala alone. */
final class SparkShim {
  private SparkShim() {}

  /** The two halves of a variant value. */
  @SuppressWarnings("ArrayRecordComponent") // Only passed on, never compared.
  record VariantBytes(byte[] metadata, byte[] value) {}

  static boolean isVariant(DataType type) {
    return type instanceof VariantType;
  }

  static DataType variantType() {
    return DataTypes.VariantType;
  }

  static VariantBytes variantBytes(Object value) {
    VariantVal variant = (VariantVal) value;
    return new VariantBytes(variant.getMetadata(), variant.getValue());
  }

  static VariantBytes variantBytes(SpecializedGetters row, int ordinal) {
    return variantBytes(row.getVariant(ordinal));
  }

  /** Returns the spatial reference of a geometry or geography type, and nothing for others. */
  static OptionalInt srid(DataType type) {
    if (type instanceof GeometryType geometry) {
      return OptionalInt.of(geometry.srid());
    }
    return type instanceof GeographyType geography
        ? OptionalInt.of(geography.srid())
        : OptionalInt.empty();
  }

  static byte[] wkb(SpecializedGetters row, int ordinal, DataType type) {
    return type instanceof GeometryType
        ? STUtils.stAsBinary(row.getGeometry(ordinal))
        : STUtils.stAsBinary(row.getGeography(ordinal));
  }

  /** Returns whether this is TIME, whose values count nanoseconds but are whole microseconds. */
  static boolean isTime(DataType type) {
    return type instanceof TimeType;
  }

  /** Returns TIME where the session allows it, and else the interval since midnight. */
  static DataType timeOfDayType() {
    return SQLConf.get().isTimeTypeEnabled()
        ? new TimeType(6)
        : DataTypes.createDayTimeIntervalType();
  }

  /** Returns whether this is a string type that compares as its bytes do. */
  static boolean isBytewiseString(DataType type) {
    return type instanceof StringType string && string.supportsBinaryOrdering();
  }

  static PartitionedFile split(
      FileStatusWithMetadata file, InternalRow partitionValues, long start, long length) {
    return PartitionedFileUtil.getPartitionedFile(
        file, file.getPath(), partitionValues, start, length);
  }

  static StructType asNullable(StructType schema) {
    return schema.asNullable();
  }

  static StructType merge(StructType left, StructType right) {
    return left.merge(right, true);
  }

  /** Runs jobs outside a query, whose tasks would otherwise see the default SQL settings. */
  static <T> T withSettingsInTasks(SparkSession spark, Function0<T> jobs) {
    return SQLExecution.withSQLConfPropagated(
        (org.apache.spark.sql.classic.SparkSession) spark, jobs);
  }

  static String sizeText(long bytes) {
    return Utils.bytesToString(bytes);
  }

  static String locationText(Seq<Path> roots, int maxLength) {
    return Utils.buildLocationMetadata(roots, maxLength);
  }

  static boolean overwritesDynamically(InsertIntoHadoopFsRelationCommand insert) {
    return insert.dynamicPartitionOverwrite();
  }

  static Throwable cannotOverwriteInput(Path path) {
    return QueryCompilationErrors.cannotOverwritePathBeingReadFromError(path.toString());
  }
}

package dev.gyre.spark.internal.types;

import dev.gyre.Constant;
import dev.gyre.Literal;
import dev.gyre.TimeUnit;
import dev.gyre.spark.internal.shim.SparkShim;
import dev.gyre.spark.internal.shim.TimeShim;
import dev.gyre.spark.internal.shim.VariantBytes;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Carries single values from Spark's internal form to the native one. */
public final class NativeValues {
  private NativeValues() {}

  /** Returns whether the native scan orders values of this type as Spark does. */
  public static boolean hasLiterals(DataType type) {
    return type instanceof BooleanType
        || type instanceof NumericType
        || type instanceof AnsiIntervalType
        || type instanceof BinaryType
        || type instanceof DateType
        || isTimestamp(type)
        || TimeShim.isTime(type)
        || SparkShim.isBytewiseString(type);
  }

  private static boolean isTimestamp(DataType type) {
    return type instanceof TimestampType || type instanceof TimestampNTZType;
  }

  /** Converts a value of a type that is not nested. */
  public static Literal toLiteral(@Nullable Object value, DataType type) {
    if (value == null) {
      return Literal.NULL;
    } else if (value instanceof Boolean flag) {
      return Literal.of(flag);
    } else if (value instanceof Float || value instanceof Double) {
      return Literal.of(((Number) value).doubleValue());
    } else if (value instanceof Decimal number) {
      return Literal.of(number.toJavaBigDecimal());
    } else if (value instanceof UTF8String text) {
      return Literal.utf8(text.getBytes());
    } else if (value instanceof byte[] bytes) {
      return Literal.of(bytes);
    }
    long count = ((Number) value).longValue();
    if (type instanceof DateType) {
      return Literal.date(count, TimeUnit.DAYS);
    } else if (isTimestamp(type)) {
      return Literal.timestamp(count, TimeUnit.MICROSECONDS);
    }
    return TimeShim.isTime(type) ? Literal.time(count, TimeUnit.NANOSECONDS) : Literal.of(count);
  }

  /** Converts a value of any type. */
  public static Constant toConstant(@Nullable Object value, DataType declared) {
    DataType type = SparkTypes.sqlType(declared);
    if (value instanceof InternalRow row && type instanceof StructType struct) {
      return parts(struct.size(), i -> part(row, i, struct.apply(i).dataType()));
    } else if (value instanceof ArrayData array && type instanceof ArrayType list) {
      return parts(array.numElements(), i -> part(array, i, list.elementType()));
    } else if (value instanceof MapData entries && type instanceof MapType map) {
      return parts(
          entries.numElements(),
          i ->
              pair(
                  part(entries.keyArray(), i, map.keyType()),
                  part(entries.valueArray(), i, map.valueType())));
    } else if (value != null && SparkShim.isVariant(type)) {
      VariantBytes variant = SparkShim.variantBytes(value);
      return pair(
          Constant.of(Literal.of(variant.metadata())), Constant.of(Literal.of(variant.value())));
    }
    return Constant.of(toLiteral(value, type));
  }

  private static Constant part(SpecializedGetters from, int index, DataType type) {
    return from.isNullAt(index) ? Constant.NULL : toConstant(from.get(index, type), type);
  }

  private static Constant parts(int count, IntFunction<Constant> part) {
    return Constant.ofParts(IntStream.range(0, count).mapToObj(part).toList());
  }

  private static Constant pair(Constant first, Constant second) {
    return Constant.ofParts(List.of(first, second));
  }
}

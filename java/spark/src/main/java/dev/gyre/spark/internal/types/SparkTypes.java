package dev.gyre.spark.internal.types;

import dev.gyre.DType;
import dev.gyre.TimeUnit;
import dev.gyre.spark.internal.shim.GeospatialShim;
import dev.gyre.spark.internal.shim.SparkShim;
import dev.gyre.spark.internal.shim.TimeShim;
import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.types.YearMonthIntervalType;

/** The mapping between Spark's types and Vortex's. */
public final class SparkTypes {
  private static final String DURATION = "vortex.duration";
  private static final String ENUM = "vortex.enum";

  private SparkTypes() {}

  /** Returns the type of a file that holds rows of this schema. */
  public static DType.Struct toVortex(StructType schema) {
    return DType.struct(
        Arrays.stream(schema.fields())
            .map(f -> DType.field(f.name(), toVortex(f.dataType(), f.nullable())))
            .toList());
  }

  /**
   * Returns the type as which Spark's values are stored.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static DType toVortex(DataType type, boolean nullable) {
    return required(sqlType(type)).withNullable(nullable);
  }

  /**
   * Returns the type to ask of a scan for Spark's, with nulls allowed everywhere.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static DType toRequested(DataType declared) {
    DataType type = sqlType(declared);
    DType requested;
    if (type instanceof StructType struct) {
      requested =
          DType.struct(
              Arrays.stream(struct.fields())
                  .map(field -> DType.field(field.name(), toRequested(field.dataType())))
                  .toList());
    } else if (type instanceof ArrayType array) {
      requested = DType.list(toRequested(array.elementType()));
    } else if (type instanceof MapType map) {
      requested =
          DType.map(toRequested(map.keyType()).withNullable(false), toRequested(map.valueType()));
    } else if (type instanceof DayTimeIntervalType) {
      // Unlike a plain integer, a duration is read from times and durations in its own unit.
      requested =
          new DType.Extension(DURATION, DType.i64(), DType.time(TimeUnit.MICROSECONDS).metadata());
    } else {
      requested = GeospatialShim.srid(type).isPresent() ? DType.binary() : required(type);
    }
    return requested.asNullable();
  }

  private static DType required(DataType type) {
    if (type instanceof BooleanType) {
      return DType.bool();
    } else if (type instanceof ByteType) {
      return DType.i8();
    } else if (type instanceof ShortType) {
      return DType.i16();
    } else if (type instanceof IntegerType || type instanceof YearMonthIntervalType) {
      return DType.i32();
    } else if (type instanceof LongType || type instanceof DayTimeIntervalType) {
      return DType.i64();
    } else if (type instanceof FloatType) {
      return DType.f32();
    } else if (type instanceof DoubleType) {
      return DType.f64();
    } else if (type instanceof DecimalType decimal) {
      return DType.decimal(decimal.precision(), decimal.scale());
    } else if (type instanceof StringType) {
      return DType.utf8();
    } else if (type instanceof BinaryType) {
      return DType.binary();
    } else if (type instanceof DateType) {
      return DType.date();
    } else if (type instanceof TimestampType) {
      return DType.timestamp(TimeUnit.MICROSECONDS, "UTC");
    } else if (type instanceof TimestampNTZType) {
      return DType.timestamp(TimeUnit.MICROSECONDS);
    } else if (TimeShim.isTime(type)) {
      return DType.time(TimeUnit.MICROSECONDS);
    } else if (SparkShim.isVariant(type)) {
      return DType.variant();
    } else if (type instanceof NullType) {
      return DType.nullType();
    } else if (type instanceof StructType struct) {
      return toVortex(struct);
    } else if (type instanceof ArrayType array) {
      return DType.list(toVortex(array.elementType(), array.containsNull()));
    } else if (type instanceof MapType map) {
      return DType.map(
          toVortex(map.keyType(), false), toVortex(map.valueType(), map.valueContainsNull()));
    }
    throw new IllegalArgumentException("Vortex has no type for " + type.sql());
  }

  /**
   * Returns the type as which Spark reads a column, with nulls allowed everywhere. A part that
   * Spark cannot hold shows as BINARY, so that only the queries that read it fail.
   *
   * @param nanosAsLong whether times in nanoseconds are BIGINT rather than cut to microseconds
   */
  public static DataType toSpark(DType type, boolean nanosAsLong) {
    if (type instanceof DType.Extension extension) {
      return fromExtension(extension, nanosAsLong);
    } else if (type instanceof DType.Struct struct) {
      return new StructType(
          struct.fields().stream().map(f -> toSpark(f, nanosAsLong)).toArray(StructField[]::new));
    } else if (type instanceof DType.ListOf list) {
      return DataTypes.createArrayType(toSpark(list.element(), nanosAsLong));
    } else if (type instanceof DType.FixedSizeList list) {
      return DataTypes.createArrayType(toSpark(list.element(), nanosAsLong));
    } else if (type instanceof DType.MapOf map) {
      return DataTypes.createMapType(
          toSpark(map.key(), nanosAsLong), toSpark(map.value(), nanosAsLong));
    } else if (isBeyondSpark(type) || type instanceof DType.Binary) {
      return DataTypes.BinaryType;
    } else if (type instanceof DType.Primitive primitive) {
      return switch (primitive.type()) {
        case I8 -> DataTypes.ByteType;
        case U8, I16 -> DataTypes.ShortType;
        case U16, I32 -> DataTypes.IntegerType;
        case U32, I64 -> DataTypes.LongType;
        case U64 -> DataTypes.createDecimalType(20, 0);
        case F16, F32 -> DataTypes.FloatType;
        case F64 -> DataTypes.DoubleType;
      };
    } else if (type instanceof DType.Decimal decimal) {
      return DataTypes.createDecimalType(digits(decimal), Math.max(decimal.scale(), 0));
    } else if (type instanceof DType.Bool) {
      return DataTypes.BooleanType;
    } else if (type instanceof DType.Utf8) {
      return DataTypes.StringType;
    } else if (type instanceof DType.Variant) {
      return SparkShim.variantType();
    }
    return DataTypes.NullType;
  }

  public static StructField toSpark(DType.Field field, boolean nanosAsLong) {
    StructField mapped =
        DataTypes.createStructField(field.name(), toSpark(field.type(), nanosAsLong), true);
    return isBeyondSpark(field.type())
        ? mapped.withComment("Spark cannot read this column of type " + field.type())
        : mapped;
  }

  private static DataType fromExtension(DType.Extension type, boolean nanosAsLong) {
    if (isBeyondSpark(type)) {
      return DataTypes.BinaryType;
    } else if (nanosAsLong && timeUnit(type).equals(Optional.of(TimeUnit.NANOSECONDS))) {
      return DataTypes.LongType;
    }
    return switch (type.id()) {
      case DType.Extension.DATE -> DataTypes.DateType;
      case DType.Extension.TIME -> TimeShim.timeOfDayType();
      case DType.Extension.TIMESTAMP ->
          type.timeZone().isPresent() ? DataTypes.TimestampType : DataTypes.TimestampNTZType;
      case DURATION -> DataTypes.createDayTimeIntervalType();
      case DType.Extension.UUID -> DataTypes.StringType;
      default -> toSpark(type.storage(), nanosAsLong);
    };
  }

  /** Returns whether no Spark type holds the values of this type. Children are not looked at. */
  private static boolean isBeyondSpark(DType type) {
    DType storage = type.storage();
    return isExtension(type, ENUM)
        || storage instanceof DType.Union
        || (storage instanceof DType.Variant && !SparkShim.hasVariants())
        || (storage instanceof DType.Decimal decimal
            && digits(decimal) > DecimalType.MAX_PRECISION());
  }

  /** Spark has no negative scales, so the zeros that one stands for count as digits. */
  private static int digits(DType.Decimal type) {
    return type.precision() - Math.min(type.scale(), 0);
  }

  private static boolean isExtension(DType type, String id) {
    return type instanceof DType.Extension extension && extension.id().equals(id);
  }

  private static boolean isDuration(DType type) {
    return isExtension(type, DURATION);
  }

  /** Returns the unit of a date, time, timestamp or duration. */
  public static Optional<TimeUnit> timeUnit(DType type) {
    if (!(type instanceof DType.Extension extension)) {
      return Optional.empty();
    }
    // A duration's metadata has the form of a time's.
    return isDuration(type)
        ? new DType.Extension(DType.Extension.TIME, type.storage(), extension.metadata()).timeUnit()
        : extension.timeUnit();
  }

  /** Returns the type that holds a user-defined type's values, and any other type as it is. */
  public static DataType sqlType(DataType type) {
    return type instanceof UserDefinedType<?> defined ? sqlType(defined.sqlType()) : type;
  }
}
